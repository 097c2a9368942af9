"""Which code launches run, and what a program's next run starts with."""

import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.cltypes
import pytest
from numpy.testing import assert_array_equal

from tests import support
from tests.service.support import NO_SERVICE, cache_in, entries, service_process, wait_for_services
from weftcl.protocol.encoding import DIGEST_BYTES, decode, rebuild
from weftcl.protocol.messages import Plan

CHURN = """
kernel void k(global uint *out, int rounds, int step) {
    uint x = get_global_id(0);
    for (int i = 0; i < rounds; i++) x = x * x + step;
    out[get_global_id(0)] = x;
}
kernel void never_made(global int *out) { *out = 1; }
kernel void b() {} kernel void c() {}
"""
ROUNDS = 2_000_000
"""Enough to earn a compile on a fast processor, even if a busy machine makes compiling slow."""

needs_spare_core = pytest.mark.skipif(
    len(os.sched_getaffinity(0)) < 2,
    reason="one core makes no guesses, and takes far longer runs to earn a compile",
)


def plans_in(folder):
    """By their keys."""
    values = {
        bytes.fromhex(e.stem): decode(e.read_bytes()[:-DIGEST_BYTES]) for e in entries(folder)
    }
    return {
        key: rebuild(Plan, value)
        for key, value in values.items()
        if isinstance(value, tuple) and len(value) == len(Plan._fields)
    }


def offers_in(folder):
    offers = (offer for plan in plans_in(folder).values() for offer in plan.offers)
    return sorted(offers, key=lambda offer: offer.rank)


def variants_in_memory():
    return Path("/proc/self/maps").read_text().count("weftcl:k ")


def churn():
    queue, out = support.open_queue(), np.zeros(1024, np.uint32)
    kernel = support.build(queue.context, CHURN).k
    for step in range(3):
        support.launch(queue, kernel, 1024, 64, out, np.int32(ROUNDS), np.int32(step))
    return out.tolist(), variants_in_memory()


@needs_spare_core
def test_the_second_run_starts_with_the_best_code_and_no_service(folder):
    first, _ = support.call_in_child(churn)
    wait_for_services(folder)
    best = offers_in(folder)
    assert any(offer.variant.integers == ((1, ROUNDS),) for offer in best)
    second, variants_loaded = support.call_in_child(churn, env=NO_SERVICE)
    assert second == first
    assert variants_loaded == 1 + bool(best[-1].incumbent)
    assert support.call_in_child(churn, env=NO_SERVICE) == (first, 1)


def launch_after_the_guess():
    """The stored plan is made to ask for no reports, which must hold for later runs alone."""
    queue, out = support.open_queue(), np.zeros(1024, np.uint32)
    kernel = support.build(queue.context, CHURN).k
    while not (plans := plans_in(folder := os.environ["WEFTCL_CACHE_DIR"])):
        time.sleep(0.01)
    ((key, plan),) = plans.items()
    silent = Plan(tuple(offer._replace(report_ns=0) for offer in plan.offers))
    assert cache_in(folder).write(key, silent)
    for step in range(3):
        support.launch(queue, kernel, 1024, 64, out, np.int32(ROUNDS), np.int32(step))


@needs_spare_core
def test_a_kernel_that_was_compiled_ahead_is_specialized_for_the_next_run(folder):
    support.call_in_child(launch_after_the_guess)
    wait_for_services(folder)
    assert any(offer.variant.effort == "most" for offer in offers_in(folder))


def launch_briefly_and_then_at_length():
    queue = support.open_queue()
    kernel = support.build(queue.context, CHURN).k
    out = cl.Buffer(queue.context, cl.mem_flags.WRITE_ONLY, 4 * 2**22)
    for items in [64] * 20 + [2**22]:
        kernel(queue, (items,), (64,), out, np.int32(500), np.int32(1)).wait()


@needs_spare_core
def test_a_large_launch_is_timed_though_those_before_it_were_brief(folder):
    support.call_in_child(launch_briefly_and_then_at_length)
    wait_for_services(folder)
    assert offers_in(folder)[-1].variant.effort == "most"


def launch_while_the_service_is_stopped():
    """The first report is of too little to earn a compile, and the last launch is of plenty."""
    context = support.open_queue().context
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    kernel = support.build(context, CHURN).k
    out = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, 4 * 1024)
    kernel(queue, (1024,), (64,), out, np.int32(2), np.int32(1)).wait()
    os.kill(service := service_process(), signal.SIGSTOP)
    for rounds in np.geomspace(2, 2**30, 100).astype(np.int32):
        event = kernel(queue, (1024,), (64,), out, rounds, np.int32(1))
        event.wait()
        if event.profile.end - event.profile.start > 200_000_000:
            break
    os.kill(service, signal.SIGCONT)


@needs_spare_core
def test_a_slow_service_still_hears_how_long_a_kernel_ran(folder):
    support.call_in_child(launch_while_the_service_is_stopped)
    wait_for_services(folder)
    assert offers_in(folder)[-1].variant.effort == "most"


