"""What each family of processors can do with vectors, and what that costs.

Costs count *operations*: simple vector instructions, of which a core issues `operations_per_cycle`.
"""

from weftcl.compiler.ir.types import Type
from weftcl.protocol.kernel import Target
from weftcl.protocol.tuples import NamedTuple

LINE_BYTES = 64
SMALLEST_CACHE_BYTES = 4 << 20
"""A launch that stores less is taken to stay in the caches."""


class Machine(NamedTuple):
    register_bits: int
    registers: int
    has_fma: bool = True
    masked_bytes: int = 16
    """The smallest element that loads and stores can mask."""
    has_mask_registers: bool = False
    is_x86: bool = True
    has_dot_products: bool = False
    operations_per_cycle: int = 2
    reorder_window: int = 80
    """The operations among which a core finds independent work."""
    integer_latency: int = 1
    """The cycles that the simplest vector instruction takes."""
    gather_cost: float = 1.5
    """For each lane."""
    scatter_cost: float = 2.5
    division_cost: int = 16
    """For a register of floats. A square root costs the same."""
    prefetch_reach: int = 1
    """How many times as far ahead as usual to prefetch."""
    far_step_bytes: int = 4096
    """From this step on, a loop's accesses are not foreseen by the processor."""
    follows_streams: bool = True
    """Whether the processor's own prefetching gets a core's whole bandwidth from a plain stream."""

    @classmethod
    def of(cls, target: Target) -> "Machine":
        machine = cls._by_registers(target)
        needed = {"+avx512vnni"} if machine.register_bits == 512 else {"+avxvnni", "+dotprod"}
        return machine._replace(has_dot_products=not needed.isdisjoint(target.features))

    @classmethod
    def _by_registers(cls, target: Target) -> "Machine":
        if not target.triple.startswith("x86_64"):
            return _NEON
        features, is_zen = set(target.features), target.cpu.startswith("znver")
        if {"+avx512f", "+avx512bw", "+avx512vl", "+avx512dq"} <= features:
            machine = _ZEN_AVX512 if is_zen else _XEON
        elif "+avx2" in features:
            machine = _ZEN_AVX2 if is_zen else _AVX2
        else:
            machine = _SSE
        latency = 2 if target.cpu == "znver5" else 1
        return machine._replace(has_fma="+fma" in features, integer_latency=latency)

    @property
    def natural_width(self) -> int:
        return self.register_bits // 32

    @property
    def streams_outputs(self) -> bool:
        """Whether it has non-temporal stores of at least half a line."""
        return self.is_x86 and self.register_bits >= 256

    @property
    def gathers_well(self) -> bool:
        """Whether a gather beats two loads, their tests and a permutation."""
        return self.gather_cost * self.natural_width < 16

    def registers_for(self, bits: int) -> int:
        return max(1, -(-bits // self.register_bits))

    def can_mask(self, element: Type) -> bool:
        return element.size >= self.masked_bytes and element.text != "half"

    def can_gather(self, element: Type) -> bool:
        return element.size >= max(4, self.masked_bytes)

    def can_permute(self, width: int) -> bool:
        """Whether one instruction picks any 32-bit lanes from a vector of this width."""
        return self.is_x86 and 256 <= 32 * width <= self.register_bits

    def can_scatter(self, element: Type) -> bool:
        return element.size >= 4 and self.has_mask_registers


_AVX512 = Machine(512, 32, masked_bytes=1, has_mask_registers=True)
# A Xeon's memory is far from its cores.
_XEON = _AVX512._replace(prefetch_reach=2, far_step_bytes=1024, follows_streams=False)
_AVX2 = Machine(256, 16, masked_bytes=4, scatter_cost=3)
_SSE = Machine(128, 16, gather_cost=3, scatter_cost=3)
_NEON = Machine(128, 32, is_x86=False, gather_cost=3, scatter_cost=3)
# AMD's gathers and scatters are microcoded.
_ZEN_AVX512 = _AVX512._replace(gather_cost=2.5, scatter_cost=5)
_ZEN_AVX2 = _AVX2._replace(gather_cost=2.5)
