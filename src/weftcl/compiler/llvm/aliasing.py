"""Tell LLVM which buffers are apart, even in a kernel whose work-items share them.

LLVM takes the memory behind a `noalias` pointer for the function's own, and would keep its values
in registers across a barrier. It may not once the pointer has escaped to an unknown function. Two
such pointers still cannot overlap, so values do stay in registers from one barrier to the next.
"""

import re

from weftcl.compiler.ir.values import Module
from weftcl.compiler.llvm.pattern import Pattern

_ESCAPE, _HANDOVER = "weft.escape", "weft.handover"
_SYNCHRONIZATION = Pattern(
    r"\n(?:declare .*(?:barrier|fence|atom|work_group_|sub_group_|wait_group)"
    r"|  (?:%\S+ = )?(?:atomicrmw|cmpxchg|load atomic|store atomic) )",
    *("barrier", "fence", "atom", "_group", "cmpxchg"),
)
_SIGNATURE = Pattern(r"\ndefine .*")
_ATOMIC = Pattern(
    r"\n  (%\S+) = (?:.*call .*@_Z\d+atom|atomicrmw|cmpxchg|load atomic).*", "atom", "cmpxchg"
)


def synchronizes(text: str) -> bool:
    """Whether work-items may see each other's writes, so that no pointer is theirs alone."""
    return bool(_SYNCHRONIZATION.search(text))


def let_escape(type: str, pointer: str) -> str:
    """The instructions by which a pointer escapes."""
    return (
        f"{pointer}.number = ptrtoint {type} {pointer} to i64\n"
        f"call void @{_ESCAPE}(i64 {pointer}.number)"
    )


def mark_sharing(text: str) -> str:
    """Drop `restrict` from the program's own functions, where inlining would make it permanent.

    Programs for OpenCL 1.x build locks from atomics that promise no order. So all shared memory
    may have changed behind one whose result is used.
    """

    def hand_over(atomic: re.Match[str]) -> str:
        use = re.compile(rf"{re.escape(atomic[1])}(?![-\w$.])")
        is_used = use.search(text, atomic.end(), text.find("\n}", atomic.end()))
        return f"{atomic[0]}\n  call void @{_HANDOVER}()" if is_used else atomic[0]

    marked = _ATOMIC.sub(hand_over, text)
    return _SIGNATURE.sub(lambda header: header[0].replace(" noalias", ""), marked) + (
        f"\ndeclare void @{_ESCAPE}(i64) nounwind willreturn memory(inaccessiblemem: write)"
        f"\ndeclare void @{_HANDOVER}() nounwind willreturn\n"
    )


def remove_marks(module: Module) -> None:
    """Without them `noalias` would be untrue again, so only `Parameter.is_unaliased` stays."""
    for function in module.functions.values():
        for parameter in function.parameters:
            parameter.attributes = ""
        marks = {inst for inst in function.instructions() if inst.detail in (_ESCAPE, _HANDOVER)}
        users = function.users() if marks else {}
        numbers = [number for mark in marks for number in mark.operands]
        unused = {*marks, *(number for number in numbers if marks.issuperset(users[number]))}
        for block in function.blocks:
            block.instructions = [inst for inst in block.instructions if inst not in unused]
