"""Fusion saves kernels and memory, and changes no result."""

import gc
import threading

import numpy as np
import pytest

import weftcl.tensor as xp
from tests.tensor.helpers import assert_same, pair
from weftcl.tensor._engine.pending import MOST_PENDING
from weftcl.tensor._runtime.program import finish_builds


def chain(a, b, c):
    return xp.sqrt(a * a + b * b) * 0.5 + c * a - b


def floats(shape):
    return [xp.asarray(each) for each in np.random.default_rng(0).random((3, *shape), "float32")]


def test_a_chain_is_one_kernel_and_allocates_only_its_result():
    a, b, c = floats((1000,))
    with xp.profile() as run:
        result = chain(a, b, c)
    assert run.count("kernel") == 1
    assert [each.nbytes for each in run.events if each.kind == "allocate"] == [result.nbytes]


def test_a_chain_and_its_reduction_are_one_kernel():
    a, b, c = floats((30, 100))
    with xp.profile() as run:
        result = xp.sum(chain(a, b, c), axis=1)
    assert run.count("kernel") == 1
    assert [each.nbytes for each in run.events if each.kind == "allocate"] == [result.nbytes]


def test_fused_results_have_the_bits_of_separate_ones():
    a, b, c = floats((1000,))
    product = a * b
    xp.synchronize()
    assert_same(a * b + c, (product + c).numpy())


def test_new_shapes_build_nothing(mode):
    def work(shape):
        a, b, c = floats(shape)
        return chain(a, b, c).numpy(), float(xp.sum(a * b))

    for size in (10, 100, 100_000, 400_000):  # A GPU sums short, middling and long rows apart.
        work((size,))
    with xp.profile() as run:
        for shape in [(1,), (17,), (3, 5), (2, 3, 4, 5), (300_000,)]:
            work(shape)
    assert run.count("build") == 0


def test_a_loop_that_carries_values_stops_building(mode):
    (weights, a), (gradient, g) = pair((9,), "float32"), pair((9,), "float32", 1)
    velocity, v, rate, r = xp.zeros_like(weights), np.zeros_like(a), xp.ones(1, dtype=a.dtype), 1

    def steps(count):
        nonlocal weights, velocity, rate, a, v, r
        for _ in range(count):
            velocity, v = 0.5 * velocity + gradient, 0.5 * v + g
            rate, r = rate * 0.5, r * 0.5
            weights, a = weights - rate * velocity, a - r * v
            assert_same(weights, a)

    steps(2)
    with xp.profile() as run:
        steps(10)
    assert run.count("build") == 0


def test_a_value_that_is_only_ever_reduced_does_not_grow(mode):
    x, a = pair((9,))
    with xp.profile() as run:
        for _ in range(20):
            x, a = x + 1, a + 1
            assert int(xp.max(x)) == a.max()
    assert run.count("build") <= 3


def test_a_long_chain_is_cut_and_a_shared_operand_is_computed_once():
    x, a = pair((5,))
    for _ in range(1000):
        x, a = x + x + 1, a + a + 1
    assert_same(x, a)


def test_few_tensors_are_ever_pending():
    x, a = pair((3,))
    xp.synchronize()
    results = [x + step for step in range(3 * MOST_PENDING)]
    assert sum(not hasattr(each._value, "memory") for each in results) < MOST_PENDING
    assert_same(results[-1], a + len(results) - 1)


FUSED = {
    "views": lambda xp, x: (x * x).T[1:, ::2] + 1,
    "reshape": lambda xp, x: xp.sum((x + 1).reshape(2, -1, 2), axis=1),
    "roll": lambda xp, x: xp.roll(x, 1, 0) + xp.roll(x, -1, 1) - 2 * x,
    "stack": lambda xp, x: xp.stack([x[0] + 1, x[1] * x[2]]) - 1,
    "concat": lambda xp, x: xp.max(xp.concat([x, -x[:1], x[:2]]), axis=0),
}


@pytest.mark.parametrize("name", FUSED)
def test_views_and_joins_are_fused(mode, name):
    x, a = pair((4, 6), "int64")
    with xp.profile() as run:
        result = FUSED[name](xp, x)
    assert run.count("kernel") == 1
    assert_same(result, FUSED[name](np, a))


