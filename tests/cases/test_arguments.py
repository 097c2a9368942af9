"""Passing values to kernels and to printf."""

import struct

import numpy as np
from numpy.testing import assert_array_equal

from tests.cases.kit import build, launch
from tests.support import run_in_child


def test_structs_and_float3_by_value() -> None:
    """A struct passed by value is split, misaligned or shared between work-items."""
    kernel = build("""
    typedef struct { float re, im; } pair;
    typedef struct { char tag; float3 at; short n[3]; long id; } body;
    kernel void k(char first, pair p, body b, float3 v, short last, global float *out) {
        int g = get_global_id(0);
        b.n[g % 3] += g;  /* each item has its own copy */
        float all[16] = {first, p.re, p.im, b.tag, b.at.x, b.at.y, b.at.z, b.n[0],
                         b.n[1], b.n[2], b.id >> 32, v.x, v.y, v.z, last, sizeof b};
        for (int i = 0; i < 16; i++) out[g * 16 + i] = all[i];
    }""")
    assert kernel.num_args == 6
    pair = struct.pack("=2f", 2, 3)
    body = struct.pack("=b15x3f4x3h2xq", 4, 5, 6, 7, 8, 9, 10, 11 << 32)
    vector = struct.pack("=3f4x", 12, 13, 14)
    out = np.zeros((32, 16), np.float32)
    launch(kernel, (32,), (16,), np.int8(1), pair, body, vector, np.int16(15), out)
    want = np.tile([*range(1, 16), 48], (32, 1))
    for g in range(32):
        want[g, 7 + g % 3] += g
    assert_array_equal(out, want)


def test_null_buffer_argument() -> None:
    """An optional buffer cannot be set to NULL, or keeps its earlier value."""
    kernel = build("""
    kernel void k(global int *out, global const int *bias, constant int *scale) {
        int i = get_global_id(0);
        out[i] = (i + (bias ? bias[i] : 0)) * (scale ? *scale : 1);
    }""")
    out, index = np.zeros(40, np.int32), np.arange(40, dtype=np.int32)
    launch(kernel, (40,), None, out, index * 2, np.int32([5]))
    assert_array_equal(out, index * 15)
    launch(kernel, (40,), None, out, None, None)
    assert_array_equal(out, index)


def print_vectors() -> None:
    source = r"""
    kernel void k(int n) {
        printf("%.2v2hlf|%.1v3hlf|%d\n", (float2)(n, -0.25f), (float3)(1, n, 3), n);
        printf("%v4hhu|%v3hd\n", (uchar4)(250, 1, 2, n), (short3)(-300, n, 300));
        printf("%v8lx|%s\n", (ulong8)(1, 2, 3, 4, 5, 6, 7, 8) << (n * 4), "end");
    }"""
    launch(build(source), (1,), None, np.int32(9))


def test_printf_of_vectors() -> None:
    """printf garbles narrow, wide and 3-element vectors, or the argument after one."""
    wide = ",".join(f"{i << 36:x}" for i in range(1, 9))
    want = ["9.00,-0.25|1.0,9.0,3.0|9", "250,1,2,9|-300,9,300", f"{wide}|end"]
    assert_array_equal(run_in_child(print_vectors).check().stdout.splitlines(), want)
