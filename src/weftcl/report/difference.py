"""Compare two reports or two devices."""

import textwrap
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from weftcl.report.model import UNSTATED, Device, Platform, Report, Section
from weftcl.report.properties.kinds import VERSIONS
from weftcl.report.properties.rows import Property
from weftcl.report.properties.symbols import Switches
from weftcl.report.properties.table import PROPERTIES

Named = Platform | Device

_WORD_LISTS = ("CL_PLATFORM_EXTENSIONS", "CL_DEVICE_EXTENSIONS", "CL_DEVICE_BUILT_IN_KERNELS")
_NAME_WIDTH = 46


@dataclass(frozen=True)
class Difference:
    """None means not stated. Of two lists, each side has only the items that the other lacks."""

    name: str
    left: str | None
    right: str | None


@dataclass(frozen=True)
class Comparison:
    """Two platforms, devices or loaders. A name is None on the side that has no counterpart."""

    subject: str
    left: str | None
    right: str | None
    differences: tuple[Difference, ...]


def compare(left: Report, right: Report) -> list[Comparison]:
    """What differs. Platforms and devices are paired by name, and the rest in order."""
    comparisons = [
        *(_compare("platform", *pair) for pair in _pairs(left.platforms, right.platforms)),
        *(_compare("device", *pair) for pair in _pairs(left.devices, right.devices)),
        Comparison("loader", "", "", tuple(_differences(left.loader, right.loader))),
    ]
    return [c for c in comparisons if c.differences or c.left is None or c.right is None]


def compare_devices(left: Device, right: Device) -> Comparison:
    return _compare("device", left, right)


def side_by_side(comparisons: Sequence[Comparison], titles: Sequence[str], width: int) -> str:
    if not comparisons:
        return "No differences.\n"
    column = max(20, (width - _NAME_WIDTH - 4) // 2)
    lines = list(_columns("", titles[0], titles[1], column))
    for comparison in comparisons:
        names = (comparison.left, comparison.right)
        left, right = ("(none)" if name is None else name for name in names)
        lines += ["", *_columns(comparison.subject.capitalize(), left, right, column)]
        for difference in comparison.differences:
            values = (difference.left, difference.right)
            left, right = (UNSTATED if value is None else value or "-" for value in values)
            lines += _columns(f"  {difference.name}", left, right, column)
    return "".join(f"{line}\n" for line in lines)


def _columns(name: str, left: str, right: str, width: int) -> Iterator[str]:
    if len(name) > _NAME_WIDTH:
        yield name
        name = ""
    wrapper = textwrap.TextWrapper(width, break_on_hyphens=False)
    cells = (wrapper.wrap(text) for text in (left, right))
    for first, second, third in zip_longest([name], *cells, fillvalue=""):
        yield f"{first:<{_NAME_WIDTH}}  {second:<{width}}  {third}".rstrip()


def _pairs(
    lefts: Sequence[Named], rights: Sequence[Named]
) -> list[tuple[Named | None, Named | None]]:
    by_name: dict[str | None, deque[Named]] = defaultdict(deque)
    for right in rights:
        by_name[right.name].append(right)
    pairs: list[tuple[Named | None, Named | None]] = []
    unpaired = []
    for left in lefts:
        if by_name[left.name]:
            pairs.append((left, by_name[left.name].popleft()))
        else:
            unpaired.append(left)
    return [*pairs, *zip_longest(unpaired, (r for rest in by_name.values() for r in rest))]


def _compare(subject: str, left: Named | None, right: Named | None) -> Comparison:
    left_name, right_name = (side.name or UNSTATED if side else None for side in (left, right))
    differences = tuple(_differences(left, right)) if left and right else ()
    return Comparison(subject, left_name, right_name, differences)


def _differences(left: Section, right: Section) -> Iterator[Difference]:
    for name, prop in PROPERTIES.items():
        ours, theirs = _items(prop, left), _items(prop, right)
        if ours is not None and theirs is not None:
            if isinstance(prop.kind, Switches) and name not in left.errors | right.errors:
                ours, theirs = _disagreeing(name, left, right), _disagreeing(name, right, left)
            shared = set(ours) & set(theirs)
            ours, theirs = (
                [item for item in side if item not in shared] for side in (ours, theirs)
            )
        elif isinstance(prop.kind, Switches) and not ours and not theirs:
            continue  # The human form says "(n/a)" where the raw form says nothing.
        if ours != theirs:
            yield Difference(name, *(None if s is None else ", ".join(s) for s in (ours, theirs)))


def _disagreeing(name: str, section: Section, other: Section) -> list[str]:
    """The set bits that the other side says are not set; "(n/a)" says so of them all."""
    theirs = other.properties[name]
    assert isinstance(theirs, dict)
    return [flag for flag in section.items(name) if flag in theirs or not theirs]


def _items(prop: Property, section: Section) -> list[str] | None:
    if prop.name in section.errors:  # The rest of the message varies with clinfo's version.
        return [f"<{section.errors[prop.name].rpartition(' : ')[2].strip('<>')}>"]
    if prop.name not in section.properties:
        return None
    if prop.name in _WORD_LISTS:
        return (section.text(prop.name) or "").replace(";", " ").split()
    if prop.kind is VERSIONS:
        return [f"{item['name']} {item['version']}" for item in section.items(prop.name)]
    if isinstance(prop.kind, Switches):
        return section.items(prop.name)
    return [" ".join(prop.kind.human(section.properties[prop.name]).split())]
