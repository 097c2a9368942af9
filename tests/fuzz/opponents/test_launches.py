"""Against the promises of a specialized variant: once it runs, launches break each one in turn."""

from dataclasses import dataclass, replace

import numpy as np
import pyopencl as cl
import pytest
from numpy.testing import assert_array_equal

from tests.support import build, open_queue, run_in_child

ROUNDS = 40
WORDS = 8192
SOURCE = """
kernel void k(global uint *a, global uint *b, global const uint *extra, local uint *tile,
              int count, char step, ulong salt, float scale)
{
    size_t x = get_global_id(0), y = get_global_id(1);
    size_t me = (y - get_global_offset(1)) * get_global_size(0) + x - get_global_offset(0);
    uint start = x + (x >> 32) + 7 * y + get_global_size(1) + get_work_dim() + (uint)scale;
#if GROUPS
    uint mine = get_local_id(1) * get_local_size(0) + get_local_id(0);
    tile[mine] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    start += 3 * tile[0] + 5 * mine + 11 * get_local_size(0) + 13 * get_num_groups(0);
#endif
    if (me >= count)
        return;
    a[me] = start + (extra ? extra[me] : 0);
    b[me] = salt >> 20;
    for (int k = 0; k < ROUNDS; k++) {
        a[me] = a[me] * 3 + step;
        b[me] += a[me] >> 1;
    }
}"""


@dataclass(frozen=True)
class Launch:
    size: tuple[int, ...] = (128, 32)
    local: tuple[int, ...] = (32, 2)
    offset: tuple[int, ...] = (0, 0)
    a: str = "first"
    b: str = "second"
    extra: str | None = "third"
    count: int = 4000
    step: int = 5
    salt: int = 1 << 30
    scale: float = 2


CHANGES = (
    *({"size": size} for size in [(128, 34), (160, 32), (32, 128), (125, 31)]),
    *({"local": local} for local in [(16, 2), (2, 32), (64, 1), (1, 1), (48, 3), (128, 32)]),
    *({"offset": offset} for offset in [(1, 0), (0, 3), (2**31 - 64, 0), (2**32 - 9, 0)]),
    {"size": (128,), "local": (32,), "offset": (0,)},
    {"size": (128, 32, 1), "local": (32, 2, 1), "offset": (0, 0, 0)},
    *({"a": a, "b": b} for a, b in [("first", "first"), ("second", "first"), ("low", "high")]),
    *({"a": a, "b": b} for a, b in [("whole", "low"), ("high", "high again"), ("high", "first")]),
    *({"extra": extra} for extra in [None, "first", "second"]),
    *({"count": count} for count in [0, 17, 4001, -1]),
    *({"step": step} for step in [0, -5]),
    *({"salt": salt} for salt in [0, 1 << 30 | 1 << 40]),
    {"scale": 3},
)


class Bench:
    """A kernel, its buffers, and what each of them should hold."""

    def __init__(self, has_groups):
        self.queue, self.has_groups = open_queue(), has_groups
        source = SOURCE if has_groups else SOURCE.replace("local uint *tile", "int unused")
        options = f"-cl-std=CL3.0 -DGROUPS={has_groups:d} -DROUNDS={ROUNDS}"
        self.kernel = cl.Kernel(build(self.queue.context, source, options), "k")
        sizes = {"first": WORDS, "second": WORDS, "third": WORDS, "whole": 2 * WORDS}
        self.wholes = {name: np.arange(size, dtype=np.uint32) for name, size in sizes.items()}
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        self.buffers = {
            name: cl.Buffer(self.queue.context, flags, hostbuf=array)
            for name, array in self.wholes.items()
        }
        self.models = dict(self.wholes)
        for name, first in {"low": 0, "high": WORDS, "high again": WORDS}.items():
            self.buffers[name] = self.buffers["whole"].get_sub_region(4 * first, 4 * WORDS)
            self.models[name] = self.wholes["whole"][first : first + WORDS]

    def enqueue(self, launch):
        items = int(np.prod(launch.local))
        self.kernel.set_args(
            *(self.buffers.get(name) for name in (launch.a, launch.b, launch.extra)),
            cl.LocalMemory(4 * items) if self.has_groups else np.int32(0),
            *(np.int32(launch.count), np.int8(launch.step)),
            *(np.uint64(launch.salt), np.float32(launch.scale)),
        )
        cl.enqueue_nd_range_kernel(
            self.queue, self.kernel, launch.size, launch.local, launch.offset
        )

    def predict(self, launch):
        (width, height), (columns, rows) = (*launch.size, 1)[:2], (*launch.local, 1)[:2]
        row, column = np.divmod(np.arange(width * height), width)
        x, y = column + launch.offset[0], row + (*launch.offset, 0)[1]
        start = x + (x >> 32) + 7 * y + height + len(launch.size) + int(launch.scale)
        if self.has_groups:
            own_columns = np.minimum(columns, width - column // columns * columns)
            mine = row % rows * own_columns + column % columns
            start += 3 * (x - column % columns) + 5 * mine + 11 * own_columns
            start += 13 * -(-width // columns)
        count = min(launch.count % 2**64, len(start))
        a, b = self.models[launch.a][:count], self.models[launch.b][:count]
        a[:] = start[:count] + (self.models[launch.extra][:count] if launch.extra else 0)
        b[:] = (launch.salt >> 20) % 2**32
        for _ in range(ROUNDS):
            a[:] = a * 3 + np.uint32(launch.step % 2**32)
            b += a >> 1

    def check(self, launch):
        self.enqueue(launch)
        self.predict(launch)
        for name, expected in self.wholes.items():
            actual = np.empty_like(expected)
            cl.enqueue_copy(self.queue, actual, self.buffers[name])
            assert_array_equal(actual, expected, f"{name} after {launch}")


def launch_once(has_groups):
    Bench(has_groups).check(Launch())


def break_each_promise(has_groups):
    """The repeats make the kernel hot, at first for the usual launch and then for a mix."""
    bench = Bench(has_groups)
    for mixed_in in (Launch(), Launch(count=3999), Launch(b="first")):
        for _ in range(50):
            for launch in [mixed_in, Launch()] * 20:
                bench.enqueue(launch)
            bench.queue.finish()
        bench.predict(mixed_in)
        for change in CHANGES:
            bench.check(Launch())
            bench.check(replace(Launch(), **change))


@pytest.mark.slow
@pytest.mark.parametrize("has_groups", [False, True], ids=["regrouped", "barrier"])
def test_a_launch_never_runs_a_variant_whose_promises_it_breaks(device, has_groups):
    """The first child leaves the variant in the cache, so the second has it early on."""
    run_in_child(launch_once, has_groups, env={"WEFTCL_SPECIALIZE": "always"}).check()
    run_in_child(break_each_promise, has_groups).check()
