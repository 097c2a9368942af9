"""Express local ids by a work-item's position in the tile."""

from collections.abc import Sequence

from weftcl.compiler.analysis.lanes import Position
from weftcl.compiler.cpu.groups.bind_ids import Inputs
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.values import Function, Value, constant
from weftcl.protocol.kernel import Size


def place_lanes(
    function: Function,
    inputs: Inputs,
    position: Position,
    dimensions: Sequence[int] | None,
    local_size: Size | None,
) -> None:
    """`dimensions` are those of columns, rows and planes. With None, columns count linear ids."""
    entry = function.blocks[0]
    rest, entry.instructions = entry.instructions, []
    build = Builder(function, entry)
    along_lanes = build.add(position.column, position.lane, "nuw nsw")
    if dimensions:
        ids = dict(zip(dimensions, (along_lanes, position.row, position.plane), strict=True))
    else:
        ids = {}
        for dim in range(2):
            size: Value = inputs.query("local_size", dim)
            size = constant(size.type, local_size[dim]) if local_size else size
            ids[dim] = build.binary("urem", along_lanes, size)
            along_lanes = build.binary("udiv", along_lanes, size)
        ids[2] = along_lanes
    entry.instructions += rest
    function.replace({value: ids[dim] for dim, value in inputs.local_ids().items()})
