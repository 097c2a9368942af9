"""The pass runner, and what becomes of a pass that fails."""

import pytest

from tests.compiler.support import function_of, generate
from weftcl.compiler.analysis.cached import Analyses
from weftcl.compiler.cpu import tiles
from weftcl.compiler.errors import BuildError
from weftcl.compiler.ir.verify import InvalidFunctionError
from weftcl.compiler.pipeline import PassRunner

TWICE = "define i32 @f(i32 %x) {\n  %y = add i32 %x, %x\n  ret i32 %y\n}\n"
KERNEL = "kernel void k(global int *x) { x[get_global_id(0)] *= 3; }"


def drop_first(function):
    del function.blocks[0].instructions[0]


def test_a_strict_runner_names_the_pass_that_broke_the_function():
    with pytest.raises(InvalidFunctionError, match="after drop_first: ret uses a deleted add"):
        PassRunner(strict=True).run(drop_first, function_of(TWICE))


def test_only_an_optimization_can_be_skipped():
    function, passes = function_of(TWICE), PassRunner(skipped=["drop_first"])
    passes.optimize(drop_first, function)
    assert len(function.blocks[0].instructions) == 2
    with pytest.raises(BuildError, match="drop_first cannot be skipped"):
        passes.run(drop_first, function)


def test_analyses_last_until_a_pass_changes_the_function():
    function, passes = function_of(TWICE), PassRunner()
    facts = Analyses(function, {})
    graph = facts.graph
    passes.run(lambda _: False, function)
    assert facts.graph is graph
    passes.run(drop_first, function)
    assert facts.graph is not graph


def test_a_failing_pass_is_an_error_if_strict_and_otherwise_reported(monkeypatch):
    def linearize(*_):
        raise KeyError("lost")

    monkeypatch.setattr(tiles, "linearize", linearize)
    with pytest.raises(KeyError):
        generate(KERNEL)
    code = generate(KERNEL, passes=PassRunner())
    assert (code.width, code.fallback) == (1, "KeyError('lost')")
