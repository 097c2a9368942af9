"""Turn the library's dot products of four bytes into VNNI's or ARM's, at the width they now have.

x86 multiplies unsigned by signed bytes, and ARM bytes of one sign. To change a factor's sign, flip
its top bits, which moves each byte by 128, and subtract the dot product that this move has added.
"""

from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import I8, VectorType, vector
from weftcl.compiler.ir.values import Function, Instruction, Value, constant, zero

DOT_PRODUCTS = {f"__weft_dot_{signs}": signs for signs in ("uu", "us", "ss")}
_TOP_BITS = 0x80808080


def lower_dot_products(function: Function, machine: Machine) -> bool:
    def expand(build: Builder, inst: Instruction) -> Value | None:
        if inst.detail not in DOT_PRODUCTS:
            return None
        signs, (x, y) = DOT_PRODUCTS[inst.detail], inst.operands
        if isinstance(x.type, VectorType):
            return _in_registers(build, signs, x, y, machine)
        return build.extract(_dot(build, signs, build.splat(x, 4), build.splat(y, 4), machine), 0)

    if not any(inst.detail in DOT_PRODUCTS for inst in function.instructions()):
        return False
    rewrite(function, expand)
    return True


def _in_registers(build: Builder, signs: str, x: Value, y: Value, machine: Machine) -> Value:
    count = x.type.bits // 32

    def part(lanes: list[int]) -> Value:
        return _in_registers(
            build, signs, build.shuffle(x, lanes), build.shuffle(y, lanes), machine
        )

    if count < 4:
        return build.shuffle(part([lane % count for lane in range(4)]), range(count))
    if count <= machine.natural_width:
        return _dot(build, signs, x, y, machine)
    low, high = list(range(count // 2)), list(range(count // 2, count))
    return build.shuffle(part(low), range(count), part(high))


def _dot(build: Builder, signs: str, x: Value, y: Value, machine: Machine) -> Value:
    if (signs == "us") == machine.is_x86:
        name = f"x86.avx512.vpdpbusd.{x.type.bits}"
        name = name if machine.is_x86 else f"aarch64.neon.{signs[0]}dot.v4i32.v16i8"
        factors = (build.cast("bitcast", each, vector(I8, x.type.bits // 8)) for each in (x, y))
        return build.pure_call(f"llvm.{name}", x.type, zero(x.type), *factors)
    top = build.splat(constant(x.type.scalar, _TOP_BITS), x.type.bits // 32)
    native = "us" if machine.is_x86 else "ss"
    if signs[0] == native[0]:
        moved, added = (x, build.binary("xor", y, top)), (x, top)
    else:
        moved, added = (build.binary("xor", x, top), y), (top, y)
    return build.binary(
        "sub", _dot(build, native, *moved, machine), _dot(build, native, *added, machine)
    )
