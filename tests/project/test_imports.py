"""The layers: a module imports only from those listed before it, in functions too."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[2] / "msprt_lite"
# Modules of one layer are independent of each other.
CORE_LAYERS = [
    "formatting",
    "validation",
    "channels per_channel samples evidence remapping masking outliers repeats",
    "transform conditioner bank",
    "intake silence estimator levels floored_scores bands centroids markov_filter windows"
    " boundary runs background integer_viper",
    "gaussian probabilities likelihoods fitting rectangular transitions availability integer",
    "linear markov rules",
    "options migrations",
    "snapshot",
    "decider",
]
LAB_LAYERS = [
    "_checks",
    "settings theory recordings",
    "simulation evaluation",
    "tuning prediction paper",
    "cli",
]


def get_module_name(path):
    return ".".join(path.relative_to(PACKAGE).with_suffix("").parts)


def list_runtime_nodes(node):
    """The nodes outside `if TYPE_CHECKING:`."""
    is_guard = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    children = node.orelse if is_guard else ast.iter_child_nodes(node)
    return [node, *(each for child in children for each in list_runtime_nodes(child))]


def list_imports(path):
    """The package's modules that a file imports. "" is the public interface of the core."""
    imports = set()
    for node in list_runtime_nodes(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            parts = get_module_name(path).split(".")[: -node.level]
            parts += node.module.split(".") if node.module else []
            for alias in node.names:
                target = PACKAGE.joinpath(*parts, alias.name)
                is_module = target.is_dir() or target.with_suffix(".py").exists()
                is_module = is_module and alias.name.islower()
                imports.add(".".join([*parts, alias.name] if is_module else parts))
    return imports


def get_layer(layers, name):
    (index,) = [index for index, layer in enumerate(layers) if name in layer.split()]
    return index


IMPORTS = {
    get_module_name(path): list_imports(path)
    for path in sorted(PACKAGE.rglob("*.py"))
    if path.stem not in ("__init__", "__main__")
}


@pytest.mark.parametrize("name", [name for name in IMPORTS if not name.startswith("lab.")])
def test_core_module_imports_only_lower_layers(name):
    layer = get_layer(CORE_LAYERS, name)
    for target in IMPORTS[name]:
        assert get_layer(CORE_LAYERS, target) < layer, target


@pytest.mark.parametrize("name", [name for name in IMPORTS if name.startswith("lab.")])
def test_lab_module_imports_only_public_core_names_and_lower_layers(name):
    package = name.split(".")[1]
    layer = get_layer(LAB_LAYERS, package)
    for target in IMPORTS[name] - {""}:
        assert target.startswith("lab."), target
        target_package = target.split(".")[1]
        if target_package != package:
            target_layer = get_layer(LAB_LAYERS, target_package)
            assert target_layer < layer, target


def test_imports_have_no_cycle():
    remaining = dict(IMPORTS)
    while leaves := [name for name in remaining if not remaining[name] & remaining.keys()]:
        for name in leaves:
            del remaining[name]
    assert not remaining
