"""Refuse, with a place in the source, what clang accepts but no device can run."""

import functools
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from weftcl.compiler.builtins import libraries_for
from weftcl.compiler.errors import BuildError
from weftcl.compiler.llvm.outline import KERNEL_BODY, Outline, unescape
from weftcl.protocol.features import CPU, MAX_PRIVATE_BYTES, Features
from weftcl.protocol.kernel import Kernel
from weftcl.protocol.program import Source

_MANGLED = re.compile(r"_Z(\d+)(.*)")
_PLACE = re.compile(r"!dbg !(\d+)")
_MOST_ERRORS = 20


def refuse_unrunnable(outline: Outline, kernels: Sequence[Kernel], source: Source | None) -> None:
    """`source`, if there is one, lets the log quote the lines."""
    errors = [
        _diagnostic(outline, user, used, message, source)
        for user, used, message in islice(_bad_references(outline), _MOST_ERRORS)
    ]
    errors += [
        f"error: kernel '{kernel.name}' needs {kernel.private_bytes} bytes of private memory for"
        f" each work-item; the limit is {MAX_PRIVATE_BYTES}\n"
        for kernel in kernels
        if kernel.private_bytes > MAX_PRIVATE_BYTES
    ]
    if errors:
        raise BuildError("".join(errors))
    for kernel in kernels:
        refuse_sub_group_size(kernel, CPU)  # No device has a size that the CPU lacks.


def refuse_sub_group_size(kernel: Kernel, features: Features) -> None:
    if kernel.sub_group_size not in (0, *features.sub_group_sizes):
        raise BuildError(
            f"error: kernel '{kernel.name}' requires sub-groups of {kernel.sub_group_size};"
            f" the sizes on offer are: {', '.join(map(str, features.sub_group_sizes))}\n"
        )


def _bad_references(outline: Outline) -> Iterator[tuple[str, str, str]]:
    """(the symbol that refers, the symbol referred to, what is wrong with that)."""
    finished = set()
    for user in outline.reachable(outline.kernels.values()):
        for used in outline.references[user]:
            name = _source_name(used)
            if function := outline.functions.get(used):
                if function.source and used not in finished:
                    yield user, used, f"the call of '{name}' is recursive, which OpenCL C forbids"
                elif not function.source and not _is_provided(function.name):
                    yield user, used, f"undefined function '{name}'"
            elif (data := outline.module.globals.get(used)) and data.definition.startswith(
                f"{used} = external "
            ):
                yield user, used, f"undefined variable '{name}'"
        finished.add(user)


@functools.cache
def _is_provided(name: str) -> bool:
    return name == "printf" or name.startswith(("llvm.", "__weft_")) or bool(libraries_for([name]))


def _source_name(symbol: str) -> str:
    name = unescape(symbol[1:]).removeprefix(KERNEL_BODY)
    mangled = _MANGLED.match(name)
    return mangled[2][: int(mangled[1])] if mangled else name


def _diagnostic(outline: Outline, user: str, used: str, message: str, source: Source | None) -> str:
    body = outline.functions[user].source if user in outline.functions else ""
    use = re.search(rf"{re.escape(used)}(?![-\w$.]).*", body)
    place = _PLACE.search(use[0]) if use else None
    if place is None:
        return f"error: {message}, in '{_source_name(user)}'\n"
    spelled, line, column = outline.module.locate(int(place[1]))
    file = unescape(spelled)
    heading = f"{file}:{line}:{column}: error: {message}\n"
    lines = source.text.splitlines() if source and file == source.name else []
    if not 0 < line <= len(lines):
        return heading
    quoted = lines[line - 1]
    indent = len(quoted[: column - 1].decode(errors="replace").expandtabs())
    text = quoted.decode(errors="replace").expandtabs()
    return f"{heading}{line:5} | {text}\n      | {' ' * indent}^\n"
