"""Bit fields, dot products, float atomics, clocks, further work-group arithmetic, OpenCL C 3.1."""

import numpy as np
import pytest

from tests.compiler.builtins import kit
from tests.compiler.builtins.test_sub_groups import UFUNCS, identity
from tests.support import run_kernel


@pytest.fixture(autouse=True)
def _extensions(device):
    if "cl_khr_extended_bit_ops" not in device.extensions:
        pytest.skip("the device lacks these extensions")


@pytest.mark.overloads(["char", "ushort", "int", "ulong"], widths=(1, 3, 4, 1))
def test_bit_fields(queue, type, width):
    x, y = kit.samples(type, 2)
    bits, pairs = 8 * x.itemsize, list(zip(x.tolist(), y.tolist(), strict=True))
    expected = {
        "bit_reverse(x)": kit.wrap(
            [int(f"{a % 2**bits:0{bits}b}"[::-1], 2) for a, _ in pairs], x.dtype
        )
    }
    for offset, count in [(0, bits), (bits, 0), (3, 4), (5, bits - 5)]:
        ones, sign = 2**count - 1, 2**count // 2
        inserted = [a & ~(ones << offset) | (b & ones) << offset for a, b in pairs]
        fields = [a >> offset & ones for a, _ in pairs]
        expected |= {
            f"bitfield_insert(x, y, {offset}, {count})": kit.wrap(inserted, x.dtype),
            f"bitfield_extract_unsigned(x, {offset}, {count})": kit.wrap(
                fields, kit.unsigned_like(type)
            ),
            f"bitfield_extract_signed(x, {offset}, {count})": kit.wrap(
                [(field ^ sign) - sign for field in fields], kit.signed_like(type)
            ),
        }
    kit.check(queue, width, {"x": x, "y": y}, expected)


def test_dot_products(queue):
    inputs = dict(zip("xyz", kit.samples("uint", 3), strict=True))
    expected = {}
    for signs in ("uu", "ss", "us", "su"):
        result = "uint" if signs == "uu" else "int"
        x, y = (
            inputs[name].view("u1" if sign == "u" else "i1").reshape(-1, 4).astype(np.int64)
            for name, sign in zip("xy", signs, strict=True)
        )
        dtype, dot = kit.TYPES[result], (x * y).sum(axis=1)
        total = np.clip(dot + inputs["z"].view(dtype), np.iinfo(dtype).min, np.iinfo(dtype).max)
        expected[f"dot_4x8packed_{signs}_{result}(x, y)"] = dot.astype(dtype)
        expected[f"dot_acc_sat_4x8packed_{signs}_{result}(x, y, z)"] = total.astype(dtype)
    kit.check(queue, 1, inputs, expected)


@pytest.mark.parametrize("type", kit.FLOATS)
def test_float_atomics(queue, type):
    source = f"""{kit.PRELUDE}
        kernel void k(global atomic_{type} *out) {{
            local atomic_{type} sum, most;
            if (get_local_id(0) == 0) atomic_store(&sum, 0), atomic_store(&most, NAN);
            barrier(CLK_LOCAL_MEM_FENCE);
            {type} x = get_global_id(0) % 7;
            atomic_fetch_add_explicit(&sum, x, memory_order_relaxed, memory_scope_work_group);
            atomic_fetch_max(&most, x);
            atomic_fetch_min(out + 2, x - 3);
            barrier(CLK_LOCAL_MEM_FENCE);
            if (get_local_id(0) == 0) {{
                atomic_fetch_sub(out, atomic_load(&sum));
                atomic_fetch_add(out + 1, atomic_exchange(&most, 0));
            }}
        }}"""
    out = np.zeros(4, kit.TYPES[type])
    run_kernel(queue, source, 280, 35, out, options=kit.C3)
    assert out.tolist() == [-840, 48, -3, 0]


@pytest.mark.parametrize(("type", "operations"), [("long", "mul and xor"), ("float", "mul")])
def test_work_group_products_and_bits(queue, type, operations):
    x = np.random.default_rng(0).choice([-1, 1, 1, 3], 21).astype(kit.TYPES[type])
    expected = {"scan_inclusive_logical_or(x > 2)": np.logical_or.accumulate(x > 2)}
    for name in operations.split():
        scan = UFUNCS[name].accumulate(x)
        expected[f"reduce_{name}(x)"] = np.full(21, scan[-1])
        expected[f"scan_exclusive_{name}(x)"] = np.insert(scan[:-1], 0, identity(name, x.dtype))
    stores = "".join(f"out[{n} * 21 + i] = work_group_{call};" for n, call in enumerate(expected))
    source = f"""kernel void k(global {type} *xs, global {type} *out) {{
        int i = get_global_id(0); {type} x = xs[i]; {stores} }}"""
    out = np.zeros((len(expected), 21), x.dtype)
    run_kernel(queue, source, 21, 21, x, out, options=kit.C3)
    assert out.tolist() == np.array(list(expected.values())).tolist()


def test_a_program_may_define_what_an_extension_has(queue):
    source = """
        int intel_sub_group_shuffle(int x, uint lane) { return x + lane; }
        kernel void k(global int *out) { *out = intel_sub_group_shuffle(1, 2); }"""
    out = np.zeros(1, np.int32)
    run_kernel(queue, source, 1, None, out)
    assert out[0] == 3


def test_clocks_advance(queue):
    source = """
        kernel void k(global ulong *out, volatile global int *work) {
            out += 4 * get_global_id(0);
            out[0] = clock_read_device(), out[1] = clock_read_work_group();
            for (int i = 0; i < 10000; i++) work[0] += i;
            out[2] = as_ulong(clock_read_hilo_device()), out[3] = clock_read_work_group();
        }"""
    out = np.zeros((20, 2, 2), np.uint64)
    run_kernel(queue, source, 20, None, out, np.zeros(1, np.int32))
    assert (out[:, 1] > out[:, 0]).all()


def test_version_3_1(queue):
    source = "kernel void k(global int *out) { *out = __OPENCL_C_VERSION__ == CL_VERSION_3_1; }"
    out = np.zeros(1, np.int32)
    run_kernel(queue, source, 1, None, out, options="-cl-std=CL3.1 -Werror")
    assert out[0] == 1
