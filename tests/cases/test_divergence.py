"""Neighbouring work-items that take different paths."""

import numpy as np
from numpy.testing import assert_array_equal

from tests.cases.kit import at_end_of_mapping, build, download, launch, need_cpu


def interpret(code: int) -> int:
    acc = 1
    while code:
        op, code = code & 3, code >> 2
        if op == 0:
            acc += 7
        if op <= 1:
            acc *= 3
        elif op == 2 and acc > 500:
            return acc
        elif op == 3:
            acc ^= code & 15
            continue
        acc += 1
    return -acc


def test_divergent_switch_and_goto_after_barrier() -> None:
    """A switch that covers every value, next to a barrier, is compiled wrongly."""
    kernel = build("""
    kernel void k(global int *data) {
        local int codes[64];
        int l = get_local_id(0), acc = 1;
        codes[l] = data[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int code = codes[l ^ 1]; code; code >>= 2) {
            switch (code & 3) {
            case 0: acc += 7; /* falls through */
            case 1: acc *= 3; break;
            case 2: if (acc > 500) goto done; break;
            case 3: acc ^= code >> 2 & 15; continue;
            }
            acc++;
        }
        acc = -acc;
    done:
        data[get_global_id(0)] = acc;
    }""")
    data = np.random.default_rng(1).integers(0, 1 << 20, 256, dtype=np.int32)
    want = [interpret(int(data[i ^ 1])) for i in range(256)]
    launch(kernel, (256,), (64,), data)
    assert_array_equal(data, want)


def test_guarded_items_touch_no_memory() -> None:
    """Items that a bounds check turns off still load or store, past the buffer."""
    need_cpu()
    kernel = build("""
    kernel void k(global int *data, global const long *where, int last, int shift) {
        int i = (int)get_global_id(0) + shift;
        if (last - i >= 0 && i >= 0) {
            int v = data[i];
            for (int n = 0; n < (v & 3); n++) data[i] += 10;
        }
        long far = where[get_global_id(0)];
        if (far <= last) data[far] = -1;
    }""")
    start = np.arange(96, dtype=np.int32)
    data = at_end_of_mapping(start)
    where = np.full(192, 1 << 40, np.int64)
    where[150] = 0
    launch(kernel, (192,), (64,), data, where, np.int32(95), np.int32(3))
    want = start + 10 * (start & 3)
    want[:3] = [-1, 1, 2]
    assert_array_equal(download(data), want)


def test_an_unsigned_quotient_by_zero_tests_as_true() -> None:
    """Programs deal out a remainder with `!(id / rest)`, also where there is none."""
    for name, dtype in [("uint", np.uint32), ("ulong", np.uint64)]:
        kernel = build(f"""
        kernel void k(global {name} *a, global {name} *b) {{
            size_t i = get_global_id(0);
            {name} x = a[i], y = b[i];
            a[i] = !(x / y) + 2 * (x / y == 0) + 4 * (x / y > 0) + 8 * (x / 3 != 0);
        }}""")
        x, y = (each.astype(dtype) for each in np.divmod(np.arange(64), 8))
        want = np.where(x < y, 3, 4) + 8 * (x >= 3)
        launch(kernel, (64,), None, x, y)
        assert_array_equal(x, want)


def test_integer_division_by_zero_does_not_trap() -> None:
    """x / 0 or MIN / -1 in one item kills the process; only its value is unspecified."""
    for name, dtype in [("int", np.int32), ("long", np.int64)]:
        kernel = build(f"""
        kernel void k(global {name} *a, global {name} *b) {{
            size_t i = get_global_id(0);
            {name} x = a[i], y = b[i];
            a[i] = x / y;
            b[i] = x % y;
        }}""")
        a = np.arange(1000, 1064, dtype=dtype)
        b = np.arange(64, dtype=dtype) % 5
        a[7], b[7] = np.iinfo(dtype).min, -1
        defined = b > 0
        quotient, remainder = np.divmod(a[defined], b[defined])
        launch(kernel, (64,), None, a, b)
        assert_array_equal(a[defined], quotient)
        assert_array_equal(b[defined], remainder)