def churn_on_one_core():
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    queue = support.open_queue()
    kernel = support.build(queue.context, CHURN).k
    out = cl.Buffer(queue.context, cl.mem_flags.WRITE_ONLY, 4 * 1024)
    return lambda items, rounds: kernel(queue, (items,), (64,), out, np.int32(rounds), np.int32(1))


def launch_and_be_stopped():
    launch = churn_on_one_core()
    launch(1024, 100_000).wait()
    waking = f"read line; sleep 3; kill -CONT {os.getpid()}"
    with subprocess.Popen(["sh", "-c", waking], stdin=subprocess.PIPE) as waker:
        event = launch(1024, 400_000)
        while event.command_execution_status > cl.command_execution_status.RUNNING:
            time.sleep(0.001)
        waker.stdin.close()
        os.kill(os.getpid(), signal.SIGSTOP)
    event.wait()


def test_time_in_which_a_launch_had_no_core_earns_no_compile(folder):
    support.call_in_child(launch_and_be_stopped)
    wait_for_services(folder)
    assert [offer.variant.effort for offer in offers_in(folder)] == ["normal"]


def outgrow_the_cheapest_code():
    launch = churn_on_one_core()
    launch(64, 2).wait()
    launch(1024, 2_000).wait()
    os.kill(service := service_process(), signal.SIGSTOP)
    queued = [launch(1024, 2_000) for _ in range(20)]
    time.sleep(1)
    has_paused = queued[-1].command_execution_status > cl.command_execution_status.COMPLETE
    os.kill(service, signal.SIGCONT)
    queued[-1].wait()
    return has_paused


def test_on_a_single_core_the_cheapest_code_leaves_the_core_to_the_service(folder):
    assert support.call_in_child(outgrow_the_cheapest_code, env={"WEFTCL_STRICT": "0"})


def count_steps_to_one():
    """Each lane leaves the loop when its data says so, which the cost model cannot judge."""
    source = """kernel void k(global uint *numbers) {
        uint x = numbers[get_global_id(0)], steps = 0;
        for (; x > 1; steps++) x = x % 2 ? 3 * x + 1 : x / 2;
        numbers[get_global_id(0)] = steps;
    }"""
    queue, numbers = support.open_queue(), np.arange(2**22, dtype=np.uint32) % 1000
    support.run_kernel(queue, source, numbers.size, 64, numbers)
    return numbers[27::1000].tolist()


@pytest.mark.parametrize("is_profiled", [False, True])
@needs_spare_core
def test_one_launch_settles_a_contest_and_needs_no_service_for_it(folder, tmp_path, is_profiled):
    (spans := tmp_path / "spans").touch()
    env = {"WEFTCL_PROFILE": spans} if is_profiled else {}
    first = support.call_in_child(count_steps_to_one, env=env)
    wait_for_services(folder)
    assert any(offer.rival for offer in offers_in(folder))
    second = support.call_in_child(count_steps_to_one, env=env | NO_SERVICE)
    assert second == first == [111] * len(first)
    assert not any(offer.rival for offer in offers_in(folder))


def iterate_a_map():
    source = """kernel void k(global float *out) {
        float x = get_global_id(0);
        for (int i = 0; i < 50; i++) x = exp(-x) + sin(x);
        out[get_global_id(0)] = x;
    }"""
    queue, out = support.open_queue(), np.zeros(2**17, np.float32)
    kernel = support.build(queue.context, source).k
    for _ in range(10):
        support.launch(queue, kernel, out.size, 64, out)
    return out[::1000].tolist()


@pytest.mark.parametrize("is_hot_slower", [True, False])
def test_a_hot_variant_must_hold_its_own_against_the_first_code(folder, is_hot_slower):
    """Code without vectors stands for that of a cost model which has been misled."""
    expected = support.call_in_child(iterate_a_map, env={"WEFTCL_WIDTH": "1"})
    wait_for_services(folder)
    others, slow = plans_in(folder), offers_in(folder)[-1].code
    support.call_in_child(iterate_a_map, env={"WEFTCL_WIDTH": "8"})
    wait_for_services(folder)
    (key,) = plans_in(folder).keys() - others.keys()
    hot = max(plans_in(folder)[key].offers, key=lambda offer: offer.rank)
    code, incumbent = (slow, hot.code) if is_hot_slower else (hot.code, slow)
    doubted = hot._replace(code=code, rival=b"", incumbent=incumbent)
    assert cache_in(folder).write(key, Plan((doubted,)))
    assert support.call_in_child(iterate_a_map, env={"WEFTCL_WIDTH": "8"} | NO_SERVICE) == expected
    assert plans_in(folder)[key] == Plan((hot._replace(rival=b"", incumbent=b""),))


