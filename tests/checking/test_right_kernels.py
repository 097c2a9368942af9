from pathlib import Path

import pytest

from tests.checking import corpus
from tests.fuzz import device
from tests.fuzz.generator import generate
from tests.support import build, open_queue, run_in_child

RACES = {"WEFTCL_CHECK": "races"}


def results_of_near_misses():
    import numpy as np
    import pyopencl as cl

    queue, results = open_queue(), {}
    source = Path(__file__).with_name("clean.cl").read_text()
    for kernel in build(queue.context, source, "-cl-std=CL3.0 -cl-kernel-arg-info").all_kernels():
        out = np.empty(corpus.ITEMS, np.int32)
        cl.enqueue_copy(queue, out, corpus.run(queue, kernel)["out"])
        results[kernel.function_name] = out.tolist()
    return results


@pytest.mark.slow
def test_kernels_that_come_close_to_a_fault_have_no_finding():
    outcome = run_in_child(results_of_near_misses, env=RACES).check()
    assert outcome.stderr == ""
    assert outcome.value == {name: list(range(corpus.ITEMS)) for name in outcome.value}
    assert len(outcome.value) > 10


def verdicts_on(seeds):
    queue = open_queue()
    return [device.run(queue, generate(seed)[1]).kind for seed in seeds]


@pytest.mark.slow
def test_random_kernels_have_no_finding():
    """For more: python -m tests.fuzz --seeds 0:1000 --configs check=races"""
    outcome = run_in_child(verdicts_on, range(3), env=RACES).check()
    assert (outcome.value, outcome.stderr) == (["ok"] * 3, "")
