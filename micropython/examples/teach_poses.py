"""Teach poses by showing them, then recognise them. An ESP32 with an analog accelerometer."""

from time import sleep_ms

from machine import ADC, Pin

from msprt_lite import Decider, fit_centroids

POSES = ["flat", "tilted", "upright"]
axes = [ADC(Pin(number), atten=ADC.ATTN_11DB) for number in (32, 33, 34)]
button = Pin(0, Pin.IN, Pin.PULL_UP)  # the BOOT button of most ESP32 boards


def read_sample():
    sleep_ms(20)
    return [axis.read_u16() for axis in axes]


examples = {}
for pose in POSES:
    print("Hold the board", pose, "and press the button.")
    while button.value():
        sleep_ms(20)
    # Move the board a little meanwhile: the spread of the examples sets the tolerance.
    examples[pose] = [read_sample() for _ in range(100)]

evidence = fit_centroids(examples)
print("evidence =", evidence)  # Paste this into your program to keep what was learned.
del examples

decider = Decider(POSES, evidence=evidence)
while True:
    event = decider.update(read_sample())
    if event:
        print(event.selected)  # None for a pose that is unlike all examples
