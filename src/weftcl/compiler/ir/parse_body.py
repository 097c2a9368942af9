"""Read a function's instructions. `values.py` says how they differ from LLVM's."""

import re
from collections import defaultdict
from collections.abc import Callable

from weftcl.compiler.ir import ops
from weftcl.compiler.ir.loop_hints import hint_in
from weftcl.compiler.ir.plans import parse_plan
from weftcl.compiler.ir.tokens import ParseError, Tokens
from weftcl.compiler.ir.types import (
    I1,
    I64,
    PTR,
    ArrayType,
    StructType,
    Type,
    VectorType,
    vector,
)
from weftcl.compiler.ir.values import (
    Block,
    Constant,
    Function,
    Instruction,
    Module,
    Value,
    constant,
    constant_vector,
    literal,
    number_of,
    splat,
)

# Fast-math flags are dropped, so that every variant of a kernel rounds alike.
_FAST_MATH = frozenset({"fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"})
_FLAGS = frozenset({"nsw", "nuw", "nusw", "exact", "disjoint", "nneg", "inbounds", "samesign"})
_ACCESS_FLAGS = frozenset({"atomic", "volatile", "weak"})
_ORDERINGS = frozenset({"unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"})
_VALUE_WORDS = (
    ops.CASTS
    | ops.BINARY
    | {"true", "false", "null", "poison", "undef", "zeroinitializer", "splat", "getelementptr"}
)
_TYPE_SUFFIX = re.compile(r"(?:\.(?:v\d+)?[ifp]\d+)+$")
_TARGET_INTRINSICS = ("llvm.nvvm.", "llvm.x86.", "llvm.aarch64.")
_HINTS = ("@llvm.lifetime.", "@llvm.assume", "@llvm.experimental.noalias.", "#dbg_")
_LONGEST_CHAIN = 48
"""The analyses of branches take time in the square of a chain's length."""
_SWITCH = re.compile(r"  switch .*\[\n(?:    .*\n)*  \]")
_NOTES = re.compile(r"(?= ; )(?: ; (?P<plan>[A-Z]\w+\([^;]*\)))?(?: ; if (?P<mask>[%\w]+))?$")


def parse_body(
    function: Function, names: list[str], module: Module, named_type: Callable[[str], Type]
) -> None:
    reader = _Reader(function, dict(zip(names, function.parameters, strict=True)), module)
    source = _SWITCH.sub(lambda match: match[0].replace("\n", " "), function.source)
    if source.startswith(" "):  # The entry has the first number that no parameter took.
        source = f"{sum(name[1:].isdigit() for name in names)}:\n{source}"
    hints = [hint for hint in _HINTS if hint in source]
    for line in source.split("\n"):
        if line[:1] == " ":
            if line.strip() and not any(map(line.__contains__, hints)):
                reader.read_line(line, named_type)
        elif line and line[0] != ";":
            reader.start_block("%" + Tokens(line, named_type).take())
    reader.finish()


def _rare_side(module: Module, attached: str) -> tuple[int, ...]:
    node = attached.partition("prof !")[2]
    if not node.startswith("{"):
        node = module.metadata[int(node.partition(",")[0])]
    weights = [int(weight) % 2**32 for weight in re.findall(r"i32 (-?\d+)", node)]
    return tuple(side for side in range(2) if weights[side] * 100 < weights[1 - side])


