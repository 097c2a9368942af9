"""Kernel objects: their arguments, and the launch that they last prepared."""

from collections.abc import Sequence
from struct import Struct
from typing import Any

from weftcl.driver import settings
from weftcl.driver.building import BuildFailure
from weftcl.driver.core.device import Device
from weftcl.driver.core.memory import MEMORIES, Memory
from weftcl.driver.core.objects import Object, Table
from weftcl.driver.core.program import Executable, Program
from weftcl.driver.core.ranges import divides, parse_range
from weftcl.driver.devices.interface import Launch, Range
from weftcl.driver.devices.storage import Storage
from weftcl.driver.errors import CLError
from weftcl.opencl import Status
from weftcl.protocol import launch as layout
from weftcl.protocol.kernel import Variant

KERNELS: "Table[Kernel]" = Table("kernel", Status.INVALID_KERNEL)

_WORD = Struct("=Q")
_IMAGE = Struct(layout.IMAGE_FORMAT)
_LOCAL_ALIGNMENT = 128
_VARIABLES = -1


class SvmPointer(int):
    """An address, where a memory argument otherwise has a handle."""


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
        self._site: tuple[Device, bytes, Range, Executable] | None = None
        self._last: tuple[Device, bytes, Any, memoryview, int] | None = None
        program.kernel_count += 1
        super().__init__(program)

    def destroy(self) -> None:
        self.program.kernel_count -= 1
        self.forget_launch()

    def set(self, index: int, value: bytes | int) -> None:
        old = self.values[index]
        if value != old or type(value) is not type(old):
            self.values[index] = value
            self._last = None

    def forget_launch(self) -> None:
        self._last = None
        self.context.prepared_kernels.discard(self)

    def local_argument_bytes(self) -> int:
        pairs = zip(self.arguments, self.values, strict=True)
        return sum(value or 0 for argument, value in pairs if argument.kind == "local")

    def prepare(self, device: Device, packed_range: bytes) -> Any:
        """What the device's streams can launch, or None if the range is empty."""
        if self._last is not None:
            last_device, last_range, prepared, nanoseconds, expiry = self._last
            if last_device is device and last_range == packed_range and nanoseconds[0] < expiry:
                return prepared
        site = self._site
        if site is None or site[0] is not device or site[1] != packed_range:
            executable = self.program.executable_on(device)
            description = executable.kernels[self.description.name]
            parsed = parse_range(packed_range, description, device.processor)
            site = self._site = device, packed_range, parsed, executable
        _, _, range_, executable = site
        binding = _Binding(self, device, executable)
        if not all(range_.global_size):
            return None
        try:
            launch, expiry = binding.launch(range_)
        except BuildFailure as error:
            sentence = f"no code could be made for kernel {self.description.name}: {error}"
            settings.say(sentence)  # The build log, where such a failure belongs, has been read.
            raise CLError(Status.OUT_OF_RESOURCES, sentence) from None
        prepared = device.processor.prepare(launch)
        self.context.prepared_kernels.add(self)
        self._last = device, packed_range, prepared, launch.meter.nanoseconds, expiry
        return prepared


