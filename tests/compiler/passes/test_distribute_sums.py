"""A loop with more sums than registers gives the same bits as several loops."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.compiler.support import at_end_of_page, run_variant, stage
from weftcl.compiler.pipeline import PassRunner

ITEMS, SUMS = 16, 36
KERNEL = """#define EACH(n) _Pragma("unroll") for (int j = 0; j < n; j++)
kernel void k(global const float *a, global const float *b, global float *out, int steps) {{
    int id = get_global_id(0), k = 0;
    float sums[36], x = id, last = 0;
    EACH(36) sums[j] = j;
    do {{ {body}; }} while ({test});
    EACH(36) out[16 * j + id] = sums[j];
    out[16 * 36 + id] = x + last + k;
}}"""
COUNTED = "++k < steps"
PRODUCT = "EACH(36) sums[j] += a[k * 6 + j / 6] * b[(k * 6 + j % 6) * 16 + id]"
DISTRIBUTED = [
    (PRODUCT, COUNTED),
    (f"last = sums[3]; {PRODUCT}", COUNTED),
    (f"{PRODUCT}; last = b[k * 16 + id] * 3", COUNTED),
    (f"{PRODUCT}; last = x; x = sums[35]", COUNTED),
    ("x += 0.5f; EACH(36) sums[j] += x * a[k + j % 6]", COUNTED),
    (PRODUCT, "++k < steps & a[k - 1] < 2.5f"),
]
KEPT = [
    ("EACH(36) sums[j] += sums[(j + 1) % 36] * a[k]", COUNTED),
    ("x = 1 / sqrt(b[k * 16 + id]) / a[k]; EACH(36) sums[j] += x * j", COUNTED),
    (f"{PRODUCT}; out[id] = k", COUNTED),
    ("EACH(8) sums[j] += a[k + j] * b[k * 16 + id]", COUNTED),
]
SHAPE = {"global_size": (ITEMS, 1, 1), "zero_offset": True}


@pytest.mark.parametrize(("body", "test"), DISTRIBUTED + KEPT)
def test_only_many_sums_that_share_little_work_are_distributed(body, test):
    source = KERNEL.format(body=body, test=test)
    code = stage(source, "distribute_sums", cpu="haswell", width=8, effort="normal", **SHAPE)
    assert bool(code) == ((body, test) in DISTRIBUTED)


@pytest.mark.parametrize("steps", [1, 64, 65, 200])
@pytest.mark.parametrize(("body", "test"), DISTRIBUTED)
def test_the_bits_stay(body, test, steps):
    source, results = KERNEL.format(body=body, test=test), []
    for skipped in ((), ("distribute_sums",)):
        rng = np.random.default_rng(steps)
        sizes = 6 * steps, 6 * steps * ITEMS, (SUMS + 1) * ITEMS
        a, b, out = (at_end_of_page(np.float32(rng.normal(size=n))) for n in sizes)
        passes = PassRunner(strict=True, skipped=skipped)
        run_variant(source, (ITEMS,), (ITEMS,), a, b, out, steps, width=16, passes=passes, **SHAPE)
        results.append(out.view(np.int32))
    assert_array_equal(*results)


@pytest.mark.parametrize("cpu", ["haswell", "skylake-avx512"])
def test_a_block_of_sums_stays_in_registers(cpu):
    source = KERNEL.format(body=PRODUCT, test=COUNTED)
    assembly = stage(source, "assembly", cpu=cpu, local_size=(ITEMS, 1, 1), **SHAPE)
    loops = re.findall(r"Inner Loop Header(.*?)\n\tj", assembly, re.DOTALL)
    assert sum("vfmadd" in loop and "Spill" not in loop for loop in loops) >= 3
