"""Which light sensor is brightest? An ESP32 wakes once a minute. Save this as main.py."""

import json

from machine import ADC, RTC, Pin, deepsleep

from msprt_lite import Decider

sensors = [ADC(Pin(number)) for number in (32, 33, 34)]
decider = Decider(["east", "south", "west"])

rtc = RTC()  # Its memory is retained in deep sleep.
try:
    decider.restore(json.loads(rtc.memory()))
except (TypeError, ValueError):
    pass  # The memory is empty after power-on, or corrupt: keep the initial state.

event = decider.update([sensor.read_u16() for sensor in sensors])
if event:
    print(event.selected)

rtc.memory(json.dumps(decider.snapshot()))
deepsleep(60000)
