"""gevent patches threads, so this case imports nothing of OpenCL beforehand."""

import faulthandler
import time
from unittest import SkipTest

HOT_SECONDS = 2
"""Long enough for a specialized kernel to be asked for."""


def test_gevent_host_goes_on_once_a_kernel_is_hot() -> None:
    try:
        from gevent import monkey
    except ImportError:
        raise SkipTest("needs gevent") from None
    monkey.patch_all()
    import numpy as np

    from tests.cases.kit import build, queue, upload

    kernel = build(
        "kernel void k(global float *x) { x[get_global_id(0)] = cos(x[get_global_id(0)]); }"
    )
    data = upload(np.zeros(1 << 18, np.float32))
    faulthandler.dump_traceback_later(HOT_SECONDS + 120, exit=True)
    end = time.monotonic() + HOT_SECONDS
    while time.monotonic() < end:
        kernel(queue(), (1 << 18,), None, data).wait()
        time.sleep(0.001)
