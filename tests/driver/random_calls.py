"""Random API calls, valid and not, from eight threads that share all their objects.

    python -m tests.driver.random_calls --seconds 600 [--seed N] [--sanitize address|thread]

A call is drawn valid, and then perhaps one argument is spoilt in a way that the platform can see.
It fails on a crash, a hang, an internal error (on stderr), or memory that keeps growing.
"""

import argparse
import collections
import ctypes
import faulthandler
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from tests.driver import raw
from weftcl.driver.build import library, toolchains
from weftcl.opencl import ChannelOrder, ChannelType, MemType
from weftcl.opencl.vendor import CommandBufferValue

THREADS, SLOTS = 8, 6
HANG_SECONDS = 300
SANITIZERS = {"address": "address,undefined", "thread": "thread"}
HARMLESS_RACES = """
# The calls share their buffers and host memory on purpose, in no order.
race:host::copy_bytes
race:host::fill_bytes
# The sanitizer cannot see that glibc waits for a detached thread before it reuses its memory.
race:_dl_deallocate_tls
"""
SOURCE = """
kernel void k(global int *x, int n, local int *shared) {
    shared[0] = n;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x) atomic_add(x, shared[0]);
}
kernel void looping(global int *x, int n, local int *shared) {
    for (int i = 0; x && i < n; i++) atomic_add(x, i);
}"""
RELEASE = {
    "queue": "CommandQueue",
    "buffer": "MemObject",
    "image": "MemObject",
    "kernel": "Kernel",
    "event": "Event",
    "sampler": "Sampler",
    "commands": "CommandBufferKHR",
}
WAIT = "waits event_out"
RECORD = "commands zero zero"
SYNC = "zero zero zero"
USM_BYTES = 4096
MUTABLE = [CommandBufferValue.FLAGS_KHR, CommandBufferValue.MUTABLE_KHR, 0]
# The name of a call, the kind of object that it makes, and what to draw for its arguments.
CALLS = [
    ("clCreateCommandQueue", "queue", "context device two_bits"),
    ("clCreateBuffer", "buffer", "context zero buffer_size zero"),
    ("clCreateSubBuffer", "buffer", "buffer zero region_type sub_region"),
    ("clCreateImage", "image", "context zero format descriptor zero"),
    ("clCreateSampler", "sampler", "context bit addressing filter"),
    ("clCreateKernel", "kernel", "program name"),
    ("clCloneKernel", "kernel", "kernel"),
    *[("clSetKernelArg", None, f"kernel argument_{n}") for n in (0, 1, 2) * 3],
    *[("clEnqueueNDRangeKernel", None, f"queue kernel range {WAIT}")] * 6,
    ("clEnqueueReadBuffer", None, f"queue buffer bit size size host {WAIT}"),
    ("clEnqueueWriteBuffer", None, f"queue buffer bit size size host {WAIT}"),
    ("clEnqueueCopyBuffer", None, f"queue buffer buffer size size size {WAIT}"),
    ("clEnqueueFillBuffer", None, f"queue buffer host four size size {WAIT}"),
    ("clEnqueueReadBufferRect", None, f"queue buffer bit xyz xyz region pitches host {WAIT}"),
    ("clEnqueueCopyBufferRect", None, f"queue buffer buffer xyz xyz region pitches {WAIT}"),
    ("clEnqueueWriteImage", None, f"queue image bit xyz region zero zero host {WAIT}"),
    ("clEnqueueCopyImage", None, f"queue image image xyz xyz region {WAIT}"),
    ("clEnqueueFillImage", None, f"queue image host xyz region {WAIT}"),
    ("clEnqueueCopyImageToBuffer", None, f"queue image buffer xyz region size {WAIT}"),
    ("clEnqueueMapBuffer", None, f"queue buffer bit two_bits size size {WAIT}"),
    ("clEnqueueMarkerWithWaitList", None, f"queue {WAIT}"),
    ("clEnqueueBarrierWithWaitList", None, f"queue {WAIT}"),
    ("clFinish", None, "queue"),
    ("clWaitForEvents", None, "waits"),
    ("clSetEventCallback", None, "event bit callback zero"),
    ("clSetMemObjectDestructorCallback", None, "buffer callback zero"),
    ("clGetMemObjectInfo", None, "image query"),
    ("clGetImageInfo", None, "image query"),
    ("clGetEventInfo", None, "event query"),
    ("clGetEventProfilingInfo", None, "event query"),
    ("clGetKernelWorkGroupInfo", None, "kernel device query"),
    ("clGetCommandQueueInfo", None, "queue query"),
    ("clCreateCommandBufferKHR", "commands", "one queues is_mutable"),
    ("clCommandNDRangeKernelKHR", None, f"{RECORD} kernel range {SYNC} launch_out"),
    ("clCommandCopyBufferKHR", None, f"{RECORD} buffer buffer size size size {SYNC} zero"),
    ("clCommandFillBufferKHR", None, f"{RECORD} buffer host four size size {SYNC} zero"),
    ("clCommandSVMMemFillKHR", None, f"{RECORD} usm host four usm_size {SYNC} zero"),
    ("clFinalizeCommandBufferKHR", None, "commands"),
    ("clUpdateMutableCommandsKHR", None, "update"),
    *[("clEnqueueCommandBufferKHR", None, f"one queues commands {WAIT}")] * 2,
    ("clSetKernelArgMemPointerINTEL", None, "kernel zero usm"),
    ("clEnqueueMemcpyINTEL", None, f"queue bit usm usm usm_size {WAIT}"),
    ("clEnqueueMemFillINTEL", None, f"queue usm host four usm_size {WAIT}"),
    ("clEnqueueSVMMap", None, f"queue bit two_bits usm usm_size {WAIT}"),
    ("clGetMemAllocInfoINTEL", None, "context usm query"),
    *[(f"clRelease{RELEASE[kind]}", None, kind) for kind in ("buffer", "image", "event")],
]


