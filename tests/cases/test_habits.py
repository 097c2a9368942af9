"""Source and calls as people write them for other platforms."""

import numpy as np
import pyopencl as cl
from numpy.testing import assert_array_equal

from tests.cases.kit import build, launch, queue
from tests.driver import raw
from tests.support import run_in_child

OVERLOAD = "__attribute__((overloadable))"


def results(body, before="", *options, size=8):
    """Run one group. Each item has its id in `i`, and `out` starts as zeros."""
    source = f"{before}\nkernel void k(global int *out) {{ int i = get_global_id(0); {body} }}"
    out = np.zeros(size, np.int32)
    launch(build(source, *options), (size,), (size,), out)
    return out.tolist()


def test_overload_for_a_struct_keeps_the_builtin():
    before = f"""
    typedef struct {{ float high, low; }} pair;
    pair {OVERLOAD} fma(pair a, pair b, pair c) {{
        return (pair){{fma(a.high, b.high, c.high), fma(a.low, b.low, c.low)}};
    }}"""
    body = "pair p = {i, 1}; out[i] = fma(p, p, p).high;"
    assert results(body, before) == [i * i + i for i in range(8)]


def test_overload_for_ints_does_not_truncate_floats():
    before = f"int {OVERLOAD} mix(int a, int b, int t) {{ return a + (b - a) * t / 256; }}"
    assert results("out[i] = mix(0.0f, 80.0f, i / 8.0f);", before) == list(range(0, 80, 10))


def test_overload_with_the_builtins_signature_wins():
    before = f"float2 {OVERLOAD} mad(float2 a, float2 b, float2 c) {{ return a.yx + b + c; }}"
    body = "float2 v = (float2)(i, 100); out[i] = mad(v, v, v).x;"
    assert results(body, before) == [100 + 2 * i for i in range(8)]


def test_own_function_does_not_change_other_builtins():
    """A complex mad must not become the mad that the library's mix is made of."""
    before = f"float2 {OVERLOAD} mad(float2 a, float2 b, float2 c) {{ return a.yx + b + c; }}"
    body = "float2 v = (float2)(i, 100); out[i] = mix(v, 3 * v, 0.5f).x + mad(v, v, v).x;"
    assert results(body, before) == [4 * i + 100 for i in range(8)]


def test_own_sqrt_may_call_the_native_one():
    before = f"float {OVERLOAD} sqrt(float x) {{ return native_sqrt(x); }}"
    assert results("out[i] = sqrt(i * i + 0.25f) + 0.25f;", before) == list(range(8))


def test_remainder_after_a_ull_constant():
    """A random-number generator as it is written in C."""
    body = """
    ulong state = i + 1;
    for (int n = 0; n < i + 3; n++) state = state * 48271ULL % 2147483647ULL;
    out[i] = state;"""
    assert results(body) == [(i + 1) * pow(48271, i + 3, 2**31 - 1) % (2**31 - 1) for i in range(8)]


def test_long_double_literal():
    assert results("out[i] = (double)i * 3.14159265358979323846L;") == [
        int(i * np.pi) for i in range(8)
    ]


def test_inline_helper_that_is_not_inlined():
    before = "__attribute__((noinline)) inline int twice(int x) { return 2 * x; }"
    assert results("out[i] = twice(i);", before) == list(range(0, 16, 2))


def test_inline_kernel_can_be_found():
    out = np.zeros(1, np.int32)
    launch(build("inline kernel void k(global int *out) { *out = 5; }"), (1,), None, out)
    assert out[0] == 5


def test_tail_recursion():
    before = "int gcd(int a, int b) { return b ? gcd(b, a % b) : a; }"
    assert results("out[i] = gcd(12, i);", before) == [int(np.gcd(12, i)) for i in range(8)]


def test_empty_asm_as_compiler_barrier():
    assert results('out[i] = i; __asm__ volatile("" ::: "memory"); out[i]++;') == list(range(1, 9))


def test_required_sub_group_size_is_kept_or_refused():
    source = """__attribute__((intel_reqd_sub_group_size(16)))
    kernel void k(global int *out) { out[get_global_id(0)] = sub_group_reduce_add(1); }"""
    try:
        kernel = build(source, "-cl-std=CL3.0")
    except cl.RuntimeError:
        return
    out = np.zeros(32, np.int32)
    launch(kernel, (32,), (32,), out)
    assert_array_equal(out, 16)


def print_null_string():
    results('constant char *why = out[0] ? "failure" : 0; printf("%s!\\n", why);', size=1)


def test_printf_of_a_null_string():
    assert "(null)!" in run_in_child(print_null_string).check().stdout


def test_argument_names_without_the_option():
    kernel = build("kernel void k(global int *totals) { *totals = 0; }")
    assert kernel.get_arg_info(0, cl.kernel_arg_info.NAME) == "totals"


def two_channel_image(pixels: np.ndarray) -> cl.Image:
    layout = cl.ImageFormat(cl.channel_order.RG, cl.channel_type.FLOAT)
    flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
    return cl.create_image(queue().context, flags, layout, pixels.shape[1::-1], hostbuf=pixels)


def test_slice_pitch_given_for_a_2d_image():
    pixels = np.arange(32, dtype=np.float32).reshape(4, 4, 2)
    back = np.zeros_like(pixels)
    image = two_channel_image(pixels)
    cl.enqueue_copy(queue(), back, image, origin=(0, 0), region=(4, 4), pitches=(32, 128))
    assert_array_equal(back, pixels)


def test_device_type_all_as_java_passes_it():
    """0xFFFFFFFF is an int in Java, so it reaches the driver as 64 set bits."""
    assert raw.status_of("clGetDeviceIDs", None, 2**64 - 1, 1, [0], None) == "SUCCESS"
