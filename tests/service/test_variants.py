"""When specialized code is asked for, and which launches may run it."""

from types import SimpleNamespace

import numpy as np
import pyopencl as cl
import pytest
from numpy.testing import assert_array_equal

from tests import support
from weftcl.protocol.kernel import Code, Variant

GENERAL = Variant()
LAUNCH = Variant(
    local_size=(8, 1, 1),
    global_size=(64, 1, 1),
    zero_offset=True,
    integers=((1, 5), (2, 7)),
    disjoint=True,
)


@pytest.fixture
def policy(context, monkeypatch):
    """A family whose code only names its variant. The context has made the shim start."""
    from weftcl.driver import settings
    from weftcl.driver.core import variants

    monkeypatch.setattr(settings, "SPECIALIZE", "1")
    ready, cached = set(), set()

    def load(name, variant):
        return SimpleNamespace(variant=variant, code=Code(b"", name, 8), compile_ns=0)

    def load_soon(name, variant):
        return load(name, variant) if variant in ready else ready.add(variant)

    def is_cached(name, variant):
        return variant in cached

    binary = SimpleNamespace(load=load, load_soon=load_soon, is_cached=is_cached)
    family = variants.Family(binary, "k", GENERAL)

    def run(launch, times=1):
        for _ in range(times):
            loaded, meter, _ = family.select(launch)
            meter.nanoseconds[0] += variants.HOT_NS // 2
        return loaded.variant

    def compile_for(seconds):
        family.general.compile_ns = int(seconds * 1e9)

    return SimpleNamespace(
        run=run, asked=ready, cached=cached, compile_for=compile_for, limit=variants.MAX_VARIANTS
    )


def test_a_kernel_is_specialized_once_it_is_hot_and_no_launch_waits(policy):
    assert (policy.run(LAUNCH, 2), policy.asked) == (GENERAL, set())
    assert (policy.run(LAUNCH), policy.asked) == (GENERAL, {LAUNCH})
    assert policy.run(LAUNCH) == LAUNCH


@pytest.mark.parametrize(("seconds", "launches"), [(0.75, 10), (1.5, 5020)])
def test_a_kernel_that_is_slow_to_compile_must_run_for_longer(policy, seconds, launches):
    policy.compile_for(seconds)
    assert (policy.run(LAUNCH, launches), policy.asked) == (GENERAL, set())
    assert (policy.run(LAUNCH), policy.asked) == (GENERAL, {LAUNCH})


def test_a_cached_variant_is_taken_however_slow_it_was_to_compile(policy):
    policy.compile_for(seconds=2)
    policy.cached.add(LAUNCH)
    assert policy.run(LAUNCH, 4) == LAUNCH


@pytest.mark.parametrize(
    ("change", "dropped"),
    [
        ({"integers": ((1, 5), (2, 8))}, {"integers": ((1, 5),)}),
        ({"global_size": (128, 1, 1)}, {"global_size": None}),
        ({"local_size": (4, 1, 1)}, {"local_size": None}),
        ({"zero_offset": False}, {"zero_offset": False}),
        ({"disjoint": False}, {"disjoint": False}),
    ],
)
def test_a_launch_that_breaks_a_promise_gets_a_variant_without_it(policy, change, dropped):
    policy.run(LAUNCH, 4)
    assert policy.run(LAUNCH._replace(**change)) == GENERAL
    assert policy.run(LAUNCH._replace(**change), 4) == LAUNCH._replace(**dropped)
    assert policy.run(LAUNCH) == LAUNCH


def test_the_number_of_variants_is_bounded(policy):
    for changed in range(10):
        policy.run(LAUNCH._replace(integers=tuple((n, n < changed) for n in range(10))), 10)
    assert len(policy.asked) == policy.limit


def shift_in_place_and_apart():
    source = """
    kernel void k(global int *to, global const int *from, int n) {
        for (int i = 0; i < n; i++) to[i] = from[i] + 1;
    }"""
    queue, results = support.open_queue(), []
    kernel = support.build(queue.context, source).k
    for start, count in [(4096, 256), (128, 256), (4096, 100)]:
        data = np.zeros(2048, np.int32)
        whole = cl.Buffer(queue.context, cl.mem_flags.USE_HOST_PTR, hostbuf=data)
        parts = whole.get_sub_region(start, 1024), whole.get_sub_region(0, 1024)
        support.launch(queue, kernel, 1, 1, *parts, np.int32(count))
        results.append(data[start // 4 :][:256].copy())
    return results


def test_specialized_code_sees_overlap_and_each_new_value():
    env = {"WEFTCL_SPECIALIZE": "always"}
    apart, overlapping, shorter = support.call_in_child(shift_in_place_and_apart, env=env)
    assert_array_equal(apart, 1)
    assert_array_equal(overlapping, np.arange(256) // 32 + 1)
    assert_array_equal(shorter, np.arange(256) < 100)
