"""Contexts, and their shared virtual memory."""

from bisect import bisect_right, insort
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from weftcl.driver.core.device import Device
from weftcl.driver.core.objects import Object, Table
from weftcl.driver.devices.storage import Storage
from weftcl.driver.errors import CLError
from weftcl.opencl import Status

if TYPE_CHECKING:
    from weftcl.driver.core.kernel import Kernel

CONTEXTS: "Table[Context]" = Table("context", Status.INVALID_CONTEXT)


class Context(Object):
    table = CONTEXTS

    def __init__(
        self,
        devices: Sequence[Device],
        properties: Sequence[int],
        on_error: Callable[[str], None] | None,
    ) -> None:
        self.devices = devices
        self.properties = properties
        self.on_error = on_error
        self.destructors: list[Callable[[], None]] = []
        self.max_allocation_bytes = max(device.facts.max_allocation_bytes for device in devices)
        self.copy_now = devices[0].processor.copy_now
        self.svm = SharedMemory()
        self.prepared_kernels: set[Kernel] = set()
        super().__init__(*devices)

    def require_device(self, device: Device) -> None:
        if not any(whole in self.devices for whole in device.lineage()):
            raise CLError(Status.INVALID_DEVICE, f"{device.facts.name} is not in the context")

    def require_images(self) -> None:
        if not any(device.has_images for device in self.devices):
            raise CLError(Status.INVALID_OPERATION, "no device of the context has images")

    def require_own(self, owner: "Context", noun: str) -> None:
        if owner is not self:
            raise CLError(Status.INVALID_CONTEXT, f"the {noun} belongs to another context")

    def forget_launches(self) -> None:
        """Memory has come or gone, and prepared launches may hold it or assume things of it."""
        for kernel in tuple(self.prepared_kernels):
            kernel.forget_launches()

    def destroy(self) -> None:
        for destructor in reversed(self.destructors):
            destructor()


class SharedMemory:
    """The SVM allocations of a context."""

    def __init__(self) -> None:
        self._storages: dict[int, Storage] = {}
        self._starts: list[int] = []
        self.largest_ever = 0

    def add(self, storage: Storage) -> None:
        self.largest_ever = max(self.largest_ever, storage.size)
        self._storages[storage.address] = storage
        insort(self._starts, storage.address)

    def remove(self, address: int) -> bool:
        storage = self._storages.pop(address, None)
        if storage:
            self._starts.remove(address)
        return storage is not None

    def spans(self) -> list[tuple[int, int]]:
        """The start and size of each allocation, in order."""
        return sorted((each.address, each.size) for each in tuple(self._storages.values()))

    def find(self, address: int) -> Storage | None:
        """The allocation that `address` points into."""
        after = bisect_right(self._starts, address)
        storage = self._storages.get(self._starts[after - 1]) if after else None
        return storage if storage and address < storage.address + storage.size else None
