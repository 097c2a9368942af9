"""What LLVM leaves undefined, or may round in two ways, has one value in every variant."""

import platform

import numpy as np
import pytest

from tests.compiler.support import stage
from tests.compiler.variants import same_in_every_variant

INT_MAX, INT_MIN = 2**31 - 1, -(2**31)
ON_X86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="compiles for an old x86-64")
C_NAMES = {"i4": "int", "u8": "ulong", "i8": "long", "f2": "half", "f4": "float", "f8": "double"}


def evaluate(expressions, inputs, result="i4", a=0, b=0, before="", **how):
    """A row for each expression of `x`, the input, and of `a` and `b`, which a variant knows."""
    given, stored = C_NAMES[inputs.dtype.str[1:]], C_NAMES[result]
    rows = "".join(f"out[{n * len(inputs)} + i] = {each};\n" for n, each in enumerate(expressions))
    source = f"""#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        {before}
        kernel void k(global {stored} *out, global {given} *in, int a, int b) {{
            int i = get_global_id(0); {given} x = in[i]; {rows}
        }}"""
    out = np.full((len(expressions), len(inputs)), 77, result)
    return same_in_every_variant(source, out, inputs, a, b, **how)


def saturated(value, bits, is_signed):
    low, high = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if is_signed else (0, 2**bits - 1)
    if bits < 32:
        return (saturated(value, 32, True) - low) % 2**bits + low
    return 0 if value != value else int(min(max(value, low), high))


@pytest.mark.parametrize("real", ["f2", "f4", "f8"])
def test_conversions_saturate_and_narrow_types_then_wrap(real):
    sizes = [0.9, 127.5, 128, 256, 32768, 65504, 2.0**31 - 128, 2.0**31, 2.0**32, 2.0**63, 2.0**64]
    with np.errstate(over="ignore"):
        inputs = np.array([np.nan, np.inf, -np.inf, *sizes, *np.negative(sizes)], real)
    types = [
        (u + name, 8 << n, not u)
        for n, name in enumerate(["char", "short", "int", "long"])
        for u in ("", "u")
    ]
    casts = [f"({name})x" for name, *_ in types]
    vectors = [f"convert_{name}2(({C_NAMES[real]}2)x).y" for name, *_ in types]
    expected = [[saturated(float(x), *type) % 2**64 for x in inputs] for _, *type in types]
    assert evaluate(casts + vectors, inputs, "u8").tolist() == expected * 2


@pytest.mark.parametrize("real", ["f4", "f8"])
def test_a_float_that_is_cut_to_an_integer_and_back_saturates_too(real):
    sizes = [0, 0.9, 1, 1.5, 127.5, 256, 2.0**31 - 128, 2.0**31, 2.0**32, 2.0**63, 2.0**64, np.inf]
    inputs = np.array([np.nan, *sizes, *np.negative(sizes)], real)
    types = {"char": (8, True), "int": (32, True), "uint": (32, False), "long": (64, True)}
    casts = [f"({C_NAMES[real]})({name})x" for name in types]
    whole = [[float(saturated(float(x), *type)) for x in inputs] for type in types.values()]
    assert evaluate(casts, inputs, real).tobytes() == np.array(whole, real).tobytes()


def test_integers_wrap_where_llvm_would_assume_that_they_do_not():
    values = {
        "(int)((float)a / b)": INT_MAX,
        "(uint)(-1.0f * a)": 0,
        "x + a > x": 0,
        "x * a / a": 0,
        "x * 2 / 2": -1,
        "-(a + x) < 0": 0,
        "abs(-x - 1) > 0": 1,
        "-(-x - 1) < 0": 1,
        "(x + 1) / (b - 1)": INT_MIN,
        "__builtin_clz(b) + __builtin_ctz(b)": 64,
        "__builtin_lround(b + 2.5f) + __builtin_lrint(b + 2.5)": 5,
        "__builtin_abs(x + 1) < 0": 1,
        "min((int)INFINITY, 9) != 10": 1,
        "(1 / 0 + x | 1) != 0": 1,
        "steps(x - 2)": 3,
    }
    steps = "int steps(int j) { int n = 0; for (; j > 0; j++) n++; return n; }"
    got = evaluate(values, np.full(8, INT_MAX, "i4"), a=INT_MAX, before=steps)
    assert dict(zip(values, got[:, 0].tolist(), strict=True)) == values


def test_only_address_arithmetic_is_taken_not_to_overflow():
    source = """kernel void k(global int *p, int n, int m) {
        int index = p[0] * n, hash = p[1] * m;
        p[index] = hash % 7;
    }"""
    products = [line for line in stage(source, "prepare").splitlines() if "= mul" in line]
    assert ["nsw" in line for line in products] == [True, False]


def test_long_long_has_128_bits():
    inputs = np.array([0, 1, 48271, 2**40 + 5, 2**63, 2**64 - 1, 7, 9], "u8")
    formulas = {
        "x * 48271ULL % 2147483647ULL": lambda x: x * 48271 % 2147483647,
        "x * 0xffffffffffULL / (a + 1ULL) >> 20": lambda x: x * 0xFFFFFFFFFF // 4 >> 20,
        "-(long long)x / a": lambda x: -(x // 3),
        "(long long)((double)(1LL << 100) * (x & 7)) >> 100": lambda x: x & 7,
        "(double)((x & 7LL) << 90) / 0x1p90": lambda x: x & 7,
    }
    expected = [[formula(int(x)) % 2**64 for x in inputs] for formula in formulas.values()]
    assert evaluate(formulas, inputs, "u8", a=3).tolist() == expected


@pytest.mark.parametrize("cpu", [None, pytest.param("x86-64", marks=ON_X86)])
@pytest.mark.parametrize("real", ["f2", "f4", "f8"])
def test_rounding_does_not_depend_on_what_is_known(real, cpu):
    type = C_NAMES[real]
    known = f"({type})a * ({type})0.1"
    expressions = [
        f"x + {known}",
        f"{known} - ({type})b * ({type})0.7 + x",
        f"mad(({type})a, ({type})0.1, x)",
        f"exp({known}) + sin({known})",
        f"__builtin_sin({known}) + __builtin_powf(a, 0.3f) + __builtin_fmodf(a, 0.7f)",
        *(
            f"{f}({u}, {v})"
            for f in ("fmin", "fmax")
            for u, v in [("x", f"({type})b"), (f"({type})b", "x")]
        ),
        f"fmin(-({type})b, ({type})b)",
        f"clamp(x, -({type})b, ({type})b)",
    ]
    inputs = np.array([0.0, -0.0, *np.random.default_rng(0).random(62)], real)
    got = evaluate(expressions, inputs, real, a=13, cpu=cpu)
    np.testing.assert_allclose(got[0], inputs + 1.3, rtol=4 * np.finfo(real).eps)


@pytest.mark.parametrize(
    ("expression", "result"),
    [("x + (float)a / b", "f4"), ("-(a * (double)INFINITY)", "f8"), ("as_int((float)a / b)", "i4")],
)
def test_a_nan_from_known_arguments_has_the_processors_bits(expression, result):
    got = evaluate([expression], np.ones(8, "f4"), result)
    assert np.isnan(got.view(f"f{got.itemsize}")).all()
