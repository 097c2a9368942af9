"""The memory behind buffers, images and SVM allocations."""

from typing import TYPE_CHECKING

from weftcl.driver import _native
from weftcl.driver.errors import CLError
from weftcl.opencl import Status

if TYPE_CHECKING:
    from weftcl.driver.devices.cuda.residence import Residence


class Storage:
    """Bytes of host memory. Commands hold the storage that they use, so it outlives them."""

    __slots__ = ("address", "finalizer", "flags", "offset", "owner", "parent", "residence", "size")

    def __init__(self, address: int, size: int, owner: object = None) -> None:
        self.address = address
        self.size = size
        self.owner = owner
        self.parent: Storage | None = None
        self.offset = 0
        self.finalizer: object = None
        self.flags = 0
        """Those of its memory object, if it has one."""
        self.residence: Residence | None = None
        """In a context with a GPU: where the bytes of a whole allocation are."""

    @classmethod
    def allocate(cls, size: int) -> "Storage":
        try:
            address, owner = _native.allocate(size)
        except MemoryError:
            sentence = f"the system refused to give {size} bytes"
            raise CLError(Status.MEM_OBJECT_ALLOCATION_FAILURE, sentence) from None
        return cls(address, size, owner)

    def part(self, offset: int, size: int) -> "Storage":
        """A window on these bytes, whose `parent` is the whole allocation."""
        part = Storage(self.address + offset, size, self)
        part.parent = self.parent or self
        part.offset = self.offset + offset
        return part
