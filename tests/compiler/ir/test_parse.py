import re

import numpy as np
import pytest

from tests.compiler.support import count, function_of, generate, native
from weftcl.compiler.ir.parse import parse
from weftcl.compiler.ir.printer import print_function, print_module
from weftcl.compiler.ir.tokens import ParseError
from weftcl.compiler.pipeline import PassRunner


@pytest.mark.parametrize(
    ("spelling", "size", "align"),
    [
        ("<3 x float>", 16, 16),
        ("{ i8, <3 x float>, [3 x i16], i64 }", 48, 16),
        ("<{ i8, i32 }>", 5, 1),
        ("[3 x { i16, i8 }]", 12, 2),
        ("<16 x double>", 128, 128),
    ],
)
def test_layouts_are_those_of_opencl(spelling, size, align):
    type = parse(f"@g = global {spelling} zeroinitializer\n").globals["@g"].value_type
    assert (type.size, type.align) == (size, align)


def test_an_address_with_several_indices_keeps_its_meaning():
    function = function_of("""
%pair = type { i8, [4 x i32] }
define i32 @f(ptr %0, i64 %1, i64 %2) {
  %4 = getelementptr inbounds %pair, ptr %0, i64 %1, i32 1, i64 %2
  %5 = load i32, ptr %4, align 4
  ret i32 %5
}
""")
    assert native(function)(np.arange(20, dtype=np.int32), 2, 3) == 2 * 5 + 1 + 3


def test_a_switch_becomes_branches():
    function = function_of("""
define i32 @f(i32 %x) {
entry:
  switch i32 %x, label %end [
    i32 1, label %odd
    i32 3, label %odd
    i32 4, label %end
    i32 6, label %six
  ]
odd:
  %o = phi i32 [ 10, %entry ], [ 10, %entry ]
  br label %end
six:
  br label %end
end:
  %r = phi i32 [ -1, %entry ], [ -1, %entry ], [ %o, %odd ], [ 60, %six ]
  ret i32 %r
}
""")
    assert list(map(native(function), range(7))) == [-1, 10, -1, 10, -1, -1, 60]


def test_a_long_switch_becomes_a_tree():
    numbers = range(-300, 300, 3)
    cases = "".join(f"    i32 {n}, label %case{n % 2}\n" for n in numbers)
    function = function_of(f"""
define i32 @f(i32 %x) {{
entry:
  switch i32 %x, label %end [
{cases}  ]
case0:
  br label %end
case1:
  br label %end
end:
  %r = phi i32 [ -1, %entry ], [ 0, %case0 ], [ 1, %case1 ]
  ret i32 %r
}}
""")
    inputs = range(-310, 310)
    assert list(map(native(function), inputs)) == [n % 2 if n in numbers else -1 for n in inputs]


def test_constant_expressions_become_instructions():
    function = function_of("""
@t = constant [4 x i32] [i32 1, i32 2, i32 3, i32 4], align 4
define i32 @f() {
  %1 = load i32, ptr getelementptr inbounds (i8, ptr @t, i64 8), align 4
  ret i32 %1
}
""")
    assert count(function, "gep") == 1


def test_syntax_inside_a_string_stays_text():
    line = '@s = constant [22 x i8] c"x, align 64, !dbg !1 {"'
    assert print_module(parse(f"{line}, align 1\n")) == f"{line}, align 1\n"


def test_fast_math_flags_are_dropped():
    module = parse(
        "define float @f(float %x) {\n  %y = fadd fast float %x, %x\n  ret float %y\n}\n"
    )
    assert "fast" not in print_module(module)


@pytest.mark.parametrize("effort", ["normal", "most"])
def test_what_any_pass_leaves_is_read_back(effort):
    source = """kernel void k(global float *x, global float4 *y, global int *at, int n) {
        local float shared[64];
        int i = get_global_id(0), t = get_local_id(0);
        shared[t] = i < n ? x[at[i]] + y[i].x * y[i].z : x[i / n];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < at[i]; j++)
            x[j * 4096 + i] += sqrt(shared[max(t - 1, 0)]);
        if (i & 1) atomic_inc(at);
    }"""
    texts = set()
    passes = PassRunner(lambda stage, text: texts.add(text))
    generate(source, "skylake-avx512", passes=passes, effort=effort)
    ours = [text for text in texts if text.startswith("define") and "@k.shared" not in text]
    for text in ours:
        callees = re.findall(r"call [^@]*(@(?!llvm)[\w.]+)", text)
        declared = "".join(f"declare void {name}()\n" for name in callees)
        *_, function = parse(declared + text).functions.values()
        assert print_function(function).splitlines()[1:] == text.splitlines()[1:]
    for construct in ("; if %", "; Strided(", "; Gather(", "; Lookup(", "= any ", "!llvm.loop"):
        assert any(construct in text for text in ours)


def test_an_unknown_instruction_is_named():
    with pytest.raises(ParseError, match="indirectbr"):
        parse("define void @f(ptr %p) {\n  indirectbr ptr %p, []\n}\n")
