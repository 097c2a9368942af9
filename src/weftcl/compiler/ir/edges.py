"""Change a function's edges, and keep its phis right."""

from collections.abc import Iterable, Sequence

from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.types import I32
from weftcl.compiler.ir.values import Block, Function, Instruction, Value, constant, undefined

Edge = tuple[Block, Block]


def retarget(source: Block, old: Block, new: Block) -> None:
    source.terminator.blocks = [new if block is old else block for block in source.successors]


def incoming(phi: Instruction, source: Block) -> Value:
    return phi.operands[phi.blocks.index(source)]


def take_incoming(phi: Instruction, source: Block) -> Value:
    """Remove the entry for `source` from a phi, and return its value."""
    index = phi.blocks.index(source)
    del phi.blocks[index]
    return phi.operands.pop(index)


def add_incoming(phi: Instruction, value: Value, source: Block) -> None:
    phi.operands.append(value)
    phi.blocks.append(source)


def split_block(function: Function, block: Block, index: int) -> Block:
    """Move the instructions from `index` on into a new block. The old one has no terminator."""
    rest = function.new_block()
    block.instructions, rest.instructions = block.instructions[:index], block.instructions[index:]
    for successor in rest.successors:
        for phi in successor.phis():
            phi.blocks = [rest if source is block else source for source in phi.blocks]
    return rest


def merge_edges(function: Function, sources: Sequence[Block], target: Block) -> Block:
    """Put one new block between `sources` and `target`."""
    build = Builder(function)
    for phi in target.phis():
        merged = build.phi(phi.type, *((take_incoming(phi, source), source) for source in sources))
        if all(value is merged.operands[0] for value in merged.operands):
            add_incoming(phi, build.block.instructions.pop().operands[0], build.block)
        else:
            add_incoming(phi, merged, build.block)
    build.jump(target)
    for source in sources:
        retarget(source, target, build.block)
    return build.block


class Hub:
    """One block through which several edges now pass. It has phis, and as yet no terminator."""

    def __init__(self, function: Function, edges: Sequence[Edge]) -> None:
        self.build = Builder(function)
        self.block = self.build.block
        self.edges = edges
        self.sources: list[Block] = []
        """For each edge, the block that now jumps to the hub."""
        for source, target in edges:
            if self.block in source.successors:  # A phi can tell edges apart only by their source.
                source = merge_edges(function, [source], target)
            retarget(source, target, self.block)
            self.sources.append(source)
        self._carried: dict[Instruction, Value] = {}
        for target in dict.fromkeys(target for _, target in edges):
            for phi in target.phis():
                self._carried[phi] = self.phi(
                    take_incoming(phi, source) if aim is target else undefined(phi.type)
                    for source, (_, aim) in zip(self.sources, edges, strict=True)
                )

    def phi(self, values: Iterable[Value]) -> Instruction:
        """A value for each edge."""
        operands = list(values)
        phi = Instruction("phi", operands[0].type, operands, blocks=self.sources)
        self.block.instructions.insert(0, phi)
        return phi

    def connect(self, source: Block, target: Block) -> None:
        """Give the phis of `target` their values, for a new edge from `source`."""
        for phi in target.phis():
            add_incoming(phi, self._carried[phi], source)

    def dispatch(self, build: Builder, targets: Sequence[Block]) -> None:
        """End the builder's block with branches to the target that control was bound for."""
        numbers = {target: constant(I32, number) for number, target in enumerate(targets)}
        if len(targets) > 1:
            bound_for = self.phi(numbers.get(aim) or undefined(I32) for _, aim in self.edges)
        for target in targets[:-1]:
            rest = build.function.new_block()
            build.branch(build.icmp("eq", bound_for, numbers[target]), target, rest)
            self.connect(build.block, target)
            build.block = rest
        build.jump(targets[-1])
        self.connect(build.block, targets[-1])


def clone_blocks(blocks: Sequence[Block], values: dict[Value, Value]) -> dict[Block, Block]:
    """Copy blocks, with `values` in place of their keys. The copied instructions join `values`."""
    twins = {block: Block() for block in blocks}
    for block, twin in twins.items():
        twin.instructions = [inst.copy(inst.operands) for inst in block.instructions]
        values.update(zip(block.instructions, twin.instructions, strict=True))
    for twin in twins.values():
        for inst in twin.instructions:
            inst.operands = [values.get(operand, operand) for operand in inst.operands]
            if inst.blocks:
                inst.blocks = [twins.get(block, block) for block in inst.blocks]
    return twins


def clone_function(function: Function) -> Function:
    """The copy shares the parameters."""
    blocks = list(clone_blocks(function.blocks, {}).values())
    return Function(function.name, function.result, function.parameters, blocks)
