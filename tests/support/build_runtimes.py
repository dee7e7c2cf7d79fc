"""Build 32-bit, single-precision MicroPython runtimes from Debian's source package.

No such build is distributed as a binary. The host must be x86-64 Debian 12 or later.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

SOURCE_SUITE = "trixie"  # MicroPython 1.25. Debian 12 has no micropython package.
UNIX_PACKAGES = "gcc-multilib make xz-utils"
CORTEX_M_PACKAGES = "gcc-arm-none-eabi libnewlib-arm-none-eabi make qemu-system-arm xz-utils"

FLOAT32 = {"MICROPY_FLOAT_IMPL": "MICROPY_FLOAT_IMPL_FLOAT"}  # As on rp2, esp32 and stm32.
FLOAT30 = {**FLOAT32, "MICROPY_OBJ_REPR": "MICROPY_OBJ_REPR_C"}  # As on esp8266 and CircuitPython.
REDUCED = {  # The features that Pybricks and CircuitPython's small builds omit.
    **FLOAT30,
    "MICROPY_CONFIG_ROM_LEVEL": "MICROPY_CONFIG_ROM_LEVEL_CORE_FEATURES",
    "MICROPY_LONGINT_IMPL": "MICROPY_LONGINT_IMPL_NONE",
    "MICROPY_CPYTHON_COMPAT": 0,
    "MICROPY_PY_COLLECTIONS_DEQUE": 0,
    "MICROPY_PY_BUILTINS_FILTER": 0,
    "MICROPY_PY_BUILTINS_FROZENSET": 0,
    "MICROPY_PY_BUILTINS_PROPERTY": 0,
    "MICROPY_MULTIPLE_INHERITANCE": 0,
    "MICROPY_EMIT_X86": 0,
    "MICROPY_ENABLE_PYSTACK": 1,
    # Both have these, which the core feature level omits.
    "MICROPY_PY_ALL_SPECIAL_METHODS": 1,
    "MICROPY_PY_BUILTINS_STR_UNICODE": 1,
    "MICROPY_PY_RANDOM": 1,
    "MICROPY_PY_RANDOM_EXTRA_FUNCS": 1,
    "MICROPY_STACK_CHECK": 1,
    # The tests and the Unix port need these.
    "MICROPY_HELPER_REPL": 1,
    "MICROPY_KBD_EXCEPTION": 1,
    "MICROPY_PY_BINASCII": 1,
    "MICROPY_PY_JSON": 1,
    "MICROPY_PY_OS": 1,
    "MICROPY_PY_SYS_STDFILES": 1,
    "MICROPY_PY_BUILTINS_MEMORYVIEW": 1,
    "MICROPY_ENABLE_FINALISER": 1,
    "MICROPY_ENABLE_SOURCE_LINE": 1,
    "MICROPY_PY_WEBSOCKET": 0,
}
UNIX_CONFIGURATIONS = {"float32": FLOAT32, "float30": FLOAT30, "reduced": REDUCED}
# These need libraries that the source package or gcc-multilib lacks.
OMITTED_FEATURES = "PY_BTREE PY_FFI PY_SOCKET PY_SSL PY_THREAD VFS_FAT VFS_LFS1 VFS_LFS2"

CORTEX_M_CONFIGURATIONS = {
    "cortex-m0": {
        "machine": "mps2-an385",
        "gc_helper": "gchelper_thumb1",
        "flags": "-mcpu=cortex-m0plus -mfloat-abi=soft"
        " -DMICROPY_EMIT_THUMB_ARMV7M=0 -DMICROPY_EMIT_INLINE_THUMB_FLOAT=0",
    },
    "cortex-m4f": {
        "machine": "mps2-an386",
        "gc_helper": "gchelper_thumb2",
        "flags": "-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16",
    },
}
CONFIGURATIONS = {**UNIX_CONFIGURATIONS, **CORTEX_M_CONFIGURATIONS}
BOARD_MAKEFILE = """\
QEMU_ARCH = arm
QEMU_MACHINE = {machine}
LDSCRIPT = mcu/arm/mps2.ld
CFLAGS += -mthumb {flags} -DQEMU_SOC_MPS2 -DMICROPY_HW_MCU_NAME='"{machine}"'
SRC_BOARD_O = shared/runtime/gchelper_native.o shared/runtime/{gc_helper}.o enable_fpu.o
LDFLAGS += -Wl,--wrap=main
"""
# The port's startup code leaves the FPU disabled. CPACR grants access to coprocessors 10 and 11.
ENABLE_FPU = """\
int __real_main(int argc, char **argv);
int __wrap_main(int argc, char **argv) {
    *(volatile unsigned *)0xE000ED88 |= 0xF << 20;
    return __real_main(argc, argv);
}
"""


def download_source(cache_directory):
    """Return the path of the source archive. A private index leaves apt's configuration as is."""
    pattern = "micropython_*.orig.tar.xz"
    cache_directory.mkdir(parents=True, exist_ok=True)
    if not any(cache_directory.glob(pattern)):
        query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
        mirrors = subprocess.check_output(query, text=True).split()
        if not mirrors:
            raise FileNotFoundError("apt has no Debian package index: run apt-get update")
        with tempfile.TemporaryDirectory() as directory:
            os.chmod(directory, 0o755)  # apt reads it as an unprivileged user.
            Path(directory, "lists/partial").mkdir(parents=True)
            keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
            sources = Path(directory, "sources.list")
            sources.write_text(f"deb-src [signed-by={keyring}] {mirrors[0]} {SOURCE_SUITE} main\n")
            apt = ["apt-get", "-qq", f"-oDir::Etc::SourceList={sources}"]
            apt += ["-oDir::Etc::SourceParts=/dev/null", f"-oDir::State::Lists={directory}/lists"]
            apt += [f"-oDir::Cache={directory}"]
            subprocess.run([*apt, "update"], check=True)
            download = [*apt, "source", "--download-only", "micropython"]
            subprocess.run(download, cwd=directory, check=True)
            (archive,) = Path(directory).glob(pattern)
            shutil.move(archive, cache_directory)
    (archive,) = cache_directory.glob(pattern)
    return archive


