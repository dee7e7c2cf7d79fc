"""The board examples, run against mocks of the hardware modules."""

import shutil

import pytest
from runtimes import PYBRICKS_PRELUDE, ROOT, run_script

PRELUDE = """
import random, sys
random.seed(1)
def get_noise(size):
    return random.randint(-size, size) + random.randint(-size, size)
"""


def read_example(name):
    return (ROOT / "micropython/examples" / f"{name}.py").read_text()


def get_selections(output):
    return [line for line in output.splitlines() if line != "None"]


@pytest.mark.parametrize(
    ("baseline", "change"), [(600, -200), (30000, 90000)], ids=["ESP32", "ESP32-S3"]
)
def test_touch_pads(compiled_directory, baseline, change):
    mocks = f"""
touched_pin = None
class machine:
    Pin = int
    class TouchPad:
        def __init__(self, pin):
            self.pin = pin
        def read(self):
            return {baseline} + {change} * (self.pin == touched_pin) + get_noise({baseline // 20})
    class Timer:
        def __init__(self, number):
            pass
        def init(self, *, period, callback):
            self.callback = callback
sys.modules["machine"] = machine
"""
    ticks = """
for touched_pin in (None, 12, None, 14, 13):
    for _ in range(200):
        timer.callback(timer)
"""
    script = PRELUDE + mocks + read_example("touch_pads") + ticks
    output = run_script("float32", script, library_directory=compiled_directory)
    assert output.split() == ["none", "left", "none", "right", "middle"]


def test_nearest_beacon_with_lost_packets_and_a_clock_that_wraps(compiled_directory):
    # A minute in the kitchen, a minute in the bedroom, a minute out of range.
    mocks = """
class bluetooth:
    class BLE:
        def active(self, enabled):
            pass
        def irq(self, handler):
            bluetooth.handler = handler
        def gap_scan(self, duration_ms, interval_us, window_us):
            pass
class time:
    now = 0
    def ticks_ms():
        return (time.now - 30000) % 2**30
    def ticks_diff(a, b):
        return (a - b + 2**29) % 2**30 - 2**29
    def sleep_ms(ms):
        time.now += ms + random.randint(0, 20)
        if time.now > 180000:
            sys.exit()
        nearest = 1 if time.now < 60000 else 3
        for beacon in (1, 2, 3, 99):
            if time.now < 120000 and random.random() < 0.6:
                address = memoryview(bytes([0xC0, 0, 0, 0, 0, beacon]))
                rssi = -75 + 12 * (beacon == nearest) + get_noise(6)
                bluetooth.handler(5, (1, address, 0, rssi, b""))
sys.modules.update(bluetooth=bluetooth, time=time)
"""
    script = PRELUDE + mocks + read_example("nearest_beacon")
    output = run_script("float32", script, library_directory=compiled_directory)
    assert get_selections(output) == ["kitchen", "bedroom"]
    assert output.split()[-1] == "None"


def test_deep_sleep_retains_the_evidence(compiled_directory):
    script = f"""
class machine:
    Pin = int
    stored = b""
    class ADC:
        def __init__(self, pin):
            self.pin = pin
        def read_u16(self):
            return 20000 + 3000 * (self.pin == brightest_pin) + get_noise(1500)
    class RTC:
        def memory(self, data=None):
            if data is not None:
                assert len(data) <= 2048
                machine.stored = bytes(memoryview(data))
            return machine.stored
    def deepsleep(ms):
        pass
sys.modules["machine"] = machine
for brightest_pin in [32] * 100 + [33] * 100 + [34] * 100:
    exec({read_example("deep_sleep")!r}, {{}})
"""
    output = run_script("float32", PRELUDE + script, library_directory=compiled_directory)
    assert get_selections(output) == ["east", "south", "west"]


def test_teach_poses(compiled_directory):
    mocks = """
FLAT, TILTED, UPRIGHT, UNKNOWN = (0, 0, 6000), (0, 4200, 4200), (0, 6000, 0), (-6000, 0, 0)
timeline = [FLAT, TILTED, UPRIGHT, TILTED, FLAT, UNKNOWN, UPRIGHT]  # 3 s each
class machine:
    class Pin:
        IN = PULL_UP = 1
        def __init__(self, number, *configuration):
            self.number = number
        def value(self):
            return not 500 <= time.now % 3000 < 700
    class ADC:
        ATTN_11DB = 3
        def __init__(self, pin, *, atten):
            self.index = pin.number - 32
        def read_u16(self):
            return 32000 + timeline[time.now // 3000][self.index] + get_noise(800)
class time:
    now = 0
    def sleep_ms(ms):
        time.now += ms
        if time.now == 3000 * len(timeline):
            sys.exit()
sys.modules.update(machine=machine, time=time)
"""
    script = PRELUDE + mocks + read_example("teach_poses")
    lines = run_script("float32", script, library_directory=compiled_directory).splitlines()
    assert lines[3].startswith("evidence = Centroids(")
    assert lines[4:] == ["upright", "tilted", "flat", "None", "upright"]


def test_circuitpython_light(circuitpython_directory):
    mocks = """
class board:
    A0, A1, A2 = range(3)
class analogio:
    class AnalogIn:
        def __init__(self, pin):
            self.pin, self.value = pin, 20000
class time:
    step = 0
    def sleep(seconds):
        time.step += 1
        if time.step == 900:
            sys.exit()
        for sensor in sensors:
            sensor.value = 20000 + 3000 * (sensor.pin == time.step // 300) + get_noise(1500)
sys.modules.update(board=board, analogio=analogio, time=time)
"""
    script = PRELUDE + mocks + read_example("circuitpython_light")
    output = run_script("reduced", script, library_directory=circuitpython_directory)
    assert get_selections(output) == ["left", "front", "right"]


def test_pybricks_line(pybricks_directory, tmp_path):
    shutil.copytree(pybricks_directory, tmp_path, dirs_exist_ok=True)
    mocks = {
        "__init__": PRELUDE + "step = 0",
        "parameters": "class Port:\n    A, B = range(2)",
        "pupdevices": """
import pybricks
class ColorSensor:
    def __init__(self, port):
        self.port = port
    def reflection(self):
        return (15 if self.port == pybricks.step // 300 else 70) + pybricks.get_noise(7)
""",
        "tools": """
import pybricks
def wait(ms):
    pybricks.step += 1
    if pybricks.step == 900:
        raise SystemExit
""",
    }
    (tmp_path / "pybricks").mkdir()
    for name, source in mocks.items():
        (tmp_path / f"pybricks/{name}.py").write_text(source)
    script = PYBRICKS_PRELUDE + read_example("pybricks_line")
    output = run_script("reduced", script, library_directory=tmp_path)
    assert output.split() == ["left", "right", "None"]


def test_tilt_on_the_microbit_firmware(int_decider_directory, tmp_path):
    shutil.copytree(int_decider_directory, tmp_path, dirs_exist_ok=True)
    (tmp_path / "board.py").write_text("""
from random import randint, seed
seed(1)
now = 0
class display:
    def show(text):
        print(text)
class accelerometer:
    def get_values():
        pose = ((0, 0, -1000), (-900, 0, -400), (0, 900, -400))[now // 1000]
        return [g + randint(-400, 400) for g in pose]
def sleep(ms):
    global now
    now += ms
    if now == 3000:
        raise SystemExit
""")
    # This firmware cannot replace a built-in module, so the script imports the mock by name.
    script = read_example("microbit_tilt").replace("from microbit ", "from board ")
    assert run_script("microbit", script, library_directory=tmp_path).split() == ["-", "<", "v"]
