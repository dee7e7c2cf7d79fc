import pytest
from hypothesis import settings
from runtimes import require_runtime

from micropython import build

# The same few examples on every run. For a search: ./check --hypothesis-profile=thorough
settings.register_profile("quick", max_examples=50, derandomize=True, deadline=None)
settings.register_profile("thorough", max_examples=5000, derandomize=False, deadline=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def mpy_cross():
    return require_runtime("micropython1.29").with_name("mpy-cross")


@pytest.fixture(scope="session")
def compiled_directory(tmp_path_factory, mpy_cross):
    directory = tmp_path_factory.mktemp("mpy")
    build.compile_package(directory, mpy_cross)
    return directory


@pytest.fixture(scope="session")
def int_decider_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("int_decider")
    (directory / "int_decider.py").write_text(build.generate_int_decider_source())
    return directory


@pytest.fixture(scope="session")
def pybricks_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("pybricks")
    (directory / "msprt_lite.py").write_text(build.generate_pybricks_source())
    return directory


@pytest.fixture(scope="session")
def circuitpython_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("circuitpython")
    build.write_circuitpython_library(directory)
    return directory
