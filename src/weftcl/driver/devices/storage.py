"""The memory behind buffers, images and SVM allocations."""

from weftcl.driver import _native
from weftcl.driver.errors import CLError
from weftcl.opencl import Status


class Storage:
    """Bytes of host memory. Commands hold the storage that they use, so it outlives them."""

    __slots__ = ("address", "finalizer", "offset", "owner", "parent", "size")

    def __init__(self, address: int, size: int, owner: object = None) -> None:
        self.address = address
        self.size = size
        self.owner = owner
        self.parent: Storage | None = None
        self.offset = 0
        self.finalizer: object = None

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
