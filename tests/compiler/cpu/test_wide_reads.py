"""Loads that read more of a buffer than their lanes need, which must stay in its pages."""

import random

import numpy as np
import pytest

from tests.compiler.support import generate, run_variant, stage, target
from tests.support import between_guard_pages

ITEMS, ROW = 200, 150
INDICES = {
    "i": lambda i, key: i,
    "i / 2": lambda i, key: i // 2,
    "i | 1": lambda i, key: i | 1,
    "i / n": lambda i, key: i // ROW,
    "(i >> 1) + (i & 14)": lambda i, key: (i >> 1) + (i & 14),
    "(int)(i * 0.75f)": lambda i, key: i * 3 // 4,
    "(int)(i * 1.75f)": lambda i, key: i * 7 // 4,
    "(int)(400 - i * 1.25f)": lambda i, key: (1600 - i * 5) // 4,
    "(int)abs(i - 3)": lambda i, key: abs(i - 3),
    "min(i + 2, 2 * n - i + 99)": lambda i, key: np.minimum(i + 2, 2 * ROW - i + 99),
    "i < 2 ? 1 - i : i - 2": lambda i, key: np.where(i < 2, 1 - i, i - 2),
    "key & 31": lambda i, key: key & 31,
    "n + (key & 63) - 40": lambda i, key: ROW + (key & 63) - 40,
}
GUARDS = {
    "true": lambda i, key: i >= 0,
    "key & 1": lambda i, key: key & 1 > 0,
    "i > 20 && i < 41 && key > 3": lambda i, key: (i > 20) & (i < 41) & (key > 3),
}
TYPES = {"uchar": "u1", "short": "i2", "int": "i4"}
CPUS = [None, "haswell", "x86-64"] if "+avx2" in target().features else [None]


def source_of(index, type="int", guard="true", offsets=(0,)):
    loads = " + ".join(f"{n + 1} * in[({index}) + {offset}]" for n, offset in enumerate(offsets))
    return f"""kernel void k(global int *out, global int *keys, global const {type} *in, int n) {{
        int i = get_global_id(0), key = keys[i];
        if ({guard}) out[i] = {loads};
    }}"""


@pytest.mark.parametrize("seed", range(120))
def test_no_lane_reads_outside_the_pages_of_the_elements_in_use(seed):
    pick = random.Random(seed).choice
    index, guard, type = (pick(list(each)) for each in (INDICES, GUARDS, TYPES))
    offsets = pick([(0,), (0,), (0, 1), (1, 0, 3)])
    keys = np.random.default_rng(seed).integers(0, 20, ITEMS, np.int32)
    places, is_on = (each(np.arange(ITEMS), keys) for each in (INDICES[index], GUARDS[guard]))
    first, end = places[is_on].min(), places[is_on].max() + max(offsets) + 1
    memory = np.frombuffer(between_guard_pages(4096), TYPES[type])
    memory[:] = np.random.default_rng(seed).integers(0, 127, memory.size)
    start = pick([-first, memory.size - end, 77])
    pointer = np.lib.stride_tricks.as_strided(memory, (2,), (start * memory.itemsize,))[1:]

    out, cpu = np.zeros(ITEMS, np.int32), pick(CPUS)
    promises = pick([{"width": 8}, {"width": 16}, {"width": 16, "integers": ((3, ROW),)}])
    source = source_of(index, type, guard, offsets)
    run_variant(source, (ITEMS,), (ITEMS,), out, keys, pointer, ROW, cpu=cpu, **promises)
    loaded = [memory.take(start + places + each, mode="clip").astype(int) for each in offsets]
    expected = sum(n * each for n, each in enumerate(loaded, 1))
    np.testing.assert_array_equal(out, np.where(is_on, expected, 0))


@pytest.mark.parametrize("cpu", CPUS)
@pytest.mark.parametrize("guard", ["true", "key & 1"])
@pytest.mark.parametrize("offsets", [(0, 1), (0, 2), (2, 0, 1)])
def test_a_few_bytes_are_gathered_as_one_word_at_any_alignment(offsets, guard, cpu):
    memory = np.frombuffer(between_guard_pages(4096), np.uint8)
    memory[:] = np.random.default_rng(0).integers(0, 256, memory.size)
    keys = np.int32([*range(16), *range(4080 - max(offsets), 4096 - max(offsets))])
    source = source_of("key", "uchar", guard, offsets)
    out = np.zeros_like(keys)
    run_variant(source, out.shape, out.shape, out, keys, memory, 0, cpu=cpu, width=8)
    expected = sum(n * memory[keys + each].astype(int) for n, each in enumerate(offsets, 1))
    np.testing.assert_array_equal(out, np.where(GUARDS[guard](keys, keys), expected, 0))


def test_a_pixel_of_three_bytes_takes_one_gather():
    source = source_of("key", "uchar", offsets=(0, 1, 2))
    one, three = (
        stage(each, "widen", cpu="haswell", width=8).count("masked.gather")
        for each in (source_of("key", "uchar"), source)
    )
    assert one == three > 0


@pytest.mark.parametrize("index", ["i / 2", "i | 1", "i / n", "(int)(i * 0.75f)"])
def test_nearby_elements_are_tested_for(index):
    assert "unless the lanes turn out to be neighbours" in generate(source_of(index)).remarks


@pytest.mark.parametrize(
    "index", ["key & 31", "(int)abs(i - 3)", "min(i, 2 * n - i)", "i < 2 ? 1 - i : i - 2"]
)
def test_small_tables_and_mirrored_borders_need_no_gather(index):
    assert "gather" not in generate(source_of(index), disjoint=True).remarks
