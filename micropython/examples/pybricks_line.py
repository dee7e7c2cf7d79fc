"""Which sensor is over the black line? Needs pybricks/msprt_lite.py from micropython/build.py."""

from pybricks.parameters import Port
from pybricks.pupdevices import ColorSensor
from pybricks.tools import wait

from msprt_lite import Decider, Gaussian

sensors = [ColorSensor(Port.A), ColorSensor(Port.B)]
# The reading is the percentage of light absorbed. Below 60, neither sensor is over the line.
decider = Decider(["left", "right"], evidence=Gaussian(floor=60))

while True:
    event = decider.update([100 - sensor.reflection() for sensor in sensors])
    if event:
        print(event.selected)
    wait(10)
