"""Arithmetic, bits, comparisons and logic."""

import functools

from weftcl.compiler.frontend.spirv.body import Body, Handler, Operation
from weftcl.compiler.frontend.spirv.types import BOOL, I8, I32, Value, constant, integer, vector

_RELATIONS = {
    "LessThan": "lt",
    "GreaterThan": "gt",
    "LessThanEqual": "le",
    "GreaterThanEqual": "ge",
}
_FLOAT_RELATIONS = _RELATIONS | {"Equal": "eq", "NotEqual": "ne"}
_BINARY = {
    "IAdd": "add",
    "ISub": "sub",
    "IMul": "mul",
    "UDiv": "udiv",
    "SDiv": "sdiv",
    "UMod": "urem",
    "SRem": "srem",
    "FAdd": "fadd",
    "FSub": "fsub",
    "FMul": "fmul",
    "FDiv": "fdiv",
    "BitwiseXor": "xor",
    "LessOrGreater": "fcmp one",
    "Ordered": "fcmp ord",
    "Unordered": "fcmp uno",
    **dict.fromkeys(("BitwiseOr", "LogicalOr"), "or"),
    **dict.fromkeys(("BitwiseAnd", "LogicalAnd"), "and"),
    **dict.fromkeys(("IEqual", "LogicalEqual", "PtrEqual"), "icmp eq"),
    **dict.fromkeys(("INotEqual", "LogicalNotEqual", "PtrNotEqual"), "icmp ne"),
    **{f"U{name}": f"icmp u{short}" for name, short in _RELATIONS.items()},
    **{f"S{name}": f"icmp s{short}" for name, short in _RELATIONS.items()},
    **{f"FOrd{name}": f"fcmp o{short}" for name, short in _FLOAT_RELATIONS.items()},
    **{f"FUnord{name}": f"fcmp u{short}" for name, short in _FLOAT_RELATIONS.items()},
}
_BYTES = vector(I8, 4)
_SHIFTS = {"ShiftLeftLogical": "shl", "ShiftRightLogical": "lshr", "ShiftRightArithmetic": "ashr"}
_WRAPS = {"NoSignedWrap": "nsw", "NoUnsignedWrap": "nuw"}
_FAST_MATH = {
    1: "nnan",
    2: "ninf",
    4: "nsz",
    8: "arcp",
    16: "fast",
    2**16: "contract",
    2**17: "reassoc",
}
_CLASSES = {"IsInf": 0x204, "IsFinite": 0x1F8, "IsNormal": 0x108}
"""The masks of `llvm.is.fpclass`."""
_BIT_FIELDS = {
    "BitFieldInsert": "bitfield_insert",
    "BitFieldSExtract": "bitfield_extract_signed",
    "BitFieldUExtract": "bitfield_extract_unsigned",
}


def _flagged(op: str, operation: Operation) -> str:
    flags = []
    if op in ("add", "sub", "mul", "shl"):
        flags = [flag for name, flag in _WRAPS.items() if name in operation.decorations]
    elif op in ("fadd", "fsub", "fmul", "fdiv"):
        (mode,) = operation.decorations.get("FPFastMathMode", [0])
        flags = [flag for bit, flag in _FAST_MATH.items() if mode & bit]
    return " ".join([op, *flags])


def _binary(body: Body, operation: Operation) -> Value:
    left, right = body.values(operation.operands)
    if operation.name == "IEqual" and left.type.kind == "float":  # From clang 22's atomics.
        left, right = _bits(body, left), _bits(body, right)
    return body.binary(_flagged(_BINARY[operation.name], operation), left, right)


def _shift(body: Body, operation: Operation) -> Value:
    base, count = body.values(operation.operands)
    count = body.resize(count, base.type)
    return body.binary(_flagged(_SHIFTS[operation.name], operation), base, count)


def _unary(body: Body, operation: Operation) -> Value:
    (x,) = body.values(operation.operands)
    match operation.name:
        case "SNegate":
            return body.binary(_flagged("sub", operation), constant(x.type, 0), x)
        case "FNegate":
            return body.emit(x.type, f"fneg {x}")
        case "Not" | "LogicalNot":
            return body.binary("xor", x, -1)
        case "BitReverse":
            return body.intrinsic("bitreverse", x.type, x)
        case "BitCount":
            return body.resize(body.intrinsic("ctpop", x.type, x), operation.type)
        case "IsNan":
            return body.binary("fcmp uno", x, x)
        case "SignBitSet":
            return body.binary("icmp slt", _bits(body, x), 0)
        case "Any" | "All":
            if x.type.scalar.kind == "int":  # Clang 22 passes on the operand of OpenCL C's `any`.
                x = body.binary("icmp slt", x, 0)
            join = functools.partial(body.binary, "or" if operation.name == "Any" else "and")
            return functools.reduce(join, body.elements(x))
    mask = constant(I32, _CLASSES[operation.name])
    return body.intrinsic("is.fpclass", x.type.like(BOOL), x, mask)


