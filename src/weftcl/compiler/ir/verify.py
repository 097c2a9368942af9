"""Check that a function is well formed, so that a faulty pass is caught where it ran."""

from weftcl.compiler.ir import ops
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.types import I1
from weftcl.compiler.ir.values import Block, Function, Instruction, Value


class InvalidFunctionError(Exception):
    """A fault in the compiler."""


def verify(function: Function) -> None:
    for block in function.blocks:
        kinds = [inst.op in ops.TERMINATORS for inst in block.instructions]
        _require(kinds.count(True) == 1 and kinds[-1], "a block does not end in its terminator")
    graph = Graph(function)
    position: dict[Value, tuple[Block, int]] = {
        inst: (block, index)
        for block in graph.order
        for index, inst in enumerate(block.instructions)
    }
    for block in graph.order:
        phi_count = len(block.phis())
        for index, inst in enumerate(block.instructions):
            _check_types(inst)
            uses = [(operand, block, index) for operand in inst.operands]
            if inst.op == "phi":
                _require(index < phi_count, "a phi follows another instruction")
                uses = [
                    (operand, source, len(source.instructions))
                    for operand, source in zip(inst.operands, inst.blocks, strict=True)
                    # Code behind an endless loop is never reached, but its edges still count.
                    if source in graph.index or block not in source.successors
                ]
                sources = sorted((source for _, source, _ in uses), key=id)
                _require(sources == sorted(graph.predecessors[block], key=id), "a phi lacks edges")
            for operand, user, before in uses:
                if isinstance(operand, Instruction):
                    _require(operand in position, f"{inst.op} uses a deleted {operand.op}")
                    definer, at = position[operand]
                    dominates = at < before if definer is user else graph.dominates(definer, user)
                    _require(dominates, f"{operand.op} does not dominate its use by {inst.op}")


def _check_types(inst: Instruction) -> None:
    if inst.op in ops.BINARY or inst.op in ("phi", "select"):
        alike = inst.operands[1:] if inst.op == "select" else inst.operands
        same = all(operand.type.text == inst.type.text for operand in alike)
        _require(same, f"the operands of {inst.op} differ in type")
    if inst.masked or (inst.op == "br" and inst.operands):
        _require(inst.operands[-1].type is I1, f"the condition of {inst.op} is not i1")


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise InvalidFunctionError(fault)
