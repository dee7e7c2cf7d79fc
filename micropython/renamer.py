"""Replace private names, which a board keeps in RAM, with names that take less or none."""

import array
import ast
import builtins
import collections
import itertools
import keyword
import math
import re
import string
import struct
import sys

from optimizer import collect_string_words, find_nodes

DEFINITIONS = ast.FunctionDef, ast.ClassDef
# The package may use these names on objects that it does not define.
EXTERNAL_OBJECTS = builtins, math, struct, array.array, collections.deque, bytearray, dict, float
EXTERNAL_OBJECTS += int, list, set, str, sys.implementation, Exception
# Names of the builtins and the standard modules, which a firmware has in ROM. One that it lacks
# still works, and takes RAM like any other name.
ROM_NAMES = """
    abs all any args bool builtins bytecode callable chr classmethod clear close copy dir divmod end
    endswith eval exec extend find format from_bytes globals hash id insert isalpha isdigit islower
    isspace issubclass isupper iter join key little locals lower lstrip main map next object open
    ord pop popitem pow print read readinto readline remove replace reverse rfind rindex round
    rsplit rstrip send sep setdefault sort start startswith staticmethod stop strip throw to_bytes
    upper write zip NoneType acos asin atan atan2 ceil copysign cos degrees e fabs fmod isinf isnan
    modf pi radians sin tan trunc add bin decode delattr discard encode fromkeys hex isdisjoint
    issubset issuperset oct reversed slice union Ellipsis function generator iterator module closure
    argv byteorder exit modules path stderr stdin stdout version version_info calcsize pack
    pack_into unpack heap_lock heap_unlock kbd_intr opt_level disable enable isenabled mem_alloc
    mem_free threshold io flush getvalue readlines seek tell BytesIO StringIO namedtuple OrderedDict
    memoryview os chdir getcwd ilistdir listdir mkdir mount rename rmdir stat statvfs umount json
    dump dumps load loads time sleep sleep_ms sleep_us ticks_add ticks_cpu ticks_diff ticks_ms
    ticks_us random choice getrandbits randint randrange seed uniform hexlify unhexlify errno
    errorcode center partition rpartition splitlines filter frozenset getter setter deleter property
    input help appendleft popleft deque platform maxsize collections intersection compile match
    search sub group re select poll register unregister modify ipoll POLLIN POLLOUT POLLERR POLLHUP
    heapq heapify heappush heappop hashlib sha256 digest uctypes sizeof addressof bytes_at ARRAY PTR
    VOID NATIVE INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64 BFINT8 BFINT16 BFINT32 BFUINT8
    BFUINT16 BFUINT32 FLOAT32 FLOAT64 BF_POS BF_LEN framebuf fill fill_rect pixel hline vline rect
    line blit scroll text GS8 RGB565 machine mem8 mem16 mem32
"""
# Those that a user's subclass is unlikely to give to an attribute.
ERROR_NAMES = """
    ArithmeticError AssertionError BaseException EOFError GeneratorExit IndentationError IndexError
    KeyboardInterrupt MemoryError NameError NotImplementedError OSError RuntimeError SyntaxError
    SystemExit ZeroDivisionError EACCES EADDRINUSE EAGAIN EALREADY EBADF ECONNRESET EEXIST
    EINPROGRESS EINVAL EIO EISDIR ENOBUFS ENODEV ENOENT ENOMEM ENOTCONN EOPNOTSUPP EPERM ETIMEDOUT
    UnicodeError ECONNABORTED ECONNREFUSED EHOSTUNREACH StopAsyncIteration
"""
# The field that holds the identifier, for each type of node that has one.
IDENTIFIER_FIELDS = {
    ast.Name: "id",
    ast.Attribute: "attr",
    ast.arg: "arg",
    ast.keyword: "arg",
    ast.alias: "name",
    ast.FunctionDef: "name",
    ast.ClassDef: "name",
    ast.ExceptHandler: "name",
}


def list_identifiers(root):
    nodes = find_nodes(root, tuple(IDENTIFIER_FIELDS))
    return [getattr(node, IDENTIFIER_FIELDS[type(node)]) for node in nodes]


def rename_identifiers(nodes, new_names):
    for node in nodes:
        field = IDENTIFIER_FIELDS.get(type(node))
        for name_field in field, "asname":
            if name_field and getattr(node, name_field, None) in new_names:
                setattr(node, name_field, new_names[getattr(node, name_field)])
        if isinstance(node, (ast.Global, ast.Nonlocal)):
            node.names = [new_names.get(name, name) for name in node.names]


def list_unused_names(names, excluded):
    return [name for name in sorted(names.split(), key=len) if name not in excluded]


def generate_short_names(excluded, prefix=""):
    for length in itertools.count(1):
        for letters in itertools.product(string.ascii_letters, repeat=length):
            name = prefix + "".join(letters)
            if name not in excluded and not keyword.iskeyword(name):
                yield name


def find_public_interface(modules, exported_names):
    """Return the functions that users call, and the names of the public classes' members."""
    definitions = [node for tree in modules.values() for node in find_nodes(tree, DEFINITIONS)]
    public = [node for node in definitions if node.name in exported_names]
    names = set(exported_names)
    for node in public:  # The list grows by the base classes and the public methods.
        if isinstance(node, ast.ClassDef):
            bases = [ast.unparse(base) for base in node.bases]
            public += [base for base in definitions if base.name in bases and base is not node]
            methods = [item for item in node.body if isinstance(item, ast.FunctionDef)]
            public += [method for method in methods if not re.match("_[^_]", method.name)]
            names.update(method.name for method in methods)
            names.update(
                attribute.attr
                for attribute in find_nodes(node, ast.Attribute)
                if ast.unparse(attribute.value) == "self"
            )
            for item in node.body:
                if isinstance(item, ast.Assign):
                    names.update(list_identifiers(item))
    functions = [node for node in public if isinstance(node, ast.FunctionDef)]
    names.update(node.arg for function in functions for node in find_nodes(function.args, ast.arg))
    return functions, names


