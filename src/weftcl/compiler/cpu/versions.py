"""The passes that take one region from scalar code to the versions that the group loop widens."""

from collections.abc import Container

from weftcl.compiler.analysis.cached import Analyses
from weftcl.compiler.analysis.clipping import find_busy_items
from weftcl.compiler.analysis.lanes import COLUMN, LANE, ROW, Tile
from weftcl.compiler.cpu.choose_tile import choose_tile
from weftcl.compiler.cpu.plan import Setting, Version, Versions
from weftcl.compiler.cpu.tune.keep_element_order import keep_element_order
from weftcl.compiler.cpu.tune.peel_full_iterations import peel_full_iterations
from weftcl.compiler.cpu.tune.prefetch import prefetch
from weftcl.compiler.cpu.vectorize.assume_interior import assume_interior
from weftcl.compiler.cpu.vectorize.expand_division import expand_division
from weftcl.compiler.cpu.vectorize.linearize import linearize
from weftcl.compiler.cpu.vectorize.mask_tail import mask_tail
from weftcl.compiler.cpu.vectorize.plan_accesses import plan_accesses
from weftcl.compiler.ir.edges import clone_function
from weftcl.compiler.ir.values import Function, Value
from weftcl.compiler.lower.normalize_loops import normalize_loops
from weftcl.compiler.lower.simplify import simplify
from weftcl.compiler.pipeline import PassRunner

_TILE_AXES = LANE | COLUMN | ROW


def make_versions(
    region: Function, group_state: Container[Value], setting: Setting, passes: PassRunner
) -> Versions:
    passes.run(simplify, region)
    position, facts = setting.position, _analyses(region, setting)
    busy = find_busy_items(facts.graph, facts.divergence(), position, group_state, setting.is_free)
    single, columns = Tile(setting.width), setting.extent[0]
    has_tail = setting.width > 1 and not (
        setting.is_exact and columns and columns % single.width == 0
    )
    interior = test = None
    if sum(len(block.instructions) for block in region.blocks) <= setting.budget:
        interior, test = _interior(clone_function(region), _narrowed(setting, busy), passes)
        tile = interior.tile
        whole = setting.is_exact and all(
            n and n % step == 0
            for n, step in zip(setting.extent, (tile.width * tile.columns, tile.rows), strict=True)
        )
        if test is None and (whole or (tile == single and not has_tail)):
            return Versions(None, interior, None, busy)
    if has_tail:
        passes.run(mask_tail, region, position.lane, setting.remaining)
    return Versions(_lower(region, single, setting, passes), interior, test, busy)


def _narrowed(setting: Setting, guarded_axes: Container[int]) -> Setting:
    """Under a guard such as `lid < s`, too few work-items are left to fill several vectors."""
    if setting.is_free:
        return setting
    columns, rows = setting.extent
    extent = (
        setting.width if COLUMN in guarded_axes else columns,
        1 if ROW in guarded_axes else rows,
    )
    return setting._replace(extent=extent)


def _interior(
    region: Function, setting: Setting, passes: PassRunner
) -> tuple[Version, Version | None]:
    position, machine, tile = setting.position, setting.machine, Tile(setting.width)
    facts = _analyses(region, setting)
    test = passes.optimize(assume_interior, region, position, _TILE_AXES)
    if setting.may_interleave:
        passes.run(normalize_loops, region)
        affine = facts.affine(_TILE_AXES)
        # Code without any vectors is better off with its branches than with masks.
        vector_bits = min(256, machine.register_bits)
        has_vectors = any(inst.type.bits >= vector_bits for inst in region.instructions())
        if setting.width > 1 or has_vectors or not affine.divergence.partial:
            with passes.timing("choose_tile"):
                tile = choose_tile(
                    facts.graph,
                    affine,
                    position.row,
                    tile.width,
                    machine,
                    setting.extent,
                    setting.budget,
                )
    version = _lower(region, tile, setting, passes, setting.unrolls)
    return version, Version(test, tile, _analyses(test, setting).divergence()) if test else None


def _lower(
    region: Function, tile: Tile, setting: Setting, passes: PassRunner, peel: bool = False
) -> Version:
    facts, axes, lane = _analyses(region, setting), tile.axes, setting.position.lane
    if axes:
        passes.run(normalize_loops, region)
        if peel and passes.optimize(
            peel_full_iterations, region, facts.graph, facts.divergence(axes), axes
        ):
            passes.run(normalize_loops, region)
        if tile.width > 1:
            passes.optimize(expand_division, region, facts.divergence(axes), setting.machine)
        passes.run(linearize, region, facts.graph, facts.divergence(axes), axes)
        passes.run(plan_accesses, region, facts.divergence(), lane, tile, setting.large)
        passes.optimize(keep_element_order, region, facts.divergence(), tile.width)
        passes.optimize(prefetch, region, facts.graph, facts.affine(), tile, setting.extent[0])
    return Version(region, tile, facts.divergence())


def _analyses(function: Function, setting: Setting) -> Analyses:
    return Analyses(function, setting.position.sources, setting.position.lane)
