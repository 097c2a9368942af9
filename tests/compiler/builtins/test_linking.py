"""A kernel gets only what it reaches of the library, and of its own program."""

from weftcl.compiler import builtins
from weftcl.compiler.llvm.library import link_builtins
from weftcl.compiler.llvm.prune import Pieces
from weftcl.compiler.llvm.symbols import function_symbols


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
