"""Check the frame of a module, and find its definitions and functions. Nothing is decoded yet."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from weftcl.compiler.errors import BuildError
from weftcl.compiler.frontend.spirv import grammar
from weftcl.compiler.frontend.spirv.grammar import OPCODE_OF, OPCODES
from weftcl.protocol import spirv
from weftcl.protocol.tuples import NamedTuple

_HEADER_WORDS = 5
_SHADER, _KERNEL_MODEL, _PHYSICAL_64 = 1, 6, 2
_ACCEPTED = {*spirv.CAPABILITIES.values(), *grammar.HINT_CAPABILITIES}
_FUNCTION, _FUNCTION_END, _LABEL = map(OPCODE_OF.get, ("Function", "FunctionEnd", "Label"))
_OUTLINED = {OPCODE_OF[name] for name in ("FunctionParameter", "Variable", "FunctionCall")}
_VALUES = ("Constant", "SpecConstant", "Variable", "Undef", "SizeOf", "ExtInst")
_FOREIGN = {
    b"BC\xc0\xde": "LLVM bitcode",
    b"\x7fELF": "an ELF file",
    b"\x89WEF": "a program binary of WeftCL",
    b"; SP": "SPIR-V assembly, which spirv-as must assemble first",
}


class InvalidModule(BuildError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"error: the SPIR-V module {cause}\n")


class Malformed(Exception):
    """What is wrong with the instruction in hand. Whoever read it adds where it is."""


class Instruction(NamedTuple):
    name: str
    operands: list[int]
    at: int
    """Its place, in words."""


class EntryPoint(NamedTuple):
    name: str
    function: int


class Extent(NamedTuple):
    """Where a function's instructions are, in words."""

    start: int
    end: int
    blocks: list[int]
    outline: list[int]
    """Its parameters, variables and calls."""


class Binary:
    def __init__(self, data: bytes) -> None:
        self.words = _words(data)
        self.definitions: dict[int, int] = {}
        """The place of each type, constant and variable outside the functions, by its id."""
        self.functions: dict[int, Extent] = {}
        self.entry_points: list[EntryPoint] = []
        self.names: dict[int, str] = {}
        self.strings: dict[int, str] = {}
        self.instruction_sets: dict[int, str] = {}
        self.modes: defaultdict[int, dict[str, list[int]]] = defaultdict(dict)
        self.decorations: defaultdict[int, dict[str, list[int]]] = defaultdict(dict)
        """By id and name. Each attribute of a parameter counts as a decoration."""
        self._has_memory_model = self._is_for_linking = False
        self._scan()
        self._check_whole()

    def read(self, at: int) -> Instruction:
        opcode, end = self.words[at] & 0xFFFF, at + (self.words[at] >> 16)
        if opcode not in OPCODES:
            raise InvalidModule(f"uses opcode {opcode}, at byte {4 * at}, which is not supported")
        return Instruction(OPCODES[opcode], self.words[at + 1 : end].tolist(), at)

    def read_from(self, at: int, end: int) -> Iterator[Instruction]:
        while at < end:
            yield self.read(at)
            at += self.words[at] >> 16

    def linkage(self, id: int) -> tuple[str, str]:
        """Its kind and its name, or two empty strings."""
        words = self.decorations[id].get("LinkageAttributes")
        return (grammar.LINKAGES[words[-1]], string(words[:-1])) if words else ("", "")

    def specialization_constants(self) -> Iterator[tuple[int, int, int]]:
        """The SpecId of each, the size of its value in bytes, and its place."""
        for id, decorations in self.decorations.items():
            if decorations.get("SpecId") and id in self.definitions:
                name, operands, at = self.read(self.definitions[id])
                if name in ("SpecConstantTrue", "SpecConstantFalse"):
                    yield decorations["SpecId"][0], 1, at
                elif name == "SpecConstant" and operands[0] in self.definitions:
                    bits = [*self.read(self.definitions[operands[0]]).operands, 0][1]
                    if 0 < bits <= 32 * len(operands[2:]):
                        yield decorations["SpecId"][0], bits // 8, at

    def specialized(self, constants: Iterable[tuple[int, bytes]]) -> bytes:
        """The module with these values in place of the defaults."""
        words, values = array("I", self.words), dict(constants)
        unused = set(values)
        for id, size, at in self.specialization_constants():
            if (value := values.get(id)) is None:
                continue
            unused.discard(id)
            if len(value) != size:
                raise InvalidModule(f"has {size} bytes for constant {id}, not {len(value)}")
            if self.read(at).name == "SpecConstant":
                given = array("I", value + bytes(-size % 4))
                words[at + 3 : at + 3 + len(given)] = given
            else:
                name = "SpecConstantTrue" if any(value) else "SpecConstantFalse"
                words[at] = words[at] & 0xFFFF0000 | OPCODE_OF[name]
        if unused:
            raise InvalidModule(f"has no specialization constant {min(unused)}")
        return words.tobytes()

    def _scan(self) -> None:
        words, at = self.words, _HEADER_WORDS
        while at < len(words):
            if words[at] == 0 and not any(words[at:]):  # Containers pad their images.
                return
            end = self._after(at)
            inst = self.read(at)
            try:
                if inst.name == "Function":
                    end = self._scan_function(inst.operands[1], at)
                else:
                    self._note(inst)
            except (Malformed, IndexError, ValueError) as fault:
                raise invalid(inst, fault) from None
            at = end

    def _after(self, at: int) -> int:
        end = at + (self.words[at] >> 16)
        if end == at:
            raise InvalidModule(f"is damaged: the instruction at byte {4 * at} has no length")
        if end > len(self.words):
            raise InvalidModule(f"is cut short, in the instruction at byte {4 * at}")
        return end

    def _scan_function(self, id: int, start: int) -> int:
        """This loop sees every instruction of a large module, so it does as little as it can."""
        words, size, at = self.words, len(self.words), self._after(start)
        blocks, outline = [], []
        while at < size:
            word = words[at]
            opcode = word & 0xFFFF
            if opcode == _LABEL:
                blocks.append(at)
            elif opcode in _OUTLINED:
                outline.append(at)
            elif opcode == _FUNCTION_END:
                self.functions[id] = Extent(start, at, blocks, outline)
                return self._after(at)
            elif opcode == _FUNCTION:
                raise Malformed("it has no OpFunctionEnd")
            at += word >> 16 or self._after(at)
        raise InvalidModule(f"is cut short, in the function that starts at byte {4 * start}")

    def _note(self, inst: Instruction) -> None:
        name, operands = inst.name, inst.operands
        if name in ("Decorate", "DecorateId"):
            self._decorate(operands[0], operands[1], operands[2:])
        elif name == "Name":
            self.names[operands[0]] = string(operands[1:])
        elif name.startswith("Type"):
            if name != "TypeForwardPointer":
                self.definitions[operands[0]] = inst.at
        elif name == "ExtInstImport":
            self.instruction_sets[operands[0]] = string(operands[1:])
        elif name.startswith(_VALUES):
            self.definitions[operands[1]] = inst.at
        elif name == "GroupDecorate":
            for target in operands[1:]:
                self.decorations[target] |= self.decorations[operands[0]]
        elif name == "String":
            self.strings[operands[0]] = string(operands[1:])
        elif name in ("ExecutionMode", "ExecutionModeId"):
            self.modes[operands[0]][grammar.EXECUTION_MODES.get(operands[1], "")] = operands[2:]
        elif name == "Capability":
            _check_capability(operands[0])
            self._is_for_linking |= operands[0] == spirv.CAPABILITIES["Linkage"]
        elif name == "MemoryModel":
            self._has_memory_model = True
            if operands[0] != _PHYSICAL_64:
                raise InvalidModule("does not have 64-bit addresses; compile it for spirv64")
        elif name == "EntryPoint":
            if operands[0] != _KERNEL_MODEL:
                raise Malformed("it is a shader's, not a kernel's")
            self.entry_points.append(EntryPoint(string(operands[2:]), operands[1]))

    def _decorate(self, target: int, decoration: int, arguments: list[int]) -> None:
        name = grammar.DECORATIONS.get(decoration)
        if name == "FuncParamAttr":
            name = grammar.PARAMETER_ATTRIBUTES.get(arguments[0])
        elif name == "LinkageAttributes" and not (
            string(arguments[:-1]) and arguments[-1] in grammar.LINKAGES
        ):
            raise Malformed("the linkage has no name, or is of an unknown kind")
        if name:
            self.decorations[target][name] = arguments

    def _check_whole(self) -> None:
        """A module that was cut between two instructions lacks what its start announced."""
        if not self._has_memory_model:
            raise InvalidModule("is cut short: it has no OpMemoryModel")
        if not self.entry_points and not self._is_for_linking:
            raise InvalidModule("is cut short: it has no kernel, and is not for linking")
        for name, function in self.entry_points:
            if function not in self.functions or not self.functions[function].blocks:
                raise InvalidModule(f"is cut short: the kernel '{name}' has no function")
        for id, decorations in self.decorations.items():
            is_defined = id in self.functions or id in self.definitions
            if "LinkageAttributes" in decorations and not is_defined:
                raise InvalidModule(f"is cut short: '{self.linkage(id)[1]}' has no definition")


