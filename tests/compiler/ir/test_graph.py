import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.compiler.support import count, function_of, native
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.ssa import Variable, rebuild_ssa
from weftcl.compiler.ir.types import I1, I32
from weftcl.compiler.ir.values import Function, Parameter, constant
from weftcl.compiler.ir.verify import InvalidFunctionError, verify
from weftcl.compiler.lower.normalize_loops import normalize_loops

EDGES = st.lists(st.sets(st.integers(1, 7), max_size=2), min_size=8, max_size=8)


def with_edges(edges):
    function = Function("f", parameters=[Parameter(I1)])
    blocks = [function.new_block() for _ in edges]
    for block, targets in zip(blocks, edges, strict=True):
        build, successors = Builder(function, block), [blocks[n] for n in sorted(targets)]
        if len(successors) == 2:
            build.branch(function.parameters[0], *successors)
        elif successors:
            build.jump(*successors)
        else:
            build.ret()
    return function


def reachable(entry, without=None):
    found = [] if entry is without else [entry]
    for block in found:
        found += [to for to in block.successors if to not in found and to is not without]
    return found


@given(EDGES)
def test_a_dominator_is_on_every_path(edges):
    function = with_edges(edges)
    graph = Graph(function)
    for first in graph.order:
        cut_off = set(graph.order) - set(reachable(function.blocks[0], without=first))
        assert set(graph.dominated(first)) == cut_off


@given(EDGES)
def test_any_graph_gets_normal_loops(edges):
    function = with_edges(edges)
    graph = normalize_loops(function)
    verify(function)
    back_edges = {(loop.latches[0], loop.header) for loop in graph.loops}
    for block in graph.order:
        for to in block.successors:
            assert graph.index[to] > graph.index[block] or (block, to) in back_edges
    for loop in graph.loops:
        exits = [b for b in loop.blocks for to in b.successors if to not in loop.blocks]
        assert exits == loop.latches
        assert graph.order[graph.index[loop.header] :][: len(loop.blocks)] == loop.blocks


def test_variables_become_phis():
    limit, total = Parameter(I32), Variable(I32)
    build = Builder(Function("f", I32, [limit]))
    build.append(total.set(constant(I32, 0)))
    with build.count(0, limit) as n, build.when(build.icmp("ne", n, 2)):
        build.append(total.set(build.add(build.append(total.get()), n)))
    build.ret(build.append(total.get()))
    rebuild_ssa(build.function)
    assert count(build.function, "get") == count(build.function, "set") == 0
    assert native(build.function)(5) == 0 + 1 + 3 + 4


def test_the_verifier_finds_a_use_before_its_definition():
    function = function_of("""
define i32 @f(i32 %x) {
  %b = add i32 %a, 1
  %a = add i32 %x, 1
  ret i32 %b
}
""")
    with pytest.raises(InvalidFunctionError, match="does not dominate"):
        verify(function)