def find_strings(roots):
    constants = [node for root in roots for node in find_nodes(root, ast.Constant)]
    return {node for node in constants if isinstance(node.value, str)}


def find_assigned_strings(package, suffix):
    assignments = find_nodes(package, ast.Assign)
    return find_strings(
        node for node in assignments if ast.unparse(node.targets[0]).endswith(suffix)
    )


def find_attribute_strings(package):
    """Return the strings that hold only attribute names, and so are renamed with the attributes.

    These are the STATE_FIELDS, whose names a snapshot does not store, and what a loop passes to
    `setattr`.
    """
    loops = [
        node.iter
        for node in find_nodes(package, ast.For)
        if isinstance(node.iter, ast.Tuple)
        and re.fullmatch(rf"setattr\(\w+, {ast.unparse(node.target)}, .*", ast.unparse(node.body))
    ]
    return find_assigned_strings(package, "STATE_FIELDS") | find_strings(loops)


def find_key_strings(package):
    """Return the strings that are keys of dicts, and so name no attribute."""
    keys = [node.slice for node in find_nodes(package, ast.Subscript)]
    keys += [key for node in find_nodes(package, ast.Dict) for key in node.keys if key]
    return find_strings(keys) | find_assigned_strings(package, "_KEYS")


def shorten_private_names(modules, exported_names, common_modules=()):
    """Shorten the names that a board keeps in RAM, unless users or string lookups depend on them.

    A name is replaced everywhere or nowhere, so no knowledge of types is needed. The names in
    `common_modules` are the first to get replacements from ROM.
    """
    package = ast.Module(list(modules.values()), [])
    initializer = modules.get("__init__", ast.parse(""))
    public_functions, member_names = find_public_interface(modules, exported_names)
    reserved = {name for name in member_names if not name.startswith("_")}
    field_strings = find_attribute_strings(package)
    looked_up = collect_string_words(modules, field_strings | find_key_strings(package))
    reserved |= looked_up | set(modules) | {"self"}
    reserved.update(name for external in EXTERNAL_OBJECTS for name in dir(external))
    for node in find_nodes(package, (ast.Import, ast.ImportFrom)):
        if not getattr(node, "level", 0):
            reserved.update(alias.name for alias in node.names)
    used_names = {*list_identifiers(package), *looked_up}
    short_names = itertools.chain(
        list_unused_names(ROM_NAMES, used_names),
        generate_short_names(used_names | {*ROM_NAMES.split()}),
    )
    # The members of public classes must not clash with a subclass's. The globals of `__init__` keep
    # their underscore, or `import *` would copy them.
    underscored_names = generate_short_names(used_names, "_")
    unusual_names = itertools.chain(list_unused_names(ERROR_NAMES, used_names), underscored_names)
    generators = dict.fromkeys(member_names, unusual_names)
    generators |= {n: underscored_names for n in list_identifiers(initializer) if n[0] == "_"}

    # Bytecode keeps parameter names, so those that are passed only by position share a few.
    shared_names = list(itertools.islice(short_names, 6))
    excluded = {node.arg for node in find_nodes(package, ast.keyword)} | {"self"}
    functions = find_nodes(package, ast.FunctionDef)
    nested = {inner for node in functions for inner in find_nodes(node, ast.FunctionDef)[1:]}
    for function in functions:
        if function not in public_functions and function not in nested:
            parameters = [node for node in function.args.args if node.arg not in excluded]
            scope = ast.Module(function.body, [])
            new_names = dict(zip([node.arg for node in parameters], shared_names))
            rename_identifiers(parameters + find_nodes(scope, (ast.Name, ast.arg)), new_names)

    defined = {node.name for node in find_nodes(package, DEFINITIONS)}
    for node in find_nodes(package, ast.ClassDef):
        assignments = [item for item in node.body if isinstance(item, ast.Assign)]
        defined.update(
            name for item in assignments for each in item.targets for name in list_identifiers(each)
        )
    for node in find_nodes(package, (ast.Attribute, ast.Name)):
        if isinstance(getattr(node, "ctx", None), ast.Store):
            if isinstance(node, ast.Attribute):
                defined.add(node.attr)
            elif node.id.isupper() or node.id.startswith("_"):
                defined.add(node.id)
    counts = collections.Counter(list_identifiers(package))
    names = [name for name in defined - reserved if len(name) > 2 and not name.startswith("__")]
    common = {name for each in common_modules for name in list_identifiers(modules[each])}
    fields = {word for node in field_strings for word in re.findall(r"\w+", node.value)}
    # Fields get the shortest replacements, because a string spells them out.
    names.sort(key=lambda name: (name not in common, name not in fields, -counts[name], name))
    new_names = {name: next(generators.get(name, short_names)) for name in names}
    rename_identifiers(ast.walk(package), new_names)
    for node in field_strings:
        node.value = re.sub(r"\w+", lambda match: new_names.get(match[0], match[0]), node.value)
