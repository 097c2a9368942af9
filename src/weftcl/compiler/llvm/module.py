"""A translation unit or linked program, between the front end and a target."""

from weftcl.protocol.tuples import NamedTuple


class Module(NamedTuple):
    """LLVM IR text for the spir64 triple, not optimized, with no builtin linked in yet.

    It carries line tables, so that remarks and findings can name a source line.
    """

    text: str
    denormals_are_zero: bool = False
    idle_dimensions: frozenset[int] = frozenset()
    """Those whose ids only the checking mode asks for. Few launches extend along them."""
