"""Handles and reference counts.

No lock is taken here or anywhere in the core: a finalizer of the program may release an object
in the middle of any call. The GIL makes each single step on a count, dict or deque atomic.
"""

from collections import deque
from typing import Any, ClassVar, TypeVar

from weftcl.driver import _native
from weftcl.driver.errors import CLError

_CELL_BYTES = 8
_CELLS_PER_BLOCK = 8192
_RESTING_HANDLES = 4096

# A handle is the address of a cell that holds the dispatch table's, which loaders read before we
# see the call. So cells are never freed, and they rest long enough that a stale handle is caught.
_free_handles: deque[int] = deque()
_blocks: list[object] = []


def _add_handles() -> None:
    size = _CELL_BYTES * _CELLS_PER_BLOCK
    start, block = _native.allocate(size)
    cell = _native.dispatch_table().to_bytes(_CELL_BYTES, "little")
    _native.write(start, cell * _CELLS_PER_BLOCK)
    _blocks.append(block)
    _free_handles.extendleft(range(start, start + size, _CELL_BYTES))


class Object:
    """Lives while the program holds a reference, or another object has it as a parent."""

    table: "ClassVar[Table[Any]]"

    def __init__(self, *parents: "Object", handle: int = 0) -> None:
        """Call this last: it makes the object known."""
        self.references = 1
        self._holds = 1
        self._parents = parents
        for parent in parents:
            parent._holds += 1
        if len(_free_handles) < _RESTING_HANDLES:
            _add_handles()
        self.handle = handle or _free_handles.popleft()
        self.table[self.handle] = self

    def retain(self) -> None:
        self.references += 1
        self._holds += 1

    def release(self) -> None:
        self.references -= 1
        if self.references < 0:
            self.references += 1
            noun = self.table.noun
            raise CLError(self.table.status, f"the {noun} was released more often than retained")
        self.let_go()

    def destroy(self) -> None:
        """What to do when the last hold goes."""

    def hold(self) -> None:
        """Keep the handle valid until `let_go`, whatever the program releases."""
        self._holds += 1

    def let_go(self) -> None:
        self._holds -= 1
        if self._holds == 0 and self.table.pop(self.handle, None) is not None:
            _free_handles.append(self.handle)
            self.destroy()
            for parent in self._parents:
                parent.let_go()


T = TypeVar("T", bound=Object)


class Table(dict[int, T]):
    """The living objects of one kind, by handle. Any other handle raises that kind's error."""

    def __init__(self, noun: str, status: int) -> None:
        self.noun = noun
        self.status = status
        _tables.append(self)

    def __missing__(self, handle: int) -> T:
        if not handle:
            raise CLError(self.status, f"the {self.noun} is NULL")
        raise CLError(self.status, f"{handle:#x} is no {self.noun}, or one that has been released")


_tables: list[Table[Any]] = []


def find_object(handle: int) -> Object | None:
    return next((found for table in _tables if (found := table.get(handle))), None)
