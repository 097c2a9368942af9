"""Devices and sub-devices."""

from collections.abc import Iterator, Sequence

from weftcl.driver import _native
from weftcl.driver.core.objects import Object, Table
from weftcl.driver.devices.cpu import Cpu
from weftcl.driver.devices.interface import Processor
from weftcl.opencl import Status

DEVICES: "Table[Device]" = Table("device", Status.INVALID_DEVICE)


class Device(Object):
    table = DEVICES

    def __init__(
        self,
        processor: Processor,
        parent: "Device | None" = None,
        partition: Sequence[int] = (),
        handle: int = 0,
    ) -> None:
        self.processor = processor
        self.facts = processor.facts
        self.has_images = "__opencl_c_images" in self.facts.features.c_features
        self.parent = parent
        self.partition = partition
        super().__init__(*filter(None, [parent]), handle=handle)

    def retain(self) -> None:
        if self.parent:
            super().retain()

    def release(self) -> None:
        if self.parent:
            super().release()

    def lineage(self) -> Iterator["Device"]:
        """This device, and those that it is a part of."""
        device: Device | None = self
        while device:
            yield device
            device = device.parent


ROOT_DEVICES = (Device(Cpu(), handle=_native.device_handle(0)),)
"""In the order of the shim's handles. The first is the default device."""
