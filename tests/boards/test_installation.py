"""Installation on a board: mip, .mpy files, freezing, CircuitPython's bundle and Pybricks."""

import json
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from circuitpython_build_tools import build as bundle_builder
from runtimes import PYBRICKS_PRELUDE, ROOT, run_script

from micropython import build

RUNTIME = "micropython1.29"
BOTH_DECIDERS_SCRIPT = """
import sys
from msprt_lite import Decider, IntDecider
deciders = Decider(3), IntDecider(3, gap=100, noise=20)
for t in range(300):
    for decider in deciders:
        decider.update([t * 7 % 23, 100 + t * 11 % 29, t * 13 % 31])
print([decider.selected for decider in deciders])
"""
PRINT_MODULE_PATH = "print(sys.modules['msprt_lite.integer'].__file__)"
BOARD_MODULES = {path.name for path in ROOT.glob("msprt_lite/*.py")} - {"__main__.py"}


def install_with_mip(served_directory, target_directory):
    """Return the paths that mip requests from a local server."""
    requested_paths = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requested_paths.append(self.path)

    handler = partial(Handler, directory=served_directory)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}/package.json"
        script = f"import mip\nmip.install({url!r}, target={str(target_directory)!r})"
        try:
            run_script(RUNTIME, script, library_directory=target_directory)
        finally:
            server.shutdown()
    return requested_paths


def test_generated_files_are_current():
    for path, text in build.generate_repository_files().items():
        assert path.read_text() == text, "run python3 micropython/build.py"


def test_mip_installs_the_source_without_the_lab(tmp_path):
    requested_paths = install_with_mip(ROOT, tmp_path)
    assert not [path for path in requested_paths if ".." in path]
    assert {path.name for path in (tmp_path / "msprt_lite").iterdir()} == BOARD_MODULES
    script = BOTH_DECIDERS_SCRIPT + PRINT_MODULE_PATH
    output = run_script(RUNTIME, script, library_directory=tmp_path)
    assert output == "[1, 1]\nlib/msprt_lite/integer.py\n"


def test_mip_installs_the_mpy_files(compiled_directory, tmp_path):
    install_with_mip(compiled_directory, tmp_path)
    script = BOTH_DECIDERS_SCRIPT + PRINT_MODULE_PATH
    output = run_script(RUNTIME, script, library_directory=tmp_path)
    assert output == "[1, 1]\nlib/msprt_lite/integer.mpy\n"


@pytest.mark.parametrize("runtime", ["micropython1.19.1", "wasm", "float32", "float30", "reduced"])
def test_mpy_files_are_portable(compiled_directory, runtime):
    output = run_script(runtime, BOTH_DECIDERS_SCRIPT, library_directory=compiled_directory)
    assert output == "[1, 1]\n"


@pytest.mark.parametrize("march", ["armv6m", "armv7emsp", "xtensa", "xtensawin", "rv32imc"])
def test_viper_compiles_and_another_processor_uses_bytecode(
    compiled_directory, mpy_cross, tmp_path, march
):
    shutil.copytree(compiled_directory, tmp_path, dirs_exist_ok=True)
    build.compile_package(tmp_path, mpy_cross, march)
    assert not list(tmp_path.glob("msprt_lite/*.py"))
    assert run_script(RUNTIME, BOTH_DECIDERS_SCRIPT, library_directory=tmp_path) == "[1, 1]\n"


@pytest.mark.parametrize("viper", [True, False])
def test_manifest_lists_the_board_modules(monkeypatch, viper):
    frozen_paths = set()

    def add_package(name, files, base_path, opt):
        directory = (ROOT / "micropython" / base_path / name).resolve()
        frozen_paths.update(directory / file for file in files)

    monkeypatch.chdir(ROOT / "micropython")
    names = {"package": add_package, "options": SimpleNamespace(viper=viper, defaults=dict)}
    exec((ROOT / "micropython/manifest.py").read_text(), names)
    expected = BOARD_MODULES - (set() if viper else {"integer_viper.py"})
    assert frozen_paths == {ROOT / "msprt_lite" / name for name in expected}


def test_community_bundle_tool_builds_the_circuitpython_library(mpy_cross, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # The tool needs a relative output directory.
    library_directory, bundle_directory = tmp_path / "library", tmp_path / "bundle/lib"
    build.write_circuitpython_library(library_directory)
    git = "git", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"
    for arguments in "init", "add .", "commit -m Release", "tag --no-sign 1.0.0":
        subprocess.run([*git, *arguments.split()], cwd=library_directory, check=True)
    # CircuitPython's mpy-cross is not packaged. It is a fork of this one.
    bundle_builder.library(str(library_directory), "bundle/lib", [], mpy_cross=mpy_cross)
    expected = {name.replace(".py", ".mpy") for name in BOARD_MODULES - {"integer_viper.py"}}
    assert {path.name for path in bundle_directory.glob("msprt_lite/*")} == expected
    output = run_script("reduced", BOTH_DECIDERS_SCRIPT, library_directory=bundle_directory)
    assert output == "[1, 1]\n"


def test_every_distribution_has_the_same_version(
    compiled_directory, circuitpython_directory, pybricks_directory
):
    expected = build.read_project_field("version")
    assert json.loads((ROOT / "package.json").read_text())["version"] == expected
    for directory in ROOT, compiled_directory, circuitpython_directory, pybricks_directory:
        script = "import msprt_lite\nprint(msprt_lite.__version__)"
        script = PYBRICKS_PRELUDE + script if directory == pybricks_directory else script
        assert run_script("reduced", script, library_directory=directory) == f"{expected}\n"


def test_build_does_not_overwrite_the_source(tmp_path):
    source_path = tmp_path / "msprt_lite/__init__.py"
    source_path.parent.mkdir()
    source_path.touch()
    command = [sys.executable, ROOT / "micropython/build.py", "--output-directory", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert "holds the source" in result.stderr
    assert source_path.exists()
