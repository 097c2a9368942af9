"""The means to write the instructions of one function, as LLVM's text."""

from collections.abc import Callable, Sequence

from weftcl.compiler.frontend.spirv import spelling
from weftcl.compiler.frontend.spirv.binary import Malformed
from weftcl.compiler.frontend.spirv.declarations import Declarations
from weftcl.compiler.frontend.spirv.folding import pointer_cast
from weftcl.compiler.frontend.spirv.metadata import Metadata
from weftcl.compiler.frontend.spirv.types import BOOL, I32, I64, Type, Value, constant, vector
from weftcl.protocol.tuples import NamedTuple


class Output:
    """What the functions of one LLVM module share."""

    def __init__(self, declarations: Declarations) -> None:
        self.declarations = declarations
        self.metadata = Metadata()
        self.outside: dict[str, str] = {}
        """The text of the built-in functions and helpers in use, by symbol."""
        self.wanted: list[int] = []
        """The module's own functions that are called, or kept for their linkage."""


class Operation(NamedTuple):
    """An instruction without its result's id and type. With no result, the type is void."""

    name: str
    type: Type
    operands: list[int]
    decorations: dict[str, list[int]]


class Body:
    """Where a value may be an `int`, it stands for a constant of the other operand's type."""

    def __init__(self, output: Output) -> None:
        self.output = output
        self.lines: list[str] = []
        self.location = ""
        """What ends each line: its place in the source."""
        self.known: dict[int, Value] = {}
        self._count = 0

    def value(self, id: int) -> Value:
        if id not in self.known:
            self.known[id] = self.output.declarations.value(id) or self.compute(id)
        return self.known[id]

    def compute(self, id: int) -> Value:
        """A value from outside the functions that is no constant to LLVM."""
        raise Malformed(f"%{id} is no constant")

    def values(self, ids: Sequence[int]) -> list[Value]:
        return [self.value(id) for id in ids]

    def fresh(self, type: Type) -> Value:
        self._count += 1
        return Value(type, f"%v{self._count}")

    def do(self, text: str) -> None:
        self.lines.append(f"  {text}{self.location}")

    def emit(self, type: Type, text: str) -> Value:
        result = self.fresh(type)
        self.do(text if type.kind == "void" else f"{result.text} = {text}")
        return result

    def binary(self, op: str, left: Value, right: Value | int) -> Value:
        """`op` may have flags, or a predicate, behind it."""
        right = constant(left.type, right) if isinstance(right, int) else right
        type = left.type.like(BOOL) if op.startswith(("icmp", "fcmp")) else left.type
        return self.emit(type, f"{op} {left}, {right.text}")

    def select(self, condition: Value, if_true: Value, if_false: Value) -> Value:
        return self.emit(if_true.type, f"select {condition}, {if_true}, {if_false}")

    def cast(self, op: str, value: Value, type: Type) -> Value:
        if value.type.text == type.text:
            return value._replace(type=type)
        return self.emit(type, f"{op} {value} to {type}")

    def cast_pointer(self, value: Value, type: Type) -> Value:
        return self.cast(pointer_cast(value.type, type), value, type)

    def resize(self, value: Value, type: Type, is_signed: bool = False) -> Value:
        """An integer at another width."""
        extend = "sext" if is_signed else "zext"
        return self.cast("trunc" if type.bits < value.type.bits else extend, value, type)

    def extract(self, whole: Value, index: int) -> Value:
        type = whole.type.part(index)
        if whole.type.kind == "vector":
            return self.emit(type, f"extractelement {whole}, i32 {index}")
        return self.emit(type, f"extractvalue {whole}, {index}")

    def insert(self, whole: Value, part: Value, index: int) -> Value:
        if whole.type.kind == "vector":
            return self.emit(whole.type, f"insertelement {whole}, {part}, i32 {index}")
        return self.emit(whole.type, f"insertvalue {whole}, {part}, {index}")

    def elements(self, value: Value) -> list[Value]:
        """Those of a vector, or any other value alone."""
        if value.type.kind != "vector":
            return [value]
        return [self.extract(value, index) for index in range(value.type.count)]

    def compose(self, type: Type, parts: Sequence[Value]) -> Value:
        """The opposite of `elements`, also for structs and arrays."""
        if type.kind not in ("vector", "array", "struct"):
            return parts[0]
        whole = Value(type, "undef")
        for index, part in enumerate(parts):
            whole = self.insert(whole, part, index)
        return whole

    def splat(self, scalar: Value, like: Type) -> Value:
        if like.kind != "vector" or scalar.type.kind == "vector":
            return scalar
        return self.compose(vector(scalar.type, like.count), [scalar] * like.count)

    def intrinsic(self, name: str, type: Type, *arguments: Value) -> Value:
        """LLVM's parser declares these itself."""
        return self.emit(type, f"call {type} @llvm.{name}({', '.join(map(str, arguments))})")

    def builtin(
        self, name: str, type: Type, *arguments: Value, signs: str = "u", is_pure: bool = False
    ) -> Value:
        """Call a function of OpenCL C. SPIR-V's integers have no sign, so `signs` tells which.

        It has `s` or `u` for each argument, or `c` for a pointer to const, and its last repeats.
        """
        letters = signs.ljust(len(arguments), signs[-1])
        parameters = [
            spelling.layers(argument.type, letter == "s", letter == "c")
            for argument, letter in zip(arguments, letters, strict=False)
        ]
        return self.call(spelling.mangled(name, parameters), type, *arguments, is_pure=is_pure)

    def call(self, name: str, type: Type, *arguments: Value, is_pure: bool = False) -> Value:
        """Call a function of the library by its symbol."""
        parameters = ", ".join(argument.type.text for argument in arguments)
        effects = "willreturn memory(none)" if is_pure else "convergent"
        symbol = "@" + spelling.quoted(name)
        declaration = f"declare spir_func {type} {symbol}({parameters}) nounwind {effects}"
        self.output.outside.setdefault(symbol, declaration)
        return self.emit(type, f"call spir_func {type} {symbol}({', '.join(map(str, arguments))})")

    def as_numbers(self, function: Callable[..., Value], *values: Value) -> Value:
        """Apply a function of scalar numbers to vectors, truth values or pointers."""
        type = values[0].type
        if type.kind == "vector":
            rows = zip(*map(self.elements, values), strict=True)
            return self.compose(type, [self.as_numbers(function, *row) for row in rows])
        if type.kind == "bool":
            return self.truth(function(*(self.resize(value, I32) for value in values)))
        if type.kind == "pointer":
            addresses = (self.cast_pointer(value, I64) for value in values)
            return self.cast_pointer(function(*addresses), type)
        return function(*values)

    def truth(self, number: Value) -> Value:
        return self.binary("icmp ne", number, 0)


Handler = Callable[[Body, Operation], Value | None]
"""Writes an instruction, and returns its result."""
