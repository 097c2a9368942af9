"""Turn a record of a ledger into a finding."""

import math
import struct

from weftcl.protocol import checks
from weftcl.protocol.check_messages import Bounds, Scene
from weftcl.protocol.checks import Allocation, Record, Site, read_sites
from weftcl.protocol.findings import Access, Finding, Memory, place_of
from weftcl.protocol.kernel import Size
from weftcl.protocol.launch import MAX_SUB_GROUP_SIZE

_VERBS = {"read": "reads", "write": "writes", "atomic": "atomically accesses"}
_NOUNS = {"read": "read", "write": "write", "atomic": "atomic access"}
_NO_TEXT = "(no source text: the program came as a binary that was built without checking)"
_NULL_PAGE = 4096


def describe(scene: Scene, number: int, record: Record, count: int) -> Finding:
    site = read_sites(scene.sites).sites[number - 1]
    access = _access(scene, site, (record.x, record.y, record.z))
    memory = other = None
    if site.kind == "division":
        kind, title, detail = "division-by-zero", "integer division by zero", "divides by 0"
    elif site.kind == "barrier":
        kind, title = "barrier-divergence", "barrier that only part of a work-group reaches"
        neighbour = _in_group_of(scene, record, record.other_item)
        detail = f"reaches it, and work-item {_item(neighbour[: scene.dimensions])} does not"
        if record.other_site:
            other = _access(scene, read_sites(scene.sites).sites[record.other_site - 1], neighbour)
            if site.is_conditional < _other(scene, record).is_conditional:
                access, other = other, access
            detail = "reaches it"
    elif site.kind == "pixel":
        kind, title = "out-of-bounds", f"out-of-bounds {site.action}"
        memory, detail = _pixel(scene, site, record)
    else:
        target = _Target(scene, site, record)
        memory = target.memory()
        kind, title = target.fault()
        detail = f"{_VERBS[site.action]} {target.in_words(kind)}"
        if site.kind == "subscript":
            detail = f"{_VERBS[site.action]} {target.subscript_in_words(record.other_item)}"
        if site.kind == "race":
            is_local = target.allocation.space == "local"
            item = (_in_group_of if is_local else _in_launch)(scene, record, record.other_item)
            other = _access(scene, _other(scene, record), item)
    lines = [f"{title} in kernel {scene.kernel}", *_quote(access, detail)]
    if other and memory:
        lines += _quote(
            other, f"{_VERBS[other['action'] or 'read']} it too, with no barrier between"
        )
    elif other:
        lines += _quote(other, "waits here instead")
    return {
        "kind": kind,
        "kernel": scene.kernel,
        **access,
        "memory": memory,
        "other": other,
        "count": count,
        "message": "\n".join(lines),
    }


def _pixel(scene: Scene, site: Site, record: Record) -> tuple[Memory, str]:
    image, axes = (
        read_sites(scene.sites).allocations[record.allocation],
        checks.IMAGE_AXES[site.shape],
    )
    assert image.argument is not None
    at = struct.unpack("<3i", struct.pack("<qI", record.offset, record.other_item))[: len(axes)]
    sizes = " x ".join(str(dict(scene.images)[image.argument][axis]) for axis in axes)
    memory = Memory(
        space=image.space,
        name=image.name,
        argument=image.argument,
        offset=None,
        bytes=None,
        index=None,
        length=None,
    )
    return memory, f"{_VERBS[site.action]} pixel {_item(at)}; image {image.name} has {sizes} pixels"


def _other(scene: Scene, record: Record) -> Site:
    return read_sites(scene.sites).sites[record.other_site - 1]


def _access(scene: Scene, site: Site, item: Size) -> Access:
    is_access = site.kind not in ("division", "barrier")
    return {
        "file": site.file,
        "line": site.line,
        "column": site.column,
        "text": site.text,
        "work_item": list(item[: scene.dimensions]),
        "action": site.action if is_access else None,
        "bytes": site.size or None,
    }


def _quote(access: Access, detail: str) -> list[str]:
    text = "".join(letter if letter.isprintable() else " " for letter in access["text"])
    where = f"  {place_of(access)}: work-item {_item(access['work_item'])} {detail}"
    return [where, f"      {text or _NO_TEXT}"]


def _item(ids: "list[int] | tuple[int, ...]") -> str:
    return str(ids[0]) if len(ids) == 1 else str(tuple(ids))


