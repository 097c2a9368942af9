"""Take one region from scalar code to the versions that the group loop widens."""

from collections.abc import Callable
from typing import NamedTuple

from weftcl.compiler.analysis.affine import Affine
from weftcl.compiler.analysis.clipping import Bound, find_bounds
from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.analysis.lanes import COLUMN, LANE, ROW, Position, Tile
from weftcl.compiler.cpu.choose_tile import choose_tile
from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.cpu.tune.keep_element_order import keep_element_order
from weftcl.compiler.cpu.tune.peel_full_iterations import peel_full_iterations
from weftcl.compiler.cpu.tune.prefetch import prefetch
from weftcl.compiler.cpu.vectorize.assume_interior import assume_interior
from weftcl.compiler.cpu.vectorize.expand_division import expand_division
from weftcl.compiler.cpu.vectorize.linearize import linearize
from weftcl.compiler.cpu.vectorize.mask_tail import mask_tail
from weftcl.compiler.cpu.vectorize.plan_accesses import plan_accesses
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.edges import clone_function
from weftcl.compiler.ir.values import Function, Parameter
from weftcl.compiler.lower.normalize_loops import normalize_loops
from weftcl.compiler.lower.simplify import simplify


class Version(NamedTuple):
    """Scalar code that is ready to be widened to `tile`."""

    function: Function
    tile: Tile
    divergence: Divergence


class Versions(NamedTuple):
    edge: Version | None
    """One vector, right for any work-items. None if `interior` serves them all."""
    interior: Version | None = None
    """A whole tile with all lanes on, for which `leaves_interior`, if there is one, is false."""
    leaves_interior: Version | None = None
    bounds: list[Bound] | None = None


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
    budget: int
    """The most instructions to spend on a region's interior."""
    may_interleave: bool
    unrolls: bool
    after_pass: Callable[[str, Function], None]


def make_versions(region: Function, setting: Setting) -> Versions:
    simplify(region)
    single, columns = Tile(setting.width), setting.extent[0]
    has_tail = setting.width > 1 and not (
        setting.is_exact and columns and columns % single.width == 0
    )
    bounds = find_bounds(region, setting.position)
    interior = test = None
    if sum(len(block.instructions) for block in region.blocks) <= setting.budget:
        interior, test = _interior(
            clone_function(region), setting, setting.may_interleave and bounds is None
        )
        tile = interior.tile
        whole = setting.is_exact and all(
            n and n % step == 0
            for n, step in zip(setting.extent, (tile.width * tile.columns, tile.rows), strict=True)
        )
        if test is None and (whole or (tile == single and not has_tail)):
            return Versions(None, interior, bounds=bounds)
    if has_tail:
        mask_tail(region, setting.position.lane, setting.remaining)
    return Versions(_lower(region, single, setting), interior, test, bounds)


def _interior(
    region: Function, setting: Setting, may_interleave: bool
) -> tuple[Version, Version | None]:
    position, tile = setting.position, Tile(setting.width)
    test = assume_interior(region, position, LANE | COLUMN | ROW)
    setting.after_pass("assume_interior", region)
    if may_interleave:
        graph = normalize_loops(region)
        divergence = Divergence(graph, position.sources, LANE | COLUMN | ROW)
        # Code without any vectors is better off with its branches than with masks.
        vector_bits = min(256, setting.machine.register_bits)
        has_vectors = any(inst.type.bits >= vector_bits for inst in region.instructions())
        if setting.width > 1 or has_vectors or not divergence.partial:
            affine, machine = Affine(divergence, position.lane), setting.machine
            tile = choose_tile(
                graph, affine, position.row, tile.width, machine, setting.extent, setting.budget
            )
    version = _lower(region, tile, setting, setting.unrolls)
    return version, _analysed(test, tile, position) if test else None


def _lower(region: Function, tile: Tile, setting: Setting, peel: bool = False) -> Version:
    position, after_pass = setting.position, setting.after_pass
    if not tile.axes:
        return _analysed(region, tile, position)
    graph = normalize_loops(region)
    after_pass("normalize_loops", region)
    divergence = Divergence(graph, position.sources, tile.axes)
    if peel and peel_full_iterations(region, graph, divergence, tile.axes):
        graph = normalize_loops(region)
        after_pass("peel_full_iterations", region)
        divergence = Divergence(graph, position.sources, tile.axes)
    if tile.width > 1 and expand_division(region, divergence, setting.machine):
        divergence = Divergence(graph, position.sources, tile.axes)
    linearize(region, graph, divergence, tile.axes)
    after_pass("linearize", region)
    divergence = _analysed(region, tile, position).divergence
    plan_accesses(region, divergence, position.lane, tile, setting.large)
    after_pass("plan_accesses", region)
    graph = Graph(region)
    divergence = Divergence(graph, position.sources, branch_axes=0)
    if keep_element_order(region, divergence, tile.width):
        after_pass("keep_element_order", region)
        divergence = Divergence(graph, position.sources, branch_axes=0)
    if prefetch(region, graph, Affine(divergence, position.lane), tile, setting.extent[0]):
        after_pass("prefetch", region)
        return _analysed(region, tile, position)
    return Version(region, tile, divergence)


def _analysed(function: Function, tile: Tile, position: Position) -> Version:
    return Version(function, tile, Divergence(Graph(function), position.sources, branch_axes=0))
