"""`apply_` and `map_`: the user's OpenCL C as an element-wise operation."""

import re
from collections.abc import Sequence
from functools import lru_cache

from weftcl.tensor._dtypes import C_TYPES, DType, computing_dtype
from weftcl.tensor._engine import writes
from weftcl.tensor._engine.evaluation import evaluate
from weftcl.tensor._engine.expression import Cell, Loop
from weftcl.tensor._engine.loops import convert, libraries
from weftcl.tensor._runtime.program import CompileError
from weftcl.tensor._runtime.runtime import LOCK

_NAMES = "xyz"
_CHANGES_X = re.compile(
    r"""\bx (\.\w+)? [\s)]* ( ([-+*/%&|^]|<<|>>)? =(?!=) | \+\+ | -- )  # x = 1, x.y += 1, x++
      | (\+\+|--|&) \s* x\b                                         # ++x, sincos(y, &x)""",
    re.VERBOSE,
)


def run(statement: str, cells: Sequence[Cell]) -> None:
    """Update the first tensor. It runs at once, so a fault is raised at the user's line."""
    if not isinstance(statement, str):
        raise TypeError(f"expected OpenCL C as a string, not {type(statement).__name__}")
    if len(cells) > len(_NAMES):
        raise TypeError(f"map_ reads at most two other tensors, not {len(cells) - 1}")
    if not _CHANGES_X.search(statement):
        raise CompileError(f"{statement!r} has no effect: it must assign to x, as in 'x = 2 * x'")
    evaluate(cells[0])
    try:
        with LOCK:
            writes.update(cells[0], _loop(statement, *(cell._value.dtype for cell in cells)), cells)
    except CompileError as error:
        log = str(error).partition("\n")[2]
        raise CompileError(f"{statement!r} does not compile:\n{log}") from None


@lru_cache(maxsize=1024)
def _loop(statement: str, *dtypes: DType) -> Loop:
    working = [computing_dtype(dtype) for dtype in dtypes]
    types = ["bool" if dtype.kind == "b" else C_TYPES[dtype] for dtype in working]
    parameters = ", const ".join(map(" ".join, zip(types, _NAMES, strict=False)))
    definition = f"""static inline {types[0]} statement({parameters}) {{
#line 1 "statement"
{statement}
;
return x;
}}"""
    arguments = ", ".join(
        convert(f"{{{index}}}", given, wanted)
        for index, (given, wanted) in enumerate(zip(dtypes, working, strict=True))
    )
    template = convert(f"statement({arguments})", working[0], dtypes[0])
    return Loop(
        "map", dtypes, dtypes[0], template, (*libraries(*dtypes), definition), is_users=True
    )
