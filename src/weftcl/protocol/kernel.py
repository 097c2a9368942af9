"""What the driver and the compiler tell each other about a kernel."""

from typing import Literal

from weftcl.protocol.tuples import NamedTuple

Size = tuple[int, int, int]
ArgumentKind = Literal["value", "global", "constant", "local", "image", "sampler"]


class Argument(NamedTuple):
    """A kernel argument. Its slot in the launch block is `size` bytes at `offset`."""

    name: str
    kind: ArgumentKind
    offset: int
    size: int
    type_name: str
    type_qualifiers: tuple[str, ...] = ()
    access: Literal["none", "read_only", "write_only", "read_write"] = "none"
    is_integer: bool = False
    """A scalar integer, whose value a variant may fix."""
    integer_words: tuple[int, ...] = ()
    """In a vector or struct: the offsets of the 32-bit words of integers that a variant may fix."""


class Kernel(NamedTuple):
    """What is known of a kernel before any code is generated for it."""

    name: str
    arguments: tuple[Argument, ...]
    launch_bytes: int
    attributes: str = ""
    required_local_size: Size | None = None
    local_bytes: int = 0
    private_bytes: int = 0
    uniform_groups: bool = True
    """The local size must divide the global size."""
    sub_group_size: int = 0
    """The size that the kernel requires. With 0 it gets the device's usual one."""

    def indices_of(self, kind: ArgumentKind) -> list[int]:
        return [index for index, argument in enumerate(self.arguments) if argument.kind == kind]


class Target(NamedTuple):
    """The processor to generate code for, in LLVM's words."""

    triple: str
    cpu: str
    features: tuple[str, ...] = ()


EffortLevel = Literal["least", "low", "normal", "most"]
"""How much compile time code is worth: "least" if it will hardly run, "most" once it is hot."""


class Variant(NamedTuple):
    """What a launch promises about itself. Every variant of a kernel gives the same bits.

    A kernel with images or samplers needs `image_formats` and `samplers`; a launch past
    `launch.SMALL_LIMIT` needs `large`. The other promises only make the code faster.
    """

    large: bool = False
    image_formats: tuple[tuple[int, int, int], ...] = ()
    """(argument index, channel order, channel type) of each image argument."""
    samplers: tuple[tuple[int, int], ...] = ()
    """(argument index, CLK_* bits) of each sampler argument."""
    local_size: Size | None = None
    """The program's local size. It divides the global size."""
    global_size: Size | None = None
    zero_offset: bool = False
    integers: tuple[tuple[int, int], ...] = ()
    """(argument index, the slot's bytes as an unsigned number). For one of an argument's
    `integer_words`, the index is raised by `launch.WORD_INDEX_STEP` times the word's offset."""
    disjoint: bool = False
    """No two memory arguments overlap, and the kernel reaches no memory by other means."""
    check: Literal["", "default", "races"] = ""
    """Checked code takes the hidden arguments of `checks.add_hidden_arguments`."""
    width: int | None = None
    """Forces the number of lanes."""
    effort: EffortLevel = "normal"
    items_per_thread: int | None = None
    """A hint that launches are too small to give each thread the widest vector."""


class Demand(NamedTuple):
    """A launch that waits for its kernel's first code. It guides effort, and promises nothing."""

    launch: Variant
    kernels: int = 1
    """How many the program has launched, with this one, or fewer if some were underrated."""


class Entry(NamedTuple):
    """One way to run a kernel on a GPU; see `grid.py`."""

    symbol: str
    threads: Size
    """Of a block. Zeros if the launch decides."""
    items: Size
    """The work-items of each thread."""


class Code(NamedTuple):
    """A variant of a kernel, ready to load: a shared object, or PTX text."""

    image: bytes
    symbol: str
    width: int
    remarks: str = ""
    group_bytes: int = 0
    """Arena bytes for each work-group; see `launch.arena_bytes`."""
    item_bytes: int = 0
    """Arena bytes for each work-item."""
    free_tile: Size | None = None
    """Set if the code cannot tell how work-items are grouped.

    The device may then run any local size in place of the program's, of any number of items,
    dividing the global size or not. Multiples of this tile run best.
    """
    inner_dimension: int = 0
    """The one whose work-items follow each other, so that groups should be longest in it."""
    start_step: int = 1
    """With a `free_tile`, groups must start at multiples of this along the inner dimension."""
    flat_dimensions: tuple[int, ...] = ()
    """With a `free_tile`, groups must be one work-item thick along these."""
    printf_calls: tuple[tuple[bytes, tuple[str, ...]], ...] = ()
    """For each printf call: its format, and how its arguments lie in a record."""
    check_sites: str = ""
    """JSON: what the checking mode needs to put a finding into words."""
    is_loop_free: bool = False
    """No work-item runs a loop, so a launch of few items is brief."""
    gains_little: bool = False
    """A hot variant will probably save less than most do."""
    data_arguments: tuple[int, ...] = ()
    """The indices of the integer arguments that it takes for no bound and no divisor."""
    rival_width: int = 0
    """Another width that may be faster, if the compiler could not tell."""
    flushes_denormals: bool = False
    """The threads that run it set the processor to take denormals for zero."""
    fallback: str = ""
    """The fault of the compiler for which this is plain scalar code, if there was one."""
    sources: tuple[tuple[str, str], ...] = ()
    """The name and text of each file in the image's line table, if it has one."""
    debug_path: str = ""
    """With `-g`, the file to load the image from, so that debuggers can read it. The sources whose
    names are in the same folder are to be written there too."""
    entries: tuple[Entry, ...] = ()
    """On a GPU, which times them on the program's launches. The last is the simplest."""
    earned_effort: EffortLevel | None = None
    """If it was made for a `Demand`, what that got in place of the variant's effort."""
