"""What the driver and the compiler tell each other about a whole program."""

from typing import Literal

from weftcl.protocol.kernel import Kernel, Variant
from weftcl.protocol.tuples import NamedTuple

Kind = Literal["object", "library", "executable", "intermediate"]

FileStates = tuple[tuple[str, bytes | None], ...]
"""The paths that a translation read or looked for, each with its `file_state`."""

_RGBA, _FLOAT = 0x10B5, 0x10DE
_CLAMPED_NEAREST = 0x12


class Options(NamedTuple):
    """Build options, checked. `flags` are words for clang that read and write no file."""

    version: tuple[int, int]
    flags: tuple[str, ...] = ()
    include_folders: tuple[str, ...] = ()
    denormals_are_zero: bool = False
    create_library: bool = False
    keeps_source: bool = False
    """Whether the bitcode holds the source's text and the names of its variables, for findings
    and profiles."""
    debugging: tuple[str, ...] = ()
    """`-g` and `-cl-opt-disable`, if they were given."""
    is_cplusplus: bool = False
    """C++ for OpenCL, in the version that builds on this `version` of OpenCL C."""


class Source(NamedTuple):
    """One translation unit, and the embedded headers that it may include."""

    text: bytes
    headers: tuple[tuple[str, bytes], ...] = ()
    name: str = "<source>"


class Variables(NamedTuple):
    """The block of program-scope variables: `initial`, then zeros up to `size`."""

    size: int = 0
    initial: bytes = b""
    pointers: tuple[tuple[int, int], ...] = ()
    """(where a pointer lies in the block, where in the block it points)."""


class Program(NamedTuple):
    """Bitcode for the spir64 triple, or a SPIR-V module.

    Only an executable describes its kernels and variables.
    """

    kind: Kind
    bitcode: bytes
    denormals_are_zero: bool = False
    kernels: tuple[Kernel, ...] = ()
    variables: Variables = Variables()


def general_variant(kernel: Kernel, width: int | None = None) -> Variant:
    """The variant that promises least. Common images and samplers stand in for a launch's."""
    return Variant(
        image_formats=tuple((n, _RGBA, _FLOAT) for n in kernel.indices_of("image")),
        samplers=tuple((n, _CLAMPED_NEAREST) for n in kernel.indices_of("sampler")),
        width=width,
    )
