"""Checks and conventions that many entry points share."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from weftcl.driver import _native
from weftcl.driver.api import encode
from weftcl.driver.core.objects import Object, Table
from weftcl.driver.errors import CLError
from weftcl.opencl import Names, Status

T = TypeVar("T")
O = TypeVar("O", bound=Object)  # noqa: E741

Queries = Mapping[int, Callable[[T], bytes]]
"""For each `param_name` of a clGet*Info function, how to get the answer."""


def require(pointer: int, name: str, status: int = Status.INVALID_VALUE) -> None:
    if not pointer:
        raise CLError(status, f"{name} is NULL")


def require_flags(flags: int, allowed: int, name: str) -> None:
    if flags & ~allowed:
        raise CLError(Status.INVALID_VALUE, f"{name} has the unknown bits {flags & ~allowed:#x}")


def require_callback(function: int, user_data: int) -> None:
    if user_data and not function:
        raise CLError(Status.INVALID_VALUE, "user_data is given, but pfn_notify is NULL")


def read_list(count: int, pointer: int, name: str, status: int) -> tuple[int, ...]:
    """An optional array of handles or pointers."""
    if bool(count) != bool(pointer):
        state = "is given" if pointer else "is NULL"
        raise CLError(status, f"{name} {state}, but its length is {count}")
    return _native.read_words(pointer, count)


def read_objects(table: Table[O], count: int, pointer: int, name: str) -> list[O]:
    """An array of at least one handle."""
    require(pointer, name)
    return [table[handle] for handle in read_list(count, pointer, name, Status.INVALID_VALUE)]


def read_properties(pointer: int, known: Sequence[int], status: int) -> dict[int, int]:
    """A list of names and values that ends with 0."""
    properties: dict[int, int] = {}
    while pointer and (name := _native.read_word(pointer)):
        if name in properties or name not in known:
            problem = "twice" if name in properties else "though it is not a property here"
            raise CLError(status, f"properties has {name:#x} {problem}")
        properties[name] = _native.read_word(pointer + 8)
        pointer += 16
    return properties


def as_given(pointer: int, properties: Mapping[int, int]) -> tuple[int, ...]:
    """A list of properties as queries give it back."""
    return _native.read_words(pointer, 2 * len(properties) + 1) if pointer else ()


def write_count(pointer: int, count: int) -> None:
    if pointer:
        _native.write(pointer, encode.uint(count))


def answer(data: bytes, room: int, value: int, size_pointer: int) -> None:
    if value:
        if room < len(data):
            sentence = f"param_value_size is {room}, but the answer has {len(data)} bytes"
            raise CLError(Status.INVALID_VALUE, sentence)
        _native.write(value, data)
    if size_pointer:
        _native.write_word(size_pointer, len(data))


def look_up(queries: Queries[T], subject: T, name: int, group: type[Names]) -> bytes:
    if name not in queries:
        raise CLError(Status.INVALID_VALUE, f"param_name {group.name_of(name)} has no answer here")
    return queries[name](subject)


def info_function(
    table: Table[O], queries: Queries[O], group: type[Names]
) -> Callable[[int, int, int, int, int], None]:
    def get_info(handle: int, name: int, room: int, value: int, size_pointer: int) -> None:
        answer(look_up(queries, table[handle], name, group), room, value, size_pointer)

    return get_info


def counting_functions(table: Table[O]) -> tuple[Callable[[int], None], Callable[[int], None]]:
    """clRetain* and clRelease*."""
    return lambda handle: table[handle].retain(), lambda handle: table[handle].release()


def reference_count(subject: Object) -> bytes:
    return encode.uint(max(subject.references, 1))


def handle_of(subject: Object | None) -> bytes:
    return encode.word(subject.handle if subject else 0)
