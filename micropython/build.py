"""Build everything that boards need from the one source in msprt_lite/.

Rewrites package.json and integer_viper.py in the repository. The output directory receives:

  msprt_lite/, package.json  .mpy files for MicroPython
  circuitpython_msprt_lite/  a library in the layout of the CircuitPython Community bundle
  pybricks/msprt_lite.py     the package as one module
  int_decider.py             IntDecider alone, for the micro:bit and small hubs
"""

import argparse
import ast
import json
import os
import re
import shutil
import string
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(os.path.dirname(__file__))  # for when the tests import this script
import merger
import optimizer
import renamer

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = ROOT / "msprt_lite"
VIPER = PACKAGE / "integer_viper.py"
# A default Decider loads these. Each module costs about 400 bytes of heap, so they become one.
DEFAULT_MODULES = "decider", "gaussian", "markov"
# After that merge: those that most programs load, whose names should take the least heap.
COMMON_MODULES = "decider", "__init__", "silence", "snapshot", "outliers", "repeats"
VIPER_HEADER = """\
# Generated from IntDecider.update by micropython/build.py. Do not edit.
# mypy: ignore-errors
# ruff: noqa
# fmt: off
import sys
from array import array

if sys.implementation.name == "micropython":
    def create_array(values):
        return array("i", values)

    @micropython.viper
"""
# Like msprt_lite/__init__.py, but with one string for its table, which takes less heap than a dict.
INITIALIZER = """\
__version__ = "{version}"
__all__ = {names}
def __getattr__(name):
    table = "{table}"
    start = table.find(" %s:" % name)
    if start < 0:
        raise AttributeError(name)
    module_name = table[start + len(name) + 2 : table.find(" ", start + 1)]
    return getattr(__import__(module_name, globals(), None, (name,), 1), name)
"""
CIRCUITPYTHON_PROJECT = """\
[project]
name = "msprt-lite"
version = "{version}"
description = "{description}"

[tool.setuptools]
packages = ["msprt_lite"]
"""


def list_board_modules():
    return sorted({VIPER, *PACKAGE.glob("*.py")} - {PACKAGE / "__main__.py"})


def read_project_field(name):
    project = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    return re.search(f'^{name} = "(.+)"', project, re.MULTILINE)[1]


def read_exports():
    """Return the module of each public name, from the package's type stub."""
    stub = ast.parse((PACKAGE / "__init__.pyi").read_bytes())
    imports = merger.list_relative_imports(stub.body)
    return {alias.name: node.module for node in imports for alias in node.names}


def load_modules(paths=None):
    """Return the syntax tree of each module, without typing and with constants inlined."""
    modules = {path.stem: ast.parse(path.read_bytes()) for path in paths or list_board_modules()}
    optimizer.simplify_modules(modules)
    return modules


def generate_viper_source():
    (tree,) = load_modules([PACKAGE / "integer.py"]).values()
    methods = optimizer.find_nodes(tree, ast.FunctionDef)
    (update,) = [method for method in methods if method.name == "update"]
    update.returns = ast.Name("bool")
    code = ast.unparse(update).replace("self._state", "ptr32(self._state)")
    code = code.replace(" | 0)", ")")  # Viper's int() rejects floats by itself.
    return VIPER_HEADER + "".join(f"    {line}\n" for line in code.splitlines())


def generate_int_decider_source():
    (tree,) = load_modules([PACKAGE / "integer.py"]).values()
    tree.body = [node for node in tree.body if not isinstance(node, ast.Try)]  # the viper import
    # Each distinct name takes RAM on the micro:bit, where the compiler needs most of the heap.
    for function in optimizer.find_nodes(tree, ast.FunctionDef):
        names = optimizer.find_nodes(function, ast.Name)
        stored = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        parameters = {node.arg for node in optimizer.find_nodes(function, ast.arg)}
        letters = dict(zip(sorted(stored - parameters), string.ascii_uppercase))
        renamer.rename_identifiers(names, letters)
    code = ast.unparse(tree).replace("    ", " ")
    return f"# Generated from msprt_lite/integer.py.\n{code}\n"


def generate_pybricks_source():
    header = "# Generated from msprt_lite/ by micropython/build.py.\n"
    header += f'__version__ = "{read_project_field("version")}"\n'
    return header + merger.merge_for_pybricks(load_modules(), read_exports())


def generate_initializer_source(exports):
    table = "".join(f" {name}:{module_name}" for name, module_name in exports.items()) + " "
    return INITIALIZER.format(
        version=read_project_field("version"), names=tuple(exports), table=table
    )


