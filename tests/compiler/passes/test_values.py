"""The passes that rewrite single instructions."""

import numpy as np
import pytest

from tests.compiler.support import (
    analysed,
    count,
    item_function,
    run_items,
    run_tiles,
    stage,
    target,
)
from weftcl.compiler.analysis.lanes import Tile
from weftcl.compiler.cpu.groups.unlock_local_atomics import unlock_local_atomics
from weftcl.compiler.cpu.lower_builtins import lower_builtins
from weftcl.compiler.cpu.lower_estimates import lower_estimates
from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.cpu.vectorize.expand_division import expand_division
from weftcl.compiler.cpu.vectorize.scalarize import scalarize
from weftcl.compiler.ir.types import VectorType
from weftcl.compiler.lower.expand_block_moves import expand_block_moves

PURE = "#0\nattributes #0 = { memory(none) }"


def test_scalarize_leaves_no_vector_and_the_same_bytes():
    function, position = item_function("""
  %q = getelementptr <4 x i8>, ptr %in, i32 %id
  %bytes = load <4 x i8>, ptr %q, align 4
  %turned = shufflevector <4 x i8> %bytes, <4 x i8> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %which = and i32 %id, 3
  %marked = insertelement <4 x i8> %turned, i8 -1, i32 %which
  %halves = bitcast <4 x i8> %marked to <2 x i16>
  %p = getelementptr <2 x i16>, ptr %out, i32 %id
  store <2 x i16> %halves, ptr %p, align 4
  ret void""")
    scalarize(function)
    assert not any(isinstance(inst.type, VectorType) for inst in function.instructions())
    assert count(function, "load") == count(function, "store") == 1
    data, out = np.arange(32, dtype=np.uint8).reshape(8, 4), np.zeros((8, 4), np.uint8)
    run_tiles(function, position, Tile(8), 8, out, data)
    expected = data[:, ::-1].copy()
    expected[range(8), np.arange(8) % 4] = 255
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize(("between", "stores"), [("", 1), ("store i32 9, ptr %second, align 4", 3)])
def test_setting_one_private_element_writes_the_others_only_if_they_may_have_changed(
    between, stores
):
    function, position = item_function(f"""
  %p = getelementptr <2 x i32>, ptr %out, i32 %id
  %second = getelementptr i32, ptr %p, i32 1
  %old = load <2 x i32>, ptr %p, align 8
  {between}
  %new = insertelement <2 x i32> %old, i32 %id, i32 0
  store <2 x i32> %new, ptr %p, align 8
  ret void""")
    scalarize(function)
    assert count(function, "store") == stores
    out = np.full((8, 2), 7, np.int32)
    run_tiles(function, position, Tile(8), 8, out, out)
    assert out.tolist() == [[item, 7] for item in range(8)]


