#!/usr/bin/env python3
"""Show how WeftCL's build time grows with a kernel or with their number, on the large probe."""

import argparse
import os
import random
import re
import time

import numpy as np
import probes
import pyopencl as cl

_NAMES = re.compile(r"\b(?:stage\d+|probe)\b")


def seconds_to_first_result(queue: cl.CommandQueue, *each: probes.Probe) -> float:
    """For one program, with a kernel from each probe."""
    source = "".join(_NAMES.sub(rf"\g<0>_{n}", probe.source) for n, probe in enumerate(each))
    values = np.empty((len(each), probes.ITEMS), np.uint32)
    outs = [cl.Buffer(queue.context, cl.mem_flags.WRITE_ONLY, row.nbytes) for row in values]
    start = time.perf_counter()
    program = cl.Program(queue.context, source).build()
    for n, out in enumerate(outs):
        kernel = cl.Kernel(program, f"probe_{n}")
        kernel.set_arg(0, out)
        cl.enqueue_nd_range_kernel(queue, kernel, (probes.ITEMS,), (probes.GROUP,))
    for row, out in zip(values, outs, strict=True):
        cl.enqueue_copy(queue, row, out)
    seconds = time.perf_counter() - start
    assert [probes.checksum(row) for row in values.tolist()] == [probe.checksum for probe in each]
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scales", nargs="*", type=int, default=[1, 3, 10], metavar="SCALE")
    parser.add_argument("--kernels", type=int, default=1, help="in each program (default: 1)")
    args = parser.parse_args()
    os.environ |= {"PYOPENCL_NO_CACHE": "1", "WEFTCL_CACHE_MIB": "0", "WEFTCL_SPECIALIZE": "0"}
    (platform,) = (each for each in cl.get_platforms() if each.name == "WeftCL")
    queue = cl.CommandQueue(cl.Context(platform.get_devices()[:1]))
    seconds_to_first_result(queue, probes.small(0))  # This starts the compiler.
    print("scale  lines  seconds  for each scale")
    for scale in args.scales:
        nonces = (random.getrandbits(31) for _ in range(args.kernels))
        each = [probes.large(nonce, scale * probes.STAGES) for nonce in nonces]
        seconds = seconds_to_first_result(queue, *each)
        lines = sum(probe.source.count("\n") for probe in each)
        print(f"{scale:5} {lines:6} {seconds:8.2f} {seconds / scale:15.2f}")


if __name__ == "__main__":
    main()
