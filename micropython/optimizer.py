"""Remove typing and the names of numeric constants, and limit heap fragmentation.

The functions work in place on `modules`, a dict from module name to syntax tree.
"""

import ast
import collections
import math
import re

SHORT_INDEX_COUNT = 126  # of 128: the names of the file and of the module come first
PRELOAD_FUNCTION = """
def _preload_module(name):
    if name not in globals():
        from gc import collect
        collect()
        __import__(name, globals(), None, None, 1)
        collect()
"""


def find_nodes(root, node_type):
    return [node for node in ast.walk(root) if isinstance(node, node_type)]


def parse_expression(source):
    return ast.parse(source, mode="eval").body


def fill_empty_blocks(tree):
    for node in ast.walk(tree):
        if node is not tree and getattr(node, "body", None) == []:
            node.body = [ast.Pass()]


class TypingRemover(ast.NodeTransformer):
    """Remove docstrings, annotations, TYPE_CHECKING blocks and Generic base classes."""

    def visit_Expr(self, node):
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_If(self, node):
        self.generic_visit(node)
        branches = {"TYPE_CHECKING": node.orelse, "not TYPE_CHECKING": node.body}
        return branches.get(ast.unparse(node.test), node)

    def visit_Assign(self, node):
        targets = [name.id for name in find_nodes(node.targets[0], ast.Name)]
        return None if "Generic" in targets else self.generic_visit(node)

    def visit_ClassDef(self, node):
        node.bases = [base for base in node.bases if not ast.unparse(base).startswith("Generic[")]
        return self.generic_visit(node)

    def visit_FunctionDef(self, node):
        if "micropython.viper" not in map(ast.unparse, node.decorator_list):
            node.returns = None
        return self.generic_visit(node)

    def visit_arg(self, node):
        return ast.arg(node.arg)

    def visit_AnnAssign(self, node):
        return node.value and self.visit(ast.Assign([node.target], node.value, lineno=node.lineno))


class ConstantInliner(ast.NodeTransformer):
    def __init__(self, constants):
        self.constants = constants

    def visit_Name(self, node):
        if node.id in self.constants and isinstance(node.ctx, ast.Load):
            return parse_expression(repr(self.constants[node.id]))
        return node


def evaluate_constants(modules, module_name):
    """Return the finite numbers that a module defines or imports under upper-case names."""
    tree, values = modules[module_name], {}
    for node in tree.body:
        if isinstance(node, ast.ImportFrom) and node.level and node.module in modules:
            imported = evaluate_constants(modules, node.module)
            values |= {a.asname or a.name: imported.get(a.name) for a in node.names}
        # A comparison could test the board's precision, so the board must evaluate it.
        elif isinstance(node, ast.Assign) and not find_nodes(node, ast.Compare):
            try:
                exec(ast.unparse(node), {"__builtins__": {"range": range}}, values)
            except (NameError, TypeError, AttributeError):
                continue  # The value depends on more than literals and other constants.
    stored = [name.id for name in find_nodes(tree, ast.Name) if isinstance(name.ctx, ast.Store)]
    return {
        name: value
        for name, value in values.items()
        if name.isupper() and stored.count(name) <= 1
        if type(value) in (int, float) and math.isfinite(value)
    }


def inline_constants(modules):
    constants = {name: evaluate_constants(modules, name) for name in modules}
    for name, tree in modules.items():
        ConstantInliner(constants[name]).visit(tree)


def collect_string_words(modules, excluded_nodes=()):
    """Return the words that `getattr`, or a table of attribute names, could look up.

    Names that are composed of several strings are not found.
    """
    words = set()
    for tree in modules.values():
        messages = {part for node in find_nodes(tree, ast.Raise) for part in ast.walk(node)}
        for node in find_nodes(tree, ast.Constant):
            if isinstance(node.value, str) and node not in messages and node not in excluded_nodes:
                words.update(re.findall(r"\w+", node.value))
    return words


def remove_unused_globals(modules):
    """Remove the module-level assignments and relative imports that nothing reads."""
    for node_type in ast.ImportFrom, ast.Assign:
        shared_names = collect_string_words(modules)
        for tree in modules.values():
            shared_names.update(node.attr for node in find_nodes(tree, ast.Attribute))
        for module_name, tree in modules.items():
            used = shared_names | {
                node.id for node in find_nodes(tree, ast.Name) if isinstance(node.ctx, ast.Load)
            }
            for importer in modules.values():
                for node in find_nodes(importer, ast.ImportFrom):
                    if node.module == module_name:
                        used.update(alias.name for alias in node.names)
            tree.body = [
                node
                for node in tree.body
                if not isinstance(node, node_type) or prune_statement(node, used)
            ]


def prune_statement(node, used_names):
    """Remove the unused names of an import. Return whether the statement is still needed."""
    if isinstance(node, ast.ImportFrom):
        node.names = [alias for alias in node.names if (alias.asname or alias.name) in used_names]
        return bool(node.names)
    names = [name.id for target in node.targets for name in find_nodes(target, ast.Name)]
    return any(name in used_names or name.startswith("__") for name in names)


def simplify_modules(modules):
    """Remove what only type checkers read, and replace each numeric constant with its value."""
    for tree in modules.values():
        TypingRemover().visit(tree)
        fill_empty_blocks(tree)
    inline_constants(modules)
    remove_unused_globals(modules)


class PreloadInserter(ast.NodeTransformer):
    def visit_ImportFrom(self, node):
        if not node.level:
            return node
        return [*ast.parse(f"_preload_module({node.module!r})").body, node]

    def visit_Return(self, node):
        calls = [call for call in find_nodes(node, ast.Call) if "__import__" in ast.dump(call.func)]
        code = "".join(f"_preload_module({ast.unparse(call.args[0])})\n" for call in calls)
        return [*ast.parse(code).body, node]


def collect_around_lazy_imports(modules):
    """Collect garbage before and after a module's first import by a function.

    Otherwise long-lived objects are allocated between short-lived ones, and the fragmentation
    raises the minimum heap by about 4 KiB.
    """
    for name, tree in modules.items():
        for function in find_nodes(tree, ast.FunctionDef):
            PreloadInserter().visit(function)
        if name != "__init__" and "_preload_module" in ast.dump(tree):
            tree.body[:0] = ast.parse("from . import _preload_module").body
    modules["__init__"].body[:0] = ast.parse(PRELOAD_FUNCTION).body


def order_name_table(tree):
    """Give the most used names of a module the indexes that take one byte of bytecode, not two.

    mpy-cross numbers names in the order in which it meets them, even in code that it then drops
    as unreachable.
    """
    local_ids = set()
    for function in find_nodes(tree, (ast.FunctionDef, ast.Lambda)):
        names = find_nodes(function, ast.Name)
        local_names = {node.id for node in names if isinstance(node.ctx, ast.Store)}
        local_names.update(node.arg for node in find_nodes(function, ast.arg))
        local_ids.update(id(node) for node in names if node.id in local_names)
    counts = collections.Counter(node.attr for node in find_nodes(tree, ast.Attribute))
    counts.update(node.id for node in find_nodes(tree, ast.Name) if id(node) not in local_ids)
    counts.update(node.arg for node in find_nodes(tree, ast.arg))
    counts.update(node.name for node in find_nodes(tree, ast.FunctionDef) * 2)
    if len(counts) > SHORT_INDEX_COUNT:
        path = ".".join(name for name, _ in counts.most_common(SHORT_INDEX_COUNT))
        tree.body[:0] = ast.parse(f"while True:\n break\n None.{path}").body
