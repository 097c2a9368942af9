"""A range holds every value that the code can compute, and is tight for the usual indices."""

import itertools
import operator
import random

import numpy as np
import pytest

from tests.compiler.support import function_of, native
from weftcl.compiler.analysis.ranges import Range, Ranges

BINARY = ("add", "sub", "mul", "and", "or", "xor")
BY_CONSTANT = ("shl", "lshr", "ashr", "sdiv", "udiv", "srem", "urem")
EXTREMES = ("smin", "smax", "umin", "umax")
DECLARATIONS = "".join(f"declare i8 @llvm.{name}.i8(i8, i8)\n" for name in EXTREMES)


def random_step(rng, names):
    left = rng.choice(names)
    right = rng.choice([rng.choice(names), rng.randint(-128, 127), rng.randint(0, 15)])
    name = rng.choice([*BINARY, *BY_CONSTANT, *EXTREMES])
    if name in EXTREMES:
        return f"call i8 @llvm.{name}.i8(i8 {left}, i8 {right})"
    return f"{name} i8 {left}, {rng.randint(1, 7) if name in BY_CONSTANT else right}"


@pytest.mark.parametrize("seed", range(8))
def test_every_value_of_random_code_lies_in_its_range(seed):
    rng, steps = random.Random(seed), 300
    names, lines = ["%x"], ["%x = trunc i64 %wide to i8"]
    for n in range(steps):
        lines += [
            f"%v{n} = {random_step(rng, ['%x', *names[-6:]])}",
            f"%w{n} = {rng.choice(['sext', 'zext'])} i8 %v{n} to i16",
            f"%p{n} = getelementptr i16, ptr %out, i64 {n}",
            f"store i16 %w{n}, ptr %p{n}, align 2",
        ]
        names.append(f"%v{n}")
    body = "\n  ".join([*lines, "ret void"])
    function = function_of(f"{DECLARATIONS}define void @f(i64 %wide, ptr %out) {{\n  {body}\n}}\n")
    ranges = Ranges()
    stores = [inst for inst in function.instructions() if inst.op == "store"]
    low, high = np.transpose([ranges.of(store.operands[0]) for store in stores])
    run, values = native(function), np.zeros((256, steps), np.int16)
    for x, row in enumerate(values):
        run(x, row)
    assert (low <= values).all() and (values <= high).all()
    assert (high - low < 255).mean() > 0.3


@pytest.mark.parametrize("predicate", ["eq", "ne", "slt", "sle", "sgt", "uge", "ult"])
def test_a_settled_comparison_has_that_outcome_for_all_values(predicate):
    text = f"define void @f(i8 %a, i8 %b) {{\n  %t = icmp {predicate} i8 %a, %b\n  ret void\n}}\n"
    function, settled = function_of(text), set()
    spans = [Range(*ends) for ends in itertools.combinations_with_replacement(range(-2, 3), 2)]
    for pair in itertools.product(spans, repeat=2):
        ranges = Ranges()
        for parameter, span in zip(function.parameters, pair, strict=True):
            ranges.assume(parameter, span)
        if (outcome := ranges.outcome(function.blocks[0].instructions[0])) is not None:
            type = np.uint8 if predicate[0] == "u" else np.int8
            a, b = (np.arange(low, high + 1).astype(type) for low, high in pair)
            assert (getattr(operator, predicate[-2:])(a[:, None], b) == outcome).all()
            settled.add(outcome)
    assert settled == {False, True}


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["and i32 %x, 63"], (0, 63)),
        (["lshr i32 %x, 28", "shl i32 %v0, 2"], (0, 60)),
        (["urem i32 %x, 10", "sub i32 3, %v0"], (-6, 3)),
        (["srem i32 %x, 10"], (-9, 9)),
        (["call i32 @id()", "sdiv i32 %v0, 16"], (0, 15)),
        (["and i32 %x, 7", "icmp eq i32 %x, 0", "select i1 %v1, i32 -1, i32 %v0"], (-1, 7)),
        (["and i32 %x, 7", "icmp ult i32 %v0, 8", "select i1 %v1, i32 %v0, i32 %x"], (0, 7)),
        (["lshr i32 %x, 1", "add i32 %v0, 1"], Range.of_width(32)),
    ],
)
def test_ranges_of_indices(steps, expected):
    body = "".join(f"  %v{n} = {step}\n" for n, step in enumerate(steps))
    function = function_of(f"declare i32 @id()\ndefine void @f(i32 %x) {{\n{body}  ret void\n}}\n")
    last = function.blocks[0].instructions[-2]
    assert Ranges({"id": Range(0, 255)}).of(last) == expected
