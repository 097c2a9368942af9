"""Find reads of buffers and private arrays that nothing has written, and accesses that are barred.

A *record* has a byte for each byte of an allocation, which is 0 until that is written. The driver
keeps those of buffers from launch to launch, and only until the whole buffer has been written. A
read is reported if none of its bytes has been written, since the rest may be padding.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack

from weftcl.compiler.checker.accesses import Access
from weftcl.compiler.checker.allocations import Allocation, Allocations
from weftcl.compiler.checker.marks import DECLARED
from weftcl.compiler.checker.reporter import Reporter
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.types import I8, I32, I64, VOID, Type, VectorType, integer, vector
from weftcl.compiler.ir.values import FALSE, Function, Instruction, Value, constant, zero
from weftcl.protocol.checks import BARS_READS, BARS_WRITES


class Usage:
    def __init__(
        self,
        function: Function,
        accesses: Mapping[Instruction, Sequence[Access]],
        allocations: Allocations,
        reporter: Reporter,
    ) -> None:
        self._allocations, self._reporter = allocations, reporter
        users = function.users()
        self._rewrites = {inst for inst in accesses if _is_only_written_back(inst, users)}
        self._variables = list(dict.fromkeys(_declared_without_value(function, accesses)))

    def start(self, build: Builder) -> None:
        for variable in self._variables:
            record = build.alloca(variable.numbers[0], variable.align)
            self._allocations.by_base[variable].record = record

    def declare(self, build: Builder, call: Instruction) -> Value:
        """Replace a call of `DECLARED` with code that marks its variable as unwritten."""
        allocation = self._allocations.by_base.get(call.operands[0])
        if allocation and isinstance(record := allocation.record, Instruction):
            _fill(build, record, 0, allocation.readable, record.align)
        return FALSE

    def check(self, build: Builder, access: Access) -> None:
        """Test an access that is inside its allocation. It is carried out in any case."""
        origin = access.origin
        for allocation in map(self._allocations.__getitem__, sorted(origin.candidates)):
            if allocation.record is None:
                continue
            with ExitStack() as nest:
                if len(origin.candidates) > 1:
                    is_this = build.icmp("eq", origin.number, allocation.number)
                    nest.enter_context(build.when(is_this))
                if allocation.watch is None:
                    self._report_if(build, access, self._use_record(build, access, allocation))
                else:
                    self._check_buffer(build, access, allocation, allocation.watch)

    def _check_buffer(
        self, build: Builder, access: Access, allocation: Allocation, watch: Value
    ) -> None:
        """Most buffers need no watching, and code that is specialized for that has none of this."""
        assert allocation.record is not None
        bars = BARS_WRITES * access.writes | BARS_READS * self._reads(access)
        with self._reporter.when_rare(build, build.icmp("ne", watch, 0)):
            (is_unwritten,) = build.either(
                build.icmp("ne", allocation.record, zero(allocation.record.type)),
                lambda: [self._use_record(build, access, allocation)],
                lambda: [FALSE],
            )
            is_barred = build.icmp("ne", build.binary("and", watch, bars), 0)
            self._report_if(build, access, build.binary("or", is_barred, is_unwritten))

    def _reads(self, access: Access) -> bool:
        return (
            access.action != "write"
            and access.inst.op != "store"
            and access.inst not in self._rewrites
        )

    def _use_record(self, build: Builder, access: Access, allocation: Allocation) -> Value:
        """Give whether the access reads what nothing has written, and note what it writes."""
        assert allocation.record is not None
        inst, origin = access.inst, access.origin
        address = build.gep(allocation.record, origin.steps, origin.unit)
        if inst.op == "call":  # Structs are often copied before all their fields are set.
            if access.writes:
                _fill(build, address, -1, access.size, access.align)
            return FALSE
        type = _type_of_size(access.fixed_size)
        result: Value = FALSE
        if self._reads(access) and inst.detail != "xchg":
            result = build.icmp(
                "eq", build.reduce("or", build.load(type, address, access.align)), 0
            )
        if access.writes:
            build.store(constant(type, -1), address, access.align)
        return result

    def _report_if(self, build: Builder, access: Access, condition: Value) -> None:
        if condition is not FALSE:
            with self._reporter.when_rare(build, condition):
                self._reporter.report_access(build, "unwritten", access)


def _declared_without_value(
    function: Function, accesses: Mapping[Instruction, Sequence[Access]]
) -> Iterator[Instruction]:
    """The variables in memory, except those that are written whole when they are declared."""
    for block in function.blocks:
        waiting: dict[Value, Instruction] = {}
        for inst in block.instructions:
            if inst.calls(DECLARED) and getattr(variable := inst.operands[0], "op", "") == "alloca":
                assert isinstance(variable, Instruction)
                waiting[variable] = variable
            for access in accesses[inst]:
                first = waiting.pop(_base_of(access.address), None)
                if first and (access.action != "write" or access.fixed_size < first.numbers[0]):
                    yield first
        yield from waiting.values()


def _base_of(address: Value) -> Value:
    while isinstance(address, Instruction) and address.op in ("gep", "addrspacecast"):
        address = address.operands[0]
    return address


def _is_only_written_back(load: Instruction, users: Mapping[Value, list[Instruction]]) -> bool:
    """Clang reads a whole vector in order to write part of it."""
    if load.op != "load" or not isinstance(load.type, VectorType):
        return False
    return all(
        change.op in ("insertelement", "shufflevector")
        and all(
            user.op == "store" and user.operands[1] is load.operands[0] for user in users[change]
        )
        for change in users[load]
    )


def _type_of_size(size: int) -> Type:
    if size in (1, 2, 4, 8):
        return integer(8 * size)
    return vector(I8, size) if size % 4 else vector(I32, size // 4)


def _fill(build: Builder, address: Value, byte: int, size: Value, align: int) -> None:
    arguments = address, constant(I8, byte), build.resize(size, I64), FALSE
    build.call("llvm.memset", VOID, *arguments, align=align)
