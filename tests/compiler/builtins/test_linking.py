"""A kernel gets only what it reaches of the library, and of its own program."""

import re

import pytest

from tests.compiler.support import target
from weftcl.compiler import builtins, operations
from weftcl.compiler.errors import BuildError
from weftcl.compiler.llvm.library import link_builtins
from weftcl.compiler.llvm.prune import Pieces
from weftcl.compiler.llvm.symbols import function_symbols
from weftcl.protocol.features import CPU
from weftcl.protocol.kernel import Variant
from weftcl.protocol.program import Options, Source


def test_a_function_brings_its_callees_and_no_more():
    linked = link_builtins("\ndeclare i64 @_Z13get_global_idj(i32)\ndeclare void @own()\n")
    functions = function_symbols(linked)
    assert functions.defined == {"_Z13get_global_idj"}
    assert functions.declared == {"own", "__weft_global_id"}


def test_names_before_between_and_after_the_entries_are_not_found():
    assert not any(map(builtins.entry, ["", "A", "_Z13get_global_id", "_Z13get_global_idjj", "~"]))


def test_a_kernel_is_cut_loose_from_the_others():
    text = Pieces("""
@table = constant i32 1
define spir_kernel void @a() {
  call void @used(), !dbg !1
}
declare void @used()
define spir_kernel void @b() {
  call void @unused(ptr @table), !dbg !2
}
declare void @unused(ptr)
!0 = !{}
!1 = !{!0}
!2 = !{}
""").needed_by("@a")
    assert "declare void @used" in text and "!1 = " in text
    assert not any(word in text for word in ("@b", "@unused", "@table", "!2"))


def test_a_stored_program_opens_though_one_kernel_cannot_run():
    source = b"""kernel void good(global int *out) { *out = 1; }
        kernel void bad(global float *x) { *x = (__bf16)*x * (__bf16)x[1]; }"""
    unit = operations.translate(Source(source), Options((1, 2)), CPU, "object")[0]
    program = operations.link([unit.bitcode], "executable", False)[0]
    good, bad = program.kernels
    assert operations.generate(program.bitcode, False, good, target(), Variant()).image
    with pytest.raises(BuildError, match=":2: error: the type __bf16 is not supported"):
        operations.generate(program.bitcode, False, bad, target(), Variant())


def test_the_library_comes_with_callees_first_so_that_inlining_folds_its_branches():
    read = "_Z12read_imageui14ocl_image2d_ro11ocl_samplerDv2_i"
    linked = link_builtins(f"\ndeclare <4 x i32> @{read}(ptr, ptr, <2 x i32>)\n")
    functions = [re.findall(r"@([\w.]+)\(", each) for each in linked.split("\ndefine ")[1:]]
    places = {name: place for place, (name, *_) in enumerate(functions)}
    calls = [(name, callee) for name, *callees in functions for callee in callees]
    assert len(calls) > 10
    assert all(places.get(callee, -1) < places[name] for name, callee in calls)
