"""Lay out a kernel's arguments for a launch, and find what that launch can promise."""

from collections.abc import Sequence
from struct import Struct
from typing import TYPE_CHECKING, Any

from weftcl.driver import settings
from weftcl.driver.core.device import Device
from weftcl.driver.core.memory import MEMORIES, Memory
from weftcl.driver.core.program import Executable
from weftcl.driver.core.ranges import divides
from weftcl.driver.devices.interface import Launch, Range
from weftcl.driver.devices.storage import Storage
from weftcl.driver.errors import CLError
from weftcl.opencl import Status
from weftcl.protocol import launch as layout
from weftcl.protocol.kernel import Variant

if TYPE_CHECKING:
    from weftcl.driver.core.kernel import Kernel

_WORD = Struct("=Q")
_IMAGE = Struct(layout.IMAGE_FORMAT)
_LOCAL_ALIGNMENT = 128
_VARIABLES = -1


class SvmPointer(int):
    """An address, where a memory argument otherwise has a handle."""


class Binding:
    """A kernel's arguments as they are now, laid out for one device."""

    def __init__(
        self, kernel: "Kernel", values: Sequence[Any], device: Device, executable: Executable
    ) -> None:
        self._kernel = kernel
        self._values = values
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
            value = values[index]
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
            effort="most",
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
        memory = MEMORIES.get(self._values[index])
        if memory is None:
            name = self._kernel.arguments[index].name
            sentence = f"argument {index} ({name}) of {self._description.name} has been released"
            raise CLError(Status.INVALID_KERNEL_ARGS, sentence)
        return memory

    def _address(self, key: int, storage: Storage) -> int:
        self._storages[key] = storage
        return self._processor.address_of(storage)

    def _bind_pointer(self, key: int, pointer: int) -> None:
        if pointer and not self._processor.facts.svm_capabilities:
            raise CLError(Status.INVALID_OPERATION, f"{self._processor.facts.name} has no SVM")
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
