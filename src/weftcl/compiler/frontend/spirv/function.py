"""Write one function: its signature, blocks, phis, calls and source lines."""

from collections import defaultdict

from weftcl.compiler.frontend.spirv.binary import Instruction, Malformed, invalid
from weftcl.compiler.frontend.spirv.body import Body, Operation, Output
from weftcl.compiler.frontend.spirv.grammar import OPCODES
from weftcl.compiler.frontend.spirv.instructions import HANDLERS, WITHOUT_RESULT
from weftcl.compiler.frontend.spirv.instructions.work_items import built_in_value
from weftcl.compiler.frontend.spirv.types import VOID, Type, Value, pointer
from weftcl.compiler.ir.types import PRIVATE

_HINTS = frozenset(
    {"Nop", "SelectionMerge", "LoopControlINTEL", "LifetimeStart", "LifetimeStop", "AssumeTrueKHR"}
)
_TERMINATORS = ("Branch", "BranchConditional", "Switch", "Return", "ReturnValue", "Unreachable")
_LOOP_HINTS = {1: "unroll.enable", 2: "unroll.disable"}
_DEBUG_SETS = ("NonSemantic.", "OpenCL.DebugInfo.", "SPIRV.debug", "DebugInfo")
_SHADER_DEBUG_SET, _DEBUG_LINE = "NonSemantic.Shader.DebugInfo.", 103
_PLAIN_ATTRIBUTES = {"Zext": "zeroext", "Sext": "signext", "NoAlias": "noalias"}
_FAULTS = (Malformed, LookupError, ValueError)
"""Operands that are not there raise the latter two, where they are taken apart."""


class Signature:
    def __init__(self, output: Output, id: int) -> None:
        declarations, binary = output.declarations, output.declarations.binary
        if id not in binary.functions:
            raise Malformed(f"%{id} is no function; was the module cut short?")
        extent = binary.functions[id]
        self.result = declarations.type(binary.read(extent.start).operands[0])
        self.linkage, self.symbol = declarations.symbol(id)
        self.parameters: dict[int, Type] = {}
        self.spelled: list[str] = []
        """Each parameter's type with its attributes."""
        for name, operands, _ in map(binary.read, extent.outline):
            if name != "FunctionParameter":
                break
            type_id, parameter = operands
            type = self.parameters[parameter] = declarations.type(type_id)
            decorations = binary.decorations[parameter]
            words = [word for key, word in _PLAIN_ATTRIBUTES.items() if key in decorations]
            if "ByVal" in decorations:
                alignment = declarations.alignment(parameter, type.pointee)
                words = [f"byval({type.pointee}) align {alignment}"]
            self.spelled.append(" ".join([type.text, *words]))

    def call(self, arguments: list[str]) -> str:
        passed = (f"{type} {text}" for type, text in zip(self.spelled, arguments, strict=True))
        return f"call spir_func {self.result} {self.symbol}({', '.join(passed)})"


