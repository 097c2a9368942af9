"""Programs that other platforms build, though C or clang alone would not."""

import numpy as np
import pytest

from tests.support import build, launch, run_kernel

OVERLOAD = "__attribute__((overloadable))"
PROGRAMS = {
    "a plain function with a built-in's name": (
        "uint log2(uint x) { return 31 - clz(x); }",
        "log2(8u << i) + 10 * log2(3.0f)",
        lambda i: 18 + i,
    ),
    "a static function with a built-in's signature": (
        "static inline int min(int a, int b) { return a + b; }",
        "min(i, 1) + 2 * min(0.5f, 9.0f)",
        lambda i: i + 2,
    ),
    "an overload that only makes the built-ins ambiguous": (
        f"int {OVERLOAD} sqrt(long x) {{ return x + 1; }}",
        "sqrt(i)",
        lambda i: i + 1,
    ),
    "an overload of a function that takes pointers": (
        f"int {OVERLOAD} vload2(int x) {{ return x; }} constant int table[] = {{3, 4}};",
        "vload2(i) + vload2(0, table).y",
        lambda i: i + 4,
    ),
    "the names of C's library": (
        "float sinf(float x) { return x + 1; } int memset(int x) { return x; }",
        "({ int zeros[99] = {0}; zeros[i] = memset(2); sinf(0) + zeros[3]; })",
        lambda i: 1 + 2 * (i == 3),
    ),
    "complex numbers": (
        "float f(_Complex float z) { __imag z = 2; return __imag(z * z * z / z); }",
        "round(f(i))",
        lambda i: 4 * i,
    ),
    "recursion that becomes a loop": (
        """int odd(int n);
        int even(int n) { return n ? odd(n - 1) : 1; }
        int odd(int n) { return n ? even(n - 1) : 0; }
        int sum(int n) { return n ? n + sum(n - 1) : 0; }""",
        "even(i) + sum(i)",
        lambda i: (i + 1) % 2 + i * (i + 1) // 2,
    ),
    "a dead call of an undefined function": (
        "int missing(void); int f(int x, bool more) { return more ? missing() : x; }",
        "f(i, false)",
        lambda i: i,
    ),
    "asm that passes values through": (
        """int f(int x, int y) {
            __asm__("" : "+r"(x), "+r"(y));
            __asm__ volatile("nop" : "+r"(x) : "r"(y) : "memory");
            return x - y;
        }""",
        "f(i, 2)",
        lambda i: i - 2,
    ),
}


def results(queue, before, expression, options=""):
    source = f"""{before}
        kernel void k(global int *out) {{ int i = get_global_id(0); out[i] = {expression}; }}"""
    out = np.zeros(8, np.int32)
    run_kernel(queue, source, 8, None, out, options=options)
    return out.tolist()


@pytest.mark.parametrize("kind", PROGRAMS)
def test_it_builds_and_is_right(queue, kind):
    before, expression, expected = PROGRAMS[kind]
    assert results(queue, before, expression) == list(map(expected, range(8)))


def test_atomic_cmpxchg_takes_64_bits_as_well(queue):
    source = """kernel void k(global ulong *wide, global uint *narrow) {
        wide[1] = atomic_cmpxchg(wide, 1UL << 40, 1UL << 41);
        narrow[1] = atomic_cmpxchg(narrow, 1, 2);
    }"""
    wide, narrow = np.uint64([2**40, 0]), np.uint32([1, 0])
    run_kernel(queue, source, 1, None, wide, narrow)
    assert (wide.tolist(), narrow.tolist()) == ([2**41, 2**40], [2, 1])


def test_an_inline_kernel_in_a_header_is_found(context, tmp_path):
    import pyopencl as cl

    header, source = "inline kernel void inner() {}", '#include "k.h"\nkernel void outer() {}'
    embedded = cl.Program(context, source).compile(headers=[("k.h", cl.Program(context, header))])
    (tmp_path / "k.h").write_text(header)
    for program in cl.link_program(context, [embedded]), build(context, source, f"-I{tmp_path}"):
        assert {kernel.function_name for kernel in program.all_kernels()} == {"inner", "outer"}


def test_units_that_share_an_inline_function_link(context, queue):
    import pyopencl as cl

    shared = "__attribute__((noinline)) inline int one() { return 1; } int two();"
    units = [
        "int two() { return 2 * one(); }",
        "kernel void k(global int *o) { *o = two() + one(); }",
    ]
    objects = [cl.Program(context, shared + unit).compile() for unit in units]
    out = np.zeros(1, np.int32)
    launch(queue, cl.link_program(context, objects).k, 1, None, out)
    assert out[0] == 3


def test_a_failed_build_reports_only_the_real_error(context):
    import pyopencl as cl

    source = "int dot(int x) { return x; } float f(float2 v) { return dot(v, v) + oops; }"
    with pytest.raises(cl.RuntimeError, match="oops") as caught:
        build(context, source)
    assert "too many arguments" not in str(caught.value)


@pytest.mark.parametrize("standard", ["CLC++", "CLC++2021"])
def test_cplusplus(queue, standard):
    before = """
        template <class T> struct Dual {
            T value, slope;
            Dual(T value, T slope = 0) : value(value), slope(slope) {}
            Dual operator*(const Dual &other) const {
                return {value * other.value, value * other.slope + slope * other.value};
            }
        };
        Dual<float> fabs(Dual<float> x) { return {fabs(x.value), sign(x.value) * x.slope}; }
        namespace shape { constexpr int scale() { return 3; } }"""
    expression = "[&](Dual<float> x) { return fabs(x * x * -shape::scale()).slope; }({1.0f * i, 1})"
    assert results(queue, before, expression, f"-cl-std={standard}") == list(range(0, 48, 6))


def test_a_double_literal_may_meet_a_vector_of_floats_in_a_program_without_doubles(queue):
    import pyopencl as cl

    expression = "(2.5 * (float2)(i, 2) - 1.).y + i"
    assert results(queue, "/* No double here. */", expression) == list(range(4, 12))
    with pytest.raises(cl.RuntimeError, match="greater rank"):
        results(queue, "double third() { return 1 / 3.; }", expression)
