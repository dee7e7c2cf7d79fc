"""Count the instructions of an update on emulated Cortex-M processors."""

from runtimes import run_script

# The FPGA counter of the MPS2 machines runs at 25 MHz, and QEMU executes one instruction per ns.
SCRIPT = """
import gc, sys
from machine import mem32
from random import random, seed
import msprt_lite as m
def count_instructions(decider, convert_sample):
    seed(1)
    total = peak = 0
    for t in range({warmup_count} + {sample_count}):
        levels = [
            600 + 100 * (i == t // 200 % 8) + 100 * (random() + random() + random() - 1.5)
            for i in range(8)
        ]
        sample = convert_sample(levels, t)
        if t % 20 == 0:
            gc.collect()  # So that no collection starts during an update.
        start = mem32[0x40028018]
        decider.update(sample)
        count = 40 * (mem32[0x40028018] - start)
        if t >= {warmup_count}:
            total += count
            peak = max(peak, count)
    assert decider.selected == t // 200 % 8
    print(total // {sample_count}, peak)
count_instructions({constructor}, lambda levels, t: {sample})
"""
GIVEN = "m.Decider(8, evidence=m.Gaussian(100, 50), window=m.Exponential(30))"
INT_DECIDER = "m.IntDecider(8, gap=100, noise=50)"
CASES = {  # label: constructor, sample
    "`Decider(8)`": ("m.Decider(8)", "levels"),
    "20% of the readings missing": (
        "m.Decider(8)",
        "[None if random() < 0.2 else x for x in levels]",
    ),
    "`Probabilities()`": (
        "m.Decider(8, evidence=m.Probabilities())",
        "[2 ** (x / 50 - 16) for x in levels]",
    ),
    "Given gap and noise, `Exponential(30)`": (GIVEN, "levels"),
    "`IntDecider`, viper": (INT_DECIDER, "[int(x) for x in levels]"),
    "`IntDecider`, bytecode": (
        "sys.modules.update({'msprt_lite.integer_viper': None}) or " + INT_DECIDER,
        "[int(x) for x in levels]",
    ),
}


def count_instructions(runtime, label, library_directory):
    """Return the mean and the peak over 1,000 updates, after 600 that are not counted."""
    constructor, sample = CASES[label]
    script = SCRIPT.format(
        constructor=constructor, sample=sample, warmup_count=600, sample_count=1000
    )
    mean, peak = run_script(runtime, script, library_directory=library_directory).split()
    return int(mean), int(peak)
