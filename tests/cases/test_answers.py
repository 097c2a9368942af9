"""Legal kernels whose answer is easy to get wrong, or to change once they are hot."""

import os

import numpy as np
from numpy.testing import assert_array_equal

from tests.cases.kit import build, launch
from tests.support import call_in_child

N = 1 << 14


def specialize_at_once():
    """To be called before the process first uses OpenCL."""
    os.environ["WEFTCL_SPECIALIZE"] = "always"


def output_bits(body, a, b, kind):
    head = f"kernel void k(global const {kind} *in, global {kind} *out, int a, int b)"
    kernel = build(f"{head} {{ int i = get_global_id(0); {body} }}")
    values, out = (np.random.default_rng(0).random(N) * 9).astype(kind + "32"), np.full(N, -1, "i4")
    launch(kernel, N, None, values, out, np.int32(a), np.int32(b))
    return out


def stays_the_same(body, a, b, kind="int"):
    """Equal launches must give equal bytes. No particular value is asked for."""
    general, specialized = (
        call_in_child(output_bits, body, a, b, kind, env={"WEFTCL_SPECIALIZE": when})
        for when in ("0", "always")
    )
    assert (general != -1).all()
    assert_array_equal(specialized, general)


def leader_keeps(body, expected):
    kernel = build(f"""kernel void k(global const int *in, global int *out, int n) {{
        local int s[64];
        int i = get_global_id(0), l = get_local_id(0), g = get_group_id(0);
        {body.replace("BARRIER", "barrier(CLK_LOCAL_MEM_FENCE)")} }}""")
    values, out = np.arange(N, dtype=np.int32) + 100, np.full(N // 64, 7, np.int32)
    launch(kernel, N, 64, values, out, np.int32(3))
    assert_array_equal(out, expected(values))


def test_overflow_flag_in_the_else_is_set():
    """Several work-items store the same value, which `--check` does not count as a race."""

    kernel = build("""kernel void k(global int *out, global int *overflow, int capacity) {
        int l = get_local_id(0);
        if (l < capacity) out[l] = l; else *overflow = 1;
    }""")
    overflow = np.zeros(1, np.int32)
    launch(kernel, (64,), (64,), np.zeros(64, np.int32), overflow, np.int32(32))
    assert overflow[0] == 1


def test_leaders_value_survives_a_barrier_at_the_first_launch():
    body = """float t; if (l == 0) t = floor(sqrt(in[g] + 0.5f)) * n;
        s[l] = in[i]; BARRIER;
        if (l == 0) out[g] = t + s[5];"""
    leader_keeps(body, lambda v: (v[: N // 64] ** 0.5).astype(int) * 3 + v[5::64])


def test_leaders_value_survives_a_reduction_once_hot():
    specialize_at_once()
    body = """int old; if (l == 0) old = out[g] * n;
        s[l] = in[i]; BARRIER;
        for (int h = get_local_size(0) / 2; h; h /= 2) { if (l < h) s[l] += s[l + h]; BARRIER; }
        if (l == 0) out[g] = old + s[0];"""
    leader_keeps(body, lambda v: 21 + v.reshape(-1, 64).sum(1))


def test_clamped_conversion_still_writes_its_output():
    """The value of an out-of-range conversion is the platform's choice, but it is a value."""
    stays_the_same("int j = clamp(convert_int((float)a / b), 0, 15); out[i] = in[j] + 1;", 10, 0)


def test_float_bits_do_not_change_between_launches():
    stays_the_same("out[i] = in[i] + a * 0.1f;", 13, 0, "float")


def test_signed_hash_does_not_change_between_launches():
    stays_the_same("int s = (i * a + b) % 100; if (s < 0) s += 100; out[i] = s;", 1103515245, 12345)


def test_look_back_scan_does_not_hang_once_hot():
    """Groups wait only for groups that have started. OpenCL does not promise that they go on."""
    specialize_at_once()
    kernel = build("""kernel void k(volatile global uint *state, global uint *ticket) {
        local uint t;
        if (get_local_id(0) == 0) t = atomic_inc(ticket);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) != 0) return;
        uint g = t, sum = 0;
        if (g) {
            atomic_xchg(&state[g], 1 << 2 | 1);
            for (int j = g - 1;;) {
                uint s = atomic_or(&state[j], 0);
                if (s & 3) { sum += s >> 2; if (s & 2) break; j--; }
            }
        }
        atomic_xchg(&state[g], (sum + 1) << 2 | 2);
    }""")
    state, ticket = np.zeros(4096, np.uint32), np.zeros(1, np.uint32)
    launch(kernel, 4096, 1, state, ticket)
    assert state[-1] >> 2 == 4096


def test_sub_group_leaders_take_a_lock_in_turn():
    """The device does not promise this, but docs/fast-kernels.md says that locks are noticed."""

    source = """kernel void k(volatile global int *state) {
        int sum = sub_group_reduce_add(1);
        if (get_sub_group_local_id() == 0) {
            while (atomic_cmpxchg(state, 0, 1));
            mem_fence(CLK_GLOBAL_MEM_FENCE); state[1] += sum; mem_fence(CLK_GLOBAL_MEM_FENCE);
            atomic_xchg(state, 0);
        }
    }"""
    kernel, state = build(source, "-cl-std=CL3.0"), np.zeros(2, np.int32)
    launch(kernel, (4096,), (64,), state)
    assert state[1] == 4096


def test_uchar_stays_inside_a_table_of_256():
    kernel = build("""
    kernel void k(global float *x, global int *table, global int *out) {
        int i = get_global_id(0);
        out[i] = table[convert_uchar(x[i] * 255)];
    }""")
    out = np.zeros(64, np.int32)
    launch(kernel, (64,), None, np.float32([0.5, 1.2, -0.1, 1e6] * 16), np.ones(256, np.int32), out)
    assert_array_equal(out, 1)


def test_constant_out_of_range_still_gives_some_value():
    out = np.full(64, -7, np.int32)
    source = "kernel void k(global int *o) { o[get_global_id(0)] = min((int)INFINITY, 9) != 10; }"
    launch(build(source), (64,), None, out)
    assert_array_equal(out, 1)


def test_leader_alone_sets_what_is_broadcast():
    source = """
    kernel void k(global int *out, global int *count) {
        int base;
        if (get_sub_group_local_id() == 0) base = atomic_add(count, get_sub_group_size());
        out[get_global_id(0)] = sub_group_broadcast(base, 0) + get_sub_group_local_id();
    }"""
    out, count = np.zeros(64, np.int32), np.zeros(1, np.int32)
    launch(build(source, "-cl-std=CL3.0"), (64,), (16,), out, count)
    assert_array_equal(count, [64])
    assert_array_equal(np.sort(out), np.arange(64))