@pytest.mark.parametrize("bits", [32, 64])
@pytest.mark.parametrize("op", ["sdiv", "srem", "udiv", "urem"])
def test_division_by_doubles_is_exact(op, bits):
    function, position = item_function(f"""
  %q = getelementptr [2 x i{bits}], ptr %in, i32 %id
  %r = getelementptr i{bits}, ptr %q, i32 1
  %x = load i{bits}, ptr %q, align 4
  %y = load i{bits}, ptr %r, align 4
  %result = {op} i{bits} %x, %y
  %p = getelementptr i{bits}, ptr %out, i32 %id
  store i{bits} %result, ptr %p, align 4
  ret void""")
    machine = Machine.of(target("skylake-avx512"))
    assert expand_division(function, analysed(function, position)[1], machine)
    assert count(function, op) == 0
    type = np.dtype(f"{'i' if op[0] == 's' else 'u'}{bits // 8}")
    x, y = hard_divisions(type, 1 << 16)
    out = np.zeros_like(x)
    run_tiles(function, position, Tile(8), len(out), out, np.stack([x, y], axis=1))
    remainder = np.fmod(x, y)
    np.testing.assert_array_equal(out, remainder if "rem" in op else (x - remainder) // y)


@pytest.mark.parametrize("divisor", [2**16 - 1, 2**16 + 1, 10**9 + 7, -(2**61) + 1])
@pytest.mark.parametrize("op", ["sdiv", "udiv"])
def test_division_by_a_large_constant_is_exact(op, divisor):
    function, position = item_function(f"""
  %q = getelementptr i64, ptr %in, i32 %id
  %x = load i64, ptr %q, align 8
  %result = {op} i64 %x, {divisor}
  %p = getelementptr i64, ptr %out, i32 %id
  store i64 %result, ptr %p, align 8
  ret void""")
    machine = Machine.of(target("skylake-avx512"))
    assert expand_division(function, analysed(function, position)[1], machine)
    type = np.int64 if op == "sdiv" else np.uint64
    y = np.int64(divisor).astype(type)
    x = np.random.default_rng(0).integers(0, 2**64, 1 << 14, np.uint64).astype(type)
    x = np.concatenate([x // y * y - type(1), x // y * y, x])
    out = np.zeros_like(x)
    run_tiles(function, position, Tile(8), len(out), out, x)
    np.testing.assert_array_equal(out, (x - np.fmod(x, y)) // y)


def hard_divisions(type, size):
    """Multiples of the divisor and their neighbours, where rounding would show, and the limits."""
    rng, limits = np.random.default_rng(1), np.iinfo(type)
    x, y = rng.integers(limits.min, limits.max, (2, size), type, endpoint=True)
    y >>= rng.integers(0, limits.bits, size, type)
    y[:6] = 1, 1, limits.max, limits.max, limits.min, limits.min
    y[(y == 0) | (y == -1)] = 3
    x = x // y * y + rng.integers(-1, 2, size).astype(type)
    x[:64] = [limits.min, limits.max] * 32
    return x, y


@pytest.mark.parametrize("size", [6, 24, 1000])
def test_block_moves_become_accesses(size):
    function, position = item_function(
        f"""
  %p = getelementptr [1024 x i8], ptr %out, i32 %id
  call void @llvm.memset.p0.i64(ptr align 4 %p, i8 7, i64 1024, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %p, ptr align 4 %in, i64 {size}, i1 false)
  ret void""",
        declarations="declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)\n"
        "declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)",
    )
    expand_block_moves(function)
    assert count(function, "call") == 0
    data, out = np.arange(1024).astype(np.uint8), np.zeros((4, 1024), np.uint8)
    run_tiles(function, position, Tile(4), 4, out, data)
    assert (out[:, :size] == data[:size]).all() and (out[:, size:] == 7).all()


@pytest.mark.parametrize(("cpu", "fused"), [("haswell", 1), ("x86-64", 0)])
def test_a_multiply_add_is_fused_only_in_hardware(cpu, fused):
    code = stage("kernel void k(global float *x) { *x = x[1] * x[2] + x[3]; }", "prepare", cpu=cpu)
    assert (code.count("@llvm.fma("), code.count("= fmul")) == (fused, 1 - fused)


def test_host_memory_is_not_taken_to_be_aligned_for_vectors():
    body = "  %v = load <16 x float>, ptr addrspace(1) %g, align 64\n  ret void"
    function, _ = item_function(body, ", ptr addrspace(1) %g")
    lower_builtins(function, {})
    assert [inst.align for inst in function.instructions() if inst.op == "load"] == [4]


def test_estimates_have_the_same_bits_at_every_width():
    results, data = [], np.linspace(0.01, 900, 32, dtype=np.float32)
    for width in (1, 2, 8, 32):
        type = f"<{width} x float>" if width > 1 else "float"
        function, _ = item_function(
            f"""
  %q = getelementptr {type}, ptr %in, i32 %id
  %x = load {type}, ptr %q, align 4
  %y = call {type} @__weft_rsqrt_estimate({type} %x)
  %p = getelementptr {type}, ptr %out, i32 %id
  store {type} %y, ptr %p, align 4
  ret void""",
            declarations=f"declare {type} @__weft_rsqrt_estimate({type}) {PURE}",
        )
        lower_estimates(function, Machine.of(target()))
        results.append(np.zeros_like(data))
        run_items(function, 32 // width, results[-1], data)
    np.testing.assert_allclose(results[0], data**-0.5, rtol=2**-11)
    assert all(result.tobytes() == results[0].tobytes() for result in results)


def test_only_local_atomics_lose_their_lock():
    function, _ = item_function(
        """
  %old = atomicrmw umax ptr addrspace(3) %near, i32 %id monotonic, align 4
  %sum = atomicrmw add ptr %out, i32 %old monotonic, align 4
  ret void""",
        ", ptr addrspace(3) %near",
    )
    unlock_local_atomics(function)
    assert count(function, "atomicrmw") == 1
    out, near = np.zeros(1, np.int32), np.array([2], np.int32)
    run_items(function, 6, out, None, near)
    assert (near[0], out[0]) == (5, 2 + 2 + 2 + 2 + 3 + 4)
