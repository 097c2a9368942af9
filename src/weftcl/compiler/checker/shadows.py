"""Find races, and reads of local memory that nothing wrote, with a shadow of each allocation.

The lanes of a vector run in lock step, so two of them can find a cell empty and both stamp it.
Each therefore reads the cell again: the one that lost sees the other's stamp.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack

from weftcl.compiler.checker.accesses import Access
from weftcl.compiler.checker.allocations import Allocation, Allocations
from weftcl.compiler.checker.barriers import add_local_variable, fences_of
from weftcl.compiler.checker.plan_shadows import STAMPS, ShadowPlan
from weftcl.compiler.checker.reporter import Reporter, query
from weftcl.compiler.checker.stamps import GlobalStamps, LocalStamps
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.types import I8, I32, I64, VOID, PointerType, integer, vector
from weftcl.compiler.ir.values import Function, Instruction, Module, Value, constant, zero
from weftcl.protocol.checks import SHADOW_CELLS, Action, shadow_bytes
from weftcl.protocol.tuples import NamedTuple

_EMPTY = zero(vector(I32, SHADOW_CELLS))
_Suspect = tuple[Value, Value]
"""A stamp, and whether its access races with the one at hand."""


class _Cell(NamedTuple):
    """One granule of an access: its number within the access, and within the allocation."""

    access: Access
    allocation: Allocation
    rivals: set[Action]
    stamps: LocalStamps
    piece: Value
    number: Value


class Shadows:
    def __init__(
        self,
        function: Function,
        plan: ShadowPlan,
        allocations: Allocations,
        reporter: Reporter,
        sub_group_size: int,
    ) -> None:
        self._plan = plan
        self._allocations, self._reporter = allocations, reporter
        in_step = any("sub_group_barrier" in inst.detail for inst in function.instructions())
        self._in_step = sub_group_size if in_step else 1
        self._stamps: dict[bool, LocalStamps] = {}
        """The key says whether they are for local memory."""
        self._cells: dict[Allocation, Value] = {}

    def start(self, build: Builder, module: Module) -> None:
        """The driver gives global shadows empty. Each group empties its local ones."""
        # Added to an address, it keeps LLVM from answering a load with what this work-item stored.
        ledger = build.cast("ptrtoint", self._reporter.ledger, I64)
        self._hidden_zero = build.binary("and", ledger, 1)
        for allocation in self._allocations:
            if allocation.facts.cell_bytes:
                self._cells[allocation] = _count_cells(build, allocation)
        local = [allocation for allocation in self._cells if _is_local(allocation)]
        if len(local) < len(self._cells):
            self._stamps[False] = GlobalStamps(build, self._in_step)
        if not local:
            return
        self._stamps[True] = LocalStamps(build, self._in_step)
        with build.when(build.icmp("eq", query(build, "get_local_linear_id"), 0)):
            for allocation in local:
                facts = allocation.facts
                size = shadow_bytes(facts.size, facts)
                allocation.shadow = allocation.shadow or add_local_variable(module, I8, size)
                end = build.mul(self._cells[allocation], facts.cell_bytes)
                with build.count(0, end, _EMPTY.type.size) as offset:
                    build.store(_EMPTY, build.gep(allocation.shadow, offset), 4)
        build.call("_Z7barrierj", VOID, constant(I32, LocalStamps.fence))

    def pass_barrier(self, build: Builder, barrier: Instruction) -> None:
        for stamps in self._stamps.values():
            stamps.pass_barrier(build, fences_of(barrier))

    def perform(self, build: Builder, inst: Instruction, accesses: Sequence[Access]) -> Value:
        """Build an access that is in bounds, with its tests."""
        for access in accesses:
            for cell in self._each_cell(build, access):
                self._before(build, cell)
        build.append(inst)
        for access in (access for access in accesses if access.action == "write"):
            for cell in self._each_cell(build, access):
                self._after_write(build, cell)
        return inst

    def _each_cell(self, build: Builder, access: Access) -> Iterator[_Cell]:
        """The code that the caller builds for the cell runs for each cell of the access."""
        origin = access.origin
        for allocation in map(self._allocations.__getitem__, sorted(origin.candidates)):
            if allocation not in self._cells:
                continue
            assert allocation.shadow is not None
            granule, is_local = allocation.facts.granule, _is_local(allocation)
            with ExitStack() as nest:
                if len(origin.candidates) > 1:
                    nest.enter_context(
                        build.when(build.icmp("eq", origin.number, allocation.number))
                    )
                if not is_local:  # A buffer that nothing writes has no shadow.
                    null = zero(allocation.shadow.type)
                    nest.enter_context(build.when(build.icmp("ne", allocation.shadow, null)))
                piece: Value = constant(I64, 0)
                if not access.fixed_size:
                    nest.enter_context(build.when(build.icmp("ne", access.size, 0)))
                    piece = nest.enter_context(build.count(0, access.size))
                elif (count := access.fixed_size // granule) > 1:
                    piece = nest.enter_context(build.count(0, constant(I64, count)))
                first = _divide(build, origin.steps, origin.unit, granule)
                first = build.add(first, _divide(build, allocation.before, 1, granule))
                rivals = self._plan.rivals[access.inst, access.action, allocation.number]
                stamps = self._stamps[is_local]
                yield _Cell(access, allocation, rivals, stamps, piece, build.add(first, piece))

    def _before(self, build: Builder, cell: _Cell) -> None:
        action, key = cell.access.action, (cell.access.inst, cell.allocation.number)
        if action != "write" and key in self._plan.may_be_unwritten:
            self._test_written(build, cell)
        if not cell.rivals:
            return
        if action == "write":
            if "write" in cell.rivals:
                earlier = self._load(build, cell, action)
                self._report_race(build, cell, [(earlier, self._overwrites(build, cell, earlier))])
            return
        earlier = self._load(build, cell, action)
        # The first stamp is the latest. The second is that of some other work-item.
        mine = self._stamp(build, cell)
        has_lost = cell.stamps.is_concurrent(build, self._reload(build, cell))
        with build.when(build.binary("or", has_lost, cell.stamps.is_concurrent(build, earlier))):
            second = build.select(has_lost, mine, earlier)
            build.store(second, self._address(build, cell, action, 1))
        _fence(build, cell, "seq_cst")
        self._report_race(build, cell, self._rivals(build, cell, cell.rivals))

    def _after_write(self, build: Builder, cell: _Cell) -> None:
        if "written" in self._plan.planes[cell.allocation.number]:
            build.store(constant(I32, 1), self._address(build, cell, "written"))
        if not cell.rivals:
            return
        _fence(build, cell, "release")
        self._stamp(build, cell)
        _fence(build, cell, "seq_cst")
        suspects = self._rivals(build, cell, cell.rivals - {"write"})
        if "write" in cell.rivals:
            latest = self._reload(build, cell)
            suspects.insert(0, (latest, self._overwrites(build, cell, latest)))
        self._report_race(build, cell, suspects)

    def _test_written(self, build: Builder, cell: _Cell) -> None:
        access, flag = cell.access, self._address(build, cell, "written")
        if access.inst.op == "store" or access.inst.detail == "xchg":
            build.store(constant(I32, 1), flag)
            return
        is_unwritten = build.icmp("eq", build.load(I32, flag), 0)
        if access.inst.op == "call":  # The rest of a struct may be padding.
            is_unwritten = build.binary("and", is_unwritten, build.icmp("eq", cell.piece, 0))
        with self._reporter.when_rare(build, is_unwritten):
            self._reporter.report_access(build, "unwritten", access)
            if access.writes:
                build.store(constant(I32, 1), flag)

    def _overwrites(self, build: Builder, cell: _Cell, stamp: Value) -> Value:
        """Whether a write races with that of `stamp`. Those of the same value do not."""
        _fence(build, cell, "acquire")
        type = integer(8 * cell.allocation.facts.granule)
        address = build.gep(cell.access.address, cell.piece, type.size)
        present = build.load(type, build.gep(address, self._hidden_zero), 1)
        differs = build.icmp("ne", present, _written_piece(build, cell))
        return build.binary("and", differs, cell.stamps.is_concurrent(build, stamp))

    def _rivals(self, build: Builder, cell: _Cell, actions: set[Action]) -> list[_Suspect]:
        stamps = [self._load(build, cell, a, n) for a in sorted(actions) for n in range(STAMPS[a])]
        return [(stamp, cell.stamps.is_concurrent(build, stamp)) for stamp in stamps]

    def _report_race(self, build: Builder, cell: _Cell, suspects: list[_Suspect]) -> None:
        (found, is_race), *others = suspects
        for _, is_rival in others:
            is_race = build.binary("or", is_race, is_rival)
        with self._reporter.when_rare(build, is_race):
            for stamp, is_rival in others:
                found = build.select(is_rival, stamp, found)
            other = cell.stamps.site_and_item(build, found)
            self._reporter.report_access(build, "race", cell.access, other)

    def _address(self, build: Builder, cell: _Cell, plane: str, number: int = 0) -> Value:
        allocation = cell.allocation
        assert allocation.shadow is not None
        start = self._plan.planes[allocation.number][plane] + 8 * number
        first = build.gep(allocation.shadow, build.mul(self._cells[allocation], start))
        return build.gep(first, cell.number, 4 if plane == "written" else 8)

    def _load(self, build: Builder, cell: _Cell, action: Action, number: int = 0) -> Value:
        return build.load(I64, self._address(build, cell, action, number))

    def _reload(self, build: Builder, cell: _Cell) -> Value:
        address = self._address(build, cell, cell.access.action)
        return build.load(I64, build.gep(address, self._hidden_zero))

    def _stamp(self, build: Builder, cell: _Cell) -> Value:
        stamp = cell.stamps.make(build, self._reporter.access_site("race", cell.access))
        build.store(stamp, self._address(build, cell, cell.access.action))
        return stamp


def _is_local(allocation: Allocation) -> bool:
    return allocation.facts.space == "local"


def _fence(build: Builder, cell: _Cell, ordering: str) -> None:
    """Of two threads that each stamp a cell and then look, one must see the other.

    A fence serves a whole vector, where atomic accesses would go lane by lane.
    """
    if not _is_local(cell.allocation):
        build.append(Instruction("fence")).ordering = ordering


def _count_cells(build: Builder, allocation: Allocation) -> Value:
    size = build.add(build.resize(allocation.before, I64), build.resize(allocation.readable, I64))
    granule = allocation.facts.granule
    cells = _divide(build, build.add(size, granule * SHADOW_CELLS - 1), 1, granule)
    return build.binary("and", cells, -SHADOW_CELLS)


def _divide(build: Builder, count: Value, unit: int, granule: int) -> Value:
    """`count` units, in granules."""
    count = build.resize(count, I64)
    if unit >= granule:
        return build.mul(count, unit // granule)
    return build.binary("ashr", count, (granule // unit).bit_length() - 1)


def _written_piece(build: Builder, cell: _Cell) -> Value:
    inst, type = cell.access.inst, integer(8 * cell.allocation.facts.granule)
    if inst.detail.startswith("llvm.memset"):
        return build.mul(build.resize(inst.operands[1], type), 0x0101010101010101)
    if inst.op == "call":
        return build.load(type, build.gep(inst.operands[1], cell.piece, type.size), 1)
    value, count = inst.operands[0], cell.access.fixed_size // type.size
    if isinstance(value.type, PointerType):
        value = build.cast("ptrtoint", value, I64)
    if count == 1:
        return build.cast("bitcast", value, type)
    return build.extract(build.cast("bitcast", value, vector(type, count)), cell.piece)