class FunctionWriter(Body):
    def __init__(self, output: Output, id: int, signatures: dict[int, Signature]) -> None:
        super().__init__(output)
        self._declarations, self._binary = output.declarations, output.declarations.binary
        self._signatures, self._id = signatures, id
        self._extent = self._binary.functions[id]
        self._prologue: list[str] = []
        self._phis: list[tuple[Instruction, int, list[str], int]] = []
        """Each with its block's label, and the list and index of the line that waits for it."""
        self._edges: defaultdict[int, list[int]] = defaultdict(list)
        """The sources of each block, once for each edge."""
        self._loops: dict[int, str] = {}
        self._subprogram = ""
        self._label = 0
        self._starts: dict[int, int] = {}
        self._pending: list[int] = []

    def write(self, is_outline: bool = False) -> str:
        """An outline has only the variables and the calls, which tell what a kernel needs."""
        inst = self._binary.read(self._extent.start)
        try:
            signature = self._signature(self._id)
            if not self._extent.blocks:
                parameters = ", ".join(signature.spelled)
                return f"declare spir_func {signature.result} {signature.symbol}({parameters})"
            self.known = {id: self.fresh(type) for id, type in signature.parameters.items()}
            names = [value.text for value in self.known.values()]
            code = self._outline() if is_outline else self._blocks()
        except _FAULTS as fault:
            raise invalid(inst, fault) from None
        parameters = ", ".join(map(" ".join, zip(signature.spelled, names, strict=True)))
        header = f"define {signature.linkage}spir_func {signature.result} {signature.symbol}"
        header += f"({parameters}) convergent nounwind"
        code = [*self._prologue, *code]
        if self._subprogram:  # LLVM then demands a place for every call.
            header += f" !dbg {self._subprogram}"
            nowhere = self.output.metadata.node(f"!DILocation(line: 0, scope: {self._subprogram})")
            code = [
                line if line[0] != " " or ", !dbg !" in line else f"{line}, !dbg {nowhere}"
                for line in code
            ]
        return "\n".join([header + " {", *code, "}"])

    def compute(self, id: int) -> Value:
        """Its instructions go in front of the function's own."""
        name, (type_id, _, *operands), _ = self._binary.read(self._binary.definitions[id])
        type, decorations = self._declarations.type(type_id), self._binary.decorations[id]
        outer, self.lines = self.lines, self._prologue
        if name == "Variable":
            variable = self._allocate(id, pointer(PRIVATE, type.pointee))
            content = built_in_value(self, decorations["BuiltIn"][0], type.pointee)
            self.do(f"store {content}, {variable}")
            # Older producers give built-ins other storage classes than Input.
            value = self.cast_pointer(variable, type)
        else:
            if name.endswith("ConstantComposite"):
                name = "CompositeConstruct"
            elif name == "SpecConstantOp":
                name = OPCODES[operands.pop(0)]
            value = self._handle(Operation(name, type, operands, decorations))
        self.lines = outer
        return value

    def _signature(self, id: int) -> Signature:
        if id not in self._signatures:
            self._signatures[id] = Signature(self.output, id)
        return self._signatures[id]

    def _outline(self) -> list[str]:
        for name, operands, _ in map(self._binary.read, self._extent.outline):
            if name == "Variable":
                self._allocate(operands[1], self._declarations.type(operands[0]))
            elif name == "FunctionCall":
                self.output.wanted.append(operands[2])
                self.do(self._signature(operands[2]).call(["poison"] * len(operands[3:])))
        return [*self.lines, "  unreachable"]

    def _blocks(self) -> list[str]:
        """Blocks are read as they are reached, and so after those that define what they use."""
        blocks = self._extent.blocks
        self._starts = {self._binary.words[at + 1]: at for at in blocks}
        ends = dict(zip(blocks, [*blocks[1:], self._extent.end], strict=True))
        first = self._binary.words[blocks[0] + 1]
        written: dict[int, list[str]] = {}
        self._pending = [first]
        while self._pending:
            self._label = self._pending.pop()
            if self._label not in written:
                self.lines = written[self._label] = [f"b{self._label}:"]
                self._block(self._starts[self._label], ends[self._starts[self._label]])
        for inst, label, lines, index in self._phis:
            try:
                lines[index] = lines[index].format(self._incoming(inst, label))
            except _FAULTS as fault:
                raise invalid(inst, fault) from None
        in_order = (written[label] for label in self._starts if label in written)
        return [f"  br label %b{first}", *(line for lines in in_order for line in lines)]

    def _block(self, start: int, end: int) -> None:
        self.location = ""
        for inst in self._binary.read_from(start, end):
            try:
                if inst.name in _TERMINATORS:
                    return self._terminate(inst)
                if inst.name not in _HINTS and inst.name != "Label":
                    self._instruction(inst)
            except _FAULTS as fault:
                raise invalid(inst, fault) from None
        raise Malformed(f"its block %{self._label} ends with no branch or return")

    def _instruction(self, inst: Instruction) -> None:
        name, operands, _ = inst
        if name == "Line":
            file, line, column = operands
            self._locate(self._binary.strings[file], line, column)
        elif name == "NoLine":
            self.location = ""
        elif name == "LoopMerge":
            if hint := _LOOP_HINTS.get(operands[2] & 3):
                self._loops[self._label] = self.output.metadata.loop(hint)
        elif name in WITHOUT_RESULT:
            HANDLERS[name](self, Operation(name, VOID, operands, {}))
        elif name.startswith("ExtInst") and self._set(operands[2]) != "OpenCL.std":
            self._debug_information(self._set(operands[2]), operands[3], operands[4:])
        elif not name.startswith("Alias"):
            type_id, id, *operands = operands
            self.known[id] = self._result(inst, self._declarations.type(type_id), id, operands)

    def _result(self, inst: Instruction, type: Type, id: int, operands: list[int]) -> Value:
        if inst.name == "Phi":
            phi = self.emit(type, f"phi {type} {{}}")
            self._phis.append((inst, self._label, self.lines, len(self.lines) - 1))
            return phi
        if inst.name == "Variable":
            variable = self._allocate(id, type)
            if operands[1:]:
                self.do(f"store {self.value(operands[1])}, {variable}")
            return variable
        if inst.name == "FunctionCall":
            callee = self._signature(operands[0])
            self.output.wanted.append(operands[0])
            arguments = [value.text for value in self.values(operands[1:])]
            return self.emit(type, callee.call(arguments))
        return self._handle(Operation(inst.name, type, operands, self._binary.decorations[id]))

    def _handle(self, operation: Operation) -> Value:
        if operation.name not in HANDLERS:
            raise Malformed("it does not belong in a function")
        result = HANDLERS[operation.name](self, operation) or Value(VOID, "")
        if result.type.text != operation.type.text:
            raise Malformed(f"its result is {result.type}, and is declared as {operation.type}")
        return result if result.type is operation.type else result._replace(type=operation.type)

    def _allocate(self, id: int, type: Type) -> Value:
        variable, alignment = self.fresh(type), self._declarations.alignment(id, type.pointee)
        self._prologue.append(f"  {variable.text} = alloca {type.pointee}, align {alignment}")
        return variable

    def _incoming(self, phi: Instruction, label: int) -> str:
        given = dict(zip(phi.operands[3::2], phi.operands[2::2], strict=True))
        if missing := set(self._edges[label]) - set(given):
            raise Malformed(f"it has no value for block %{min(missing)}")
        return ", ".join(f"[{self.value(given[b]).text}, %b{b}]" for b in self._edges[label])

    def _terminate(self, inst: Instruction) -> None:
        name, operands, _ = inst
        if name == "Branch":
            self.do(f"br {self._edge(operands[0])}{self._loop_hint(operands)}")
        elif name == "BranchConditional":
            condition, if_true, if_false, *weights = operands
            text = f"br {self.value(condition)}, {self._edge(if_true)}, {self._edge(if_false)}"
            if len(weights) == 2:
                text += ', !prof !{{!"branch_weights", i32 {}, i32 {}}}'.format(*weights)
            self.do(text + self._loop_hint([if_true, if_false]))
        elif name == "Switch":
            self._switch(self.value(operands[0]), operands[1], operands[2:])
        elif name == "ReturnValue":
            self.do(f"ret {self.value(operands[0])}")
        else:
            self.do("ret void" if name == "Return" else "unreachable")

    def _switch(self, selector: Value, default: int, words: list[int]) -> None:
        step = 3 if selector.type.require("int").bits > 32 else 2
        cases = []
        for at in range(0, len(words), step):
            number = words[at] | (words[at + 1] << 32 if step == 3 else 0)
            number %= 1 << selector.type.bits
            cases.append(f"{selector.type} {number}, {self._edge(words[at + step - 1])}")
        self.do(f"switch {selector}, {self._edge(default)} [{' '.join(cases)}]")

    def _edge(self, target: int) -> str:
        if target not in self._starts:
            raise Malformed(f"%{target} is no block of this function")
        self._edges[target].append(self._label)
        self._pending.append(target)
        return f"label %b{target}"

    def _loop_hint(self, targets: list[int]) -> str:
        """SPIR-V has it in the loop's header, and LLVM on the branch back to there."""
        for target in targets:
            if target in self._loops and self._starts[target] <= self._starts[self._label]:
                return f", !llvm.loop {self._loops[target]}"
        return ""

    def _set(self, id: int) -> str:
        return self._binary.instruction_sets[id]

    def _debug_information(self, set: str, number: int, operands: list[int]) -> None:
        if not set.startswith(_DEBUG_SETS):
            raise Malformed(f"the instruction set {set!r} is not supported")
        if set.startswith(_SHADER_DEBUG_SET) and number == _DEBUG_LINE:
            source, line, _, column, _ = operands
            file = source  # DPC++ gives the file's name in place of a DebugSource.
            if source not in self._binary.strings:
                file = self._binary.read(self._binary.definitions[source]).operands[4]
            numbers = (self._declarations.number(id) % 2**32 for id in (line, column))
            self._locate(self._binary.strings[file], *numbers)

    def _locate(self, file: str, line: int, column: int) -> None:
        metadata = self.output.metadata
        self._subprogram = self._subprogram or metadata.subprogram(file)
        self.location = f", !dbg {metadata.location(self._subprogram, file, line, column)}"
