"""Atomics on a buffer that is never read go to a table of the thread's own."""

import numpy as np
import pytest

from tests import support
from tests.compiler.support import at_end_of_page, generate, run_variant

KERNEL = """kernel void k(global TYPE *bins, global const int *keys, global int *other) {
    int i = get_global_id(0), key = keys[i];
    BODY
}"""
REFERENCES = {
    "add": np.add,
    "sub": np.subtract,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}


def kernel_of(body, type="int"):
    return KERNEL.replace("BODY", body).replace("TYPE", type)


def table_bytes(body, disjoint=True):
    return generate(kernel_of(body), zero_offset=True, disjoint=disjoint).group_bytes


@pytest.mark.parametrize(
    ("index", "size"), [("0", 128), ("key & 255", 1024), ("(uchar)key + 1", 2048), ("key", 2**18)]
)
def test_a_table_is_as_large_as_its_indices(index, size):
    assert table_bytes(f"atomic_inc(bins + ({index}));") == size


def test_a_buffer_that_another_argument_may_reach_gets_none():
    assert not table_bytes("atomic_inc(bins + key);", disjoint=False)


@pytest.mark.parametrize(
    "body",
    [
        "other[i] = atomic_inc(bins + key);",
        "atomic_inc(bins + key); other[i] = bins[0];",
        "atomic_inc(bins + key); bins[i + 1000] = 0;",
        "atomic_inc(bins + key); atomic_or(bins + i, 4);",
        "atomic_inc(bins + key); atom_inc((global long *)bins + i);",
        "atomic_inc(bins + key); other[i] = *(key > 3 ? bins + 1 : keys + 2);",
        "atomic_inc(bins + key); other[i] = *(global int *)((ulong)bins ^ key);",
        "atomic_inc(bins + key); mem_fence(CLK_GLOBAL_MEM_FENCE); other[i] = 1;",
        "while (!*(volatile global int *)other) atomic_inc(bins + key);",
        "while (!atomic_or(other, 0)) atomic_inc(bins + key);",
    ],
)
def test_updates_that_someone_may_wait_for_are_not_put_off(body):
    assert not table_bytes(body)


@pytest.mark.parametrize("operation", REFERENCES)
@pytest.mark.parametrize(("type", "element"), [("int", np.int32), ("long", np.int64)])
@pytest.mark.parametrize(("items", "count"), [(999, 5), (999, 5000), (2**17, 70_000)])
def test_each_update_arrives_once(operation, type, element, items, count):
    rng = np.random.default_rng(1)
    keys, start = rng.integers(0, count, items, np.int32), rng.integers(0, 2**30, count, element)
    bins, expected = at_end_of_page(start), start.copy()
    body = f"if (i % 7) atom_{operation}(bins + key, ~({type})i);"
    code = run_variant(kernel_of(body, type), (items,), (64,), bins, keys, keys, disjoint=True)
    (chosen,) = np.nonzero(np.arange(items) % 7)
    REFERENCES[operation].at(expected, keys[chosen], ~chosen.astype(element))
    assert code.group_bytes
    np.testing.assert_array_equal(bins, expected)


def test_updates_in_front_of_the_pointer_go_straight_to_memory():
    keys, bins = np.arange(-50, 50, dtype=np.int32), np.zeros(100, np.int32)
    source = kernel_of("atomic_inc(bins + key); atomic_sub(bins + key, 3);")
    run_variant(source, (100,), (100,), bins[50:], keys, keys, disjoint=True)
    assert (bins == -2).all()


def test_the_tallies_of_all_threads_and_groups_add_up():
    queue = support.open_queue()
    body = """local int seen;
        if (!get_local_id(0)) seen = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(&seen); atomic_inc(bins + key);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (!get_local_id(0)) atomic_add(other, seen);"""
    kernel = support.build(queue.context, kernel_of(body)).k
    keys = np.random.default_rng(2).integers(0, 300, 2**20, np.int32)
    bins, total = np.zeros(300, np.int32), np.zeros(1, np.int32)
    support.launch(queue, kernel, keys.size, 256, bins, keys, total)
    np.testing.assert_array_equal(bins, np.bincount(keys))
    assert total == keys.size


@pytest.mark.parametrize(
    ("body", "is_tallied"),
    [("ADD(key);", True), ("ADD(key); ADD(0);", False), ("while (key--) ADD(key);", False)],
)
def test_an_ordered_update_is_put_off_only_if_a_work_item_has_no_other(body, is_tallied):
    define = "#define ADD(n) __atomic_fetch_add(bins + n, 1, __ATOMIC_SEQ_CST)\n"
    assert bool(generate(define + kernel_of(body), disjoint=True).group_bytes) == is_tallied