def one_long_launch():
    """It runs until the test sees a second variant in memory, however slow the compiler is."""
    source = """kernel void k(global uint *out, global uint *sums, volatile global int *go) {
        local uint shared[64];
        shared[get_local_id(0)] = get_global_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        uint x = get_global_id(0);
        for (int i = *go ? 0 : 8000; i > 0; i--) x = x * x + 2 * i;
        out[get_global_id(0)] = shared[63 - get_local_id(0)];
        sums[get_global_id(0)] = x;
    }"""
    queue, out, go = support.open_queue(), np.zeros(2**21, np.uint32), np.zeros(64, np.int32)
    flags = cl.mem_flags.USE_HOST_PTR
    buffers = [cl.Buffer(queue.context, flags, hostbuf=array) for array in (out, out.copy(), go)]
    kernel = support.build(queue.context, source).k
    done = kernel(queue, out.shape, (64,), *buffers)
    queue.flush()
    while variants_in_memory() < 2 and done.command_execution_status > 0:
        time.sleep(0.01)
    go[0] = 1
    done.wait()
    return variants_in_memory(), bool((out == np.arange(out.size) ^ 63).all())


@needs_spare_core
def test_a_long_launch_goes_on_with_better_code(folder):
    assert support.call_in_child(one_long_launch) == (2, True)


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


def test_specialized_code_sees_overlap_and_each_new_value(folder):
    forced = {"WEFTCL_SPECIALIZE": "always", "WEFTCL_WIDTH": "4"}
    for env in ({}, forced):
        apart, overlapping, shorter = support.call_in_child(shift_in_place_and_apart, env=env)
        assert_array_equal(apart, 1)
        assert_array_equal(overlapping, np.arange(256) // 32 + 1)
        assert_array_equal(shorter, np.arange(256) < 100)
    wait_for_services(folder)
    exact = {offer.variant.integers for offer in offers_in(folder) if offer.variant.width == 4}
    assert exact == {((2, 256),), ((2, 100),)}


def test_each_shape_of_launch_gets_code_that_is_right_for_it(queue):
    source = """kernel void k(global int *out) {
        out[get_global_id(0)] = 1000 * get_local_size(0) + 10 * get_global_offset(0) + 1;
    }"""
    kernel = support.build(queue.context, source).k
    for local, offset in [(8, 0), (4, 0), (8, 3), (8, 0), (16, 0)]:
        out = np.zeros(32, np.int32)
        support.launch(queue, kernel, 16, local, out, offset=offset)
        assert_array_equal(out[offset:][:16], 1000 * local + 10 * offset + 1)


def small_launches():
    source = """
    __attribute__((intel_reqd_sub_group_size(8))) kernel void sub_groups(global int *out) {
        int n = get_global_id(0);
        out[n] = sub_group_reduce_add(n) + intel_sub_group_shuffle_xor(n, 1);
    }
    kernel void groups(global int *out) {
        local int shared[32];
        shared[get_local_id(0)] = get_global_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = shared[31 - get_local_id(0)] + work_group_reduce_max(1);
    }"""
    queue, results = support.open_queue(), {}
    for kernel in support.build(queue.context, source, "-cl-std=CL3.0").all_kernels():
        results[kernel.function_name] = out = np.zeros(64, np.int32)
        support.launch(queue, kernel, 64, 32, out)
    return results


def test_the_cheapest_code_keeps_groups_and_sub_groups_together():
    env = {"WEFTCL_STRICT": None, "WEFTCL_CACHE_MIB": 0}
    outcome, n = support.run_in_child(small_launches, env=env).check(), np.arange(64)
    assert_array_equal(outcome.value["sub_groups"], n // 8 * 64 + 28 + (n ^ 1))
    assert_array_equal(outcome.value["groups"], (n ^ 31) + 1)
    assert outcome.stderr == ""


COMPOUND = """
typedef struct { char tag; float scale; long count; int sizes[3]; } Layout;
kernel void k(global long *out, int3 shape, Layout layout) {
    long total = shape.x + 10 * shape.y + 100 * shape.z + layout.tag;
    for (int n = 0; n < 3; n++) total += layout.sizes[n];
    out[get_global_id(0)] = total + layout.count * (long)layout.scale;
}
"""
LAYOUT = np.dtype([("tag", "i1"), ("scale", "f4"), ("count", "i8"), ("sizes", "i4", 3)], align=True)


def launch_with_compounds():
    queue, out, results = support.open_queue(), np.zeros(1, np.int64), []
    kernel = support.build(queue.context, COMPOUND).k
    for z, scale, count, last in (3, 1, 7, 6), (4, 1, 7, 6), (4, 2, 2**33, 6), (4, 2, -1, -6):
        layout = np.array([(1, scale, count, (4, 5, last))], LAYOUT)[0]
        support.launch(queue, kernel, 1, 1, out, cl.cltypes.make_int3(1, 2, z), layout)
        results.append(int(out[0]) - (31 + 100 * z + last + scale * count))
    return results


def test_integers_in_vectors_and_structs_are_promised_and_checked(folder):
    assert (
        support.call_in_child(launch_with_compounds, env={"WEFTCL_SPECIALIZE": "always"}) == [0] * 4
    )
    wait_for_services(folder)
    promised = [[value for _, value in offer.variant.integers] for offer in offers_in(folder)]
    assert len(promised) == 4 and [1, 2, 3, 7, 0, 4, 5, 6] in promised
