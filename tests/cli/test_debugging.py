"""What `weftcl run` says of a program that fails. docs/debugging.md has gdb and the profile."""

import signal
import sys

import pytest

from tests.support import ROOT, run_process

PRELUDE = """
import faulthandler, os, sys
import numpy as np, pyopencl as cl
from tests.support import build, launch, open_queue, run_kernel
(platform,) = cl.get_platforms()
WILD = "kernel void wild(global int *to) { to[get_global_id(0)] = 1; }"
"""
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
HINT = "`weftcl run --as-gpu` offers it the CPU device as one"


def run(script, *options):
    command = [sys.executable, "-m", "weftcl", "run", "--only", *options, "--", sys.executable]
    return run_process([*command, "-c", PRELUDE + script], cwd=ROOT, env=NO_GPU)


@pytest.mark.parametrize(
    ("ending", "is_hinted"), [("", True), ("os.abort()", True), ("platform.get_devices()", False)]
)
def test_as_gpu_is_suggested_unless_the_program_goes_on_to_another_type(ending, is_hinted):
    outcome = run(f"assert not platform.get_devices(cl.device_type.GPU)\n{ending}")
    assert outcome.stderr.count(HINT) == is_hinted
    assert outcome.signal == (signal.SIGABRT if "abort" in ending else None)


def test_a_program_that_asks_only_for_a_gpu_is_checked():
    script = """
context = cl.Context(dev_type=cl.device_type.GPU)
assert [device.type for device in platform.get_devices()] == [cl.device_type.GPU]
run_kernel(cl.CommandQueue(context), WILD, 5, None, np.zeros(4, 'i'))"""
    assert "out-of-bounds in wild, once" in run(script, "--as-gpu", "--check").stderr


@pytest.mark.parametrize("has_own_handler", [False, True])
def test_a_crash_names_its_kernel_and_goes_on_to_the_programs_handler(has_own_handler):
    script = "faulthandler.enable()\n" * has_own_handler
    outcome = run(script + "run_kernel(open_queue(), WILD, 2**20, None, None)")
    assert outcome.signal == signal.SIGSEGV
    assert outcome.stderr.startswith("weftcl: kernel wild crashed with a bad memory access; ")
    assert outcome.stderr.count("--check") == 1
    assert ("Fatal Python error" in outcome.stderr) == has_own_handler


def test_a_crash_in_a_transfer_blames_the_host_pointer():
    script = """
from tests.driver import raw
queue = open_queue()
buffer = cl.Buffer(queue.context, 0, 2**20)
raw.call("clEnqueueWriteBuffer", queue, buffer, 1, 0, 2**20, 8, 0, None, None)"""
    outcome = run(script)
    assert outcome.signal == signal.SIGSEGV
    assert outcome.stderr.count("its host pointer is wrong") == 1


def test_a_crash_of_the_host_is_not_blamed_on_a_kernel():
    script = "run_kernel(open_queue(), WILD, 4, None, np.zeros(4, 'i'))\n"
    outcome = run(script + "import ctypes; ctypes.string_at(8)")
    assert (outcome.signal, outcome.stderr) == (signal.SIGSEGV, "")


def test_under_check_a_failed_call_shows_its_sentence_once():
    script = """
for _ in range(2):
    try:
        run_kernel(open_queue(), WILD, 2**20, 2**20, np.zeros(4, 'i'))
    except cl.Error:
        pass"""
    call, verdict = run(script, "--check").stderr.splitlines()
    assert call.startswith("weftcl: clEnqueueNDRangeKernel: ")
    assert verdict.endswith("see the failed calls above")


def test_a_dumped_program_builds_with_its_options_even_from_a_warm_cache(tmp_path):
    script = """build(open_queue().context, WILD.replace("1", "ONE"), "-DONE=(2-1)")"""
    for folder in (tmp_path / "first", tmp_path / "second"):
        assert "holds 1 program;" in run(script, "--dump", folder).check().stderr
    (saved,) = folder.glob("*.sh")
    outcome = run_process([saved], env={"PATH": f"{sys.prefix}/bin:/usr/bin:/bin"})
    assert "Kernel wild was" in outcome.check().stdout
