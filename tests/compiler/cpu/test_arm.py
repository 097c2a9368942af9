"""Code for AArch64, read and not run: an emulator would not show a missing order."""

import re

import pytest

from weftcl.compiler import operations
from weftcl.compiler.llvm.processor import resolve
from weftcl.compiler.pipeline import PassRunner
from weftcl.protocol.features import features_of
from weftcl.protocol.kernel import Target, Variant
from weftcl.protocol.program import Source
from weftcl.service import options


def assembly(body):
    source = f"""
    kernel void k(global int *x, global int *n, global atomic_int *a, global float *f) {{
        size_t i = get_global_id(0);
        {body};
    }}"""
    target = resolve(Target("aarch64-unknown-linux-gnu", "neoverse-n1"))
    parsed = options.for_compiler(["-cl-std=CL3.0"])
    program, *_ = operations.translate(
        Source(source.encode()), parsed, features_of(target), "executable"
    )
    stages = {}
    kernel = program.kernels[0]
    operations.generate(
        program.bitcode, False, kernel, target, Variant(), PassRunner(stages.__setitem__)
    )
    return stages["assembly"]


@pytest.mark.parametrize(
    ("body", "instruction"),
    [
        ("f[i] = f[i] * f[i] + 1", r"fmla\s+v\d+\.4s"),
        ("atomic_store_explicit(a + i, 1, memory_order_release)", "stlr"),
        ("x[i] = atomic_load_explicit(a + i, memory_order_acquire)", "ldap?r"),
        ("atomic_fetch_add(a, 1)", "ldaddal"),
        ("x[i] = 1; mem_fence(CLK_GLOBAL_MEM_FENCE); n[i] = 1", r"dmb\s+ish"),
        ("x[i] = 1; work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device)", r"dmb\s+ish"),
        ("while (atomic_cmpxchg(n, 0, 1)) {}", "casal"),
        ("x[i] = 1; atomic_xchg(n, 0)", "swpa?l|stlr"),
        ("x[i] = atomic_inc(n)", "ldaddal"),
        ("atomic_inc(n + x[i])", "ldadd|stadd"),
    ],
)
def test_vectors_and_orders_reach_the_instructions(body, instruction):
    assert re.search(rf"\b({instruction})\b", assembly(body))
