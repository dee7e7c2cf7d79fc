"""Which pad is touched? Touch pads on an ESP32, S2 or S3, sampled at 200 Hz from a timer."""

from machine import Pin, Timer, TouchPad

from msprt_lite import IntDecider

TOUCH_PERCENT = 30  # How much a touch changes a pad's reading. Measure this on your pads.
pads = [TouchPad(Pin(number)) for number in (12, 13, 14)]
baselines = [pad.read() for pad in pads]

# The last channel always reads half a touch, so it is selected when no pad is touched.
sample = [0, 0, 0, TOUCH_PERCENT // 2]
decider = IntDecider(["left", "middle", "right", "none"], gap=TOUCH_PERCENT // 2, noise=6)


def read_pads(timer):  # The ESP32 runs timer callbacks as soft interrupts, which may print.
    for i in range(len(pads)):
        # A touch lowers the reading on the ESP32 and raises it on the S2 and S3.
        sample[i] = 100 * abs(pads[i].read() - baselines[i]) // baselines[i]
    if decider.update(sample):
        print(decider.selected)


timer = Timer(0)
timer.init(period=5, callback=read_pads)
