"""What a kernel is evaluated on: a range of work-items, and memory that notices races."""

import math
from collections import defaultdict
from dataclasses import dataclass

from tests.fuzz.language.datatypes import Type, Undefined

BUFFER_BYTES = 2**19
MAX_ITERATIONS = 30_000
"""For all the loops of all work-items."""


@dataclass(frozen=True)
class Geometry:
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None
    offset: tuple[int, ...]
    sub_group_size: int = 8

    @property
    def items(self):
        return math.prod(self.global_size)

    @property
    def group_size(self):
        """With no local size, a kernel cannot tell groups apart, so any size will do."""
        return self.local_size or (1,) * len(self.global_size)

    @property
    def groups(self):
        sizes = zip(self.global_size, self.group_size, strict=True)
        return tuple(-(-n // size) for n, size in sizes)

    @property
    def has_uniform_groups(self):
        return self.size_of(tuple(count - 1 for count in self.groups)) == self.group_size

    def size_of(self, group):
        axes = zip(self.global_size, self.group_size, group, strict=True)
        return tuple(min(size, n - g * size) for n, size, g in axes)


@dataclass(frozen=True, eq=False)
class Array:
    name: str
    space: str
    type: Type
    length: int | None = None
    """If None, a global buffer ends with the last element that the kernel touches."""
    contents: tuple = ()
    """The first values, repeated to fill the array. Without any, it starts unwritten."""
    read_only: bool = False
    is_argument: bool = False
    is_restrict: bool = False
    same_as: "Array | None" = None
    """Another argument, which is given the same buffer."""
    is_unspecified: bool = False
    """The kernel writes values that only the device knows, and never reads them."""

    def pointer(self):
        return f"{self.space} {'const ' * self.read_only}{self.type} *{self.name}"

    def parameter(self):
        return self.pointer().replace("*", "*restrict " if self.is_restrict else "*")


_CONFLICTS = {
    "read": ("write", "atomic", "flag"),
    "write": ("read", "write", "atomic", "flag"),
    "atomic": ("read", "write", "flag"),
    "flag": ("read", "write", "atomic"),
}
_SEVERAL = object()


class Memory:
    """The bytes of one array, and who last touched each of its elements."""

    def __init__(self, array):
        self.array = array
        self.used = (array.length or 1) * array.type.size
        self._pattern = b"".join(map(array.type.pack, array.contents)) or b"\0"
        self.data = bytearray(self.initial(self.used))
        self.written = None if array.contents else bytearray(self.used)
        self.can_race = array.space != "private" and not array.read_only
        self.last = defaultdict(dict)

    def initial(self, size):
        return (self._pattern * (size // len(self._pattern) + 1))[:size]

    def read(self, item, type_, index, kind="read"):
        start = self._touch(item, type_, index, kind)
        if self.written is not None and not all(self.written[start : start + type_.size]):
            raise Undefined("read before any write")
        return type_.unpack(self.data, start)

    def write(self, item, type_, index, value, kind="write"):
        start = self._touch(item, type_, index, kind)
        self.data[start : start + type_.size] = type_.pack(value)
        if self.written is not None:
            self.written[start : start + type_.size] = b"\1" * type_.size

    def _touch(self, item, type_, index, kind):
        start, end = index * type_.size, (index + 1) * type_.size
        step = self.array.type.size
        if start < 0 or end > self.used:
            if start < 0 or end > BUFFER_BYTES or self.array.length:
                raise Undefined("out of bounds")
            self.used = -(-end // step) * step
            if self.used > len(self.data):
                self.data += self.initial(2 * self.used)[len(self.data) :]
        if self.can_race:
            for element in range(start // step, -(-end // step)):
                self._record(item, self.last[element], kind)
        return start

    def _record(self, item, last, kind):
        """Only a barrier orders two work-items' accesses, and only within their group."""
        for other in _CONFLICTS[kind]:
            if other in last:
                group, phase, who = last[other]
                if group is not item.group or (phase == item.phase and who is not item):
                    raise Undefined("race")
        group, phase, who = last.get(kind, (item.group, item.phase, item))
        last[kind] = (
            group if group is item.group else _SEVERAL,
            item.phase,
            item if who is item or phase != item.phase else _SEVERAL,
        )


class WorkItem:
    def __init__(self, geometry, group, local_id, memory):
        self.group, self.memory = group, memory
        self.variables = {}
        self.result = None
        self.phase = 0
        """How many barriers it has passed."""
        self._iterations_left = MAX_ITERATIONS // geometry.items
        axes = zip(geometry.offset, group, geometry.group_size, local_id, strict=True)
        self.ids = {
            "global_id": [offset + g * size + local for offset, g, size, local in axes],
            "local_id": local_id,
            "group_id": group,
            "global_offset": geometry.offset,
            "global_size": geometry.global_size,
            "local_size": geometry.size_of(group),
            "num_groups": geometry.groups,
        }

    def iterate(self):
        self._iterations_left -= 1
        if self._iterations_left < 0:
            raise Undefined("too many iterations")
