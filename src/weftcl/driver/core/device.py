"""Devices and sub-devices."""

from collections.abc import Iterator, Sequence

from weftcl.driver import _native
from weftcl.driver.core.objects import Object, Table
from weftcl.driver.devices.cpu import Cpu
from weftcl.driver.devices.interface import Processor
from weftcl.opencl import Status


class _Devices(Table["Device"]):
    """The shim hands out the GPUs' handles by itself. Their objects are made when first met."""

    def __missing__(self, handle: int) -> "Device":
        found = (gpu for gpu in gpu_devices() if gpu.handle == handle)
        return next(found, None) or super().__missing__(handle)


DEVICES = _Devices("device", Status.INVALID_DEVICE)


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


CPU_DEVICE = Device(Cpu(), handle=_native.device_handle(0))
"""Also the default device."""


def gpu_devices() -> Sequence[Device]:
    if not _native.gpus():
        return ()
    from weftcl.driver.core.gpus import GPU_DEVICES

    return GPU_DEVICES