def test_a_sum_along_a_short_axis_fuses_with_what_follows(mode):
    x, a = pair((200, 3), "float32")
    with xp.profile() as run:
        nearest = xp.argmin(xp.sum((x[:, None] - x[::-1]) ** 2, axis=-1) + 1, axis=1)
    assert max(each.nbytes for each in run.events) < 200 * 200
    assert_same(nearest, np.sum((a[:, None] - a[::-1]) ** 2, axis=-1).argmin(1))


def test_a_masked_update_is_one_pass_with_no_wait(mode):
    (x, a), (y, b) = pair((4, 6)), pair((4, 6), seed=1)
    mask = xp.asarray(a > 0)
    with xp.profile() as run:
        x[mask] = x[mask] * 2 + y[mask]
    assert [each.kind for each in run.events if each.kind != "build"] == ["kernel"]
    assert_same(x, np.where(a > 0, a * 2 + b, a))


def test_a_pending_vector_is_not_spread_over_a_matrix(discrete_device):
    with discrete_device:
        (x, a), (p, q) = pair((200, 200), "float32"), pair((200,), "float32")
        p = p + 1
        with xp.profile() as run:
            results = [xp.sum(p), x @ p, x @ p, x @ p]
    assert max(each.nbytes for each in run.events) < x.nbytes // 10
    assert_same(results[-1], a @ (q + 1))


def test_exact_work_waits_for_no_build_and_gets_a_kernel_once_it_is_hot(current_device):
    if not current_device._runtime.interprets:
        pytest.skip("NumPy cannot work in this device's memory")
    a, b, c = floats((400_000,))
    with xp.profile() as run:
        first = (chain(a, b, c) / 3).numpy()
        for _ in range(3):
            finish_builds()
            assert_same(chain(a, b, c) / 3, first)
    assert (run.count("build"), run.count("background build")) == (0, 1)


def test_a_write_through_a_view_does_not_reach_earlier_results():
    x, a = pair((6,))
    before = x + 1
    x[2:4] = 100
    assert_same(before, a + 1)


def test_a_view_of_a_pending_result_shares_it():
    x, a = pair((6,))
    y = x + 1
    y[1:][0] = 50
    assert y.tolist() == [a[0] + 1, 50, *(a[2:] + 1)]


def test_overlapping_operands_are_read_before_they_are_written():
    x, a = pair((70, 70))
    for each in (x, a):
        each += each.T
        flat = each.reshape(-1)
        flat[1:] += flat[:-1]
        flat[...] = flat[::-1]
    assert_same(x, a)


def test_memory_shared_with_numpy_behaves_as_if_nothing_waited(host_memory):
    array = np.arange(100_000, dtype="int32")
    x = xp.from_dlpack(array)
    before = x + 1
    array[:] = 7
    x += 1
    assert (array == 8).all()
    assert_same(before, np.arange(1, 100_001, dtype="int32"))


def test_lending_memory_first_runs_what_reads_it(host_memory):
    x, a = pair((8,))
    before = x + 1
    lent = np.from_dlpack(x)
    during = x + 1
    lent[:] = 0
    assert_same(before, a + 1)
    assert_same(during, a + 1)
    del lent
    gc.collect()
    with xp.profile() as run:
        after = x + x + 1
    assert run.count("kernel") == 1
    assert after.tolist() == [1] * 8


def test_two_tensors_over_one_array_may_overlap(host_memory):
    array = np.arange(5000, dtype="int32")
    expected = array.copy()
    expected[1:] += expected[:-1]
    xp.from_dlpack(array[1:]).add_(xp.from_dlpack(array[:-1]))
    np.testing.assert_array_equal(array, expected)


def test_threads_share_a_device(current_device):
    counter, totals = xp.zeros(64, dtype=xp.int32), []

    def work():
        for _ in range(100):
            counter.add_(1)
            totals.append(len(set((counter + 1).tolist())))

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert counter.tolist() == [400] * 64
    assert totals == [1] * 400


def test_a_test_of_one_number_needs_no_kernel(discrete_device):
    x = xp.asarray([3.0, 4.0], device=discrete_device)
    with xp.profile() as run:
        assert xp.sqrt(x[0] * 3) < x[1]
    assert run.count("kernel") == 0
