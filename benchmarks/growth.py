#!/usr/bin/env python3
"""Show how WeftCL's build time grows with the kernel, on latency.py's large probe."""

import argparse
import os
import random
import time

import numpy as np
import probes
import pyopencl as cl


def seconds_to_first_result(queue: cl.CommandQueue, probe: probes.Probe) -> float:
    values = np.empty(probes.ITEMS, np.uint32)
    out = cl.Buffer(queue.context, cl.mem_flags.WRITE_ONLY, values.nbytes)
    start = time.perf_counter()
    program = cl.Program(queue.context, probe.source).build()
    program.probe(queue, (probes.ITEMS,), (probes.GROUP,), out)
    cl.enqueue_copy(queue, values, out)
    seconds = time.perf_counter() - start
    assert probes.checksum(values.tolist()) == probe.checksum
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scales", nargs="*", type=int, default=[1, 3, 10], metavar="SCALE")
    scales = parser.parse_args().scales
    os.environ |= {"PYOPENCL_NO_CACHE": "1", "WEFTCL_CACHE_MIB": "0", "WEFTCL_SPECIALIZE": "0"}
    (platform,) = (each for each in cl.get_platforms() if each.name == "WeftCL")
    queue = cl.CommandQueue(cl.Context(platform.get_devices()[:1]))
    seconds_to_first_result(queue, probes.small(0))  # This starts the compiler.
    print("scale  lines  seconds  for each scale")
    for scale in scales:
        probe = probes.large(random.getrandbits(31), scale * probes.STAGES)
        seconds = seconds_to_first_result(queue, probe)
        lines = probe.source.count("\n")
        print(f"{scale:5} {lines:6} {seconds:8.2f} {seconds / scale:15.2f}")


if __name__ == "__main__":
    main()
