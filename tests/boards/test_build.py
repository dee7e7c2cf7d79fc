"""The source transformations of micropython/build.py, on small packages."""

import ast
import json
import subprocess
import textwrap

import pytest
from deciders import create_from_source, read_snapshot_cases
from runtimes import require_runtime, run_script

import msprt_lite
from micropython.build import find_mpy_cross, merger, optimizer, renamer


def parse_modules(**sources):
    modules = {name: ast.parse(textwrap.dedent(source)) for name, source in sources.items()}
    optimizer.simplify_modules(modules)
    return modules


def execute_merged(modules, exports):
    namespace = {}
    exec(merger.merge_for_pybricks(modules, exports), namespace)
    return namespace


def test_constants_are_inlined_across_modules():
    modules = parse_modules(
        limits="LOW, HIGH = -2, 1e15\nINVERSE = 1 / HIGH\nINF = float('inf')",
        user="from .limits import LOW, INVERSE, INF\ndef f(): return LOW**2, INVERSE, INF",
    )
    assert ast.unparse(modules["limits"]) == "INF = float('inf')"
    assert execute_merged(modules, {"f": "user"})["f"]() == (4, 1e-15, float("inf"))


def test_constant_that_tests_the_precision_is_not_inlined():
    modules = parse_modules(a="EPSILON = 1e-7 if 1 + 1e-9 == 1 else 1e-16\ndef f(): return EPSILON")
    assert "return EPSILON" in ast.unparse(modules["a"])


def test_typing_is_removed():
    source = '''
        """Docstring."""
        TYPE_CHECKING = False
        if TYPE_CHECKING:
            from typing import Generic
        else:
            Name, Generic = 0, [object]
        class Box(Generic[Name]):
            size: int
            def get(self, index: "int" = 0) -> "Name":
                """Docstring."""
    '''
    expected = ast.parse("class Box:\n def get(self, index=0): pass")
    assert ast.unparse(parse_modules(a=source)["a"]) == ast.unparse(expected)


def test_only_private_names_without_string_lookups_are_shortened():
    source = """
        class Stage:
            FIELDS = "saved_total"
            def __init__(self, initial_value, *, scale):
                self.saved_total, self.derived_value = initial_value * scale, [initial_value]
            def append(self, reading):
                self.derived_value.append(reading)
        class Public:
            def __init__(self, first_value):
                self._inner_stage = Stage(first_value, scale=2)
            def get_values(self, reading):
                self._inner_stage.append(reading)
                self.result = getattr(self._inner_stage, Stage.FIELDS)
                return self._inner_stage.derived_value
    """
    modules = parse_modules(a=source)
    renamer.shorten_private_names(modules, {"Public": "a"})
    code = ast.unparse(modules["a"])
    assert not [name for name in ("Stage", "initial_", "derived_", "_inner") if name in code]
    public = execute_merged(modules, {"Public": "a"})["Public"](first_value=3)
    assert (public.get_values(reading=5), public.result) == ([3, 5], 6)


def test_state_fields_and_setattr_loops_are_renamed_with_their_attributes():
    source = """
        class Stage:
            STATE_FIELDS = "*saved_totals inner_stage.saved_count"
            copied_flag = False
            def __init__(self, other):
                self.saved_totals, self.saved_count, self.inner_stage = [1], 2, self
                for name in "copied_flag", "saved_count":
                    setattr(self, name, getattr(other or self, name))
        def list_values():
            first = Stage(None)
            first.saved_count, first.copied_flag = 3, True
            stage = Stage(first)
            totals, path = stage.STATE_FIELDS[1:].split()
            inner, count = path.split(".")
            values = getattr(stage, totals), getattr(getattr(stage, inner), count)
            return {"saved_totals": values}["saved_totals"], stage.copied_flag
    """
    modules = parse_modules(a=source)
    renamer.shorten_private_names(modules, {"list_values": "a"})
    code = ast.unparse(modules["a"])
    assert code.count("saved_totals") == 2  # the keys of the dict
    assert not [name for name in ("saved_count", "inner_stage", "copied_flag") if name in code]
    assert execute_merged(modules, {"list_values": "a"})["list_values"]() == (([1], 3), True)


def test_ordering_the_name_table_shortens_the_bytecode(tmp_path):
    rare = ", ".join(f"x.rare_{index}" for index in range(200))
    tree = ast.parse(f"def f(x): return {rare}\ndef g(x): return x{'.frequent' * 100}")

    def measure_compiled_size():
        (tmp_path / "a.py").write_text(ast.unparse(tree))
        subprocess.run([find_mpy_cross(), "-O3", tmp_path / "a.py"], check=True)
        return (tmp_path / "a.mpy").stat().st_size

    require_runtime("micropython1.29")
    original_size = measure_compiled_size()
    optimizer.order_name_table(tree)
    assert measure_compiled_size() <= original_size - 80
    exec(ast.unparse(tree), {})


def test_merge_resolves_lazy_imports_and_name_conflicts():
    modules = parse_modules(
        main="""
            def compute(): return 1
            def run():
                from .lazy import get_value, compute as other
                return compute(), other(), get_value(), sum([3])
        """,
        lazy="""
            from .main import compute as base
            def sum(): return 10
            def compute(): return 2
            def get_value(): return base() + compute() + sum()
        """,
    )
    assert execute_merged(modules, {"run": "main"})["run"]() == (1, 2, 13, 3)


def test_merge_omits_modules_that_pybricks_cannot_import():
    modules = parse_modules(
        main="def save():\n from .codec import encode\n return encode()",
        codec="from binascii import hexlify\ndef encode(): return hexlify(b'')",
    )
    with pytest.raises(ImportError, match="codec is unavailable on Pybricks"):
        execute_merged(modules, {"save": "main"})["save"]()


def test_merge_within_package_redirects_imports_and_keeps_exports():
    modules = parse_modules(
        main="from .base import compute as base\ndef compute(): return base()",
        base="def compute(): return 1\nclass Public: pass",
        lazy="from .main import compute\ndef run(): return compute()",
    )
    exports = merger.merge_within_package(modules, ["main"], {"Public": "base", "run": "lazy"})
    assert exports == {"Public": "main", "run": "lazy"}
    assert modules.keys() == {"main", "lazy"}
    assert ast.unparse(modules["lazy"]).startswith("from .main import main_compute as compute\n")
    assert execute_merged(modules, {"run": "lazy"})["run"]() == 1


def test_compiled_decider_leaves_ordinary_names_to_subclasses(compiled_directory):
    script = "from msprt_lite import Decider\nprint(*[n for n in dir(Decider(2)) if n[0] != '_'])"
    compiled_names = run_script("float32", script, library_directory=compiled_directory).split()
    expected = set(run_script("float32", script).split())
    assert set(compiled_names) - set(renamer.ERROR_NAMES.split()) == expected


def test_compiled_package_reads_and_writes_the_snapshots_of_cpython(compiled_directory):
    script, expected = f"import json\nfrom msprt_lite import {', '.join(msprt_lite.__all__)}\n", []
    for case in read_snapshot_cases("2-cases.jsonl"):
        script += f"decider = Decider(3, {case['arguments']})\n"
        script += f"decider.restore({case['snapshot']!r})\nprint(json.dumps(decider.snapshot()))\n"
        decider = create_from_source(3, case["arguments"])
        decider.restore(case["snapshot"])
        expected.append(decider.snapshot())
    output = run_script("micropython1.29", script, library_directory=compiled_directory)
    assert [json.loads(line) for line in output.splitlines()] == expected
