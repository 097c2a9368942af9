"""How a kernel's coordinates become positions in its operands.

Sizes and strides are arguments. The source depends only on whether, along the innermost axis,
each operand's stride is 0, 1 or something else: that decides between a vector load and a gather.
"""

from collections.abc import Sequence
from math import prod

import numpy as np

from weftcl.tensor._layout import Shape, is_dense
from weftcl.tensor._runtime import transfer
from weftcl.tensor._runtime.launch import Constant
from weftcl.tensor._runtime.runtime import Runtime

_UNCACHED = 1 << 19  # elements
_SHORT_ROW = 256
_BYTES_AHEAD = 3072


class Coordinate:
    """A variable of the kernel that runs along some axes, given as (size, operands' strides)."""

    def __init__(
        self,
        runtime: Runtime,
        name: str,
        axes: Sequence[tuple[int, Shape]],
        operands: int,
        *,
        innermost: bool = False,
    ) -> None:
        self.size = prod(size for size, _ in axes)
        self.parameters = [f"long {name}_size"]
        self.arguments: list[Constant] = [self.size]
        self.setup = ""  # statements to run once the variable is set
        self.terms: list[str] = []  # what it adds to each operand's position
        if len(axes) > 1 and innermost:
            self._divide(name, axes)
        elif len(axes) > 1:
            self._look_up_in_table(runtime, name, axes)
        else:
            self._step(name, axes[0][1] if axes else (0,) * operands, innermost)

    def _step(self, name: str, strides: Shape, innermost: bool) -> None:
        for operand, stride in enumerate(strides):
            if innermost and stride in (0, 1):
                self.terms.append(name if stride else "")
            else:
                self.parameters.append(f"long {name}_stride{operand}")
                self.arguments.append(stride)
                self.terms.append(f"{name} * {name}_stride{operand}")

    def _divide(self, name: str, axes: Sequence[tuple[int, Shape]]) -> None:
        """Split a variable of 32 bits over a few axes, for the operands that are not dense."""
        sizes, rest, digits = tuple(size for size, _ in axes), f"(uint){name}", []
        for axis in range(len(axes) - 1, 0, -1):
            self.parameters.append(f"long {name}_size{axis}")
            self.arguments.append(sizes[axis])
            self.setup += f"const uint {name}_rest{axis} = {rest} / (uint){name}_size{axis}; "
            digits.append(f"({rest} - {name}_rest{axis} * (uint){name}_size{axis})")
            rest = f"{name}_rest{axis}"
        for operand, strides in enumerate(zip(*(each for _, each in axes), strict=True)):
            if is_dense(sizes, strides):
                self.terms.append(name)
                continue
            products = []
            for axis, (digit, stride) in enumerate(
                zip([rest, *digits[::-1]], strides, strict=True)
            ):
                if stride:
                    self.parameters.append(f"long {name}_stride{operand}_{axis}")
                    self.arguments.append(stride)
                    products.append(f"{digit} * {name}_stride{operand}_{axis}")
            self.terms.append(" + ".join(products))

    def _look_up_in_table(
        self, runtime: Runtime, name: str, axes: Sequence[tuple[int, Shape]]
    ) -> None:
        """Split the variable over any number of axes, so that one kernel serves every rank."""
        table = np.array([(size, *strides) for size, strides in reversed(axes)], np.int64)
        self.parameters += [f"global const long *{name}_table", f"long {name}_axes"]
        self.arguments += [transfer.constant(runtime, table).memory, len(axes)]
        self.terms = [f"{name}_part{operand}" for operand in range(table.shape[1] - 1)]
        advances = " ".join(
            f"{term} += rest % row[0] * row[{column}];" for column, term in enumerate(self.terms, 1)
        )
        self.setup = f"""long {", ".join(f"{term} = 0" for term in self.terms)};
    for (long axis = 0, rest = {name}; axis < {name}_axes; axis++) {{
        global const long *row = {name}_table + axis * {table.shape[1]};
        {advances}
        rest /= row[0];
    }}"""


def positions(coordinates: Sequence[Coordinate]) -> str:
    """Statements that define i0, i1, ...: where each operand's current element is."""
    statements = []
    for operand, terms in enumerate(zip(*(each.terms for each in coordinates), strict=True)):
        total = " + ".join([f"offset{operand}", *filter(None, terms)])
        statements.append(f"const long i{operand} = {total};")
    return "\n    ".join(statements)


def prefetches(runtime: Runtime, lane: str, axes: Sequence[tuple[int, Shape]], inputs: int) -> str:
    """Statements that fetch ahead in the inputs whose short rows follow each other in memory.

    A CPU's own prefetcher loses track at the end of each row, which can cost a factor of three.
    `axes` has the row's last.
    """
    is_large = prod(size for size, _ in axes) >= _UNCACHED
    if not (runtime.is_own_cpu and is_large and len(axes) > 1 and axes[-1][0] <= _SHORT_ROW):
        return ""
    (_, downs), (length, alongs) = axes[-2:]
    return "".join(
        f"\n    if ({lane} % (64 / sizeof *p{n}) == 0)"
        f" __builtin_prefetch((const void *)((size_t)(p{n} + i{n}) + {_BYTES_AHEAD}));"
        for n in range(inputs)
        if alongs[n] == 1 and downs[n] == length
    )
