"""Refuse, with a place in the source, what clang accepts but no device can run."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from weftcl.compiler import builtins
from weftcl.compiler.errors import BuildError
from weftcl.compiler.llvm.outline import Outline, is_defined
from weftcl.compiler.llvm.own_code import find_assembly
from weftcl.compiler.llvm.strings import unescape
from weftcl.compiler.llvm.symbols import source_name
from weftcl.compiler.llvm.unsupported import find_unsupported, find_wide_atomic
from weftcl.protocol.features import CPU, MAX_PRIVATE_BYTES, Features
from weftcl.protocol.kernel import Kernel
from weftcl.protocol.program import Source
from weftcl.protocol.tuples import NamedTuple

_MOST_ERRORS = 20


class Obstacle(NamedTuple):
    symbol: str
    """The function or variable that has it."""
    place: int
    """The number of a debug location, or 0."""
    message: str
    is_construct: bool = False
    """As opposed to recursion, or a symbol without a definition."""


def find_obstacles(outline: Outline, kernels: Iterable[str]) -> list[Obstacle]:
    """In the kernels with these symbols, and in what they reach."""
    return list(islice(_obstacles(outline, kernels), _MOST_ERRORS))


def refuse_unrunnable(
    outline: Outline,
    obstacles: Sequence[Obstacle],
    kernels: Sequence[Kernel],
    source: Source | None,
) -> None:
    """`source`, if there is one, lets the log quote the lines."""
    errors = [_diagnostic(outline, obstacle, source) for obstacle in obstacles]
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


def refuse_assembly(text: str, source: Source | None = None) -> None:
    """For a device that does not take PTX."""
    _refuse_on_device(text, source, find_assembly, "inline assembly")


def refuse_wide_atomics(text: str, source: Source | None = None) -> None:
    """For a GPU."""
    _refuse_on_device(text, source, find_wide_atomic, "an atomic operation on 128 bits")


def _refuse_on_device(
    text: str, source: Source | None, find: Callable[[str], int | None], construct: str
) -> None:
    if find(text) is None:
        return
    outline = Outline(text)
    for symbol, function in outline.functions.items():
        if (position := find(function.source)) is not None:
            message = f"{construct} is not supported on this device"
            obstacle = Obstacle(symbol, outline.place_at(symbol, position), message)
            raise BuildError(_diagnostic(outline, obstacle, source))


def _obstacles(outline: Outline, kernels: Iterable[str]) -> Iterator[Obstacle]:
    finished = set()
    for user in outline.reachable(kernels):
        for used in outline.references[user]:
            if fault := _fault_of_reference(outline, user, used, used in finished):
                yield Obstacle(user, outline.place_of_use(user, used), fault)
        if user in outline.functions:
            for position, construct in find_unsupported(outline, user):
                place = outline.place_at(user, position)
                yield Obstacle(user, place, f"{construct} is not supported", is_construct=True)
        finished.add(user)
    if "@llvm.global_ctors" in outline.references:
        for constructor in outline.references["@llvm.global_ctors"]:
            message = "a constructor at program scope is not supported unless it is constexpr"
            yield Obstacle(constructor, 0, message)


def _fault_of_reference(outline: Outline, user: str, used: str, is_finished: bool) -> str | None:
    """Callees are finished before their callers, unless there is a cycle."""
    if function := outline.functions.get(used):
        if user not in outline.functions:
            return "the address of a function is not supported"
        if function.source and not is_finished:
            return f"the call of '{_name(used)}' is recursive, which OpenCL C forbids"
        if not function.source and not builtins.is_provided(function.name):
            return f"undefined function '{_name(used)}'"
    elif (data := outline.module.globals.get(used)) and not is_defined(data):
        return f"undefined variable '{_name(used)}'"
    return None


def _name(symbol: str) -> str:
    return source_name(unescape(symbol[1:]))


def _diagnostic(outline: Outline, obstacle: Obstacle, source: Source | None) -> str:
    message = obstacle.message
    spelled, line, column = outline.module.locate(obstacle.place)
    if not obstacle.place or not line:
        return f"error: {message}, in '{_name(obstacle.symbol)}'\n"
    file = unescape(spelled)
    if not column:
        return f"{file}:{line}: error: {message}\n"
    heading = f"{file}:{line}:{column}: error: {message}\n"
    lines = source.text.splitlines() if source and file == source.name else []
    if not 0 < line <= len(lines):
        return heading
    quoted = lines[line - 1]
    indent = len(quoted[: column - 1].decode(errors="replace").expandtabs())
    text = quoted.decode(errors="replace").expandtabs()
    return f"{heading}{line:5} | {text}\n      | {' ' * indent}^\n"