class _Binding:
    """A kernel's arguments as they are now, laid out for one device."""

    def __init__(self, kernel: Kernel, device: Device, executable: Executable) -> None:
        self._kernel = kernel
        self._processor = device.processor
        self._executable = executable
        self._description = executable.kernels[kernel.description.name]
        self._block = block = bytearray(self._description.launch_bytes)
        self._storages: dict[int, Storage] = {}
        self._integers: list[tuple[int, int]] = []
        self._formats: tuple[tuple[int, int, int], ...] = ()
        self._samplers: tuple[tuple[int, int], ...] = ()
        self._local_bytes = 0
        self._has_stray_pointer = False
        for index, (name, kind, offset, size, _, _, _, is_integer) in enumerate(kernel.arguments):
            value = kernel.values[index]
            if value is None:
                sentence = f"argument {index} ({name}) of {self._description.name} is not set"
                raise CLError(Status.INVALID_KERNEL_ARGS, sentence)
            if kind == "value":
                block[offset : offset + size] = value
                if is_integer:
                    self._integers.append((index, int.from_bytes(value, "little")))
            elif kind == "image":
                self._bind_image(index, offset, self._memory(index))
            else:
                _WORD.pack_into(block, offset, self._word(index, kind, value))
        if self._local_bytes or self._description.local_bytes:
            self._check_local_memory()
        _WORD.pack_into(block, layout.LOCAL_ARGUMENT_BYTES, self._local_bytes)
        if executable.variables:
            address = self._address(_VARIABLES, executable.variables)
            _WORD.pack_into(block, layout.PROGRAM_VARIABLES, address)
        for number, pointer in enumerate(kernel.indirect_pointers):
            self._bind_pointer(_VARIABLES - 1 - number, pointer)

    def launch(self, range_: Range) -> tuple[Launch, int]:
        """The launch, and the reading of its meter at which better code may be had."""
        _, offset, size, local = range_
        large = self._is_large(range_)
        variants = self._executable.variants(self._description.name)
        family = variants.family(large, self._formats, self._samplers)
        code = family.general.code
        local = local or self._processor.choose_local_size(size, code)
        promises = Variant(
            large,
            self._formats,
            self._samplers,
            local if not code.free_tile and divides(local, size) else None,
            size,
            not any(offset),
            tuple(self._integers),
            self._is_disjoint(),
            width=settings.WIDTH,
        )
        loaded, meter, expiry = family.select(promises)
        block, storages, local_bytes = self._block, self._storages, self._local_bytes
        launch = Launch(
            self._description, loaded, range_, local, block, storages, local_bytes, meter
        )
        return launch, expiry

    def _word(self, index: int, kind: str, value: int) -> int:
        if kind == "local":
            start = self._local_bytes
            self._local_bytes += value + -value % _LOCAL_ALIGNMENT
            return start % 2**64
        if kind == "sampler":
            self._samplers += ((index, value),)
        elif isinstance(value, SvmPointer):
            self._bind_pointer(index, value)
        elif value:
            return self._address(index, self._memory(index).storage)
        return value

    def _memory(self, index: int) -> Memory:
        memory = MEMORIES.get(self._kernel.values[index])
        if memory is None:
            name = self._kernel.arguments[index].name
            sentence = f"argument {index} ({name}) of {self._description.name} has been released"
            raise CLError(Status.INVALID_KERNEL_ARGS, sentence)
        return memory

    def _address(self, key: int, storage: Storage) -> int:
        self._storages[key] = storage
        return self._processor.address_of(storage)

    def _bind_pointer(self, key: int, pointer: int) -> None:
        if storage := self._kernel.context.svm.find(pointer):
            self._storages[key] = storage
        elif pointer:
            self._has_stray_pointer = True

    def _bind_image(self, index: int, offset: int, memory: Memory) -> None:
        if memory.layout is None:
            raise CLError(Status.INVALID_KERNEL_ARGS, f"argument {index} has been released")
        order, type, _, *sizes, row_pitch, slice_pitch = memory.layout
        address = self._address(index, memory.storage)
        _IMAGE.pack_into(self._block, offset, address, row_pitch, slice_pitch, *sizes, order, type)
        self._formats += ((index, order, type),)

    def _check_local_memory(self) -> None:
        needed = self._kernel.local_argument_bytes() + self._description.local_bytes
        if needed > self._processor.facts.local_bytes:
            raise CLError(
                Status.OUT_OF_RESOURCES,
                f"{self._description.name} needs {needed} bytes of local memory, "
                f"and the device has {self._processor.facts.local_bytes}",
            )

    def _is_large(self, range_: Range) -> bool:
        largest = max(range_.offset) + max(range_.global_size)
        for storage in self._storages.values():
            if storage.size > largest:
                largest = storage.size
        largest = max(largest, self._kernel.context.svm.largest_ever)
        return self._has_stray_pointer or largest >= layout.SMALL_LIMIT

    def _is_disjoint(self) -> bool:
        """With SVM or program-scope variables, memory can hold pointers to other memory."""
        if self._has_stray_pointer or self._executable.variables:
            return False
        if self._kernel.context.svm.largest_ever:
            return False
        end = 0
        for start, size in sorted([(s.address, s.size) for s in self._storages.values()]):
            if start < end:
                return False
            end = start + size
        return True
