"""Which `volatile` variables the analysis of addresses sees through."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.compiler.support import run_variant, stage

KERNEL = "kernel void k(global int *x) {{ int id = get_global_id(0); {body} }}"


def test_a_volatile_index_becomes_a_value():
    source, x = KERNEL.format(body="volatile int i = id; x[2 * i] = i;"), np.zeros(64, np.int32)
    assert "alloca" not in stage(source, "prepare")
    run_variant(source, (32,), (32,), x)
    assert_array_equal(x[::2], np.arange(32))


@pytest.mark.parametrize(
    "body",
    [
        "for (volatile int i = id; i < 100; i++);",
        "volatile int goes_on = 1; while (goes_on);",
        "volatile float f = id; x[id] = f;",
        "volatile global int *p = x + id; *p = id; x[id + 1] = *p;",
    ],
)
def test_other_volatile_accesses_stay(body):
    assert "load volatile" in stage(KERNEL.format(body=body), "prepare")


def test_a_store_through_its_address_is_seen():
    body = "volatile int i = id; volatile int *p = &i; *p += 3; x[id] = i;"
    run_variant(KERNEL.format(body=body), (32,), (32,), x := np.zeros(32, np.int32))
    assert_array_equal(x, np.arange(32) + 3)
