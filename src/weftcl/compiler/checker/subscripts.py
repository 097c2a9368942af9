"""Find an index that leaves its row or its field, but stays inside the allocation."""

from collections.abc import Iterator

from weftcl.compiler.checker.accesses import Access
from weftcl.compiler.checker.allocations import Allocations
from weftcl.compiler.checker.marks import SUBSCRIPT
from weftcl.compiler.checker.reporter import Reporter
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.types import I32
from weftcl.compiler.ir.values import Function, Instruction, Value, constant, number_of
from weftcl.protocol.tuples import NamedTuple


class _Subscript(NamedTuple):
    length: int
    array: Value
    element_bytes: int


class Subscripts:
    def __init__(self, function: Function) -> None:
        """Note the marked subscripts, and remove the marks from the function."""
        marks = {inst for inst in function.instructions() if inst.calls(SUBSCRIPT)}
        self._of: dict[Value, _Subscript] = {}
        for gep in function.instructions():
            if (
                gep.op == "gep"
                and isinstance(mark := gep.operands[1], Instruction)
                and mark in marks
            ):
                length = number_of(mark.operands[1]) or 0
                self._of[gep] = _Subscript(length, gep.operands[0], gep.numbers[0])
        function.replace({mark: mark.operands[0] for mark in marks})

    def check(
        self, build: Builder, access: Access, allocations: Allocations, reporter: Reporter
    ) -> None:
        """Test an access that is inside its allocation. It is carried out in any case."""
        for index, (length, array, element_bytes) in self._leading_to(access.address):
            whole = allocations.by_base.get(array)
            if whole and whole.facts.size == length * element_bytes:
                continue
            with reporter.when_rare(build, build.icmp("uge", index, length)):
                other = constant(I32, 0), build.resize(index, I32)
                reporter.report_access(build, "subscript", access, other, length)

    def _leading_to(self, address: Value) -> Iterator[tuple[Value, _Subscript]]:
        while isinstance(address, Instruction) and address.op in ("gep", "addrspacecast"):
            if address in self._of:
                yield address.operands[1], self._of[address]
            address = address.operands[0]
