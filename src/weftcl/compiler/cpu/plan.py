"""How a kernel's work-items will run: what the passes decide, and the group loop carries out."""

from collections.abc import Iterator, Mapping

from weftcl.compiler.analysis.cached import Analyses
from weftcl.compiler.analysis.clipping import Alternatives
from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.analysis.lanes import Position, Tile
from weftcl.compiler.cpu.cost.calls import Work
from weftcl.compiler.cpu.groups.bind_ids import Inputs
from weftcl.compiler.cpu.groups.private_uses import ParameterUses
from weftcl.compiler.cpu.groups.split_regions import Regions
from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.cpu.tune.stream_outputs import Outputs
from weftcl.compiler.cpu.tune.tally_atomics import Tally
from weftcl.compiler.ir.values import Function, Instruction, Parameter, Value
from weftcl.protocol.kernel import Size
from weftcl.protocol.tuples import NamedTuple


class Lanes(NamedTuple):
    width: int
    dimensions: tuple[int, ...] | None = (0, 1, 2)
    """Those of a tile's columns, rows and planes. None puts lanes along the linear local id."""
    why_scalar: str = ""
    place: int = 0
    rival_width: int = 0
    """The width that was turned down, if it may be faster all the same."""
    are_sub_groups: bool = False
    is_latency_bound: bool = False


class Version(NamedTuple):
    """Scalar code that is ready to be widened to `tile`."""

    function: Function
    tile: Tile
    divergence: Divergence


class Sieve(NamedTuple):
    """Tells which work-items of a full vector have work, unless `leaves_interior` is true."""

    has_work: Version
    leaves_interior: Version | None


class Versions(NamedTuple):
    """The code of one region."""

    edge: Version | None
    """One vector, right for any work-items. None if `interior` serves them all."""
    interior: Version | None
    """A whole tile with all lanes on, for which `leaves_interior`, if there is one, is false."""
    leaves_interior: Version | None
    busy: dict[int, Alternatives]
    """The guards that work-items must pass to have any effect, by axis."""
    sieve: Sieve | None = None

    @property
    def usual(self) -> Version:
        """The version that most work-items run."""
        version = self.interior or self.edge
        assert version is not None
        return version


class Setting(NamedTuple):
    """What all regions of a kernel share."""

    position: Position
    remaining: Parameter
    """The work-items from a vector's first lane to the end of its row."""
    width: int
    machine: Machine
    large: bool
    extent: tuple[int | None, int | None]
    """The columns and rows of work-items in a group, if there is a guess."""
    is_exact: bool
    """Whether `extent` is certain, and not only a guide."""
    is_thin: bool
    """Whether a thread gets only a vector or two of the launch."""
    is_free: bool
    """Whether the kernel cannot tell how its work-items are grouped."""
    callees: dict[str, Work]
    parameter_uses: ParameterUses
    zeros: dict[Value, int]
    """The low bits of parameters that are known to be zero."""
    growth: float
    """The most that a region's interior may have of each instruction. Below 1 there is none."""
    prefetches_streams: bool
    """Whether it walks through arrays that outgrow the caches, in a way that the processor follows
    badly, as when rows, loops or barriers cut the walk up."""
    advances: tuple[Mapping[Value, int], ...]
    """What parameters gain until a region's next run: in a loop around it, or in the next group."""
    private_bytes: int
    """Of each work-item, in `Position.memory`."""
    may_interleave: bool
    unrolls: bool

    def analyses(self, region: Function) -> Analyses:
        position, bits = self.position, 64 if self.large else 32
        return Analyses(region, position.sources, position.lane, bits, self.zeros)


class Plan(NamedTuple):
    parameters: list[Parameter]
    inputs: Inputs
    lanes: Lanes
    local_size: Size | None
    item_bytes: int
    regions: Regions
    versions: list[Versions]
    setting: Setting
    outputs: Outputs
    """The buffers that may be written past the caches."""
    tallies: list[Tally]
    start_step: int
    """What the device is asked to start the groups of a free kernel at multiples of."""

    def instructions(self) -> Iterator[Instruction]:
        """Those of each region's main versions."""
        for versions in self.versions:
            for version in filter(None, (versions.edge, versions.interior)):
                yield from version.function.instructions()

    @property
    def flat_dimensions(self) -> tuple[int, ...]:
        """A free kernel gets no loop over rows or planes whose ids it ignores."""
        outer = self.lanes.dimensions[1:] if self.setting.is_free and self.lanes.dimensions else ()
        return tuple(dim for dim in outer if dim not in self.inputs.local_ids())
