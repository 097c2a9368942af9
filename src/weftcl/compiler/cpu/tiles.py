"""The passes that size a tile for a region, and fit the region's code to it."""

import math
from collections.abc import Container

from weftcl.compiler.analysis.lanes import COLUMN, LANE, ROW, Tile
from weftcl.compiler.cpu.cost.model import CostModel
from weftcl.compiler.cpu.plan import Setting, Sieve, Version
from weftcl.compiler.cpu.tune.jam_sums import jam_sums
from weftcl.compiler.cpu.tune.keep_column_walks_scalar import keep_column_walks_scalar
from weftcl.compiler.cpu.tune.keep_element_order import keep_element_order
from weftcl.compiler.cpu.tune.keep_sums_rolled import keep_sums_rolled
from weftcl.compiler.cpu.tune.peel_full_iterations import peel_full_iterations
from weftcl.compiler.cpu.tune.prefetch import prefetch
from weftcl.compiler.cpu.tune.prefetch_sparse_rows import prefetch_sparse_rows
from weftcl.compiler.cpu.tune.share_atomics import share_atomics
from weftcl.compiler.cpu.tune.share_quotients import share_quotients
from weftcl.compiler.cpu.tune.sift_items import SIEVE_LANES, sift_items
from weftcl.compiler.cpu.tune.unmask_private import fixed_accesses, unmask_private
from weftcl.compiler.cpu.tune.unroll_rows import unroll_rows
from weftcl.compiler.cpu.vectorize.assume_interior import assume_interior
from weftcl.compiler.cpu.vectorize.expand_division import expand_division
from weftcl.compiler.cpu.vectorize.linearize import linearize
from weftcl.compiler.cpu.vectorize.plan_accesses import plan_accesses
from weftcl.compiler.ir.values import Function
from weftcl.compiler.lower.normalize_loops import normalize_loops
from weftcl.compiler.pipeline import PassRunner

_TILE_AXES = LANE | COLUMN | ROW


def make_interior(
    region: Function, setting: Setting, guarded_axes: Container[int], passes: PassRunner
) -> tuple[Version | None, Version | None]:
    """The interior version, and the test for it if not all tiles pass."""
    position, width, (columns, rows) = setting.position, setting.width, setting.extent
    budget = int(setting.growth * sum(len(block.instructions) for block in region.blocks))
    facts, tile, narrow_axes = setting.analyses(region), Tile(width), 0
    if not setting.is_free:
        narrow_axes = ROW | (COLUMN if columns and columns <= 2 * width else 0)
    test = None
    if not (setting.is_thin and facts.graph.loops):  # Or all would wait for the tile at the edge.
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
    if test and tile.width * tile.vectors == 1:  # The test would cost what it saves.
        return None, None
    version = fit_to_tile(region, tile, setting, passes, setting.unrolls)
    return version, _version_of(test, tile, setting)


def make_sieve(region: Function, setting: Setting, passes: PassRunner) -> Sieve | None:
    facts, position, tile = setting.analyses(region), setting.position, Tile(SIEVE_LANES)
    if (setting.extent[0] or SIEVE_LANES) < SIEVE_LANES:
        return None
    if not passes.optimize(sift_items, region, facts.graph, facts.addresses(LANE), position.memory):
        return None
    test = passes.optimize(assume_interior, region, position, LANE)
    passes.run(linearize, region, facts.graph, facts.divergence(LANE), LANE)
    passes.run(plan_accesses, region, facts.addresses(), tile, setting.machine)
    return Sieve(Version(region, tile, facts.divergence()), _version_of(test, tile, setting))


def _version_of(test: Function | None, tile: Tile, setting: Setting) -> Version | None:
    return Version(test, tile, setting.analyses(test).divergence()) if test else None


def fit_to_tile(
    region: Function, tile: Tile, setting: Setting, passes: PassRunner, peel: bool = False
) -> Version:
    """Needs normal loops."""
    facts, axes = setting.analyses(region), tile.axes
    if axes:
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
        harmless = set()
        if tile.width > 1 and setting.unrolls and setting.private_bytes:
            size, memory = tile.width * setting.private_bytes, setting.position.memory
            harmless = fixed_accesses(region, facts.addresses(axes), memory, size)
        passes.run(linearize, region, facts.graph, facts.divergence(axes), axes, harmless)
        if tile.width > 1:
            passes.optimize(
                unmask_private, region, facts.addresses(), setting.position.memory, axes
            )
        passes.run(plan_accesses, region, facts.addresses(), tile, setting.machine)
        passes.optimize(prefetch, region, facts.graph, facts.addresses(), tile, setting)
        passes.optimize(keep_element_order, region, facts.divergence(), tile.width)
    elif any(loop.parent for loop in facts.graph.loops):
        passes.optimize(jam_sums, region, facts.graph, facts.addresses())
    if setting.width == 1 and setting.unrolls:
        if setting.prefetches_streams and not axes:
            passes.optimize(prefetch_sparse_rows, region, facts.graph, facts.addresses())
        passes.optimize(keep_sums_rolled, region, facts.graph, facts.addresses())
        passes.optimize(keep_column_walks_scalar, region, facts.graph, facts.addresses())
    return Version(region, tile, facts.divergence())
