"""The package as a dependency: its types, its imports, and a vendored copy."""

import ast
import shutil
import sys
import venv
import zipfile

import pytest
from runtimes import ROOT, run_script
from test_install import run_command

import msprt_lite

CORE_PATHS = sorted(path for path in (ROOT / "msprt_lite").glob("*.py") if path.stem != "__main__")
RUNTIMES = ["cpython3.9", "micropython1.29", "micropython1.19.1", "reduced"]

# Under --strict, an ignore comment that is not needed is an error.
USER_PROGRAM = """
from array import array

from typing_extensions import assert_type

from {package} import Decider, Event, Gaussian, IntDecider, Markov, Rectangular

rooms = Decider(["hall", "kitchen"], evidence=Gaussian(offsets={{"hall": 2}}), window=Markov(9))
assert_type(rooms.selected, str | None)
assert_type(rooms.leader(), str | None)
assert_type(rooms.update({{"hall": -60}}, elapsed=0.5), Event[str] | None)
assert_type(rooms.decide([(1, 2), None]), Event[str] | None)
assert_type(rooms.posterior(), list[float])
for event in rooms.run([[1.5, None]]):
    assert_type(event.selected, str | None)
    assert_type(event.deselected, str | None)
rooms.restore(rooms.snapshot())

counted = Decider(3, window=Rectangular(), prior=[1, 2, 3])
assert_type(counted.selected, int | None)
readings: list[int] = [1, 2, 3]
counted.update(readings)
counted.update(array("h", readings))
assert_type(IntDecider(["a", "b"], gap=9, noise=3).selected, str | None)
assert_type(IntDecider(2, gap=9, noise=3).selected, int | None)

Decider(2, window=Gaussian())  # type: ignore[arg-type]
counted.update(7j)  # type: ignore[arg-type]
from {package} import Decidr  # type: ignore[attr-defined]
"""


def vendor_package(directory):
    """Copy the core to where it is `app.third.deciding`."""
    ignored = shutil.ignore_patterns("lab", "__pycache__", "__main__.py")
    shutil.copytree(ROOT / "msprt_lite", directory / "app/third/deciding", ignore=ignored)
    for package in "app", "app/third":
        (directory / package / "__init__.py").touch()


def test_mypy_infers_the_channel_type_from_a_wheel_and_a_vendored_copy(tmp_path):
    source_directory, user_directory = tmp_path / "source", tmp_path / "user"
    prefix = tmp_path / "venv"
    shutil.copytree(ROOT / "msprt_lite", source_directory / "msprt_lite")
    for name in "pyproject.toml", "README.md":
        shutil.copy(ROOT / name, source_directory)
    run_command(sys.executable, "-m", "pip", "wheel", "--no-deps", ".", cwd=source_directory)
    venv.create(prefix, symlinks=True)
    (wheel,), (site_packages,) = source_directory.glob("*.whl"), prefix.glob("lib/*/site-packages")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site_packages)

    vendor_package(user_directory)
    (user_directory / "installed.py").write_text(USER_PROGRAM.format(package="msprt_lite"))
    (user_directory / "vendored.py").write_text(USER_PROGRAM.format(package="app.third.deciding"))
    options = "--strict", "--python-version", "3.11", "--python-executable", prefix / "bin/python"
    run_command(
        sys.executable, "-m", "mypy", *options, "installed.py", "vendored.py", cwd=user_directory
    )


def test_classes_are_subscriptable_at_run_time():
    for name in "Decider", "Event", "IntDecider":
        assert getattr(msprt_lite, name)[str]


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_package_works_when_vendored(tmp_path, runtime):
    vendor_package(tmp_path)
    script = f"""
import sys
from app.third.deciding import {", ".join(msprt_lite.__all__)}
for evidence in None, Gaussian(floor=4, offsets=[0, 1]), Probabilities(), LogLikelihoods():
    for window in None, Rectangular():
        decider = Decider(["a", "b"], evidence=evidence, window=window, prior=[1, 2])
        list(decider.run([[9, 1]] * 20 + [[9, None]]))
        decider.restore(decider.snapshot())
        assert decider.selected == "a"
decider = IntDecider(2, gap=9, noise=3)
for _ in range(9):
    decider.update([0, 9])
print(decider.selected, [name for name in sys.modules if "msprt" in name])
"""
    assert run_script(runtime, script, library_directory=tmp_path) == "1 []\n"


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_names_load_on_first_use(runtime):
    def list_loaded_modules(code):
        script = f"import sys, msprt_lite\n{code}\nprint(' '.join(sys.modules))"
        names = run_script(runtime, script).split()
        return {name.split(".")[1] for name in names if name.startswith("msprt_lite.")}

    assert list_loaded_modules("") == set()
    integer = list_loaded_modules("msprt_lite.IntDecider(2, gap=9, noise=3)")
    assert integer <= {"integer", "integer_viper"}
    default = list_loaded_modules("list(msprt_lite.Decider(2).run([[9, 1]] * 99))")
    assert not default & {"integer", "lab", "likelihoods", "probabilities", "snapshot", "windows"}


def test_all_public_names_exist_and_no_others():
    assert all(getattr(msprt_lite, name).__name__ == name for name in msprt_lite.__all__)
    assert not hasattr(msprt_lite, "Decidr")


def list_imports(node):
    """The absolute imports that run, so not those under `if TYPE_CHECKING:`."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and not node.level:
        yield node.module
    is_guarded = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    for child in node.orelse if is_guarded else ast.iter_child_nodes(node):
        yield from list_imports(child)


def test_the_core_imports_only_what_every_board_has():
    for path in CORE_PATHS:
        allowed = {"array", "collections", "math"}
        if path.stem == "snapshot":
            allowed |= {"gc"}
        if path.stem == "migrations":
            allowed |= {"binascii", "struct"}
        if path.stem == "integer_viper":
            allowed |= {"micropython", "sys"}  # built in wherever there is an emitter
        assert set(list_imports(ast.parse(path.read_text()))) <= allowed, path.name