def _bits(body: Body, x: Value) -> Value:
    x.type.scalar.require("int", "float")
    return body.cast("bitcast", x, x.type.like(integer(x.type.bits)))


def _remainder(body: Body, operation: Operation) -> Value:
    """That of `Rem` has the sign of the dividend, and that of `Mod` the sign of the divisor."""
    x, y = body.values(operation.operands)
    is_float = operation.name != "SMod"
    rest = body.builtin("fmod", x.type, x, y) if is_float else body.binary("srem", x, y)
    if operation.name == "FRem":
        return rest
    differs = body.binary("icmp slt", body.binary("xor", _bits(body, rest), _bits(body, y)), 0)
    is_left = body.binary(
        "fcmp one" if is_float else "icmp ne", rest, Value(x.type, "zeroinitializer")
    )
    moved = body.binary("fadd" if is_float else "add", rest, y)
    result = body.select(body.binary("and", differs, is_left), moved, rest)
    return body.intrinsic("copysign", x.type, result, y) if is_float else result


def _scale(body: Body, operation: Operation) -> Value:
    x, factor = body.values(operation.operands)
    return body.binary("fmul", x, body.splat(factor, x.type))


def _dot(body: Body, operation: Operation) -> Value:
    x, y = body.values(operation.operands)
    if x.type.count <= 4:
        return body.builtin("dot", operation.type, x, y)
    products = body.elements(body.binary("fmul", x, y))
    return functools.reduce(functools.partial(body.binary, "fadd"), products)


def _integer_dot(body: Body, operation: Operation) -> Value:
    signs, _, accumulates = operation.name.partition("Dot")
    x, y = (
        each if each.type.kind == "vector" else body.cast("bitcast", each, _BYTES)
        for each in body.values(operation.operands[:2])
    )
    if x.type.text == _BYTES.text:
        total = body.builtin("dot", I32, x, y, signs=signs.lower(), is_pure=True)
        total = body.resize(total, operation.type, signs != "U")
    else:
        wide = x.type.like(operation.type)
        x, y = body.resize(x, wide, signs[0] == "S"), body.resize(y, wide, signs[-1] == "S")
        products = body.elements(body.binary("mul", x, y))
        total = functools.reduce(functools.partial(body.binary, "add"), products)
    if not accumulates:
        return total
    saturating = "uadd.sat" if signs == "U" else "sadd.sat"
    return body.intrinsic(saturating, total.type, total, body.value(operation.operands[2]))


def _extended(body: Body, operation: Operation) -> Value:
    """The low half of a result, and its carry, borrow or high half."""
    x, y = body.values(operation.operands)
    if operation.name.endswith("MulExtended"):
        low = body.binary("mul", x, y)
        high = body.builtin("mul_hi", x.type, x, y, signs=operation.name[0].lower())
    else:
        is_sum = operation.name == "IAddCarry"
        low = body.binary("add" if is_sum else "sub", x, y)
        high = body.resize(body.binary("icmp ult", low if is_sum else x, y), x.type)
    return body.compose(operation.type, [low, high])


def _bit_field(body: Body, operation: Operation) -> Value:
    *values, offset, count = body.values(operation.operands)
    place = body.resize(offset, I32), body.resize(count, I32)
    return body.builtin(_BIT_FIELDS[operation.name], operation.type, *values, *place)


def _select(body: Body, operation: Operation) -> Value:
    condition, if_true, if_false = body.values(operation.operands)
    return body.select(condition, if_true, if_false)


def _expect(body: Body, operation: Operation) -> Value:
    value, expected = body.values(operation.operands)
    if expected.number is None:
        return value
    return body.intrinsic("expect", value.type, value, expected)


HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(_BINARY, _binary),
    **dict.fromkeys(_SHIFTS, _shift),
    **dict.fromkeys(("SNegate", "FNegate", "Not", "LogicalNot", "BitReverse", "BitCount"), _unary),
    **dict.fromkeys(("IsNan", "SignBitSet", "Any", "All", *_CLASSES), _unary),
    **dict.fromkeys(("FRem", "FMod", "SMod"), _remainder),
    **dict.fromkeys(("IAddCarry", "ISubBorrow", "UMulExtended", "SMulExtended"), _extended),
    **dict.fromkeys(_BIT_FIELDS, _bit_field),
    **{f"{signs}Dot{sum}": _integer_dot for signs in ("S", "U", "SU") for sum in ("", "AccSat")},
    "VectorTimesScalar": _scale,
    "Dot": _dot,
    "Select": _select,
    "ExpectKHR": _expect,
}
