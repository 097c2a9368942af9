"""Append instructions to a block."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from weftcl.compiler.ir import ops
from weftcl.compiler.ir.fold import fold
from weftcl.compiler.ir.types import I1, I32, I64, PTR, VOID, Type, VectorType, vector
from weftcl.compiler.ir.values import (
    Block,
    Constant,
    Function,
    Instruction,
    Value,
    constant,
    literal,
    splat,
)


class Builder:
    """Where a value may be an `int`, it stands for a constant of the other operand's type."""

    def __init__(self, function: Function, block: Block | None = None) -> None:
        self.function = function
        self.block = block or function.new_block()
        self.place = 0

    def append(self, inst: Instruction) -> Instruction:
        inst.place = inst.place or self.place
        self.block.instructions.append(inst)
        return inst

    def emit(self, inst: Instruction) -> Value:
        """Append an instruction, unless a value at hand equals it."""
        return fold(inst) or self.append(inst)

    def binary(self, op: str, left: Value, right: Value | int, flags: str = "") -> Value:
        return self.emit(Instruction(op, left.type, [left, _like(left, right)], flags=flags))

    def add(self, left: Value, right: Value | int, flags: str = "") -> Value:
        return self.binary("add", left, right, flags)

    def mul(self, left: Value, right: Value | int, flags: str = "") -> Value:
        return self.binary("mul", left, right, flags)

    def invert(self, value: Value) -> Value:
        return self.binary("xor", value, -1)

    def icmp(self, predicate: str, left: Value, right: Value | int) -> Value:
        operands = [left, _like(left, right)]
        return self.emit(Instruction("icmp", left.type.with_scalar(I1), operands, predicate))

    def select(self, condition: Value, if_true: Value, if_false: Value | int) -> Value:
        operands = [condition, if_true, _like(if_true, if_false)]
        return self.emit(Instruction("select", if_true.type, operands))

    def extreme(self, kind: str, left: Value, right: Value | int) -> Value:
        """`kind` is `smin`, `smax`, `umin` or `umax`."""
        return self.pure_call(f"llvm.{kind}", left.type, left, _like(left, right))

    def updated(self, operation: str, old: Value, given: Value) -> Value:
        """What an atomic operation on integers or floats leaves in memory."""
        if operation in ops.ATOMIC_EXTREMES:
            return self.extreme(ops.ATOMIC_EXTREMES[operation], old, given)
        return given if operation == "xchg" else self.binary(operation, old, given)

    def freeze(self, value: Value) -> Value:
        return self.emit(Instruction("freeze", value.type, [value]))

    def cast(self, op: str, value: Value, type: Type, flags: str = "") -> Value:
        return value if value.type is type else self.emit(Instruction(op, type, [value], "", flags))

    def resize(self, value: Value, type: Type, signed: bool = False) -> Value:
        """An integer at another width."""
        extend = "sext" if signed else "zext"
        return self.cast("trunc" if type.bits < value.type.bits else extend, value, type)

    def gep(self, base: Value, index: Value | int, scale: int = 1, flags: str = "") -> Value:
        index = constant(I64, index) if isinstance(index, int) else index
        type = index.type.with_scalar(base.type.scalar) if base.type is base.type.scalar else None
        return self.emit(Instruction("gep", type or base.type, [base, index], "", flags, (scale,)))

    def alloca(self, size: int, align: int) -> Instruction:
        inst = Instruction("alloca", PTR, numbers=(size,), align=align)
        self.function.blocks[0].instructions.insert(0, inst)
        return inst

    def load(self, type: Type, address: Value, align: int = 0) -> Instruction:
        return self.append(Instruction("load", type, [address], align=align or type.align))

    def store(self, value: Value, address: Value, align: int = 0) -> Instruction:
        align = align or value.type.align
        return self.append(Instruction("store", VOID, [value, address], align=align))

    def call(self, name: str, type: Type, *arguments: Value, align: int = 0) -> Instruction:
        return self.append(Instruction("call", type, arguments, name, align=align))

    def pure_call(self, name: str, type: Type, *arguments: Value) -> Instruction:
        return self.append(Instruction("call", type, arguments, name, "pure"))

    def extract(self, source: Value, index: Value | int) -> Value:
        if isinstance(index, int):
            if isinstance(source, Constant):
                return source.element(index)
            index = constant(I32, index)
        return self.append(Instruction("extractelement", source.type.scalar, [source, index]))

    def insert(self, target: Value, element: Value, index: Value | int) -> Value:
        index = constant(I32, index) if isinstance(index, int) else index
        return self.append(Instruction("insertelement", target.type, [target, element, index]))

    def shuffle(self, first: Value, lanes: Sequence[int], second: Value | None = None) -> Value:
        """Lanes of `first` followed by `second`. Lane -1 is poison."""
        type = vector(first.type.scalar, len(lanes))
        if type is first.type and list(lanes) == list(range(len(lanes))):
            return first
        operands = [first, second or literal(first.type, "poison")]
        return self.append(Instruction("shufflevector", type, operands, numbers=tuple(lanes)))

    def splat(self, value: Value, count: int) -> Value:
        if isinstance(value, Constant):
            return splat(value, count)
        single = self.insert(literal(vector(value.type, count), "poison"), value, 0)
        return self.shuffle(single, [0] * count)

    def pack(self, elements: Sequence[Value]) -> Value:
        packed: Value = literal(vector(elements[0].type, len(elements)), "poison")
        for index, element in enumerate(elements):
            packed = self.insert(packed, element, index)
        return packed

    def reduce(self, operation: str, value: Value) -> Value:
        """Combine the elements of a vector by `or`, `add`, `smax` and so on."""
        if not isinstance(value.type, VectorType):
            return value
        return self.pure_call(f"llvm.vector.reduce.{operation}", value.type.element, value)

    def phi(self, type: Type, *incoming: tuple[Value, Block]) -> Instruction:
        values, sources = [value for value, _ in incoming], [block for _, block in incoming]
        return self.append(Instruction("phi", type, values, blocks=sources))

    def jump(self, target: Block) -> None:
        self.append(Instruction("br", blocks=[target]))

    def branch(
        self, condition: Value, if_true: Block, if_false: Block, likely: bool | None = None
    ) -> None:
        """`likely` is what the condition nearly always is."""
        rare = () if likely is None else (int(likely),)
        self.append(Instruction("br", VOID, [condition], numbers=rare, blocks=[if_true, if_false]))

    def ret(self, *value: Value) -> None:
        self.append(Instruction("ret", operands=value))

    def either(
        self,
        condition: Value,
        if_true: Callable[[], Sequence[Value]],
        if_false: Callable[[], Sequence[Value]],
        likely: bool | None = None,
    ) -> list[Value]:
        """Branch to code that the two functions build, and merge the values that they return."""
        arms = [self.function.new_block(), self.function.new_block()]
        join = self.function.new_block()
        self.branch(condition, arms[0], arms[1], likely)
        ends = []
        for self.block, build in zip(arms, (if_true, if_false), strict=True):
            ends.append([(value, self.block) for value in build()])
            self.jump(join)
        self.block = join
        return [self.phi(pair[0][0].type, *pair) for pair in zip(*ends, strict=True)]

    @contextmanager
    def when(self, condition: Value) -> Iterator[None]:
        """What is built inside runs if `condition` holds."""
        body, join = self.function.new_block(), self.function.new_block()
        self.branch(condition, body, join)
        self.block = body
        yield
        self.jump(join)
        self.block = join

    @contextmanager
    def count(
        self, start: Value | int, end: Value, step: int = 1, hint: str = ""
    ) -> Iterator[Value]:
        """What is built inside runs for `start`, and for each further step below `end`."""
        before, header = self.block, self.function.new_block()
        self.jump(header)
        self.block = header
        counter = self.phi(end.type, (_like(end, start), before))
        yield counter
        following = self.add(counter, step, "nuw nsw")
        counter.operands.append(following)
        counter.blocks.append(self.block)
        after = self.function.new_block()
        self.branch(self.icmp("ult", following, end), header, after)
        self.block.terminator.detail = hint
        self.block = after

    @contextmanager
    def each_set_bit(self, bits: Value) -> Iterator[Value]:
        """What is built inside runs for the number of each bit that is set, the lowest first."""
        with self.when(self.icmp("ne", bits, 0)):
            before, header = self.block, self.function.new_block()
            self.jump(header)
            self.block = header
            left = self.phi(bits.type, (bits, before))
            yield self.pure_call("llvm.cttz", bits.type, left, constant(I1, 1))
            rest = self.binary("and", left, self.add(left, -1))
            left.operands.append(rest)
            left.blocks.append(self.block)
            after = self.function.new_block()
            self.branch(self.icmp("ne", rest, 0), header, after)
            self.block = after

    def repeat(
        self,
        initial: Sequence[Value],
        goes_on: Callable[[Sequence[Value]], Value],
        advance: Callable[[Sequence[Value]], Sequence[Value]],
    ) -> list[Value]:
        """A `while` loop, in which `advance` builds the next values. Return the last ones."""
        before = self.block
        header, body, after = (self.function.new_block() for _ in range(3))
        self.jump(header)
        self.block = header
        phis = [self.phi(value.type, (value, before)) for value in initial]
        self.branch(goes_on(phis), body, after)
        self.block = body
        for phi, value in zip(phis, advance(phis), strict=True):
            phi.operands.append(value)
            phi.blocks.append(self.block)
        self.jump(header)
        self.block = after
        return [*phis]


