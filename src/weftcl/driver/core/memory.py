"""Buffers, images and samplers."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from weftcl.driver import _native
from weftcl.driver.core.context import Context
from weftcl.driver.core.objects import Object, Table
from weftcl.driver.devices.storage import Storage
from weftcl.opencl import AddressingMode, FilterMode, MemType, Status
from weftcl.protocol.kernel import Size

MEMORIES: "Table[Memory]" = Table("memory object", Status.INVALID_MEM_OBJECT)
SAMPLERS: "Table[Sampler]" = Table("sampler", Status.INVALID_SAMPLER)


class ImageLayout(NamedTuple):
    """Sizes that a kind of image lacks are 1. The layers of an array lie `slice_pitch` apart."""

    order: int
    type: int
    pixel_bytes: int
    width: int
    height: int
    depth: int
    array_size: int
    row_pitch: int
    slice_pitch: int

    @property
    def extent(self) -> Size:
        return self.width * self.pixel_bytes, self.height, self.depth * self.array_size

    @property
    def size(self) -> int:
        return self.slice_pitch * self.depth * self.array_size


class Memory(Object):
    """A buffer, or with a `layout`, an image."""

    table = MEMORIES

    def __init__(
        self,
        context: Context,
        flags: int,
        storage: Storage,
        host_address: int = 0,
        parent: "Memory | None" = None,
        type: int = MemType.BUFFER,
        layout: ImageLayout | None = None,
        properties: Sequence[int] = (),
    ) -> None:
        self.context = context
        self.flags = flags
        self.storage = storage
        storage.flags = flags
        self.host_address = host_address
        self.parent = parent
        self.type = type
        self.layout = layout
        self.properties = properties
        self.maps: list[tuple[Storage, int]] = []
        """The part that each open map shows, and its flags."""
        self.destructors: list[Callable[[], None]] = []
        super().__init__(parent or context)

    def destroy(self) -> None:
        if self.destructors:
            self.storage.finalizer = _Finalizer(self.destructors)
        self.context.forget_launches()
        _native.collect()


class _Finalizer:
    """Calls a memory object's destructors when the last command that uses it has let it go."""

    def __init__(self, destructors: Sequence[Callable[[], None]]) -> None:
        self._destructors = destructors
        _native.collect_promptly(+1)

    def __del__(self) -> None:
        _native.collect_promptly(-1)
        for destructor in reversed(self._destructors):
            destructor()


class Sampler(Object):
    table = SAMPLERS

    def __init__(
        self,
        context: Context,
        normalized: bool,
        addressing: int,
        filter: int,
        properties: Sequence[int] = (),
    ) -> None:
        self.context = context
        self.normalized = normalized
        self.addressing = addressing
        self.filter = filter
        self.properties = properties
        super().__init__(context)

    @property
    def bits(self) -> int:
        """As the CLK_* constants of OpenCL C."""
        addressing = (self.addressing - AddressingMode.NONE) << 1
        return self.normalized | addressing | 0x10 << (self.filter - FilterMode.NEAREST)
