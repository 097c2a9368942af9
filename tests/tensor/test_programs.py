"""Random programs give NumPy's values, whoever computes them and whenever."""

import numpy as np
import pytest

import weftcl.tensor as xp
from tests.tensor import programs
from weftcl.tensor import _shortcuts
from weftcl.tensor._engine import eager
from weftcl.tensor._functions import direct, operators


def check(source, seeds, wrapper=lambda program: program):
    ours, numpys = wrapper(programs.compiled(source, xp)), programs.compiled(source, np)
    for seed in seeds:
        arrays = programs.inputs(seed)
        tensors = [xp.asarray(each) for each in arrays]
        actual, expected = ours(*tensors, seed % 5), numpys(*arrays, seed % 5)
        for place, (x, a) in enumerate(zip(actual + tensors, expected + arrays, strict=True)):
            message = f"result {place} for inputs {seed} of\n{source}"
            np.testing.assert_array_equal(np.asarray(x), np.asarray(a), message, strict=True)
    return ours


@pytest.mark.parametrize("small", [0, 12, eager.SMALL])
def test_random_programs(examples, monkeypatch, small):
    """With a low limit, eager and recorded work meet in the same memory."""
    for module in (eager, direct, operators, _shortcuts):
        monkeypatch.setattr(module, "SMALL", small)
    for seed in range(examples(60)):
        check(programs.generate(seed), [5 * seed + 2])


def test_random_programs_are_replayed(examples):
    count = examples(40)
    steps = [
        check(programs.generate(seed, 8, reads_values=False), range(12), xp.jit)
        for seed in range(count)
    ]
    assert sum(step.refusal is None for step in steps) > 0.8 * count


@pytest.mark.parametrize("mode", ["compiled", "as a GPU"], indirect=True)
def test_random_programs_in_kernels(mode, examples):
    for seed in range(examples(2)):
        check(programs.generate(seed, 8), [5 * seed + 2])
