"""A SPIR-V module as a program. The kernels of a large one are read when they are launched."""

from collections.abc import Sequence

from weftcl.compiler.frontend.executable import Executable
from weftcl.compiler.frontend.spirv import module
from weftcl.compiler.frontend.spirv.binary import Binary, EntryPoint
from weftcl.compiler.llvm.module import Module
from weftcl.protocol.kernel import Kernel
from weftcl.protocol.program import Variables

_LARGE_WORDS = 16384
"""Below this, reading all kernels takes about as long as running LLVM once more for one."""


class SpirvExecutable:
    def __init__(self, data: bytes) -> None:
        self._binary = Binary(data)
        self._is_large = len(self._binary.entry_points) > 1 and len(data) > 4 * _LARGE_WORDS
        self._read: dict[str, Executable] = {}

    def describe(self) -> tuple[tuple[Kernel, ...], Variables]:
        """Raises BuildError if a kernel could not run, as far as that shows in what is read."""
        if not self._is_large:
            return self._read_kernels(self._binary.entry_points)
        return Executable(module.checked(module.outline(self._binary)).decode()).describe(None)

    def module_for(self, kernel: str, denormals_are_zero: bool) -> Module:
        if kernel not in self._read:
            self._read_kernels([each for each in self._binary.entry_points if each.name == kernel])
        return self._read[kernel].module_for(kernel, denormals_are_zero)

    def _read_kernels(self, entries: Sequence[EntryPoint]) -> tuple[tuple[Kernel, ...], Variables]:
        executable = Executable(module.checked(module.kernels(self._binary, entries)).decode())
        described = executable.describe(None)
        self._read |= {entry.name: executable for entry in entries}
        return described
