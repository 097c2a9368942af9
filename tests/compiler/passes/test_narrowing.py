import pytest

from tests.compiler.support import function_of, native
from weftcl.compiler.analysis.ranges import Range
from weftcl.compiler.ir.types import I32
from weftcl.compiler.lower.narrow_indices import narrow_indices

TEXT = """
declare i32 @id()
define i32 @f(i32 %given) {{
  %id = call i32 @id()
  %wide = zext nneg i32 %id to i64
  %scaled = shl nuw nsw i64 %wide, {shift}
  %sum = add nsw i64 %scaled, {offset}
  %is_below = icmp ult i64 %sum, 1000
  %low = trunc i64 %sum to i32
  %result = select i1 %is_below, i32 -7, i32 %low
  ret i32 %result
}}
"""


@pytest.mark.parametrize(
    ("shift", "offset", "fits"),
    [(4, 3, True), (24, 0, False), (4, -20, False), (4, 2**32, False), (32, 1, False)],
)
def test_a_comparison_is_narrowed_only_if_its_operands_fit(shift, offset, fits):
    function = function_of(TEXT.format(shift=shift, offset=offset))
    call = next(function.instructions())
    narrow_indices(function, {"id": Range(0, 256)})
    (comparison,) = (inst for inst in function.instructions() if inst.op == "icmp")
    assert (comparison.operands[0].type is I32) == fits

    function.replace({call: function.parameters[0]})
    run = native(function)
    for id in (0, 1, 63, 128, 256):
        total = ((id << shift) + offset) % 2**64
        assert run(id) % 2**32 == (-7 if total < 1000 else total) % 2**32
