"""A replay does what the step would have done, and a step that could differ runs plainly."""

import dataclasses
import math
import sys
import time
import weakref

import numpy as np
import pytest

import weftcl.tensor as xp
from tests.tensor.helpers import assert_same, pair
from weftcl.tensor._runtime.program import finish_builds

RATE = 1.0


def runs_python(step, *arguments):
    """Call the step. Return whether its own code ran, and its result."""
    seen = []
    sys.setprofile(lambda frame, event, _: seen.append(frame.f_code))
    try:
        result = step(*arguments)
    finally:
        sys.setprofile(None)
    return step.__wrapped__.__code__ in seen, result


@pytest.mark.parametrize("mode", ["as it is", "as a GPU"], indirect=True)
def test_a_replay_writes_in_place_and_returns_new_tensors(mode):
    def sweep(old, new):
        new[1:-1] = old[:-2] + old[2:]
        return new, old, {"edge": new[:2] * 2}

    step, (x, a), (y, b), edges = xp.jit(sweep), pair((9,)), pair((9,), seed=1), []
    for round in range(4):
        ran, (x, y, ours) = runs_python(step, x, y)
        a, b, numpys = sweep(a, b)
        assert ran == (round == 0)
        edges.append((ours["edge"], numpys["edge"]))
    for actual, expected in [(x, a), (y, b), *edges]:
        assert_same(actual, expected)


def test_launches_of_a_replay_follow_their_operands(mode):
    def spread(x, y):
        return xp.sum(x * xp.max(y) + xp.roll(x, 1))

    step = xp.jit(spread)
    for seed in range(4):
        (x, a), (y, b) = pair((100_000,), seed=seed), pair((9,), seed=seed)
        assert_same(
            step(x[seed:][:90_000], y),
            np.sum((part := a[seed:][:90_000]) * b.max() + np.roll(part, 1)),
        )
    assert step.refusal is None


def test_pending_results_and_arrays_keep_their_values_across_a_replay():
    step, x = xp.jit(lambda x: x.add_(1)), xp.zeros(20_000)
    for count in range(3):
        doubled, array = x * 2, np.asarray(x)
        assert step(x) is x
        assert (float(doubled[0]), array[0]) == (2 * count, count)


def test_slices_of_one_tensor_share_a_recording_unless_they_overlap_otherwise():
    def add(target, source):
        target += source

    step, (x, a), (y, b) = xp.jit(add), pair((12,)), pair((12,), seed=1)
    for start in range(4):
        assert runs_python(step, x[start : start + 4], y[start : start + 4])[0] == (start == 0)
        add(a[start : start + 4], b[start : start + 4])
    for start in (6, 1, 0):
        step(x[start : start + 4], x[:4])
        add(a[start : start + 4], a[:4])
    assert_same(x, a)


def test_changing_numbers_are_followed_through_arithmetic_and_branches():
    def advance(x, i, dt):
        x[0] = i
        return x * (dt / 2 + i) if i % 3 else x - math.pi, i + 1

    step, (x, a), calls = xp.jit(advance), pair((4,), "float32"), 0
    for i in range(30):
        ran, (actual, following) = runs_python(step, x, i, 0.1 * i)
        calls += ran
        assert_same(actual, advance(a, i, 0.1 * i)[0])
        assert (type(following), following) == (int, i + 1)
    assert calls == 3
    with pytest.raises(OverflowError):
        step(xp.zeros(4, "int8"), 300, 0.0)


def test_numbers_that_decide_shapes_or_leave_python_are_not_replayed_wrongly():
    x, a = pair((50,), "float64")
    step = xp.jit(lambda x, n, t: x[:n] * math.cos(t) + np.float32(2) * t)
    for n in range(40):
        assert_same(step(x, n % 20, n / 7), a[: n % 20] * math.cos(n / 7) + np.float32(2) * (n / 7))


def test_globals_closures_attributes_and_arrays_are_read_again(monkeypatch):
    @dataclasses.dataclass
    class Model:
        weights: list
        scale: float

        @xp.jit
        def apply(self, x):
            return shifted(x) * self.scale * RATE + self.weights[0] + table

    def shifted(x):
        return x + shift

    x, shift, table, model = xp.ones(1), 0, np.zeros(1), Model([xp.zeros(1)], 1)
    results = [model.apply(x), model.apply(x)]
    shift = 1
    results.append(model.apply(x))
    model.scale = 3
    results.append(model.apply(x))
    monkeypatch.setitem(globals(), "RATE", 2.0)
    results.append(model.apply(x))
    table[0] = 100
    results.append(model.apply(x))
    model.weights = [xp.ones(1)]
    assert not runs_python(Model.apply, model, x)[0]
    results.append(model.apply(x))
    assert [each.item() for each in results] == [1, 1, 2, 6, 12, 112, 113]


