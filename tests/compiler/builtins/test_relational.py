"""Relational functions and shuffles."""

import numpy as np
import pytest

from tests.compiler.builtins import kit
from tests.support import run_kernel


@pytest.mark.overloads(kit.FLOATS, widths=(1, 4, 3))
def test_comparisons(queue, type, width):
    x, y = kit.samples(type, 2)
    unordered = np.isnan(x) | np.isnan(y)
    truths = {
        "isequal(x, y)": x == y,
        "isnotequal(x, y)": x != y,
        "isgreater(x, y)": x > y,
        "isgreaterequal(x, y)": x >= y,
        "isless(x, y)": x < y,
        "islessequal(x, y)": x <= y,
        "islessgreater(x, y)": (x != y) & ~unordered,
        "isordered(x, y)": ~unordered,
        "isunordered(x, y)": unordered,
        "isnan(x)": np.isnan(x),
        "isinf(x)": np.isinf(x),
        "isfinite(x)": np.isfinite(x),
        "isnormal(x)": np.isfinite(x) & (abs(x) >= np.finfo(x.dtype).smallest_normal),
        "signbit(x)": np.signbit(x),
    }
    true = np.int32(1) if width == 1 else kit.signed_like(type).type(-1)
    expected = {call: truth.astype(true.dtype) * true for call, truth in truths.items()}
    kit.check(queue, width, {"x": x, "y": y}, expected)


@pytest.mark.overloads(["uchar", "float", "half", "long", "double", "short"])
def test_selections(queue, type, width):
    x, y, z = kit.samples(type, 3)
    signed, unsigned = z.view(kit.signed_like(type)), z.view(kit.unsigned_like(type))
    selected = np.where(signed != 0 if width == 1 else signed < 0, y, x)
    mixed = x.view(signed.dtype) & ~signed | y.view(signed.dtype) & signed
    negative = (signed < 0).reshape(-1, width)
    expected = {
        "select(x, y, s)": selected,
        "select(x, y, u)": selected,
        "bitselect(x, y, z)": mixed.view(x.dtype),
        "(int@)any(s)": np.repeat(negative.any(axis=1), width).astype(np.int32),
        "(int@)all(s)": np.repeat(negative.all(axis=1), width).astype(np.int32),
    }
    kit.check(queue, width, {"x": x, "y": y, "z": z, "s": signed, "u": unsigned}, expected)


@pytest.mark.parametrize(
    ("type", "given", "taken"), [("char", 16, 2), ("half", 2, 8), ("float", 4, 4), ("ulong", 8, 2)]
)
def test_shuffles_use_only_the_low_bits_of_the_mask(queue, type, given, taken):
    items = 37
    x, y = np.arange(2 * items * given).astype(kit.TYPES[type]).reshape(2, items, given)
    mask = kit.random_bits(type, items * taken).view(kit.unsigned_like(type)).reshape(items, taken)
    one, two = np.zeros((2, items, taken), x.dtype)
    source = f"""{kit.PRELUDE}
        kernel void pick(global {type}{given} *x, global {type}{given} *y,
                         global {kit.name_of(mask)}{taken} *mask,
                         global {type}{taken} *one, global {type}{taken} *two) {{
            size_t i = get_global_id(0);
            one[i] = shuffle(x[i], mask[i]);
            two[i] = shuffle2(x[i], y[i], mask[i]);
        }}"""
    run_kernel(queue, source, items, None, x, y, mask, one, two)
    index = (mask % (2 * given)).astype(int)
    np.testing.assert_array_equal(one, np.take_along_axis(x, index % given, axis=1))
    np.testing.assert_array_equal(two, np.take_along_axis(np.hstack([x, y]), index, axis=1))
