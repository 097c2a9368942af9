"""What a kernel is evaluated on: a range of work-items, and memory that notices races."""

import math
from collections import defaultdict
from dataclasses import dataclass

from tests.fuzz.language.datatypes import Type, Undefined

BUFFER_BYTES = 2**19
MAX_ITERATIONS = 150
"""For one work-item, over all its loops."""


@dataclass(frozen=True)
class Geometry:
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None
    offset: tuple[int, ...]

    @property
    def items(self):
        return math.prod(self.global_size)

    @property
    def group_size(self):
        """With no local size, a kernel cannot tell groups apart, so any size will do."""
        return self.local_size or (1,) * len(self.global_size)

    @property
    def groups(self):
        return tuple(n // size for n, size in zip(self.global_size, self.group_size, strict=True))


@dataclass(frozen=True, eq=False)
class Array:
    name: str
    space: str
    type: Type
    length: int | None = None
    """None for a global buffer, which ends with the last element that the kernel touches."""
    contents: tuple = ()
    """The first values, repeated to fill the array. Without any, it starts unwritten."""
    read_only: bool = False
    is_argument: bool = False

    def pointer(self):
        return f"{self.space} {'const ' * self.read_only}{self.type} *{self.name}"


_CONFLICTS = {
    "read": ("write", "atomic"),
    "write": ("read", "write", "atomic"),
    "atomic": ("read", "write"),
}
_SEVERAL = object()


class Memory:
    """The bytes of one array, and who last touched each of its elements."""

    def __init__(self, array):
        self.array = array
        size = array.length * array.type.size if array.length else BUFFER_BYTES
        pattern = b"".join(map(array.type.pack, array.contents)) or b"\0"
        self.initial = (pattern * (size // len(pattern) + 1))[:size]
        self.data = bytearray(self.initial)
        self.written = None if array.contents else bytearray(size)
        self.used = array.type.size
        self.can_race = array.space != "private" and not array.read_only
        self.last = defaultdict(dict)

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
        if start < 0 or end > len(self.data):
            raise Undefined("out of bounds")
        step = self.array.type.size
        elements = range(start // step, -(-end // step))
        self.used = max(self.used, elements.stop * step)
        if self.can_race:
            for element in elements:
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
        self._iterations = 0
        axes = zip(geometry.offset, group, geometry.group_size, local_id, strict=True)
        self.ids = {
            "global_id": [offset + g * size + local for offset, g, size, local in axes],
            "local_id": local_id,
            "group_id": group,
            "global_offset": geometry.offset,
            "global_size": geometry.global_size,
            "local_size": geometry.group_size,
            "num_groups": geometry.groups,
        }

    def iterate(self):
        self._iterations += 1
        if self._iterations > MAX_ITERATIONS:
            raise Undefined("too many iterations")