def test_steps_with_effects_run_every_time(capsys):
    log, count, ours, numpys = [], 0, xp.random.default_rng(0), np.random.default_rng(0)

    def counts(x):
        nonlocal count
        count += 1
        return x + count

    steps = {
        "changes Python objects": [counts, lambda x: log.append(x + len(log)) or log[-1]],
        "draws random numbers": [lambda x: x + xp.random.rand(1)],
        "uses": [
            lambda x: x + numpys.random(),
            lambda x: x + np.random.rand(),
            lambda x: x + time.perf_counter(),
            lambda x: print("step") or x.add_(1) + 0,
        ],
        "reads a tensor's values": [lambda x: x.add_(1) * float(x[0])],
        "": [lambda x: x + ours.random(1)],
    }
    for reason, functions in steps.items():
        for step in map(xp.jit, functions):
            x = xp.zeros(1)
            assert len({step(x).item() for _ in range(3)}) == 3
            assert reason in step.refusal
    assert capsys.readouterr().out == "step\n" * 3


def test_shapes_that_depend_on_values_are_not_replayed():
    step = xp.jit(lambda x: x[x > 0])
    assert [step(xp.asarray(each)).tolist() for each in ([1, 0], [1, 2])] == [[1], [1, 2]]


def test_a_replay_raises_what_the_step_would(host_memory):
    step = xp.jit(lambda a, i: xp.linalg.inv(a)[i])
    assert step(xp.eye(2), xp.asarray([1])).tolist() == [[0, 1]]
    with pytest.raises(IndexError):
        step(xp.eye(2), xp.asarray([2]))
    with pytest.raises(xp.linalg.LinAlgError):
        step(xp.zeros((2, 2)), xp.asarray([1]))
    assert step.refusal is None


def test_steps_nest_and_constants_are_fresh_each_time():
    @xp.jit
    def inner(x):
        total = xp.asarray([1, 2])
        total += x
        return total

    outer = xp.jit(lambda x: inner(inner(x)))
    assert [outer(xp.asarray([n, n])).tolist() for n in range(3)] == [[2, 4], [3, 5], [4, 6]]
    assert outer.refusal is None


def test_a_small_step_follows_inputs_that_change_or_go(monkeypatch):
    monkeypatch.setattr("weftcl.tensor._engine.tiers._HOT_WORK", 0)

    def step(y, counts, table, rate):
        counts[1:] += 1
        slope = xp.roll(y * 2, 1) - y
        return xp.roll(slope, 1) + slope * rate + table[:2, 0] @ y[:2], xp.max(y)

    def run(step):
        y, counts, peaks = xp.arange(6.0), xp.zeros(3), []
        for turn in range(60):
            if turn % 20 == 0:
                table = xp.full((100, 100), turn / 64)
                finish_builds()
                xp.get_device()._runtime.rehearsals.finish()
            table[0, 0] += 1
            y, peak = step(y % 7, counts, table, turn % 3)
            peaks.append(peak)
        return [y.tolist(), counts.tolist(), xp.stack(peaks).tolist()], table

    replayed = xp.jit(step)
    results, table = run(replayed)
    assert (results, replayed.refusal) == (run(step)[0], None)
    memory = weakref.ref(table._value.memory)
    del table
    assert memory() is None


def test_a_step_is_replayed_while_its_kernel_is_being_built(monkeypatch, current_device):
    monkeypatch.setattr("weftcl.tensor._engine.interpreter.MOST_WORK", 0)
    monkeypatch.setattr(current_device._runtime, "plans", {})
    monkeypatch.setattr(current_device._runtime, "programs", {})
    step, x = xp.jit(lambda x: x + 1), xp.zeros(3)
    for _ in range(8):
        x = step(x)
    assert x.tolist() == [8] * 3


@pytest.mark.parametrize("mode", ["as it is", "as a GPU"], indirect=True)
def test_checks_and_library_calls_are_replayed(mode):
    step = xp.jit(lambda x, at: xp.linalg.eigvalsh(x[at]))
    x = xp.asarray([[2.0, 0.0], [0.0, 1.0], [0.0, 5.0]])
    for row, expected in [(1, [1, 2]), (2, [2, 5]), (-2, [1, 2])]:
        assert step(x, xp.asarray([0, row])).tolist() == expected
    with pytest.raises(IndexError, match="index 3 is out of bounds"):
        step(x, xp.asarray([0, 3]))
    assert step.refusal is None


def test_brief_chains_and_kernels_take_turns_with_products():
    def step(a, x):
        y = a @ (x * 0.5 + 1)
        return xp.exp(-abs(y - x @ y)) - x

    a, x = xp.asarray(np.eye(40) / 9), xp.linspace(0, 1, 40)
    replayed, y = xp.jit(step), x
    for _ in range(8):
        x, y = step(a, x), replayed(a, y)
    np.testing.assert_allclose(y, x, atol=1e-12)
    assert replayed.refusal is None
