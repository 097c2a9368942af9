"""The extended instruction set OpenCL.std, whose members are functions of our library."""

from weftcl.compiler.frontend.spirv.binary import Malformed
from weftcl.compiler.frontend.spirv.body import Body, Handler, Operation
from weftcl.compiler.frontend.spirv.grammar import ROUNDINGS, numbered
from weftcl.compiler.frontend.spirv.types import FLOATS, I32, I64, Type, Value, pointer
from weftcl.compiler.ir.types import CONSTANT

_RELAXED = "cos divide exp exp2 exp10 log log2 log10 powr recip rsqrt sin sqrt tan".split()  # noqa: SIM905
_NAMES = numbered(
    {
        0: """acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt ceil copysign
            cos cosh cospi erfc erf exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod fract
            frexp hypot ilogb ldexp lgamma lgamma_r log log2 log10 log1p logb mad maxmag minmag modf
            nan nextafter pow pown powr remainder remquo rint rootn round rsqrt sin sincos sinh
            sinpi sqrt tan tanh tanpi tgamma trunc""",
        67: " ".join(f"{kind}_{name}" for kind in ("half", "native") for name in _RELAXED),
        95: """clamp degrees max min mix radians step smoothstep sign cross distance length
            normalize fast_distance fast_length fast_normalize""",
        141: """abs abs_diff add_sat u_add_sat hadd u_hadd rhadd u_rhadd clamp u_clamp clz ctz
            mad_hi u_mad_sat mad_sat max u_max min u_min mul_hi rotate sub_sat u_sub_sat u_upsample
            upsample popcount mad24 u_mad24 mul24 u_mul24 vloadn vstoren vload_half vload_halfn
            vstore_half vstore_half_r vstore_halfn vstore_halfn_r vloada_halfn vstorea_halfn
            vstorea_halfn_r shuffle shuffle2 printf prefetch bitselect select""",
        201: "u_abs u_abs_diff u_mul_hi u_mad_hi",
    }
)
"""Integers are signed, unless the name starts with `u_`."""
_OTHER_SIGNS = {"nan": "u", "upsample": "su", "shuffle": "u", "shuffle2": "u"}
_MIXED_WIDTHS = ("ldexp", "pown", "rootn")
"""Their last operand is an int in OpenCL C, and some producers leave it at another width."""


def _extended(body: Body, operation: Operation) -> Value | None:
    _, number, *operands = operation.operands
    if number not in _NAMES:
        raise Malformed(f"OpenCL.std has no instruction {number}")
    name, type = _NAMES[number], operation.type
    if name.startswith(("vload", "vstore")):
        return _load_or_store(body, name, type, operands)
    arguments = body.values(operands)
    if name == "printf":
        return _printf(body, arguments)
    if name == "prefetch":
        return None
    if name in _MIXED_WIDTHS:
        x, count = arguments
        arguments[1] = body.splat(body.resize(count, count.type.like(I32), True), x.type)
    elif name in ("fmax", "fmin", "max", "min", "clamp", "u_max", "u_min", "u_clamp"):
        arguments = [body.splat(argument, type) for argument in arguments]
    signs = "u" if name.startswith("u_") else _OTHER_SIGNS.get(name, "s")
    is_pure = all(argument.type.kind != "pointer" for argument in arguments)
    return body.builtin(name.removeprefix("u_"), type, *arguments, signs=signs, is_pure=is_pure)


def _load_or_store(body: Body, name: str, result: Type, operands: list[int]) -> Value:
    is_load = name.startswith("vload")
    *data, offset, address = body.values(operands[: 2 if is_load else 3])
    type = result if is_load else data[0].type
    rounding = f"_{ROUNDINGS[operands[3]]}" if name.endswith("_r") else ""
    name = name.removesuffix("_r").removesuffix("n")
    name = f"{name}{type.count}" if type.kind == "vector" else name.replace("a_half", "_half")
    element = FLOATS[16] if "half" in name else type.scalar
    address = address._replace(type=pointer(address.type.space, element))
    arguments = *data, body.resize(offset, I64), address
    return body.builtin(name + rounding, result, *arguments, signs="uc" if is_load else "u")


def _printf(body: Body, arguments: list[Value]) -> Value:
    format = body.cast_pointer(arguments[0], pointer(CONSTANT, arguments[0].type.pointee))
    body.output.outside['@"printf"'] = f"declare spir_func i32 @printf({format.type}, ...)"
    passed = ", ".join(map(str, [format, *arguments[1:]]))
    return body.emit(I32, f"call spir_func i32 ({format.type}, ...) @printf({passed})")


HANDLERS: dict[str, Handler] = {"ExtInst": _extended}
