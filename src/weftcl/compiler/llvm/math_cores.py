"""Choose the library's math functions that stay out of line, where a kernel has many calls.

LLVM's time follows the length of the code, and `pow` on a `float16` is a thousand instructions.
"""

import re
from collections import Counter

from weftcl.compiler import builtins

_CALL = re.compile(r"call [^@\n]*@_Z(\d+)(\w+)\(")
_FIRST_ARGUMENT = re.compile(r"(?:Dv(\d+)_)?(f|d|Dh)")
_SEVERAL_CORES = {"sincos": ["sin", "cos"], "__relaxed_sincos": ["__relaxed_sin", "__relaxed_cos"]}


def choose_math_cores(text: str, most_inlined: int) -> list[str]:
    """The library's scalar cores to keep as functions: if calls are many, the repeated ones.

    They are safe on any input, so lanes that are switched off may run them.
    """
    calls: Counter[str] = Counter()
    for length, mangled in _CALL.findall(text):
        if argument := _FIRST_ARGUMENT.match(mangled, int(length)):
            type = "double" if argument[2] == "d" else "float"
            name = mangled[: int(length)]
            for core in _SEVERAL_CORES.get(name, [name]):
                calls[f"__weft_math_{core}_{type}"] += int(argument[1] or 1)
    if calls.total() <= most_inlined:
        return []
    cores = {name: count for name, count in calls.items() if builtins.defines(name)}
    if sum(cores.values()) <= most_inlined:
        return []
    return [name for name, count in cores.items() if count > 1]
