"""Legal kernels, each written to break one assumption of a pass, and to be unlikely at random."""

import struct
from typing import NamedTuple

from tests.fuzz.language.kernel import Buffer, Job
from tests.fuzz.language.machine import Geometry

IN = tuple(n * n % 251 + 1 for n in range(1024))
N = 3
_FRAME = """
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define NOINLINE __attribute__((noinline))
%s
kernel void fuzz(global const int *in, global int *out, global int *state, int n)
{
    int i = get_global_id(0), l = get_local_id(0), g = get_group_id(0);
    %s
}"""


class Opponent(NamedTuple):
    """`out` and `state` start as zeros, `in` holds `IN`, and `n` is `N`."""

    body: str
    out: object
    """A function from an index to the expected element."""
    state: tuple[int, ...] = (0,)
    """As expected at the end."""
    helpers: str = ""
    items: int = 128
    group: int = 64

    def job(self):
        def buffer(name, initial, expected):
            pack = struct.Struct(f"<{len(expected)}i").pack
            return Buffer(name, "i", pack(*initial), pack(*expected))

        out = [self.out(index) for index in range(self.items)]
        arguments = (
            buffer("in", IN, IN),
            buffer("out", [0] * len(out), out),
            buffer("state", [0] * len(self.state), self.state),
            struct.pack("<i", N),
        )
        geometry = Geometry((self.items,), (self.group,), (0,))
        return Job(_FRAME % (self.helpers, self.body), geometry, arguments, "-w -cl-std=CL3.0")
