"""The passes that take one region from scalar code to the versions that the group loop widens."""

from collections.abc import Container

from weftcl.compiler.analysis.clipping import find_busy_items
from weftcl.compiler.analysis.lanes import Tile
from weftcl.compiler.cpu.plan import Setting, Version, Versions
from weftcl.compiler.cpu.vectorize.mask_tail import mask_tail
from weftcl.compiler.cpu.vectorize.split_lane_bits import split_lane_bits
from weftcl.compiler.ir.edges import clone_function
from weftcl.compiler.ir.values import Function, Value
from weftcl.compiler.lower.normalize_loops import normalize_loops
from weftcl.compiler.lower.simplify import simplify
from weftcl.compiler.pipeline import PassRunner


def make_versions(
    region: Function, group_state: Container[Value], setting: Setting, passes: PassRunner
) -> Versions:
    passes.run(simplify, region)
    position, facts = setting.position, setting.analyses(region)
    busy = find_busy_items(facts.graph, facts.divergence(), position, group_state, setting.is_free)
    if setting.width == 1 and setting.growth < 1 and not setting.unrolls:
        return Versions(Version(region, Tile(1), facts.divergence()), None, None, busy)
    from weftcl.compiler.cpu.tiles import fit_to_tile, make_interior, make_sieve

    for _ in range(2):  # As in `lid % 64 / 16`, one result can be the next position.
        if setting.width == 1 or not passes.optimize(
            split_lane_bits, region, facts.addresses(), setting.width
        ):
            break
    single, columns = Tile(setting.width), setting.extent[0]
    has_tail = setting.width > 1 and not (
        setting.is_exact and columns and columns % single.width == 0
    )
    interior = test = sieve = None
    if setting.width == 1 and setting.unrolls:
        sieve = make_sieve(clone_function(region), setting, passes)
    has_company = setting.width > 1 or setting.extent != (1, 1)
    if setting.growth >= 1 and has_company and not sieve:
        interior, test = make_interior(clone_function(region), setting, busy, passes)
    if interior:
        tile = interior.tile
        whole = setting.is_exact and all(
            n and n % step == 0
            for n, step in zip(setting.extent, (tile.width * tile.columns, tile.rows), strict=True)
        )
        if test is None and (whole or (tile == single and not has_tail)):
            return Versions(None, interior, None, busy)
    if has_tail:
        passes.run(mask_tail, region, position.lane, setting.remaining)
    passes.run(normalize_loops, region)
    return Versions(fit_to_tile(region, single, setting, passes), interior, test, busy, sieve)
