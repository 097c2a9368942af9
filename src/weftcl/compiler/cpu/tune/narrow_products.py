"""Keep products of 32-bit numbers, as in Philox or a Montgomery step, in vectors of 32 bits.

LLVM leaves such a product, and the logic around it, in 64 bits. That takes two registers for each
vector, and six shuffles for each product. x86 can instead multiply even and odd lanes in place.
Needs: scalar code to find the upper halves, and widened code to lower them.
"""

from weftcl.compiler.analysis.ranges import Ranges
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import I32, I64, VectorType, vector
from weftcl.compiler.ir.values import Function, Instruction, Value, number_of
from weftcl.compiler.lower.narrow_indices import WORD, Narrowing

UPPER_HALF = "weft.mul_hi"


def narrow_products(function: Function) -> bool:
    if not any(map(_shifted_product, function.instructions())):
        return False
    _WithProducts(Ranges()).run(function)
    return True


def _shifted_product(inst: Instruction) -> Instruction | None:
    if inst.op != "lshr" or inst.type is not I64 or number_of(inst.operands[1]) != 32:
        return None
    product = inst.operands[0]
    return product if isinstance(product, Instruction) and product.op == "mul" else None


class _WithProducts(Narrowing):
    def of(self, inst: Instruction) -> list[Instruction]:
        product = _shifted_product(inst)
        if product and self.lie_in(WORD, *product.operands):
            left, right = map(self.low_half, product.operands)
            if left and right:
                twin = Instruction(
                    "call", I32, [left, right], UPPER_HALF, ops.PURE, place=inst.place
                )
                self.twins[inst] = twin
                return [inst, twin]
        return super().of(inst)


def lower_products(function: Function) -> bool:
    if not any(inst.detail == UPPER_HALF for inst in function.instructions()):
        return False
    rewrite(function, lambda build, i: _upper_half(build, i) if i.detail == UPPER_HALF else None)
    return True


def _upper_half(build: Builder, call: Instruction) -> Value:
    type = call.type
    if not isinstance(type, VectorType):
        left, right = (build.cast("zext", factor, I64) for factor in call.operands)
        return build.cast("trunc", build.binary("lshr", build.mul(left, right), 32), I32)
    count, pairs = type.count, vector(I64, type.count // 2)
    # A lane that is switched off may hold poison, which must not spread to its partner.
    left, right = (build.cast("bitcast", build.freeze(each), pairs) for each in call.operands)
    even = build.mul(build.binary("and", left, WORD.high), build.binary("and", right, WORD.high))
    odd = build.mul(build.binary("lshr", left, 32), build.binary("lshr", right, 32))
    even, odd = (build.cast("bitcast", products, type) for products in (even, odd))
    return build.shuffle(even, [lane % 2 * count + (lane | 1) for lane in range(count)], odd)
