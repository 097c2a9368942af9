"""The passes that take one region from scalar code to the versions that the group loop widens."""

import math
from collections.abc import Container

from weftcl.compiler.analysis.cached import Analyses
from weftcl.compiler.analysis.clipping import find_busy_items
from weftcl.compiler.analysis.lanes import COLUMN, LANE, ROW, Tile
from weftcl.compiler.cpu.cost import CostModel
from weftcl.compiler.cpu.plan import Setting, Version, Versions
from weftcl.compiler.cpu.tune.keep_column_walks_scalar import keep_column_walks_scalar
from weftcl.compiler.cpu.tune.keep_element_order import keep_element_order
from weftcl.compiler.cpu.tune.keep_sums_rolled import keep_sums_rolled
from weftcl.compiler.cpu.tune.peel_full_iterations import peel_full_iterations
from weftcl.compiler.cpu.tune.prefetch import prefetch
from weftcl.compiler.cpu.tune.share_atomics import share_atomics
from weftcl.compiler.cpu.tune.share_quotients import share_quotients
from weftcl.compiler.cpu.tune.unroll_rows import unroll_rows
from weftcl.compiler.cpu.vectorize.assume_interior import assume_interior
from weftcl.compiler.cpu.vectorize.expand_division import expand_division
from weftcl.compiler.cpu.vectorize.linearize import linearize
from weftcl.compiler.cpu.vectorize.mask_tail import mask_tail
from weftcl.compiler.cpu.vectorize.plan_accesses import plan_accesses
from weftcl.compiler.cpu.vectorize.split_lane_bits import split_lane_bits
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
    for _ in range(2):  # As in `lid % 64 / 16`, one result can be the next position.
        if setting.width == 1 or not passes.optimize(
            split_lane_bits, region, facts.addresses(), setting.width, setting.zeros
        ):
            break
    single, columns = Tile(setting.width), setting.extent[0]
    has_tail = setting.width > 1 and not (
        setting.is_exact and columns and columns % single.width == 0
    )
    interior = test = None
    if setting.growth >= 1:
        interior, test = _interior(clone_function(region), setting, busy, passes)
        tile = interior.tile
        whole = setting.is_exact and all(
            n and n % step == 0
            for n, step in zip(setting.extent, (tile.width * tile.columns, tile.rows), strict=True)
        )
        if test is None and (whole or (tile == single and not has_tail)):
            return Versions(None, interior, None, busy)
        if tile.width * tile.vectors == 1:  # The test would cost what it saves.
            interior = test = None
    if has_tail:
        passes.run(mask_tail, region, position.lane, setting.remaining)
    return Versions(_lower(region, single, setting, passes), interior, test, busy)


def _interior(
    region: Function, setting: Setting, guarded_axes: Container[int], passes: PassRunner
) -> tuple[Version, Version | None]:
    position, width, (columns, rows) = setting.position, setting.width, setting.extent
    budget = int(setting.growth * sum(len(block.instructions) for block in region.blocks))
    facts, tile, narrow_axes = _analyses(region, setting), Tile(width), 0
    if not setting.is_free:
        narrow_axes = ROW | (COLUMN if columns and columns <= 2 * width else 0)
    test = passes.optimize(assume_interior, region, position, _TILE_AXES, narrow_axes)
    passes.run(normalize_loops, region)
    if not setting.is_free and not (facts.graph.loops and setting.unrolls):
        # Behind a guard such as `lid < s`, few tiles are full. Only a long loop repays them.
        columns = width if COLUMN in guarded_axes else columns
        rows = 1 if ROW in guarded_axes else rows
    if setting.unrolls and width > 1:
        addresses = facts.addresses(_TILE_AXES)
        if row := passes.optimize(
            share_quotients, region, facts.graph, addresses, width, _TILE_AXES
        ):
            columns = math.gcd(row, columns) if setting.is_exact and columns else row
            passes.run(normalize_loops, region)
    if setting.may_interleave:
        with passes.timing("choose_tile"):
            addresses = facts.addresses(_TILE_AXES)
            model = CostModel(
                facts.graph,
                addresses,
                position.row,
                width,
                setting.machine,
                setting.callees,
                setting.unrolls,
            )
            tile = model.best_tile((columns, rows), budget)
    version = _lower(region, tile, setting, passes, setting.unrolls)
    return version, Version(test, tile, _analyses(test, setting).divergence()) if test else None


def _lower(
    region: Function, tile: Tile, setting: Setting, passes: PassRunner, peel: bool = False
) -> Version:
    facts, axes = _analyses(region, setting), tile.axes
    if axes:
        passes.run(normalize_loops, region)
        if (
            peel
            and tile.width > 1
            and passes.optimize(unroll_rows, region, facts.graph, facts.addresses(axes), axes)
        ):
            passes.run(normalize_loops, region)
        if peel and passes.optimize(
            peel_full_iterations, region, facts.graph, facts.addresses(axes), axes, setting.machine
        ):
            passes.run(normalize_loops, region)
        if tile.width > 1:
            passes.optimize(share_atomics, region, facts.addresses(axes))
            passes.optimize(expand_division, region, facts.divergence(axes), setting.machine)
        passes.run(linearize, region, facts.graph, facts.divergence(axes), axes)
        passes.run(plan_accesses, region, facts.addresses(), tile, setting.machine)
        passes.optimize(keep_element_order, region, facts.divergence(), tile.width)
        passes.optimize(
            prefetch,
            region,
            facts.graph,
            facts.addresses(),
            tile,
            setting.extent[0],
            setting.has_broken_streams,
        )
    if setting.width == 1 and setting.unrolls:
        passes.optimize(keep_sums_rolled, region, facts.graph, facts.addresses())
        passes.optimize(keep_column_walks_scalar, region, facts.graph, facts.addresses())
    return Version(region, tile, facts.divergence())


def _analyses(function: Function, setting: Setting) -> Analyses:
    return Analyses(
        function, setting.position.sources, setting.position.lane, 64 if setting.large else 32
    )
