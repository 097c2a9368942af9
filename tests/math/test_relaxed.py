"""The bounds that docs/language.md gives for relaxed math, which are within the specification's."""

import platform

import numpy as np
import pytest

from tests.compiler.variants import same_in_every_variant

RELAXED = "-cl-fast-relaxed-math"
CPUS = [None, "x86-64"] if platform.machine() == "x86_64" else [None]
COUNT = 4096


def evaluate(expressions, x, y, cpu):
    rows = "".join(f"out[{n * len(x)} + i] = {each};" for n, each in enumerate(expressions))
    source = f"""kernel void k(global float *out, global float2 *in) {{
        int i = get_global_id(0); float x = in[i].x, y = in[i].y, other; {rows}
    }}"""
    out, pairs = np.zeros((len(expressions), len(x)), "f4"), np.stack([x, y], 1).astype("f4")
    return same_in_every_variant(source, out, pairs, option_text=RELAXED, cpu=cpu)


def ulp_error(got, true):
    return np.max(abs(got - true) / np.spacing(abs(true).astype("f4")))


@pytest.mark.parametrize("cpu", CPUS)
def test_division_roots_and_lengths(cpu):
    x, y = np.exp2(np.random.default_rng(0).uniform(-60, 60, (2, COUNT))).astype("f4").astype("f8")
    limits = {
        "x / y": (x / y, 2.5),
        "((float2)(x) / (float2)(7, y)).x / -3": (x / -21, 2.5),
        "sqrt(x)": (np.sqrt(x), 2),
        "rsqrt(x)": (x**-0.5, 2),
        "length((float2)(x, y))": (np.hypot(x, y), 4),
        "normalize((float3)(x, y, 0)).x": (x / np.hypot(x, y), 4),
    }
    for got, (name, (true, limit)) in zip(evaluate(limits, x, y, cpu), limits.items(), strict=True):
        assert ulp_error(got, true) <= limit, name


@pytest.mark.parametrize("cpu", CPUS)
def test_circular_functions_and_powers(cpu):
    x, y = np.random.default_rng(1).uniform(-100, 100, (2, COUNT)).astype("f4").astype("f8")
    far = (x * 64).astype("f4").astype("f8")
    expressions = [
        "sin(x * 64)",
        "(sincos(x * 64, &other), other)",
        "tan(x)",
        "pow(x, rint(y * 0.125f))",
    ]
    sine, cosine, tangent, power = evaluate(expressions, x, y, cpu)
    np.testing.assert_allclose([sine, cosine], [np.sin(far), np.cos(far)], rtol=0, atol=2**-22)
    assert ulp_error(tangent, np.tan(x)) <= 8
    assert ulp_error(power, x ** np.rint(y / 8)) <= 256


def test_zeros_and_infinities_still_pass_through():
    x, y = np.array([(1, np.inf), (1, 0), (np.inf, 2), (0, 2)] * 2).T
    quotient, root, power = evaluate(["x / y", "sqrt(x)", "pow(x, y * 0.25f)"], x, y, None)[:, :4]
    assert quotient.tolist() == [0, np.inf, np.inf, 0]
    assert root.tolist() == [1, 1, np.inf, 0]
    assert power[1:].tolist() == [1, np.inf, 0]
