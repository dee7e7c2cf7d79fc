"""Run a script on another Python. As a program, install the runtimes into .runtimes/.

    run_script("float30", "import msprt_lite; print(1 + 1)") == "2\\n"

A test whose runtime is missing is skipped, or fails when CI=true.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import build_runtimes
import pytest
from build_runtimes import CORTEX_M_CONFIGURATIONS, UNIX_CONFIGURATIONS
from emulators import TIMEOUT_S, ScriptError, run_on_cortex_m, run_on_microbit

ROOT = Path(__file__).resolve().parents[2]
RUNTIME_DIRECTORY = ROOT / ".runtimes"
CONDA_PACKAGES = {  # runtime: package, version
    "cpython3.9": ("python", "3.9"),
    "cpython3.13": ("python", "3.13"),
    "micropython1.29": ("micropython", "1.29"),
    "micropython1.19.1": ("micropython", "1.19.1"),
}
WASM_PACKAGE, WASM_VERSION = "@micropython/micropython-webassembly-pyscript", "1.27.0"
MICROBIT_FIRMWARE = Path("/usr/share/firmware-microbit-micropython/firmware.hex")
TEST_RUNTIMES = (*CONDA_PACKAGES, *UNIX_CONFIGURATIONS, "wasm", "microbit")
# After these lines, `reduced` has `umath`, and not the modules that Pybricks lacks.
PYBRICKS_PRELUDE = """
import math, sys
sys.modules["umath"] = math
for name in "array", "binascii", "collections", "math", "struct":
    sys.modules[name] = None
"""


def run_script(runtime, script, *, library_directory=ROOT, heap_size="8M"):
    """Return what the source text `script` prints on `runtime`.

    The script can import msprt_lite and the modules in `library_directory`. The micro:bit has no
    packages, so it gets only the modules. `heap_size` applies to MicroPython's Unix builds.
    """
    executable = require_runtime(runtime)
    modules = sorted(Path(library_directory).glob("*.py"))
    with tempfile.TemporaryDirectory() as directory:
        script_path = Path(directory, "script.py")
        script_path.write_text(script, encoding="utf-8")
        if runtime == "microbit":
            return run_on_microbit(executable, [*modules, script_path])
        if runtime in CORTEX_M_CONFIGURATIONS:
            machine = CORTEX_M_CONFIGURATIONS[runtime]["machine"]
            return run_on_cortex_m(executable, machine, library_directory, script_path)
        if runtime == "wasm":
            modules += Path(library_directory).glob("msprt_lite/*.*py")
            command = ["node", ROOT / "tests/support/wasm.mjs", executable, script_path]
            command += [library_directory]
            command += [module.relative_to(library_directory).as_posix() for module in modules]
        elif runtime.startswith("cpython"):
            command = [executable, "-B", script_path]
        else:
            command = [executable, "-X", f"heapsize={heap_size}", script_path]
        # As short a path as on a board, because each module keeps its path on the heap.
        Path(directory, "lib").symlink_to(Path(library_directory).resolve())
        environment = os.environ | {"PYTHONPATH": "lib", "MICROPYPATH": "lib:.frozen"}
        result = subprocess.run(
            command,
            cwd=directory,
            env=environment,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_S,
        )
    if result.returncode:
        raise ScriptError(f"on {runtime}:\n{result.stdout[-2000:]}{result.stderr}")
    return result.stdout


def require_runtime(runtime):
    """Return the path of a runtime's executable. If it is missing, skip or fail the test."""
    if not is_installed(runtime):
        end_test = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        end_test(describe_missing_runtime(runtime))
    return get_executable_path(runtime)


def get_executable_path(runtime):
    if runtime == "microbit":
        return MICROBIT_FIRMWARE
    if runtime == "wasm":
        return RUNTIME_DIRECTORY / "wasm/node_modules" / WASM_PACKAGE / "micropython.mjs"
    name = "python" if runtime.startswith("cpython") else "micropython"
    return RUNTIME_DIRECTORY / runtime / "bin" / name


def is_installed(runtime):
    if runtime in build_runtimes.CONFIGURATIONS:
        return build_runtimes.is_current(runtime, get_executable_path(runtime))
    launcher = {"wasm": "node", "microbit": "qemu-system-arm"}.get(runtime)
    return get_executable_path(runtime).exists() and (not launcher or bool(shutil.which(launcher)))


def describe_missing_runtime(runtime):
    if runtime in CONDA_PACKAGES:
        requirements = "micromamba"
    elif runtime in UNIX_CONFIGURATIONS:
        requirements = f"Debian's {build_runtimes.UNIX_PACKAGES}"
    elif runtime in CORTEX_M_CONFIGURATIONS:
        requirements = f"Debian's {build_runtimes.CORTEX_M_PACKAGES}"
    elif runtime == "wasm":
        requirements = "Node.js with npm"
    else:
        requirements = "Debian's qemu-system-arm firmware-microbit-micropython"
    command = f".venv/bin/python tests/support/runtimes.py {runtime}"
    return f"{runtime} is missing or outdated: install {requirements}, then run {command}"


def install_runtime(runtime):
    prefix = RUNTIME_DIRECTORY / runtime
    if runtime in CONDA_PACKAGES:
        command = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix]
        command += ["--override-channels", "-c", "conda-forge", "=".join(CONDA_PACKAGES[runtime])]
        subprocess.run(command, check=True)
    elif runtime == "wasm":
        package = f"{WASM_PACKAGE}@{WASM_VERSION}"
        subprocess.run(["npm", "install", "--silent", "--prefix", prefix, package], check=True)
    elif runtime in build_runtimes.CONFIGURATIONS:
        output_path = get_executable_path(runtime)
        build_runtimes.build_runtime(runtime, output_path, RUNTIME_DIRECTORY / "source")


def install_runtimes(runtimes):
    """Install those that are missing. A failure is only reported, so that the other tests run."""
    for runtime in runtimes:
        if not is_installed(runtime):
            print("Installing", runtime, flush=True)
            try:
                install_runtime(runtime)
            except (OSError, subprocess.CalledProcessError) as error:
                print(error)
            if not is_installed(runtime):
                print(describe_missing_runtime(runtime))


def main():
    names = [*TEST_RUNTIMES, *CORTEX_M_CONFIGURATIONS]
    parser = argparse.ArgumentParser(description="Install runtimes into .runtimes/.")
    parser.add_argument(
        "runtimes", nargs="*", help=f"{', '.join(names)} (default: all but the Cortex-M builds)"
    )
    runtimes = parser.parse_args().runtimes
    for name in set(runtimes) - set(names):
        parser.error(f"unknown runtime {name!r}: choose from {', '.join(names)}")
    install_runtimes(runtimes or TEST_RUNTIMES)


if __name__ == "__main__":
    main()
