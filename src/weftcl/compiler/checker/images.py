"""Find writes, and reads without a sampler, that lie outside their image.

The library keeps these inside in any case, so they only have to be reported.
"""

import re

from weftcl.compiler.checker.allocations import Allocations
from weftcl.compiler.checker.reporter import Reporter
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.types import I32, I64, VectorType
from weftcl.compiler.ir.values import FALSE, Instruction, Value, constant
from weftcl.protocol.checks import IMAGE_AXES, Action

_UNSAMPLED = re.compile(r"_Z\d+(read|write)_image[a-z]+\d+ocl_image(\dd(?:_array)?)(?!.*sampler)")
_WIDTH = 24
"""Where the sizes start in an image's slot."""


def is_pixel_access(inst: Instruction) -> bool:
    return inst.op == "call" and bool(_UNSAMPLED.match(inst.detail))


def check_pixel(
    build: Builder, call: Instruction, allocations: Allocations, reporter: Reporter
) -> None:
    found = _UNSAMPLED.match(call.detail)
    image, where = call.operands[:2]
    if not found or image not in allocations.images:
        return
    at: list[Value] = [constant(I32, 0)] * 3
    is_outside: Value = FALSE
    for lane, axis in enumerate(IMAGE_AXES[found[2]]):
        at[lane] = build.extract(where, lane) if isinstance(where.type, VectorType) else where
        size = build.load(I32, build.gep(image, _WIDTH + 4 * axis))
        is_outside = build.binary("or", is_outside, build.icmp("uge", at[lane], size))
    with reporter.when_rare(build, is_outside):
        x, y = (build.resize(each, I64) for each in at[:2])
        action: Action = "read" if found[1] == "read" else "write"
        site = reporter.site("pixel", call.place, image, action=action, shape=found[2])
        packed = build.binary("or", x, build.binary("shl", y, 32))
        number = constant(I32, allocations.images[image].number)
        reporter.report(build, site, (constant(I32, 0), at[2]), (packed, number))
