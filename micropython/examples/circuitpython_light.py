"""Which light sensor is brightest? Save this as code.py on a CircuitPython board."""

import time

import analogio
import board

from msprt_lite import Decider

sensors = [analogio.AnalogIn(pin) for pin in (board.A0, board.A1, board.A2)]
decider = Decider(["left", "front", "right"])

while True:
    event = decider.update([sensor.value for sensor in sensors])
    if event:
        print(event.selected)
    time.sleep(0.02)