class _Target:
    """The memory that a work-item went for."""

    def __init__(self, scene: Scene, site: Site, record: Record) -> None:
        self._site, self._offset = site, record.offset
        self.allocation: Allocation = read_sites(scene.sites).allocations[record.allocation]
        argument, fixed = self.allocation.argument, Bounds(self.allocation.size)
        self._bounds = fixed if argument is None else dict(scene.bounds).get(argument, fixed)
        self._is_known = record.allocation not in (checks.NULL, checks.ANYWHERE)
        self._is_null = self._bounds.address == 0 or record.allocation == checks.NULL
        self._is_null |= not self._is_known and 0 <= self._offset < _NULL_PAGE
        self._element = self.allocation.element

    def fault(self) -> tuple[str, str]:
        """The kind of finding, and its title."""
        site, noun, bounds = self._site, _NOUNS[self._site.action], self._bounds
        if site.kind == "race":
            return "data-race", f"data race on {self.allocation.space} memory"
        if site.kind == "subscript":
            return "out-of-bounds", f"out-of-bounds {noun}"
        if site.kind in ("unwritten", "unset"):
            if bounds.mapping == "writing" or (bounds.mapping and site.action != "read"):
                return "mapped-access", f"{noun} of a mapped buffer"
            if bounds.is_write_only:
                return "write-only-read", "read of a write-only buffer"
            space = self.allocation.space
            return "uninitialized-read", f"read of {space} memory that nothing has written"
        if self._is_null:
            return "null-access", f"{noun} through NULL"
        if 0 <= bounds.before + self._offset <= bounds.size - max(site.size, 1):
            if site.action != "read" and (
                bounds.is_read_only or self.allocation.space == "constant"
            ):
                return "read-only-write", "write to read-only memory"
            if self._offset % site.align:
                return "misaligned-access", f"misaligned {noun}"
        if not self._is_known and self._offset % site.align:
            return "misaligned-access", f"misaligned {noun}"
        return "out-of-bounds", f"out-of-bounds {noun}"

    def memory(self) -> Memory:
        allocation, element = self.allocation, self._element
        return {
            "space": allocation.space or None,
            "name": allocation.name or None,
            "argument": allocation.argument,
            "offset": self._offset,
            "bytes": self._bounds.size if self._is_known else None,
            "index": self._offset // element if element else None,
            "length": self._bounds.size // element if element else None,
        }

    def subscript_in_words(self, index: int) -> str:
        allocation = self.allocation
        noun = "variable" if allocation.argument is None else "argument"
        whole = f"{allocation.space} {noun} {allocation.name}" if allocation.name else "its memory"
        signed = index - 2**32 if index >> 31 else index
        return (
            f"element {signed} of a row or field of {_count(self._site.length, 'element')}, "
            f"which takes it to offset {self._offset} of {whole}"
        )

    def in_words(self, kind: str) -> str:
        site, bounds, element = self._site, self._bounds, self._element
        amount = _count(site.size, "byte") if site.size else "bytes"
        if not self._is_known:
            rest = ", which is in no memory that the kernel has" if kind == "out-of-bounds" else ""
            return f"{amount} at address {self._offset % 2**64:#x}{rest}"
        name, space = self.allocation.name, self.allocation.space
        is_variable = self.allocation.argument is None and kind != "read-only-write"
        what = f"{name}[{self._offset // element}]" if name and element else ""
        if name and bounds.size == element == site.size and not self._offset and is_variable:
            return f"{space} variable {name}"
        if not what or self._offset % element or site.size != element:
            what = f"{amount} at offset {self._offset} of {name or f'a {space} variable'}"
        if kind == "misaligned-access":
            return f"{what}, and this access needs a multiple of {site.align}"
        if kind == "null-access":
            return f"{what}, and argument {name} is NULL"
        noun = "variable" if self.allocation.argument is None else "argument"
        subject = f"{space} {noun} {name}" if name else "it"
        if kind == "read-only-write":
            reason = "has CL_MEM_READ_ONLY" if bounds.is_read_only else "cannot be written"
            return f"{what}, and {subject} {reason}"
        if kind == "write-only-read":
            return f"{what}, and {subject} has CL_MEM_WRITE_ONLY"
        if kind == "mapped-access":
            return f"{what}, and the host has {subject} mapped for {bounds.mapping}"
        if not bounds.size and bounds.address:
            return f"{what}, and {subject} points into no SVM allocation"
        size = _count(bounds.size, "byte")
        if element > 1:
            size = f"{_count(bounds.size // element, 'element')} ({size})"
        start = f", of which {bounds.before} bytes lie before the pointer" if bounds.before else ""
        return f"{what}; {subject} has {size}{start}"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _in_group_of(scene: Scene, record: Record, linear_id: int) -> Size:
    ids = zip((record.x, record.y, record.z), scene.offset, scene.local_size, strict=True)
    x, y, z = ((id - offset) // size for id, offset, size in ids)
    return _global_id(scene, (x, y, z), linear_id)


def _in_launch(scene: Scene, record: Record, number: int) -> Size:
    """As `GlobalStamps` numbers the work-items."""
    items = math.prod(scene.local_size)
    group, linear_id = divmod(number, items + -items % MAX_SUB_GROUP_SIZE)
    sizes = zip(scene.global_size, scene.local_size, strict=True)
    return _global_id(
        scene, _unravel(group, [-(-size // local) for size, local in sizes]), linear_id
    )


def _global_id(scene: Scene, group: Size, linear_id: int) -> Size:
    offset, global_size = scene.offset, scene.global_size
    starts = [group[dim] * scene.local_size[dim] for dim in range(3)]
    sizes = [min(scene.local_size[dim], global_size[dim] - starts[dim]) for dim in range(3)]
    x, y, z = map(sum, zip(offset, starts, _unravel(linear_id, sizes), strict=True))
    return x, y, z


def _unravel(number: int, sizes: list[int]) -> Size:
    rest, x = divmod(number, sizes[0])
    z, y = divmod(rest, sizes[1])
    return x, y, z
