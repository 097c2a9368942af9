"""Values that OpenCL leaves to the device, and that WeftCL gives alike in every variant."""

from tests.fuzz.language.datatypes import Type
from tests.fuzz.language.expressions import Expression, node
from tests.fuzz.language.machine import Array
from tests.fuzz.language.statements import Assign


@node
class Formula(Expression):
    """Text with a `{0}`, `{1}`, ... for each operand. The reference takes it to be `value`.

    Either that holds whatever the device chooses, as for a lookup in a `table` of equal values, or
    the result must end up nowhere but in a buffer that `is_unspecified`.
    """

    type: Type
    text: str
    operands: tuple[Expression, ...]
    value: int = 0
    table: Array | None = None

    def __str__(self):
        return f"({self.text.format(*self.operands, table=self.table and self.table.name)})"

    def evaluate(self, item):
        for operand in self.operands:
            operand.evaluate(item)
        return (self.value,) * len(self.type.members) or self.value


@node
class ContractedAssign(Assign):
    """Here alone, the compiler may fuse multiplications and additions."""

    def lines(self):
        return ["{", "#pragma OPENCL FP_CONTRACT ON", f"    {self.place} = {self.value};", "}"]
