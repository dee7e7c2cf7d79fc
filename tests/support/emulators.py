"""Run a script on MicroPython firmware under QEMU, through the raw REPL."""

import contextlib
import select
import shutil
import subprocess
import time
from pathlib import Path

TIMEOUT_S = 120
ENTER_RAW_REPL, END_OF_INPUT = b"\x01", b"\x04"
RAW_REPL_PROMPT = b"exit\r\n>"
ROM_ADDRESS = 0x20000000  # RAM that the Cortex-M firmware does not use.


class ScriptError(Exception):
    """The script failed. The message holds its output and traceback."""


def read_until(process, terminator):
    data, deadline = b"", time.monotonic() + TIMEOUT_S
    while not data.endswith(terminator):
        ready = select.select([process.stdout], [], [], max(0, deadline - time.monotonic()))[0]
        chunk = process.stdout.read(4096) if ready else b""
        if not chunk:
            raise ScriptError(f"the firmware stopped responding after {data[-2000:]!r}")
        data += chunk
    return data


def execute_code(process, code):
    process.stdin.write(code.encode() + END_OF_INPUT)
    reply = read_until(process, END_OF_INPUT + b">").decode().replace("\r\n", "\n")
    output, traceback, _ = reply.removeprefix("OK").split(END_OF_INPUT.decode())
    if traceback:
        raise ScriptError(f"on the emulator:\n{output}{traceback}")
    return output


@contextlib.contextmanager
def open_raw_repl(*qemu_options):
    command = ["qemu-system-arm", "-serial", "stdio", "-display", "none", "-monitor", "none"]
    with subprocess.Popen(
        [*command, *qemu_options], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        try:
            read_until(process, b">>> ")
            process.stdin.write(ENTER_RAW_REPL)
            read_until(process, RAW_REPL_PROMPT)
            yield process
        finally:
            process.kill()


def run_on_microbit(firmware_path, paths):
    """Store the files `paths`, then import script.py. Each instruction takes 64 ns."""
    options = "-M", "microbit", "-device", f"loader,file={firmware_path}", "-icount", "shift=6"
    with open_raw_repl(*options) as process:
        for path in paths:
            data = path.read_bytes()
            execute_code(process, f"f = open({path.name!r}, 'wb')")
            # Each command fits the firmware's 64-byte input buffer, even if every byte is escaped.
            for start in range(0, len(data), 12):
                execute_code(process, f"f.write({data[start : start + 12]!r})")
            execute_code(process, "f.close()")
        process.stdin.write(END_OF_INPUT)  # A soft reset clears the heap.
        read_until(process, RAW_REPL_PROMPT)
        return execute_code(process, "import script")


def run_on_cortex_m(firmware_path, machine, library_directory, script_path):
    """Mount the library and script.py as a ROM file system, then import script.py.

    Each instruction takes 1 ns. `script_path` must be alone in a temporary directory.
    """
    from mpremote.romfs import make_romfs

    root_directory = script_path.parent
    shutil.copytree(Path(library_directory, "msprt_lite"), root_directory / "msprt_lite")
    with contextlib.redirect_stdout(None):
        image = make_romfs(f"{root_directory}/", mpy_cross=False)
    image_path = root_directory / "image.romfs"
    image_path.write_bytes(image)
    options = ["-M", machine, "-kernel", firmware_path, "-semihosting", "-icount", "shift=0"]
    options += ["-device", f"loader,file={image_path},addr={ROM_ADDRESS},force-raw=on"]
    with open_raw_repl(*options) as process:
        execute_code(process, "import sys, uctypes, vfs")
        execute_code(process, f"image = uctypes.bytearray_at({ROM_ADDRESS}, {len(image)})")
        execute_code(process, "vfs.mount(vfs.VfsRom(image), '/rom'); sys.path.append('/rom')")
        return execute_code(process, "import script")