def _like(other: Value, value: Value | int) -> Value:
    return constant(other.type, value) if isinstance(value, int) else value


@contextmanager
def before_terminator(function: Function, block: Block) -> Iterator[Builder]:
    """For straight code at the end of a block that is complete."""
    terminator = block.instructions.pop()
    yield Builder(function, block)
    block.instructions.append(terminator)


def rewrite(function: Function, expand: Callable[[Builder, Instruction], Value | None]) -> None:
    """Offer each instruction to `expand`, which may build code, with branches, in front of it.

    `expand` returns the value that replaces the instruction (any value, for one with no result),
    or None to keep it.
    """
    replacements: dict[Value, Value] = {}
    last_piece: dict[Block, Block] = {}
    original = [(block, block.instructions) for block in function.blocks]
    for block, _ in original:
        block.instructions = []
    for block, instructions in original:
        build = Builder(function, block)
        for inst in instructions:
            build.place = inst.place
            replacement = expand(build, inst)
            if replacement is None:
                build.block.instructions.append(inst)
            else:
                replacements[inst] = replacement
        if build.block is not block:
            last_piece[block] = build.block
    if last_piece:
        for _, instructions in original:
            for inst in instructions:
                if inst.op == "phi":
                    inst.blocks = [last_piece.get(source, source) for source in inst.blocks]
    function.replace(replacements)
