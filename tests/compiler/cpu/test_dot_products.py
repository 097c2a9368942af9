"""Dot products of bytes reach VNNI's and ARM's instructions, which this machine may not have."""

import re

import numpy as np
import pytest

from tests.compiler.cpu import test_arm
from tests.compiler.support import function_of, generate, native
from weftcl.compiler.cpu.lower_dot_products import lower_dot_products
from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.ir.builder import rewrite
from weftcl.compiler.pipeline import PassRunner

BODY = "x[i] = dot_4x8packed_ss_int(x[i], n[i]) + dot_4x8packed_su_int(x[i], n[i])"


@pytest.mark.parametrize(("cpu", "width"), [("cascadelake", 32), ("alderlake", 1)])
def test_x86_instruction(cpu, width):
    source = f"kernel void k(global int *x, global int *n) {{ int i = get_global_id(0); {BODY}; }}"
    stages = {}
    generate(source, cpu, PassRunner(stages.__setitem__), width=width)
    assert "vpdpbusd" in stages["assembly"]


def test_arm_instruction():
    assert re.search(r"\bsdot\b", test_arm.assembly(BODY))


def emulate(build, inst):
    if not (found := re.search(r"vpdpb(us)d|\.([us])dot", inst.detail)):
        return None
    total, *factors = inst.operands
    words = [build.cast("bitcast", factor, inst.type) for factor in factors]
    for up in (0, 8, 16, 24):
        x, y = (
            build.binary("ashr" if sign == "s" else "lshr", build.binary("shl", word, up), 24)
            for word, sign in zip(words, found[1] or found[2] * 2, strict=True)
        )
        total = build.add(total, build.mul(x, y))
    return total


@pytest.mark.parametrize("is_x86", [True, False])
@pytest.mark.parametrize("signs", ["uu", "us", "ss"])
def test_each_pair_of_signs(signs, is_x86):
    function = function_of(f"""
declare <8 x i32> @__weft_dot_{signs}(<8 x i32>, <8 x i32>)
define void @f(ptr %xs, ptr %ys, ptr %out) {{
  %x = load <8 x i32>, ptr %xs, align 1
  %y = load <8 x i32>, ptr %ys, align 1
  %dot = call <8 x i32> @__weft_dot_{signs}(<8 x i32> %x, <8 x i32> %y)
  store <8 x i32> %dot, ptr %out, align 1
  ret void
}}
""")
    lower_dot_products(function, Machine(128, 16, True, is_x86=is_x86))
    rewrite(function, emulate)
    data = np.random.default_rng(0).choice([0, 1, 77, 127, 128, 200, 255], (2, 8, 4)).astype("u1")
    x, y = (row.view("u1" if sign == "u" else "i1") for row, sign in zip(data, signs, strict=True))
    out = np.zeros(8, np.int32)
    native(function)(x, y, out)
    assert out.tolist() == (x.astype(int) * y).sum(axis=1).tolist()
