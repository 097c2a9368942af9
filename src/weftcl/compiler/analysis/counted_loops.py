"""Loops of the form `for (i = start; i < end; i += stride)`, which end only at that test."""

from weftcl.compiler.analysis.induction import find_counters
from weftcl.compiler.ir.cfg import Graph, Loop
from weftcl.compiler.ir.values import Block, Constant, Instruction, Value
from weftcl.protocol.tuples import NamedTuple


class CountedLoop(NamedTuple):
    latch: Block
    counter: Instruction
    step: Instruction
    test: Instruction

    @property
    def before(self) -> Block:
        return self.counter.blocks[self.counter.blocks[0] is self.latch]

    @property
    def stride(self) -> Value:
        return self.step.operands[self.step.operands[0] is self.counter]

    @property
    def end(self) -> Value:
        return self.test.operands[1]

    @property
    def is_strided(self) -> bool:
        """Whether the counter may jump past the end and wrap, so that LLVM cannot count trips."""
        stride = self.stride
        return not (isinstance(stride, Constant) and (stride.number == 1 or self.step.flags))


def as_counted(graph: Graph, loop: Loop, may_test_counter: bool = False) -> CountedLoop | None:
    """The test compares the step. If the end is a constant, LLVM makes it compare the counter."""
    exits = [b for b in loop.blocks if not all(graph.contains(loop, s) for s in b.successors)]
    if len(graph.predecessors[loop.header]) != 2 or exits != loop.latches:
        return None
    (latch,) = exits
    test = latch.terminator.operands[0]
    if not isinstance(test, Instruction) or test.op != "icmp" or test.detail not in ("slt", "ult"):
        return None
    if latch.successors[0] is not loop.header:
        return None
    for phi, counter in find_counters(loop).items():
        step = counter.advance
        is_tested = test.operands[0] is step or (may_test_counter and test.operands[0] is phi)
        if step.op == "add" and step is counter.at_latch and is_tested:
            found = CountedLoop(latch, phi, step, test)
            return found if {found.stride, found.end}.isdisjoint(loop.instructions()) else None
    return None
