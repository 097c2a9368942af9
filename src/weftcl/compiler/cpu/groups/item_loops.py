"""The loops that run one region for every work-item of a group."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext

from weftcl.compiler.analysis.lanes import COLUMN, ROW
from weftcl.compiler.cpu.groups.busy_range import busy_range
from weftcl.compiler.cpu.plan import Setting, Sieve, Version, Versions
from weftcl.compiler.cpu.vectorize.widen import widen
from weftcl.compiler.cpu.vectorize.widen.shared_accesses import SharedAccesses
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.loop_hints import NO_REMAINDER
from weftcl.compiler.ir.types import I1, integer
from weftcl.compiler.ir.values import TRUE, Block, Value, constant, constant_vector, number_of
from weftcl.protocol.tuples import NamedTuple


class PrivateMemory(NamedTuple):
    start: Value
    item_bytes: int
    outlives_tile: bool
    """Whether each work-item of the group has its own, or only each of the tile."""


class ItemLoops:
    def __init__(
        self,
        build: Builder,
        setting: Setting,
        sizes: Sequence[Value],
        memory: PrivateMemory,
        shared: Mapping[Value, Value],
        accesses: SharedAccesses | None,
    ) -> None:
        """`sizes` counts columns, rows and planes; `shared` binds what all items have in common."""
        self.build, self.setting, self.memory, self.shared = build, setting, memory, shared
        self.columns, self.rows, self.planes = sizes
        self.accesses = accesses

    def run(self, versions: Versions) -> None:
        build = self.build
        tile = versions.usual.tile
        step = tile.width * tile.columns
        first_column, column_end = self._range(versions, COLUMN, self.columns, step)
        first_row, row_end = self._range(versions, ROW, self.rows, tile.rows)
        done = build.function.new_block()
        if versions.busy and not self.memory.outlives_tile:
            self._leave_if(build.icmp("uge", first_column, column_end), done)
            self._leave_if(build.icmp("uge", first_row, row_end), done)
        stride = versions.sieve.has_work.tile.width if versions.sieve else step
        with (
            self._count(0, self.planes) as plane,
            self._count(first_row, row_end, tile.rows) as row,
            self._count(first_column, column_end, stride) as column,
        ):
            if versions.sieve:
                bits = self._sift(versions.sieve, column_end, column, row, plane)
                with build.each_set_bit(bits) as lane:
                    sifted = build.add(column, build.resize(lane, column.type), "nuw nsw")
                    self._widen(versions.usual, sifted, row, plane)
            elif versions.interior and versions.edge:
                self._either_version(versions, column, row, plane)
            else:
                self._widen(versions.usual, column, row, plane)
        build.jump(done)
        build.block = done

    def _count(
        self, start: Value | int, end: Value, step: int = 1
    ) -> AbstractContextManager[Value]:
        start = constant(end.type, start) if isinstance(start, int) else start
        if number_of(start) == 0 and 0 < (number_of(end) or 0) <= step:
            return nullcontext(start)  # First code gets none of the passes that delete a loop.
        # Tiles are unrolled already. LLVM would copy them again, with the loops inside.
        return self.build.count(start, end, step, NO_REMAINDER)

    def _range(self, versions: Versions, axis: int, size: Value, step: int) -> tuple[Value, Value]:
        """The start is that of a tile inside the group.

        The loops run at least once, so some work-item always saves what the group has in common.
        """
        build = self.build
        if axis not in versions.busy:
            return constant(size.type, 0), size
        start, end = busy_range(build, versions.busy[axis], size, self.shared)
        return build.binary("and", build.extreme("umin", start, build.add(size, -1)), -step), end

    def _either_version(self, versions: Versions, column: Value, row: Value, plane: Value) -> None:
        build, interior, edge = self.build, versions.interior, versions.edge
        assert interior and edge
        tile = interior.tile
        column_end = build.add(column, tile.width * tile.columns, "nuw nsw")
        row_end = build.add(row, tile.rows, "nuw nsw")
        at_edge, done = build.function.new_block(), build.function.new_block()
        outside = build.icmp("ugt", column_end, self.columns)
        if tile.rows > 1:
            outside = build.binary("or", outside, build.icmp("ugt", row_end, self.rows))
        self._leave_if(outside, at_edge)
        if versions.leaves_interior:
            (leaves,) = self._widen(versions.leaves_interior, column, row, plane)
            self._leave_if(leaves, at_edge)
        self._widen(interior, column, row, plane)
        build.jump(done)

        build.block = at_edge
        if tile.vectors == 1:
            self._widen(edge, column, row, plane)
        else:
            row_end = build.extreme("umin", row_end, self.rows)
            column_end = build.extreme("umin", column_end, self.columns)
            with (
                self._count(row, row_end) as one_row,
                self._count(column, column_end, tile.width) as one_column,
            ):
                self._widen(edge, one_column, one_row, plane)
        build.jump(done)
        build.block = done

    def _sift(self, sieve: Sieve, end: Value, column: Value, row: Value, plane: Value) -> Value:
        """A bit for each work-item that is to run. At an edge they all do, and at least one."""
        build, lanes = self.build, sieve.has_work.tile.width
        bits, left = integer(lanes), build.extreme("smax", build.binary("sub", end, column), 1)
        at_edge = build.icmp("ult", left, lanes)

        def all_items() -> list[Value]:
            absent = build.binary("sub", constant(left.type, lanes), left)
            shift = build.resize(build.extreme("smax", absent, 0), bits)
            return [build.binary("lshr", constant(bits, -1), shift)]

        def sifted_items() -> list[Value]:
            (has_work,) = self._widen(sieve.has_work, column, row, plane)
            has_work = build.splat(has_work, lanes) if has_work.type is I1 else has_work
            return [build.cast("bitcast", has_work, bits)]

        if test := sieve.leaves_interior:
            (at_edge,) = build.either(
                at_edge, lambda: [TRUE], lambda: self._widen(test, column, row, plane)
            )
        return build.either(at_edge, all_items, sifted_items, likely=False)[0]

    def _leave_if(self, condition: Value, target: Block) -> None:
        onward = self.build.function.new_block()
        self.build.branch(condition, target, onward)
        self.build.block = onward

    def _widen(self, version: Version, column: Value, row: Value, plane: Value) -> list[Value]:
        build, tile, position = self.build, version.tile, self.setting.position
        columns = [build.add(column, n * tile.width, "nuw nsw") for n in range(tile.columns)]
        rows = [build.add(row, n, "nuw nsw") for n in range(tile.rows)]
        places = [(each_column, each_row) for each_row in rows for each_column in columns]
        lanes = [constant(column.type, lane) for lane in range(tile.width)]
        bindings: dict[Value, list[Value]] = {key: [value] for key, value in self.shared.items()}
        bindings |= {
            position.lane: [constant_vector(lanes) if tile.width > 1 else lanes[0]],
            position.column: [each for each, _ in places],
            position.row: [each for _, each in places],
            position.plane: [plane],
            position.memory: [self._memory(n, *place, plane) for n, place in enumerate(places)],
            self.setting.remaining: [build.binary("sub", self.columns, column)],
        }
        machine = self.setting.machine
        return widen(
            build, version.function, tile, version.divergence, bindings, machine, self.accesses
        )

    def _memory(self, number: int, column: Value, row: Value, plane: Value) -> Value:
        build, memory, width = self.build, self.memory, self.setting.width
        if not memory.outlives_tile:
            return build.gep(memory.start, number * width * memory.item_bytes)
        padded = build.binary("and", build.add(self.columns, width - 1), -width)
        line = build.add(build.mul(plane, self.rows, "nuw nsw"), row, "nuw nsw")
        item = build.add(build.mul(line, padded, "nuw nsw"), column, "nuw nsw")
        return build.gep(memory.start, item, memory.item_bytes, "inbounds")
