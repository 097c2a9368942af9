"""A module's types, constants and variables. Each is decoded when it is first asked for."""

import struct
from collections.abc import Callable
from typing import TypeVar

from weftcl.compiler.frontend.spirv import grammar, types
from weftcl.compiler.frontend.spirv.binary import Binary, Instruction, Malformed, invalid
from weftcl.compiler.frontend.spirv.folding import fold
from weftcl.compiler.frontend.spirv.spelling import plain, quoted
from weftcl.compiler.frontend.spirv.types import Image, Type, Value, constant
from weftcl.compiler.ir import types as llvm

_T = TypeVar("_T")
_SPACES = {
    "UniformConstant": llvm.CONSTANT,
    "Workgroup": llvm.LOCAL,
    "CrossWorkgroup": llvm.GLOBAL,
    "Generic": llvm.GENERIC,
    **dict.fromkeys(("Function", "Private", "Input"), llvm.PRIVATE),
}
_DIMENSIONS = {0: "1d", 1: "2d", 2: "3d", 5: "1d_buffer"}
_SIMPLE = {
    "TypeVoid": types.VOID,
    "TypeBool": types.BOOL,
    "TypeSampler": types.SAMPLER,
    "TypeEvent": types.EVENT,
}
_BRACKETS = {"vector": ("<", ">"), "array": ("[", "]"), "struct": ("{", "}")}
_LINKAGES = {"": "internal ", "Export": "", "LinkOnceODR": "weak_odr ", "Import": "external "}
_WORD_BYTES = 4
_MAX_DEPTH = 100
_MAX_TYPE_BYTES = 2**48
_MAX_CONSTANT_TEXT = 2**26


