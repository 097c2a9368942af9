"""Run a smoothing kernel on the first GPU, as many OpenCL programs do. docs/debugging.md uses it.

usage: python examples/smooth.py FILE.cl [BUILD OPTION ...]
"""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

POINTS, ROUNDS = 1_000_000, 30


def main(path: str, *options: str) -> None:
    devices = [
        device
        for platform in cl.get_platforms()
        for device in platform.get_devices(cl.device_type.GPU)
    ]
    if not devices:
        sys.exit("no GPU")
    queue = cl.CommandQueue(cl.Context(devices[:1]))
    source = f'#line 1 "{path}"\n{Path(path).read_text()}'
    (kernel,) = cl.Program(queue.context, source).build(list(options)).all_kernels()

    signal = np.random.default_rng(0).random(POINTS, np.float32)
    given = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=signal)
    smoothed = cl.Buffer(queue.context, cl.mem_flags.WRITE_ONLY, signal.nbytes)
    for _ in range(ROUNDS):
        kernel(queue, signal.shape, None, smoothed, given, np.int32(POINTS))
    cl.enqueue_copy(queue, signal, smoothed)
    print(f"mean {signal.mean():.3f}, deviation {signal.std():.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