def format_package_json(file_names):
    urls = ",\n".join("    " + json.dumps([f"msprt_lite/{name}"] * 2) for name in file_names)
    return f'{{\n  "version": "{read_project_field("version")}",\n  "urls": [\n{urls}\n  ]\n}}\n'


def generate_repository_files():
    """Return the expected text of each generated file in the repository."""
    package_json = format_package_json(path.name for path in list_board_modules())
    return {VIPER: generate_viper_source(), ROOT / "package.json": package_json}


def create_package_directory(parent_directory):
    """Delete the modules of an earlier build too: a board prefers a .py file to a .mpy file."""
    directory = parent_directory / "msprt_lite"
    directory.mkdir(parents=True, exist_ok=True)
    for path in directory.glob("*.*py"):
        path.unlink()
    return directory


def compile_package(output_directory, mpy_cross, march=None):
    """Write msprt_lite/*.mpy, and a package.json with which mip installs them."""
    package_directory = create_package_directory(output_directory)
    modules = load_modules()
    default_names = [name for name in DEFAULT_MODULES if name in modules]
    exports = merger.merge_within_package(modules, default_names, read_exports())
    modules["__init__"] = ast.parse(generate_initializer_source(exports))
    optimizer.collect_around_lazy_imports(modules)
    renamer.shorten_private_names(modules, read_exports(), COMMON_MODULES)
    options = ["-O3", *([f"-march={march}"] if march else [])]
    with tempfile.TemporaryDirectory() as source_directory:
        for name, tree in modules.items():
            optimizer.order_name_table(tree)
            source_path = Path(source_directory, f"{name}.py")
            source_path.write_text(ast.unparse(tree) + "\n", encoding="utf-8")
            if name == VIPER.stem and not march:
                # Machine code is not portable, so the board compiles this module.
                shutil.copy(source_path, package_directory)
            else:
                output_path = package_directory / f"{name}.mpy"
                command = [mpy_cross, *options, "-s", source_path.name, "-o", output_path]
                subprocess.run([*command, source_path], check=True)
    file_names = sorted(path.name for path in package_directory.glob("*.*py"))
    (output_directory / "package.json").write_text(format_package_json(file_names))


def write_circuitpython_library(library_directory):
    """The bundle's build tool compiles every file in a package, so omit the lab and viper."""
    package_directory = create_package_directory(library_directory)
    for name, tree in load_modules().items():
        if name != VIPER.stem:
            (package_directory / f"{name}.py").write_text(ast.unparse(tree) + "\n", "utf-8")
    fields = {name: read_project_field(name) for name in ("version", "description")}
    (library_directory / "pyproject.toml").write_text(CIRCUITPYTHON_PROJECT.format(**fields))
    examples_directory = library_directory / "examples"
    examples_directory.mkdir(exist_ok=True)
    for path in ROOT.glob("micropython/examples/circuitpython_*.py"):
        shutil.copy(path, examples_directory)


def find_mpy_cross():
    search_path = [*os.get_exec_path(), str(ROOT / ".runtimes/micropython1.29/bin")]
    return shutil.which("mpy-cross", path=os.pathsep.join(search_path))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--output-directory", type=Path, default=ROOT / "build/board", help="default: build/board"
    )
    parser.add_argument("--march", help="compile the viper code too, for this mpy-cross target")
    options = parser.parse_args()
    output_directory = options.output_directory
    if (output_directory / "msprt_lite/__init__.py").exists():
        parser.error(f"--output-directory {output_directory} holds the source of msprt_lite")
    for path, text in generate_repository_files().items():
        path.write_text(text, encoding="utf-8")
    (output_directory / "pybricks").mkdir(parents=True, exist_ok=True)
    (output_directory / "pybricks/msprt_lite.py").write_text(generate_pybricks_source(), "utf-8")
    (output_directory / "int_decider.py").write_text(generate_int_decider_source(), "utf-8")
    write_circuitpython_library(output_directory / "circuitpython_msprt_lite")
    mpy_cross = find_mpy_cross()
    if not mpy_cross:
        sys.exit("Wrote all but the .mpy files, which need mpy-cross: pip install mpy-cross")
    try:
        compile_package(output_directory, mpy_cross, options.march)
    except subprocess.CalledProcessError as error:
        sys.exit(f"mpy-cross could not compile {error.cmd[-1].name}")
    print("Wrote", output_directory)


if __name__ == "__main__":
    main()
