"""Kernel objects: their arguments, and the launches that they have prepared."""

from collections.abc import Sequence
from typing import Any

from weftcl.driver import settings
from weftcl.driver.building import BuildFailure
from weftcl.driver.core.binding import Binding
from weftcl.driver.core.device import Device
from weftcl.driver.core.objects import Object, Table
from weftcl.driver.core.program import Executable, Program
from weftcl.driver.core.ranges import parse_range
from weftcl.driver.devices.interface import Range
from weftcl.driver.errors import CLError
from weftcl.opencl import Status

KERNELS: "Table[Kernel]" = Table("kernel", Status.INVALID_KERNEL)

_REMEMBERED = 256
"""Programs repeat their launches in cycles: two buffers in turn, or the passes of a sort."""


class Kernel(Object):
    """An argument's value is its bytes, its size if it is local, a sampler's bits, or a handle.

    A handle and not the object, because being an argument does not keep memory alive.
    """

    table = KERNELS

    def __init__(self, program: Program, name: str) -> None:
        self.program = program
        self.context = program.context
        self.description = program.describe(name)
        self.arguments = self.description.arguments
        self.values: list[Any] = [None] * len(self.arguments)
        self.indirect_pointers: Sequence[int] = ()
        self._ranges: dict[tuple[Device, bytes], tuple[Range, Executable]] = {}
        self._launches: dict[tuple[Any, ...], tuple[Any, memoryview, int]] = {}
        program.kernel_count += 1
        super().__init__(program)

    def destroy(self) -> None:
        self.program.kernel_count -= 1
        self.forget_launches()

    def forget_launches(self) -> None:
        self._launches.clear()
        self.context.prepared_kernels.discard(self)

    def local_argument_bytes(self) -> int:
        pairs = zip(self.arguments, self.values, strict=True)
        return sum(value or 0 for argument, value in pairs if argument.kind == "local")

    def prepare(self, device: Device, packed_range: bytes) -> Any:
        """What the device's streams can launch, or None if the range is empty."""
        key = (device, packed_range, *self.values)
        known = self._launches.get(key)
        if known is not None:
            prepared, nanoseconds, expiry = known
            if nanoseconds[0] < expiry:
                return prepared
        checked = self._ranges.get((device, packed_range))
        range_, executable = checked or self._check_range(device, packed_range)
        binding = _binding_for(device)(self, key[2:], device, executable)
        if 0 in range_.global_size:
            return None
        try:
            launch, expiry = binding.launch(range_)
        except BuildFailure as error:
            sentence = f"no code could be made for kernel {self.description.name}: {error}"
            settings.say(sentence)  # The build log, where such a failure belongs, has been read.
            raise CLError(Status.OUT_OF_RESOURCES, sentence) from None
        prepared = device.processor.prepare(launch)
        self.context.prepared_kernels.add(self)
        _remember(self._launches, key, (prepared, launch.meter.nanoseconds, expiry))
        return prepared

    def _check_range(self, device: Device, packed_range: bytes) -> tuple[Range, Executable]:
        executable = self.program.executable_on(device)
        description = executable.kernels[self.description.name]
        checked = parse_range(packed_range, description, device.processor), executable
        _remember(self._ranges, (device, packed_range), checked)
        return checked


def _binding_for(device: Device) -> type[Binding]:
    if not settings.CHECK:
        return Binding
    from weftcl.driver.checking import binding_for

    return binding_for(device)


def _remember(memo: dict[Any, Any], key: object, value: object) -> None:
    if len(memo) >= _REMEMBERED:
        memo.clear()
    memo[key] = value