def invalid(inst: Instruction, fault: Exception) -> InvalidModule:
    """Other faults than `Malformed` come from taking operands apart that are not there."""
    cause = str(fault) if isinstance(fault, Malformed) else "its operands are not the right ones"
    return InvalidModule(f"has a bad Op{inst.name} at byte {4 * inst.at}: {cause}")


def string(words: Sequence[int]) -> str:
    text, terminator, _ = array("I", words).tobytes().partition(b"\0")
    if not terminator:
        raise Malformed("its string has no end")
    return text.decode(errors="replace")


def _words(data: bytes) -> "array[int]":
    if not spirv.is_spirv(data):
        found = _FOREIGN.get(data[:4])
        cause = f"it is {found}" if found else "it does not start with the magic number 0x07230203"
        raise BuildError(f"error: this is no SPIR-V module: {cause}\n")
    if len(data) > spirv.MAX_MODULE_BYTES:
        raise InvalidModule(f"has {len(data)} bytes; the limit is {spirv.MAX_MODULE_BYTES}")
    if len(data) % 4 or len(data) < 4 * _HEADER_WORDS:
        raise InvalidModule(f"is cut short: its {len(data)} bytes are no header and whole words")
    words = array("I", data)
    if words[0] != spirv.MAGIC:
        words.byteswap()
    version = words[1] >> 16, words[1] >> 8 & 0xFF
    if version not in spirv.VERSIONS:
        newest = "{}.{}".format(*spirv.VERSIONS[-1])
        raise InvalidModule("has version {}.{}; ".format(*version) + f"1.0 to {newest} are read")
    return words


def _check_capability(capability: int) -> None:
    if capability <= _SHADER:
        raise InvalidModule("is a shader for Vulkan or OpenGL, not a program for OpenCL")
    if capability not in _ACCEPTED:
        name = grammar.REFUSED_CAPABILITIES.get(capability, capability)
        raise InvalidModule(f"needs the capability {name}, which is not supported")
