"""Moving data, with no kernel involved."""

from typing import cast

import numpy as np
import pyopencl as cl

from weftcl.selftest.trial import Trial


def check_copies(trial: Trial) -> None:
    values = np.arange(1000, dtype=np.int32)
    source, target = trial.upload(values), trial.upload(np.zeros_like(values))
    cl.enqueue_copy(trial.queue, source, np.array([-1, -2], np.int32), dst_offset=4 * 500)
    cl.enqueue_copy(trial.queue, target, source, byte_count=4 * 900, src_offset=4 * 100)
    actual = np.empty_like(values)
    cl.enqueue_copy(trial.queue, actual, target)
    values[500:502] = -1, -2
    expected = np.concatenate([values[100:], np.zeros(100, np.int32)])
    trial.expect_numbers("a write, a copy and a read", expected=expected, actual=actual)


def check_map(trial: Trial) -> None:
    values = np.arange(1000, dtype=np.int32)
    buffer = trial.upload(values)
    flags = cast(cl.map_flags, cl.map_flags.READ | cl.map_flags.WRITE)
    mapped, _ = cl.enqueue_map_buffer(trial.queue, buffer, flags, 0, values.shape, values.dtype)
    trial.expect_numbers("mapped memory", expected=values, actual=mapped)
    mapped *= 3
    mapped.base.release(trial.queue)
    actual = np.empty_like(values)
    cl.enqueue_copy(trial.queue, actual, buffer)
    trial.expect_numbers("a read after unmapping", expected=3 * values, actual=actual)
