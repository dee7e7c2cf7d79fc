"""Merge modules into one namespace. `modules` is a dict from module name to syntax tree."""

import ast
import builtins

# The standard modules that Pybricks has, by the names under which it documents them.
PYBRICKS_MODULES = {"math": "umath", "struct": "ustruct"}


def list_relative_imports(nodes):
    return [node for node in nodes if isinstance(node, ast.ImportFrom) and node.level]


def list_absolute_imports(nodes):
    imports = [node for node in nodes if isinstance(node, (ast.Import, ast.ImportFrom))]
    return [node for node in imports if not getattr(node, "level", 0)]


def list_dependencies(modules, names):
    """Return `names` and the modules that loading them imports, in the order of execution."""
    ordered = []
    for name in names:
        imports = list_relative_imports(modules[name].body)
        ordered += [*list_dependencies(modules, [node.module for node in imports]), name]
    return list(dict.fromkeys(ordered))


def list_global_names(node):
    """Yield the names that a module defines, except those that it imports."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.FunctionDef, ast.ClassDef)):
            yield child.name
        elif isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store):
            yield child.id
        elif not isinstance(child, ast.comprehension):
            yield from list_global_names(child)


class ModuleRewriter(ast.NodeTransformer):
    """Give a module's globals their merged names, and resolve its imports of merged modules."""

    def __init__(self, merged_names, module_name):
        self.merged_names, self.new_names = merged_names, merged_names[module_name]

    def visit_Module(self, node):
        imports = list_relative_imports(node.body)
        for statement in imports:
            exported = self.merged_names[statement.module]
            self.new_names |= {a.asname or a.name: exported[a.name] for a in statement.names}
        node.body = [statement for statement in node.body if statement not in imports]
        for statement in node.body:
            if isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
                statement.name = self.new_names[statement.name]
        return self.generic_visit(node)

    def visit_Name(self, node):
        return ast.Name(self.new_names.get(node.id, node.id), node.ctx)

    def visit_arg(self, node):
        if self.new_names.get(node.arg, node.arg) != node.arg:
            raise ValueError(f"parameter {node.arg!r} shadows a global that two modules define")
        return node

    def visit_ImportFrom(self, node):
        if not node.level or node.module not in self.merged_names:
            return node
        pairs = [(a.asname or a.name, self.merged_names[node.module][a.name]) for a in node.names]
        assignments = [f"{local} = {merged}" for local, merged in pairs if local != merged]
        return ast.parse("\n".join(assignments) or "pass").body


def merge_modules(modules, names, exports):
    """Return one tree for `names` and their dependencies, and each module's map of new names.

    `exports` maps each public name to its module. Those names do not change.
    """
    ordered = list_dependencies(modules, names)
    merged_names, used_names = {}, {*dir(builtins), *exports}
    for name in ordered:
        for node in list_absolute_imports(modules[name].body):
            used_names.update(alias.asname or alias.name for alias in node.names)
    for module_name in ordered:
        defined = set(list_global_names(modules[module_name]))
        conflicts = {name for name in defined & used_names if exports.get(name) != module_name}
        merged_names[module_name] = {
            name: f"{module_name}_{name}" if name in conflicts else name for name in defined
        }
        used_names |= defined
    trees = [ModuleRewriter(merged_names, name).visit(modules[name]) for name in ordered]
    return ast.Module([node for tree in trees for node in tree.body], []), merged_names


def merge_within_package(modules, names, exports):
    """Move `names` and their dependencies into the first of them, in place.

    Return `exports` with the module that now holds each name.
    """
    merged_tree, merged_names = merge_modules(modules, names, exports)
    for module_name in merged_names:
        del modules[module_name]
    for tree in modules.values():
        for node in list_relative_imports(ast.walk(tree)):
            if node.module in merged_names:
                for alias in node.names:
                    if merged_names[node.module][alias.name] != alias.name:
                        alias.asname = alias.asname or alias.name
                        alias.name = merged_names[node.module][alias.name]
                node.module = names[0]
    modules[names[0]] = merged_tree
    return {name: names[0] if each in merged_names else each for name, each in exports.items()}


class PybricksImportRewriter(ast.NodeTransformer):
    def visit_Import(self, node):
        for alias in node.names:
            if alias.name in PYBRICKS_MODULES:
                alias.name, alias.asname = PYBRICKS_MODULES[alias.name], alias.asname or alias.name
        return node

    def visit_ImportFrom(self, node):
        if node.level:
            return ast.parse(f"raise ImportError('{node.module} is unavailable on Pybricks')").body
        node.module = PYBRICKS_MODULES.get(node.module, node.module)
        return node


def loads_on_pybricks(modules, name):
    nodes = [node for each in list_dependencies(modules, [name]) for node in modules[each].body]
    return all(
        getattr(node, "module", alias.name) in PYBRICKS_MODULES
        for node in list_absolute_imports(nodes)
        for alias in node.names
    )


def merge_for_pybricks(modules, exports):
    """Return the source of one module with all that loads there: it has no relative imports."""
    names = [name for name in modules if name != "__init__" and loads_on_pybricks(modules, name)]
    tree, _ = merge_modules(modules, names, exports)
    return ast.unparse(PybricksImportRewriter().visit(tree)) + "\n"
