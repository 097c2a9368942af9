"""A quick, seeded part of what `python -m tools.accuracy` measures."""

import functools
import platform

import pytest

from tests import support
from tools.accuracy.functions import FUNCTIONS, TYPES
from tools.accuracy.measure import Meter

SAMPLES = 10_000


def functions_in(real):
    return [function for function in FUNCTIONS if real in function.limits]


@pytest.fixture(scope="module")
def meter_for(queue):
    return functools.cache(lambda real: Meter(queue, real, functions_in(real)))


@pytest.mark.parametrize(
    ("real", "function"),
    [pytest.param(real, f, id=f"{real}-{f.name}") for real in TYPES for f in functions_in(real)],
)
def test_error_is_within_the_limit(meter_for, real, function):
    worst = meter_for(real).worst(function, SAMPLES)
    assert worst.error <= function.limits[real], worst


def past_their_limits(real):
    functions = [f for f in functions_in(real) if not f.name.startswith("half_")]
    meter = Meter(support.open_queue(), real, functions)
    measured = ((function, meter.worst(function, SAMPLES)) for function in functions)
    return {f.name: worst for f, worst in measured if worst.error > f.limits[real]}


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 can lack FMA")
@pytest.mark.parametrize("real", ["float", "double"])
def test_limits_hold_without_fma(real):
    assert support.call_in_child(past_their_limits, real, env={"WEFTCL_CPU": "x86-64"}) == {}
