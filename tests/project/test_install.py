"""Installed outside the checkout, the package needs no dependency and its demo runs."""

import os
import shutil
import subprocess
import sys
import venv

import pytest
from runtimes import ROOT


def run_command(*command, cwd):
    environment = {key: os.environ[key] for key in os.environ.keys() - {"PYTHONPATH", "MYPYPATH"}}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def build_wheel(source_directory):
    run_command(sys.executable, "-m", "pip", "wheel", "--no-deps", ".", cwd=source_directory)
    (wheel_path,) = source_directory.glob("*.whl")
    return wheel_path


def create_git_url(source_directory):
    git = "git", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"
    for arguments in "init", "add .", "commit -m Copy":
        run_command(*git, *arguments.split(), cwd=source_directory)
    return f"git+{source_directory.as_uri()}"


@pytest.mark.parametrize("create_requirement", [build_wheel, create_git_url])
def test_demo_runs_once_installed(tmp_path, create_requirement):
    source_directory, prefix = tmp_path / "source", tmp_path / "venv"
    ignored = shutil.ignore_patterns(".*", "build", "*.egg-info")
    shutil.copytree(ROOT, source_directory, ignore=ignored)
    venv.create(prefix, symlinks=True)
    python, requirement = prefix / "bin/python", create_requirement(source_directory)
    run_command(sys.executable, "-m", "pip", "--python", python, "install", requirement, cwd=prefix)
    shutil.rmtree(source_directory)

    (site_packages,) = prefix.glob("lib/*/site-packages")
    packages = [path.name for path in site_packages.iterdir() if path.suffix != ".dist-info"]
    assert packages == ["msprt_lite"]
    assert (site_packages / "msprt_lite/py.typed").exists()
    output = run_command(prefix / "bin/msprt-lite", "demo", cwd=prefix)
    assert "switches" in output
    assert run_command(python, "-m", "msprt_lite", "demo", cwd=prefix) == output
