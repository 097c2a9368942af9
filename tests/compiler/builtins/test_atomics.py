"""Atomics of OpenCL 1.x and of C11, under contention."""

import numpy as np
import pyopencl as cl
import pytest

from tests.compiler.builtins import kit
from tests.support import run_kernel

GROUP = 50
OPERATIONS = {
    "add": np.add,
    "sub": np.subtract,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}

# Each dialect defines CELL, UPDATE(operation, p, x), TICKET(p), SWAP(p, x) and ADD_BY_LOOP(p, x).
LEGACY = """
    #define CELL T
    #define UPDATE(operation, p, x) PREFIX_##operation(p, x)
    #define TICKET(p) (PREFIX_inc(p + 1), PREFIX_dec(p + 1), PREFIX_inc(p))
    #define SWAP PREFIX_xchg
    #define ADD_BY_LOOP(p, x) \\
        for (T seen = 0, old; (old = PREFIX_cmpxchg(p, seen, seen + x)) != seen;) seen = old"""
C11 = """
    #define UPDATE(operation, p, x) \\
        atomic_fetch_##operation##_explicit(p, x, memory_order_relaxed, memory_scope_device)
    #define TICKET(p) atomic_fetch_add(p, (T)1)
    #define SWAP(p, x) atomic_exchange_explicit(p, x, memory_order_acq_rel)
    #define ADD_BY_LOOP(p, x) \\
        for (T seen = atomic_load(p); !atomic_compare_exchange_weak(p, &seen, seen + x);)"""


@pytest.mark.parametrize(
    ("prefix", "type", "space"),
    [
        ("atomic", "int", "global"),
        ("atomic", "uint", "local"),
        ("atom", "long", "local"),
        ("atom", "ulong", "global"),
        ("C11", "uint", "global"),
        ("C11", "long", "global"),
        ("C11", "int", "local"),
    ],
)
def test_no_update_is_lost(queue, prefix, type, space):
    legacy = LEGACY.replace("PREFIX", prefix)
    dialect = f"#define CELL atomic_{type}{C11}" if prefix == "C11" else legacy
    updates = "".join(f"UPDATE({name}, cells + {n}, x[i]);" for n, name in enumerate(OPERATIONS))
    source = f"""
        typedef {type} T;
        {dialect}
        kernel void contend(global T *global_cells, global T *x, global T *tickets,
                            global T *old) {{
            local T local_cells[11];
            size_t i = get_global_id(0);
            if ({int(space == "local")} && i < 11) local_cells[i] = global_cells[i];
            barrier(CLK_LOCAL_MEM_FENCE);
            volatile {space} CELL *cells = (volatile {space} CELL *){space}_cells;
            {updates}
            ADD_BY_LOOP(cells + 7, (T)i);
            old[i] = SWAP(cells + 8, x[i]);
            tickets[i] = TICKET(cells + 9);
            barrier(CLK_LOCAL_MEM_FENCE);
            if ({int(space == "local")} && i < 11) global_cells[i] = local_cells[i];
        }}"""
    items = GROUP if space == "local" else 200 * GROUP
    x = kit.random_bits(type, items)
    # Some bits are the same in all, or `and` and `or` would say little.
    x = x & ~x.dtype.type(0xF0) | 0x0F
    start = x.dtype.type(0x55)
    cells = np.full(11, start)
    tickets, old = np.zeros((2, items), x.dtype)
    run_kernel(
        queue, source, items, GROUP, cells, x, tickets, old, options=kit.C3 * (prefix == "C11")
    )
    reduced = [ufunc.reduce(x, initial=start, dtype=x.dtype) for ufunc in OPERATIONS.values()]
    assert cells[:7].tolist() == reduced
    assert cells[[7, 9, 10]].tolist() == [0x55 + sum(range(items)), 0x55 + items, 0x55]
    assert sorted([*old, cells[8]]) == sorted([*x, start])
    assert sorted(tickets) == list(range(0x55, 0x55 + items))


def test_floating_atomics_and_flags(queue):
    source = """
        kernel void contend(global float *swapped, global atomic_double *sum,
                            global atomic_flag *flags, global int *winners) {
            size_t i = get_global_id(0);
            swapped[i + 1] = atomic_xchg(swapped, i + 0.5f);
            double seen = atomic_load_explicit(sum, memory_order_acquire, memory_scope_device);
            while (!atomic_compare_exchange_strong_explicit(
                sum, &seen, seen + 0.25, memory_order_acq_rel, memory_order_relaxed));
            winners[i] = !atomic_flag_test_and_set(flags);
            atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device);
            if (i == 7) atomic_flag_clear(flags + 1);
            if (i == 8) atomic_init(sum + 1, -1.5);
            if (i == 9) atomic_store(sum + 2, 2.5);
        }"""
    items = 1000
    swapped, sums = np.zeros(items + 1, np.float32), np.zeros(3)
    flags, winners = np.array([0, 1], np.int32), np.zeros(items, np.int32)
    run_kernel(queue, source, items, GROUP, swapped, sums, flags, winners, options=kit.C3)
    assert sorted(swapped) == [0, *(np.arange(items) + 0.5)]
    assert sums.tolist() == [items / 4, -1.5, 2.5]
    assert (flags.tolist(), winners.sum()) == ([1, 0], 1)


def test_a_program_that_names_float_atomics_needs_no_language_option(queue):
    source = """#pragma OPENCL EXTENSION cl_ext_float_atomics : enable
    kernel void k(global float *total) {
        atomic_fetch_add_explicit((volatile global atomic_float *)total, 0.5f,
                                  memory_order_relaxed, memory_scope_device);
    }"""
    total = np.zeros(1, np.float32)
    run_kernel(queue, source, 100, GROUP, total)
    assert total[0] == 50
    with pytest.raises(cl.RuntimeError, match="atomic_float"):
        run_kernel(queue, source.partition("\n")[2], 100, GROUP, total)
