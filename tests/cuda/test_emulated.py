"""The device with no card: an emulator plays NVIDIA's driver, and interprets PTX.

It is one file, because each worker that runs any of these tests must build the emulator.
"""

import os
import sys

import numpy as np
import pyopencl as cl
import pytest

from tests import support
from tests.cuda import ADD, download, emulated, upload
from tests.support.children import ROOT


@pytest.fixture(scope="module")
def emulator(tmp_path_factory):
    return emulated.build(tmp_path_factory.mktemp("emulator"))


def test_the_tests_for_a_card_pass(emulator):
    """Slow streams bring out what is not ordered."""
    names = "kernels", "convergence", "loops_and_tables", "queues", "memory", "sharing"
    files = [f"tests/cuda/test_{name}.py" for name in names]
    files += ["tests/driver/test_addresses.py", "tests/driver/test_command_buffers.py"]
    command = [sys.executable, "-m", "pytest", "-q", "--device-type", "gpu", *files]
    env = emulator | {"EMULATOR_DELAY_US": 300}
    support.run_process(command, env=env, cwd=ROOT, timeout=600).check()


def test_random_kernels_are_right_with_several_work_items_to_a_thread(emulator):
    command = [sys.executable, "-m", "tests.fuzz", "--device-type", "gpu", "--seeds", "0:8"]
    support.run_process([*command, "--configs", "width=4"], env=emulator, cwd=ROOT).check()


def list_gpus():
    devices = support.find_device("cpu").platform.get_devices()
    gpus = [device for device in devices if device.type == cl.device_type.GPU]
    described = [(gpu.name, gpu.compute_capability_major_nv, gpu.warp_size_nv) for gpu in gpus]
    return described, emulated.calls("cuDevicePrimaryCtxRetain")


def test_listing_shows_the_supported_cards_silently_and_makes_no_context(emulator):
    outcome = support.run_in_child(list_gpus, env=emulator).check()
    assert (outcome.value, outcome.stderr) == (([(emulated.CARD, 9, 32)], 0), "")


@pytest.mark.parametrize("change", [{"EMULATOR_VERSION": 11080}, {"EMULATOR_INIT": 100}])
def test_without_a_usable_gpu_the_cpu_is_alone(emulator, change):
    outcome = support.run_in_child(list_gpus, env=emulator | change).check()
    assert (outcome.value, outcome.stderr) == (([], 0), "")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({}, "Old Card is not supported: it has compute capability 6.1"),
        ({"EMULATOR_VERSION": 11080}, "driver is too old: it has CUDA 11.8"),
        ({"EMULATOR_INIT": 803}, "does not start: the emulator says no (error 803)"),
    ],
)
def test_the_doctor_says_why_a_gpu_is_left_out(emulator, change, reason):
    outcome = support.run_process([sys.executable, "-m", "weftcl", "doctor"], env=emulator | change)
    text = " ".join(outcome.stdout.split())
    assert "WeftCL leaves a GPU out" in text and reason in text


def contexts_by_type():
    properties = [(cl.context_properties.PLATFORM, support.find_device("cpu").platform)]
    outcomes = {}
    for kind in ("CPU", "DEFAULT", "GPU", "ACCELERATOR"):
        try:
            context = cl.Context(dev_type=getattr(cl.device_type, kind), properties=properties)
            outcomes[kind] = [device.type for device in context.devices]
        except cl.Error as error:
            outcomes[kind] = error.code
    return outcomes


def test_a_gpu_that_gives_no_context_is_not_available(emulator):
    assert support.call_in_child(contexts_by_type, env=emulator | {"EMULATOR_CONTEXT": 46}) == {
        "CPU": [cl.device_type.CPU],
        "DEFAULT": [cl.device_type.CPU],
        "GPU": cl.status_code.DEVICE_NOT_AVAILABLE,
        "ACCELERATOR": cl.status_code.DEVICE_NOT_FOUND,
    }


def pass_between_cards():
    context = cl.Context(support.find_device("gpu").platform.get_devices(cl.device_type.GPU))
    queues = [cl.CommandQueue(context, device) for device in context.devices]
    (add,) = support.build(context, ADD).all_kernels()
    total, ones = (upload(queues[0], np.ones(64, np.int32)) for _ in range(2))
    events = []
    for queue in queues * 3:
        events = [add(queue, (64,), None, total, ones, np.int32(100), wait_for=events)]
    cl.wait_for_events(events)
    return len(queues), set(download(queues[0], total).tolist())


def test_a_buffer_follows_events_between_two_cards(emulator):
    env = emulator | {"EMULATOR_CARDS": 2, "EMULATOR_DELAY_US": 300}
    assert support.call_in_child(pass_between_cards, env=env) == (2, {607})


def step_through_temporaries():
    queue = support.open_queue(support.find_device("gpu"))
    (add,) = support.build(queue.context, ADD).all_kernels()
    total = upload(queue, np.zeros(1, np.int32))
    for _ in range(200):
        temporary = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 2**20)
        cl.enqueue_fill_buffer(queue, temporary, np.int32(2), 0, 4)
        add(queue, (1,), None, total, temporary, np.int32(100))
        temporary.release()
    costly = "cuMemAlloc_v2", "cuMemFree_v2", "cuCtxSynchronize", "cuEventRecord"
    return int(download(queue, total)[0]), sum(map(emulated.calls, costly))


def test_a_loop_of_launches_and_temporaries_makes_few_costly_calls(emulator):
    total, calls = support.call_in_child(step_through_temporaries, env=emulator)
    assert total == 200 * 102 and calls < 20


def count_blocks():
    queue, total = support.open_queue(support.find_device("gpu")), np.zeros(256, np.int32)
    support.run_kernel(queue, ADD, 256, 256, total, total.copy(), np.int32(1))
    return emulated.calls("blocks")


def test_one_large_group_is_spread_over_the_multiprocessors(emulator):
    assert support.call_in_child(count_blocks, env=emulator) > 1


def use_after_fork():
    queue = support.open_queue(support.find_device("gpu"))
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    try:
        download(queue, upload(queue, np.ones(1, np.int32)))
    except cl.Error:
        os._exit(7)
    os._exit(0)


def test_a_forked_child_is_told_that_it_has_no_gpu(emulator):
    outcome = support.run_in_child(use_after_fork, env=emulator | {"WEFTCL_LOG": "errors"}).check()
    assert outcome.value == 7 and "forked after the GPUs were listed" in outcome.stderr


def test_a_bad_access_is_found_and_the_card_goes_on(emulator):
    script = """
import numpy as np
from tests.support import find_device, open_queue, run_kernel
queue, out = open_queue(find_device("gpu")), np.zeros(10, np.int32)
source = "kernel void fill(global int *to) { to[get_global_id(0)] = 1; }"
for items in (12, 10):
    run_kernel(queue, source, items, None, out)
print(out.sum())"""
    command = [sys.executable, "-m", "weftcl", "run", "--check", "--profile", "--", sys.executable]
    outcome = support.run_process([*command, "-c", script], env=emulator, cwd=ROOT)
    assert outcome.stdout == "10\n", outcome.stderr
    assert "work-item 10 writes to[10]; global argument to has 10 elements" in outcome.stderr
    assert "out-of-bounds in fill, 2 times" in outcome.stderr
    assert "registers  spills  occupancy" in outcome.stderr