class _Reader:
    def __init__(self, function: Function, values: dict[str, Value], module: Module) -> None:
        self.function = function
        self.module = module
        self.values = values
        self.labels: defaultdict[str, Block] = defaultdict(Block)
        self.block = Block()
        self.expressions: list[Instruction] = []
        self.switch_edges: dict[tuple[Block, Block], list[Block]] = {}

    def start_block(self, label: str) -> None:
        self.block = self.labels[label]
        self.function.blocks.append(self.block)

    def finish(self) -> None:
        self.function.blocks[0].instructions[:0] = self.expressions
        for block in self.function.blocks:
            for phi in block.phis():
                incoming = {
                    test: value
                    for source, value in zip(phi.blocks, phi.operands, strict=True)
                    for test in self.switch_edges.get((source, block), [source])
                }
                phi.blocks, phi.operands = list(incoming), list(incoming.values())

    def read_line(self, line: str, named_type: Callable[[str], Type]) -> None:
        notes = _NOTES.search(line) if " ; " in line else None
        code, _, attached = (line[: notes.start()] if notes else line).partition(", !")
        place = attached.partition("dbg !")[2].partition(",")[0]
        inst = self._instruction(Tokens(code, named_type), int(place or 0))
        if inst.op == "br" and attached:
            inst.detail = hint_in(attached)
            if inst.operands and "prof !" in attached:
                inst.numbers = _rare_side(self.module, attached)
        if notes and notes["plan"]:
            inst.plan = parse_plan(notes["plan"])
        if notes and notes["mask"]:
            inst.operands.append(self._value(Tokens(notes["mask"], named_type), I1))
            inst.masked = True

    def _instruction(self, tokens: Tokens, place: int) -> Instruction:
        name = ""
        if tokens.words[1] == "=":
            name, tokens.at = tokens.words[0], 2
        inst = self._operation(tokens, self.block.instructions)
        inst.place = place
        if name:
            announced = self.values.setdefault(name, inst)
            if announced is not inst:  # Earlier uses hold a blank instruction: fill it in.
                assert isinstance(announced, Instruction)
                for field in Instruction.__slots__:
                    setattr(announced, field, getattr(inst, field))
                inst = announced
        self.block.instructions.append(inst)
        return inst

    def _operation(self, tokens: Tokens, earlier: list[Instruction]) -> Instruction:
        """Read one operation. If it takes several instructions, the others join `earlier`."""
        op = tokens.take()
        if op in ("tail", "notail", "musttail"):
            op = tokens.take()
        tokens.take_while(_FAST_MATH)
        flags = " ".join(tokens.take_while(_FLAGS))
        tokens.accept("(")
        if op in ops.BINARY or op in ("icmp", "fcmp"):
            predicate = "" if op in ops.BINARY else tokens.take()
            left = self._typed(tokens)
            tokens.take()
            right = self._typed(tokens) if earlier is self.expressions else None
            operands = [left, right or self._value(tokens, left.type)]
            type = left.type.with_scalar(I1) if predicate else left.type
            return Instruction(op, type, operands, predicate, flags)
        if op in ops.CASTS:
            source = self._typed(tokens)
            tokens.take()
            return Instruction(op, tokens.type(), [source], flags=flags)
        if op == "getelementptr":
            return self._gep(tokens, "inbounds" if "inbounds" in flags else "", earlier)
        if op in ops.ACCESSES or op == "fence":
            return self._access(op, tokens)
        reader = _READERS.get(op)
        if reader is None:
            raise ParseError(f"unknown instruction {op!r}")
        return reader(self, op, tokens)

    def _typed(self, tokens: Tokens) -> Value:
        return self._value(tokens, tokens.type())

    def _typed_list(self, tokens: Tokens) -> list[Value]:
        values = [self._typed(tokens)]
        while tokens.peek() == "," and tokens.words[tokens.at + 1][0] not in "0123456789a":
            tokens.take()
            values.append(self._typed(tokens))
        return values

    def _value(self, tokens: Tokens, type: Type) -> Value:
        word = tokens.take()
        if word[0] == "%":
            if word not in self.values:
                self.values[word] = Instruction("", type)
            return self.values[word]
        if word[0] == "@":
            if word not in self.module.globals:
                raise ParseError(f"{word} is used as a value")
            return self.module.globals[word]
        if word in ("<", "[", "{"):
            return self._composite(tokens, type, word)
        if word == "splat":
            tokens.take()
            element = self._typed(tokens)
            tokens.take()
            assert isinstance(element, Constant) and isinstance(type, VectorType)
            return splat(element, type.count)
        if word == "getelementptr" or word in ops.CASTS or word in ops.BINARY:
            tokens.at -= 1
            expression = self._operation(tokens, self.expressions)
            tokens.take()
            self.expressions.append(expression)
            return expression
        return literal(type, word)

    def _composite(self, tokens: Tokens, type: Type, opening: str) -> Value:
        packed = opening == "<" and tokens.accept("{")
        elements = self._typed_list(tokens)
        tokens.at += 1 + packed
        if isinstance(type, VectorType):
            constants = [element for element in elements if isinstance(element, Constant)]
            if len(constants) == len(elements):
                return constant_vector(constants)
        whole: Value = literal(type, "poison")
        for index, element in enumerate(elements):
            if isinstance(type, VectorType):
                whole = Instruction("insertelement", type, [whole, element, constant(I64, index)])
            else:
                whole = Instruction("insertvalue", type, [whole, element], numbers=(index,))
            self.expressions.append(whole)
        return whole

    def _gep(self, tokens: Tokens, flags: str, earlier: list[Instruction]) -> Instruction:
        outer: Type = ArrayType(tokens.type(), 0)
        tokens.take()
        base, *indices = self._typed_list(tokens)
        steps, offset = [], 0
        for index in indices:
            number = number_of(index)
            if isinstance(outer, StructType):
                assert number is not None
                offset, outer = offset + outer.offsets[number], outer.fields[number]
                continue
            assert isinstance(outer, ArrayType | VectorType)
            outer = outer.element
            if number is None:
                steps.append((index, outer.size))
            else:
                offset += number * outer.size
        if offset or not steps:
            # Moving the constant part last can take a partial sum out of bounds.
            flags = flags if offset >= 0 or not steps else ""
            steps.append((constant(I64, offset), 1))
        chain = []
        for index, scale in steps:
            type = index.type.with_scalar(base.type.scalar)
            type = base.type if isinstance(base.type, VectorType) else type
            base = Instruction("gep", type, [base, index], flags=flags, numbers=(scale,))
            chain.append(base)
        earlier.extend(chain[:-1])
        return chain[-1]

    def _access(self, op: str, tokens: Tokens) -> Instruction:
        flags = [flag for flag in tokens.take_while(_ACCESS_FLAGS) if flag != "weak"]
        inst = Instruction(op, flags=" ".join(flags))
        if op == "atomicrmw":
            inst.detail = tokens.take()
        if op == "load":
            inst.type = tokens.type()
            tokens.take()
        if op != "fence":
            inst.operands = self._typed_list(tokens)
        if op == "atomicrmw":
            inst.type = inst.operands[1].type
        elif op == "cmpxchg":
            inst.type = StructType([inst.operands[1].type, I1])
        scope = ""
        if tokens.accept("syncscope"):
            scope = f"syncscope({tokens.words[tokens.at + 1]}) "
            tokens.skip_parentheses()
        inst.ordering = scope + " ".join(tokens.take_while(_ORDERINGS))
        if tokens.accept(",") and tokens.accept("align"):
            inst.align = int(tokens.take())
        return inst

    def _call(self, op: str, tokens: Tokens) -> Instruction:
        tokens.skip_to_type()
        inst = Instruction(op, tokens.type())
        tokens.skip_parentheses()
        start = tokens.at
        tokens.at = tokens.words.index("(", start)
        if tokens.words[start] == "asm":
            inst.detail = " ".join(tokens.words[start : tokens.at])
        else:
            name = tokens.words[start][1:]
            callee = self.module.functions.get(name)
            if callee is None and name.startswith("llvm."):  # LLVM knows these undeclared too.
                callee = Function(name, inst.type)
            if callee is None:
                raise ParseError("a call through a pointer")
            inst.detail = callee.name
            if callee.name.startswith("llvm.") and not callee.name.startswith(_TARGET_INTRINSICS):
                inst.detail = _TYPE_SUFFIX.sub("", callee.name)
            # A function of the library may loop or fault on arguments that no caller passes.
            if "memory(none)" in callee.attributes and not callee.source:
                is_collective = (
                    callee.name.startswith("llvm.") and "convergent" in callee.attributes
                )
                inst.flags = "" if is_collective else "pure"
        tokens.take()
        while not tokens.accept(")"):
            type = tokens.type()
            while (word := tokens.peek())[0].isalpha() and word not in _VALUE_WORDS:
                tokens.take()
                if word == "align":
                    inst.numbers += (int(tokens.take()),)
                tokens.skip_parentheses()
            inst.operands.append(self._value(tokens, type))
            tokens.accept(",")
        inst.align, inst.numbers = min(inst.numbers, default=0), ()
        if inst.detail.startswith("llvm.mem") and inst.align:
            pointers = sum(operand.type.text.startswith("ptr") for operand in inst.operands)
            inst.align = inst.align if tokens.words.count("align") == pointers else 0
        return inst

    def _phi(self, op: str, tokens: Tokens) -> Instruction:
        inst = Instruction(op, tokens.type())
        while tokens.accept("["):
            inst.operands.append(self._value(tokens, inst.type))
            inst.blocks.append(self.labels[tokens.words[tokens.at + 1]])
            tokens.at += 3
            tokens.accept(",")
        return inst

    def _branch(self, op: str, tokens: Tokens) -> Instruction:
        condition = [] if tokens.peek() == "label" else [self._typed(tokens)]
        words = tokens.words
        targets = [self.labels[words[at + 1]] for at, word in enumerate(words) if word == "label"]
        if len(targets) == 2 and targets[0] is targets[1]:
            return Instruction(op, blocks=targets[:1])
        return Instruction(op, operands=condition, blocks=targets)

    def _switch(self, op: str, tokens: Tokens) -> Instruction:
        """A switch becomes a tree of chains of tests. LLVM rebuilds the uniform chains."""
        selector = self._typed(tokens)
        default = self.labels[tokens.words[tokens.at + 2]]
        tokens.at += 4
        cases: list[tuple[Value, Block]] = []
        while not tokens.accept("]"):
            number = self._typed(tokens)
            if (target := self.labels[tokens.words[tokens.at + 2]]) is not default:
                cases.append((number, target))
            tokens.at += 3
        source, pending = self.block, [(self.block, cases)]
        if len(cases) > _LONGEST_CHAIN:
            cases.sort(key=lambda case: number_of(case[0]) or 0)
        while pending:
            self.block, cases = pending.pop()
            if len(cases) <= _LONGEST_CHAIN:
                self._test_in_turn(source, selector, cases)
                self.switch_edges.setdefault((source, default), []).append(self.block)
                self.block.instructions.append(Instruction("br", blocks=[default]))
                continue
            middle, halves = len(cases) // 2, [self.function.new_block() for _ in range(2)]
            is_low = Instruction("icmp", I1, [selector, cases[middle][0]], "slt")
            self.block.instructions += [is_low, Instruction("br", operands=[is_low], blocks=halves)]
            pending += zip(halves, (cases[:middle], cases[middle:]), strict=True)
        return self.block.instructions.pop()

    def _test_in_turn(
        self, source: Block, selector: Value, cases: list[tuple[Value, Block]]
    ) -> None:
        by_target = defaultdict(list)
        for number, target in cases:
            by_target[target].append(number)
        for target, numbers in by_target.items():
            found = None
            for number in numbers:
                test = Instruction("icmp", I1, [selector, number], "eq")
                self.block.instructions.append(test)
                if found:
                    test = Instruction("or", I1, [found, test])
                    self.block.instructions.append(test)
                found = test
            assert found is not None
            rest = self.function.new_block()
            self.block.instructions.append(
                Instruction("br", operands=[found], blocks=[target, rest])
            )
            self.switch_edges.setdefault((source, target), []).append(self.block)
            self.block = rest

    def _return(self, op: str, tokens: Tokens) -> Instruction:
        has_value = tokens.peek() not in ("void", "")
        return Instruction(op, operands=[self._typed(tokens)] if has_value else [])

    def _alloca(self, op: str, tokens: Tokens) -> Instruction:
        size = tokens.type().size
        if tokens.words[tokens.at + 1] != "align":
            tokens.take()
            count = number_of(self._typed(tokens))
            if count is None:
                raise ParseError("an array whose size is not a constant")
            size *= count
        return Instruction(op, PTR, numbers=(size,), align=int(tokens.words[tokens.at + 2]))

    def _on_values(self, op: str, tokens: Tokens) -> Instruction:
        """The operations whose operands are a plain list."""
        operands = self._typed_list(tokens)
        inst = Instruction(op, operands[1 if op == "select" else 0].type, operands)
        while tokens.accept(","):
            inst.numbers += (int(tokens.take()),)
        if op == "extractelement":
            inst.type = inst.type.scalar
        elif op == "extractvalue":
            for index in inst.numbers:
                assert isinstance(inst.type, StructType | ArrayType)
                whole = inst.type
                inst.type = whole.fields[index] if isinstance(whole, StructType) else whole.element
        elif op == "shufflevector":
            lanes = inst.operands.pop()
            assert isinstance(lanes, Constant) and isinstance(lanes.type, VectorType)
            picks = (lanes.element(index).number for index in range(lanes.type.count))
            inst.numbers = tuple(-1 if pick is None else pick for pick in picks)
            inst.type = vector(inst.type.scalar, lanes.type.count)
        return inst


_READERS: dict[str, Callable[[_Reader, str, Tokens], Instruction]] = {
    "call": _Reader._call,
    "phi": _Reader._phi,
    "br": _Reader._branch,
    "switch": _Reader._switch,
    "ret": _Reader._return,
    "unreachable": _Reader._return,
    "alloca": _Reader._alloca,
    **dict.fromkeys(
        (
            *("select", "fneg", "freeze", "extractvalue", "insertvalue"),
            *("any", "first_lane"),
            *("extractelement", "insertelement", "shufflevector"),
        ),
        _Reader._on_values,
    ),
}