class World:
    def __init__(self):
        self.device = raw.cpu_device()
        self.context = raw.call("clCreateContext", None, 1, [self.device], None, None)
        self.program = raw.build_program(self.context, SOURCE)
        self.slots = {kind: [0] * SLOTS for kind in RELEASE}
        self.host = np.zeros(2**21, np.uint8)
        self.callback = raw.callback(lambda *_: None, 3)
        self.launches = [(0, 0)] * SLOTS
        # These are never freed: a stale pointer would be taken for memory of the program's.
        self.usm = [
            np.ctypeslib.as_array((ctypes.c_uint8 * USM_BYTES).from_address(self.allocate()))
            for _ in range(SLOTS)
        ]

    def allocate(self):
        return raw.call("clSharedMemAllocINTEL", self.context, self.device, None, USM_BYTES, 0)


class Caller:
    def __init__(self, world, seed):
        self.world, self.rng = world, random.Random(seed)
        self.statuses = collections.Counter()
        self.event, self.launch = raw.words(0), raw.words(0)
        self.config, self.argument = np.zeros(9, np.uint64), np.zeros(3, np.uint64)

    def step(self):
        name, made, recipe = self.rng.choice(CALLS)
        self.event[0] = self.launch[0] = 0
        arguments = [value for word in recipe.split() for value in self.draw(word)]
        kinds = raw.signature_of(name)[1]
        if self.rng.random() < 0.25:
            index = self.rng.randrange(len(arguments))
            arguments[index] = self.spoil(kinds[index], arguments[index])
        status, result = raw.attempt(name, *arguments)
        self.statuses[status] += 1
        if status == 0 and name == "clEnqueueMapBuffer":
            raw.attempt("clEnqueueUnmapMemObject", *arguments[:2], result, 0, None, None)
        if status == 0 and made:
            self.keep(made, result)
        if self.event[0]:
            self.keep("event", self.event[0])
        if self.launch[0]:
            self.world.launches[self.rng.randrange(SLOTS)] = arguments[0], self.launch[0]
        if self.rng.random() < 0.02:
            self.hold_up_a_queue()
        if self.rng.random() < 0.01:
            self.free_what_is_in_use()

    def keep(self, kind, handle):
        slots, index = self.world.slots[kind], self.rng.randrange(SLOTS)
        slots[index], old = handle, slots[index]
        raw.attempt(f"clRelease{RELEASE[kind]}", old)

    def hold_up_a_queue(self):
        """The event has spare references: a stale handle elsewhere may have become this one."""
        gate = raw.call("clCreateUserEvent", self.world.context)
        for _ in range(8):
            raw.attempt("clRetainEvent", gate)
        raw.attempt("clEnqueueBarrierWithWaitList", *self.draw("queue"), 1, [gate], None)
        time.sleep(self.rng.random() / 1000)
        raw.attempt("clSetUserEventStatus", gate, self.rng.choice([0, 0, -1]))
        for _ in range(9):
            raw.attempt("clReleaseEvent", gate)

    def free_what_is_in_use(self):
        """No other thread learns of the pointer."""
        pointer, (queue,) = self.world.allocate(), self.draw("queue")
        fill = pointer, self.world.host, 4, USM_BYTES, 0, None, None
        raw.attempt("clEnqueueMemFillINTEL", queue, *fill)
        _, commands = raw.attempt("clCreateCommandBufferKHR", 1, [queue], None)
        raw.attempt("clCommandSVMMemFillKHR", commands, None, None, *fill, None)
        raw.attempt("clFinalizeCommandBufferKHR", commands)
        raw.attempt("clEnqueueCommandBufferKHR", 0, None, commands, 0, None, None)
        free = self.rng.choice(["clMemFreeINTEL", "clMemBlockingFreeINTEL"])
        raw.call(free, self.world.context, pointer)
        raw.attempt("clReleaseCommandBufferKHR", commands)

    def draw_update(self):
        """A new value for the integer argument of a recorded launch."""
        commands, launch = self.rng.choice(self.world.launches)
        self.argument[:] = 1, 4, self.config[1:].ctypes.data  # The value is the count, 1.
        self.config[:4] = launch, 1, 0, self.argument.ctypes.data
        return [commands, 1, [0], [self.config]]

    def spoil(self, kind, value):
        if kind in "zb":
            return self.rng.choice([0, 2**63, 2**64 - 1])
        if kind == "p" and isinstance(value, int) and value:
            other = self.rng.choice(self.world.slots[self.rng.choice(list(RELEASE))])
            return self.rng.choice([0, 12345, other])
        return 0

    def draw(self, word):
        rng, world = self.rng, self.world
        if word in world.slots:
            return [rng.choice(world.slots[word])]
        if word in ("context", "device", "program", "host", "callback"):
            return [getattr(world, word)]
        if word == "waits":
            events = rng.sample(world.slots["event"], rng.choice([0, 0, 0, 1, 2]))
            return [len(events), events or None]
        if word == "range":
            local = rng.choice([None, [1, 1], [4, 2], [3, 5]])
            return [rng.choice([1, 2]), None, [4 * rng.randrange(40), 2 * rng.randrange(9)], local]
        if word == "query":
            first = rng.choice([0x1090, 0x1100, 0x1110, 0x11B0, 0x11D0, 0x1280, 0x4195])
            return [first + rng.randrange(10), 64, raw.words(*[0] * 8), None]
        return {
            "zero": lambda: [0],
            "one": lambda: [1],
            "four": lambda: [4],
            "bit": lambda: [rng.randrange(2)],
            "two_bits": lambda: [rng.randrange(4)],
            "size": lambda: [4 * rng.randrange(rng.choice([16, 256, 2**18]))],
            "buffer_size": lambda: [rng.choice([4, 4096, 2**16, 2**20])],
            "region_type": lambda: [0x1220],
            "sub_region": lambda: [[128 * rng.randrange(4), 4 * rng.randrange(512)]],
            "format": lambda: [[ChannelOrder.RGBA | ChannelType.HALF_FLOAT << 32]],
            "descriptor": lambda: [[MemType.IMAGE2D + rng.randrange(6), 16, 8, 4, 4, 0, 0, 0, 0]],
            "addressing": lambda: [0x1130 + rng.randrange(5)],
            "filter": lambda: [0x1140 + rng.randrange(2)],
            "name": lambda: [rng.choice([b"k", b"looping"])],
            "argument_0": lambda: [0, 8, self.draw("buffer")],
            "argument_1": lambda: [1, 4, [rng.randrange(9)]],
            "argument_2": lambda: [2, rng.randrange(4, 4096), None],
            "xyz": lambda: [[rng.randrange(n) for n in (8, 3, 2)]],
            "region": lambda: [[1 + rng.randrange(n) for n in (8, 3, 2)]],
            "pitches": lambda: rng.choice([[0] * 4, [16, 128] * 2]),
            "queues": lambda: [self.draw("queue")],
            "is_mutable": lambda: [rng.choice([None, MUTABLE])],
            "launch_out": lambda: [rng.choice([None, self.launch])],
            "update": self.draw_update,
            "usm": lambda: [rng.choice(world.usm)[4 * rng.randrange(USM_BYTES // 4) :]],
            "usm_size": lambda: [4 * rng.randrange(USM_BYTES // 8)],
            "event_out": lambda: [rng.choice([None, self.event])],
        }[word]()


def resident_mib():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def run(seed=0, calls_per_thread=2000, seconds=0):
    """Rounds of calls until the time is up. Gives the statuses, and the memory after each round."""
    world = World()
    callers = [Caller(world, seed * THREADS + n) for n in range(THREADS)]
    deadline, memory = time.monotonic() + seconds, []

    def one_round(caller):
        for _ in range(calls_per_thread):
            caller.step()

    while not memory or time.monotonic() < deadline:
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True, file=sys.__stderr__)
        with ThreadPoolExecutor(THREADS) as pool:
            list(pool.map(one_round, callers))
        memory.append(resident_mib())
    for queue in world.slots["queue"]:
        raw.attempt("clFinish", queue)
    faulthandler.cancel_dump_traceback_later()
    return sum((caller.statuses for caller in callers), collections.Counter()), memory


def sanitizer_runtime(sanitizer):
    return Path(subprocess.getoutput(f"gcc -print-file-name=lib{sanitizer[0]}san.so"))


def run_sanitized(sanitizer, arguments):
    """Run this program on a copy of the package whose driver has gcc's sanitizer in it."""
    runtime = (
        f"{sanitizer_runtime(sanitizer)}:libstdc++.so.6"  # It wraps the throwing of exceptions.
    )
    with tempfile.TemporaryDirectory() as folder:
        package = Path(shutil.copytree(raw.LIBRARY.parents[1], Path(folder, "weftcl")))
        toolchain = toolchains.sanitizing(SANITIZERS[sanitizer])
        library.Builder(toolchain, Path(folder, "scratch")).library(package / "_built")
        env = os.environ | {"PYTHONPATH": folder}
        env |= {"LD_PRELOAD": runtime, "ASAN_OPTIONS": "detect_leaks=0:quarantine_size_mb=8"}
        Path(folder, "harmless").write_text(HARMLESS_RACES)
        env["TSAN_OPTIONS"] = f"suppressions={folder}/harmless"
        return subprocess.call([sys.executable, "-m", __spec__.name, *arguments], env=env)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--sanitize", choices=SANITIZERS)
    parser.add_argument("--allow-growth", action="store_true", help="do not judge memory")
    options = parser.parse_args()
    if options.sanitize:
        # The driver's lists of free handles take some 400,000 calls to fill, and a sanitizer's
        # shadow memory multiplies their growth.
        rest = [f"--seconds={options.seconds}", f"--seed={options.seed}", "--allow-growth"]
        return run_sanitized(options.sanitize, rest)
    statuses, memory = run(options.seed, seconds=options.seconds)
    early, late = max(memory[: len(memory) // 2 + 1]), max(memory)
    print(f"{statuses.total()} calls, {statuses[0]} of them valid, {len(statuses)} statuses")
    print(f"peak MiB: {early:.1f} in the first half, {late:.1f} in all")
    return int(late > early + 16 and not options.allow_growth)


if __name__ == "__main__":
    sys.exit(main())
