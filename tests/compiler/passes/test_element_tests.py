"""Comparisons that the source spells out for each element of a vector."""

import itertools
import operator

import numpy as np
import pytest

from tests.compiler.support import count, item_function, run_items
from weftcl.compiler.cpu.tune.join_element_tests import join_element_tests
from weftcl.compiler.lower.simplify import remove_dead_code

LINKS = {
    "or i1 {}, {}": operator.or_,
    "and i1 {}, {}": operator.and_,
    "select i1 {}, i1 true, i1 {}": operator.or_,
    "select i1 {}, i1 {}, i1 false": operator.and_,
}
A = np.array(list(itertools.product([0, 1, 2, np.nan], repeat=4)), np.float32)
B = np.random.default_rng(0).permutation(A)
VALUES = {
    "1.0": 1,
    **{f"%{name}{n}": x[:, n] for name, x in (("a", A), ("b", B)) for n in range(4)},
}
OR, AND = list(LINKS)[2:]


def comparisons_left(links, pairs):
    """Chain `left < right` for the pairs, and check the result after the pass."""
    lines = []
    for name, address in (("a", "%in"), ("b", "%other")):
        lines.append(f"%p{name} = getelementptr <4 x float>, ptr {address}, i32 %id")
        lines.append(f"%{name} = load <4 x float>, ptr %p{name}, align 4")
        lines += [f"%{name}{n} = extractelement <4 x float> %{name}, i32 {n}" for n in range(4)]
    lines += [f"%t{n} = fcmp olt float {left}, {right}" for n, (left, right) in enumerate(pairs)]
    tests = [VALUES[left] < VALUES[right] for left, right in pairs]
    result, expected = "%t0", tests[0]
    for n, link in enumerate(links, 1):
        lines.append(f"%c{n} = {link.format(result, f'%t{n}')}")
        result, expected = f"%c{n}", LINKS[link](expected, tests[n])
    lines.append(f"%byte = zext i1 {result} to i8")
    lines += ["%p = getelementptr i8, ptr %out, i32 %id", "store i8 %byte, ptr %p, align 1"]
    body = "".join(f"  {line}\n" for line in lines)
    function, _ = item_function(f"{body}  ret void", ", ptr %other")
    join_element_tests(function)
    remove_dead_code(function)
    out = np.zeros(len(A), bool)
    run_items(function, len(A), out, A, B)
    np.testing.assert_array_equal(out, expected)
    return count(function, "fcmp")


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("right", ["%b{}", "1.0"])
@pytest.mark.parametrize("elements", [(0, 1, 2, 3), (3, 0, 2)])
def test_a_chain_over_the_elements_becomes_one_comparison(link, right, elements):
    pairs = [(f"%a{n}", right.format(n)) for n in elements]
    assert comparisons_left([link] * (len(pairs) - 1), pairs) == 1


def test_other_terms_stay_in_the_chain():
    pairs = [("%a0", "%b0"), ("%b3", "%a3"), ("%a1", "%b1"), ("%a2", "%b2")]
    assert comparisons_left([OR] * 3, pairs) == 2


def test_elements_at_different_places_are_not_paired():
    assert comparisons_left([OR] * 3, [(f"%a{n}", f"%b{3 - n}") for n in range(4)]) == 4


def test_a_chain_ends_where_its_connective_changes():
    assert comparisons_left([OR, OR, AND], [(f"%a{n}", f"%b{n}") for n in range(4)]) == 2
