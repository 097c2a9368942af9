"""Only a kernel that can follow a pointer of the host's loses what is assumed of its memory."""

import mmap

import numpy as np
import pytest

from tests.compiler.support import run_variant
from weftcl.compiler.analysis.foreign_pointers import has_foreign_pointers
from weftcl.compiler.ir.parse import parse

P = "ptr addrspace(1)"
HELPER = f"""
declare void @llvm.memcpy.p0.p1.i64(ptr, {P}, i64, i1)
define {P} @first(ptr addrspace(4) %table) {{
  %p = load {P}, ptr addrspace(4) %table
  ret {P} %p
}}"""
CALL = f"%t = addrspacecast {{}} to ptr addrspace(4); %p = call {P} @first(ptr addrspace(4) %t)"
FOREIGN = [
    f"%p = load {P}, {P} %buffer",
    f"%p = load {P}, ptr %struct",
    f"%m = add i64 %n, 8; %p = inttoptr i64 %m to {P}",
    f"%m = load i64, {P} %buffer; store i64 %m, ptr %own; %p = load {P}, ptr %own",
    f"call void @llvm.memcpy.p0.p1.i64(ptr %own, {P} %buffer, i64 16, i1 false);"
    + CALL.format("ptr %own"),
    CALL.format(f"{P} %buffer"),
]
OWN = [
    f"%a = ptrtoint {P} %buffer to i64; %m = add i64 %a, %n; %p = inttoptr i64 %m to {P}",
    f"store {P} %buffer, ptr %own; %p = load {P}, ptr %own",
    f"store {P} %buffer, ptr %own;" + CALL.format("ptr %own"),
]


@pytest.mark.parametrize("body", FOREIGN + OWN)
def test_where_a_pointer_comes_from(body):
    lines = "\n  ".join(
        ["%own = alloca [16 x i8], align 8", *map(str.strip, body.split(";")), "ret void"]
    )
    parameters = f"{P} %buffer, ptr byval([16 x i8]) %struct, i64 %n"
    module = parse(f"{HELPER}\ndefine void @k({parameters}) {{\n  {lines}\n}}\n")
    assert has_foreign_pointers(module.functions["k"], module) == (body in FOREIGN)


def test_the_pixels_of_an_image_are_no_foreign_memory():
    module = parse(f"define void @k(ptr %a) {{\n  %p = load {P}, ptr %a\n  ret void\n}}\n")
    assert has_foreign_pointers(module.functions["k"], module, images=[1])
    assert not has_foreign_pointers(module.functions["k"], module, images=[0])


def test_a_loaded_pointer_may_overlap_an_argument_and_reach_past_4_gib():
    source = """kernel void k(global int *out, global const ulong *at) {
        global int *near = (global int *)at[0], *far = (global int *)at[1];
        size_t i = get_global_id(0);
        out[i] = 1;
        near[i] += far[at[2 + i]];
        out[i] *= 2;
    }"""
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
    far = np.frombuffer(mmap.mmap(-1, 2**32 + 4096, flags), np.int32)
    out, places = np.zeros(16, np.int32), 2**30 + np.arange(16)[::-1]
    far[places] = np.arange(16)
    at = np.uint64([out.ctypes.data, far.ctypes.data, *places])
    run_variant(source, (16,), (16,), out, at, disjoint=True, width=16)
    assert out.tolist() == [2 * (1 + i) for i in range(16)]
