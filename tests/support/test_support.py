import os
import signal
import time

import numpy as np
import pytest

from tests.support import NoDevice, call_in_child, find_device, run_in_child, run_kernel


def read_variable(name):
    return os.environ.get(name)


def crash():
    os.kill(os.getpid(), signal.SIGSEGV)


def hang():
    time.sleep(1000)


def test_a_child_returns_a_value_from_its_own_environment():
    assert call_in_child(read_variable, "COLOUR", env={"COLOUR": "blue"}) == "blue"
    assert call_in_child(read_variable, "PATH", env={"PATH": None}) is None


def test_a_crash_fails_the_caller():
    with pytest.raises(AssertionError, match="crash: SIGSEGV"):
        call_in_child(crash)


def test_a_hang_is_ended():
    assert run_in_child(hang, timeout=0.2).status is None


def test_no_other_platform_stands_in_for_a_missing_one(monkeypatch):
    monkeypatch.setenv("WEFTCL_TEST_PLATFORM", "Absent")
    with pytest.raises(NoDevice, match="Absent"):
        find_device()


def test_arrays_are_copied_in_and_out(queue):
    values = np.arange(6, dtype=np.int32)
    source = "kernel void scale(global int *a, int k) { a[get_global_id(0)] *= k; }"
    run_kernel(queue, source, 4, None, values, np.int32(10), offset=2)
    assert values.tolist() == [0, 1, 20, 30, 40, 50]