def run_make(port_directory, **variables):
    command = ["make", "--silent", "BUILD=build", "FROZEN_MANIFEST="]
    command += [f"{name}={value}" for name, value in variables.items()]
    environment = {"MAKEFLAGS": f"-j{os.cpu_count()}", **os.environ}
    subprocess.run(
        command, cwd=port_directory, env=environment, stdout=subprocess.DEVNULL, check=True
    )


def build_unix_port(source_directory, macros, **make_variables):
    port_directory = source_directory / "ports/unix"
    # The port defines these two types only if MICROPY_OBJ_REPR is undefined.
    lines = ["typedef int mp_int_t;", "typedef unsigned int mp_uint_t;"]
    for name, value in macros.items():
        lines += [f"#undef {name}", f"#define {name} ({value})"]
    with open(port_directory / "variants/standard/mpconfigvariant.h", "a") as header:
        print(*lines, sep="\n", file=header)
    run_make(
        port_directory,
        MICROPY_FORCE_32BIT=1,
        # SSE rounds every operation to single precision; the x87 default keeps 80 bits.
        CFLAGS_EXTRA="-msse2 -mfpmath=sse -Wno-error",
        **{f"MICROPY_{feature}": 0 for feature in OMITTED_FEATURES.split()},
        **make_variables,
    )
    return port_directory / "build/micropython"


def build_qemu_port(source_directory, configuration):
    port_directory = source_directory / "ports/qemu"
    board_directory = port_directory / "boards/BENCHMARK"
    board_directory.mkdir()
    (board_directory / "mpconfigboard.mk").write_text(BOARD_MAKEFILE.format(**configuration))
    (port_directory / "enable_fpu.c").write_text(ENABLE_FPU)
    run_make(port_directory, BOARD=board_directory.name, MICROPY_HEAP_SIZE=224 * 1024)
    return port_directory / "build/firmware.elf"


def is_current(name, output_path):
    """Return whether `output_path` was built from the present configuration of `name`."""
    stamp_path = output_path.with_suffix(".configuration")
    return stamp_path.exists() and stamp_path.read_text() == repr(CONFIGURATIONS[name])


def build_runtime(name, output_path, cache_directory, **make_variables):
    """Build the runtime `name` as the file `output_path`."""
    archive = download_source(cache_directory)
    build_port = build_unix_port if name in UNIX_CONFIGURATIONS else build_qemu_port
    with tempfile.TemporaryDirectory() as directory:
        subprocess.run(["tar", "-xf", archive, "--strip-components=1"], cwd=directory, check=True)
        executable = build_port(Path(directory), CONFIGURATIONS[name], **make_variables)
        output_path.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(executable, output_path)
    output_path.with_suffix(".configuration").write_text(repr(CONFIGURATIONS[name]))