class Declarations:
    def __init__(self, binary: Binary) -> None:
        self.binary = binary
        self.structs: list[str] = []
        self.variables: dict[int, str] = {}
        """The definitions of those in use, by id."""
        self._types: dict[int, Type] = {}
        self._values: dict[int, Value | None] = {}
        self._unwritten: list[int] = []
        self._kernels = {entry.name for entry in binary.entry_points}
        self._kernel_of = {entry.function: entry.name for entry in binary.entry_points}
        self._depth = 0

    def type(self, id: int) -> Type:
        if id not in self._types:
            self._types[id] = self._decode(id, self._type)
        return self._types[id]

    def value(self, id: int) -> Value | None:
        """None if it takes instructions to compute."""
        if id not in self._values:
            self._values[id] = self._decode(id, self._value)
        return self._values[id]

    def number(self, id: int) -> int:
        value = self.value(id)
        if value is None or value.number is None:
            raise Malformed(f"%{id} is no constant integer")
        return value.number

    def symbol(self, id: int) -> tuple[str, str]:
        """LLVM's linkage, with a space behind it, and the name of a function or variable."""
        linkage, name = self.binary.linkage(id)
        if not linkage or (name in self._kernels and linkage != "Import"):
            return _LINKAGES[""], "@" + quoted(f"{plain(self._name(id))}.{id}")
        return _LINKAGES[linkage], "@" + quoted(plain(name))

    def alignment(self, id: int, type: Type) -> int:
        (wanted,) = self.binary.decorations[id].get("Alignment", [1])
        return max(power_of_two(wanted), type.llvm.align)

    def write_variables(self) -> None:
        """This comes last, so that variables may point to each other in long chains and circles."""
        while self._unwritten:
            id = self._unwritten.pop()
            self.variables[id] = self._decode(id, self._variable)

    def _name(self, id: int) -> str:
        """For messages. LLVM keeps the names that start with its own."""
        name = self.binary.names.get(id) or self._kernel_of.get(id, "spirv")
        return "spirv." + name if name.startswith("llvm") else name

    def _decode(self, id: int, decoder: Callable[[Instruction], _T]) -> _T:
        if id not in self.binary.definitions:
            raise Malformed(f"%{id} is not defined")
        if self._depth > _MAX_DEPTH:
            raise Malformed(f"it contains itself, or is nested over {_MAX_DEPTH} deep")
        inst = self.binary.read(self.binary.definitions[id])
        self._depth += 1
        try:
            return decoder(inst)
        except (Malformed, LookupError, ValueError) as fault:
            raise invalid(inst, fault) from None
        finally:
            self._depth -= 1

    def _type(self, inst: Instruction) -> Type:
        id, *operands = inst.operands
        match inst.name, operands:
            case name, [] if name in _SIMPLE:
                return _SIMPLE[name]
            case "TypeInt", [8 | 16 | 32 | 64 as bits, _]:
                return types.integer(bits)
            case "TypeFloat", [16 | 32 | 64 as bits]:
                return types.FLOATS[bits]
            case "TypeVector", [element, 2 | 3 | 4 | 8 | 16 as count]:
                return types.vector(self.type(element).require("bool", "int", "float"), count)
            case "TypeArray", [element, length]:
                return _array(self._stored(element), self.number(length))
            case "TypeStruct", fields:
                return self._struct(id, [self._stored(field) for field in fields])
            case "TypeOpaque", _:
                return self._struct(id, [])
            case "TypePointer", [storage, pointee]:
                layout = llvm.pointer(address_space(storage))
                return Type("pointer", layout, pointee=lambda: self.type(pointee))
            case "TypeFunction", [result, *_]:
                return Type("function", llvm.VOID, [self.type(result)])
            case "TypeImage", [_, dimensions, depth, arrayed, 0, _, _, *access]:
                shape = _DIMENSIONS[dimensions] + "_array" * (arrayed == 1)
                shape += "_depth" * (depth == 1)
                image = Image(shape, ("read_only", "write_only", "read_write")[sum(access)])
                return Type("image", llvm.PTR, image=image)
            case "TypeSampledImage", [image_type]:
                return Type("sampled image", llvm.PTR, image=self.type(image_type).image)
        raise Malformed("it is used as a type, and is none that OpenCL has")

    def _stored(self, id: int) -> Type:
        if (type := self.type(id)).kind in ("void", "function"):
            raise Malformed(f"it has a part of the type {type.kind}")
        return type

    def _struct(self, id: int, fields: list[Type]) -> Type:
        layouts, packed = [field.llvm for field in fields], "CPacked" in self.binary.decorations[id]
        layout = llvm.StructType(layouts, packed, f"%struct.{id}")
        self.structs.append(f"{layout.text} = type {llvm.StructType(layouts, packed).text}")
        return Type("struct", layout, fields, len(fields), id=id)

    def _value(self, inst: Instruction) -> Value | None:
        if inst.name.startswith(("Type", "ExtInst")):
            raise Malformed("it is used as a value")
        type_id, id, *operands = inst.operands
        type = self._stored(type_id)
        match inst.name.removeprefix("Spec"):
            case "ConstantTrue" | "ConstantFalse":
                return constant(type.require("bool"), inst.name.endswith("True"))
            case "Constant":
                return _scalar(type.require("int", "float"), operands)
            case "ConstantNull" if type.kind in ("bool", "int"):
                return constant(type, 0)
            case "ConstantNull":
                return Value(type, "zeroinitializer")
            case "ConstantComposite":
                return self._composite(type, operands)
            case "ConstantSampler":
                addressing, is_normalized, is_linear = operands
                bits = addressing << 1 | is_normalized | (0x20 if is_linear else 0x10)
                return Value(type.require("sampler"), f"inttoptr (i64 {bits} to ptr)")
            case "ConstantOp":
                return fold(grammar.OPCODES[operands[0]], type, operands[1:], self.value)
            case "Variable" if "BuiltIn" not in self.binary.decorations[id]:
                self._unwritten.append(id)
                return Value(type.require("pointer"), self.symbol(id)[1])
            case "Undef":
                return Value(type, "undef")
        return None

    def _composite(self, type: Type, ids: list[int]) -> Value | None:
        opening, closing = _BRACKETS[type.require("vector", "array", "struct").kind]
        if len(ids) != type.count:
            raise Malformed(f"it has {len(ids)} parts, and its type {type.count}")
        parts = [self.value(id) for id in ids]
        if None in parts:
            return None
        if parts and all(part and part.text == "undef" for part in parts):
            return Value(type, "undef")
        if sum(len(part.text) for part in parts if part) > _MAX_CONSTANT_TEXT:
            raise Malformed("it is too large")
        if type.kind == "struct" and "CPacked" in self.binary.decorations[type.id]:
            opening, closing = "<{", "}>"
        return Value(type, opening + ", ".join(map(str, parts)) + closing)

    def _variable(self, inst: Instruction) -> str:
        type_id, id, _, *initializer = inst.operands
        space, type = self.type(type_id).space, self.type(type_id).pointee
        linkage, symbol = self.symbol(id)
        value = self.value(initializer[0]) if initializer else Value(type, "zeroinitializer")
        if value is None:
            raise Malformed("its initial value is a computation that only a function can make")
        is_constant = space == llvm.CONSTANT or "Constant" in self.binary.decorations[id]
        if space == llvm.LOCAL:
            if initializer and value.text != "undef":
                raise Malformed("local memory cannot have an initial value")
            linkage, value, is_constant = _LINKAGES[""], Value(type, "undef"), False
        elif space not in (llvm.GLOBAL, llvm.CONSTANT) and not is_constant:
            raise Malformed("a variable outside functions must be global, local or constant")
        content = type if linkage == _LINKAGES["Import"] else value
        kind = f"addrspace({space}) {'constant' if is_constant else 'global'}"
        alignment = self.alignment(id, type)
        if is_constant and initializer:  # A `memset` arrives as a copy from an array of bytes.
            alignment = max(alignment, _WORD_BYTES)
        return f"{symbol} = {linkage}{kind} {content}, align {alignment}"


def address_space(storage_class: int) -> int:
    if storage_class not in grammar.STORAGE_CLASSES:
        raise Malformed(f"OpenCL has no storage class {storage_class}")
    return _SPACES[grammar.STORAGE_CLASSES[storage_class]]


def power_of_two(alignment: int) -> int:
    """The largest that divides it. Some producers write 0 for an alignment that is unknown."""
    return alignment & -alignment or 1


def _array(element: Type, count: int) -> Type:
    if max(count, count * element.llvm.size) > _MAX_TYPE_BYTES:
        raise Malformed("it is larger than any memory")
    return Type("array", llvm.ArrayType(element.llvm, count), [element], count)


def _scalar(type: Type, words: list[int]) -> Value:
    if len(words) != -(-type.bits // 32):
        raise Malformed("its value is not as wide as its type")
    bits = sum(word << 32 * index for index, word in enumerate(words))
    if type.kind == "int":
        return constant(type, bits)
    if type.bits == 16:
        return Value(type, f"0xH{bits & 0xFFFF:04X}")
    if type.bits == 32:  # LLVM spells a float as a double. A conversion would quieten a NaN.
        if bits & 0x7F800000 == 0x7F800000:
            bits = (bits >> 31 << 11 | 0x7FF) << 52 | (bits & 0x7FFFFF) << 29
        else:
            (number,) = struct.unpack("f", struct.pack("I", bits))
            (bits,) = struct.unpack("Q", struct.pack("d", number))
    return Value(type, f"0x{bits:016X}")
