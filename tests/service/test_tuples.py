"""Our named tuples must behave as the standard ones that type checkers take them for."""

import copy
import pickle
import typing

import pytest

from weftcl.protocol.tuples import NamedTuple


class Ours(NamedTuple):
    name: str
    count: int = 3
    size: tuple[int, ...] | None = None

    @property
    def double(self):
        return 2 * self.count


class Standard(typing.NamedTuple):
    name: str
    count: int = 3
    size: tuple[int, ...] | None = None

    @property
    def double(self):
        return 2 * self.count


class SameLength(NamedTuple):
    size: int
    name: str
    other: str = "x"


def matched(kind):
    match kind("a", 5):
        case kind(name, count, size=None):
            return name, count


@pytest.mark.parametrize(
    "use",
    [
        lambda kind: kind("a"),
        lambda kind: kind(size=(1,), name="a"),
        lambda kind: (kind("a", 4).name, kind("a", 4).count, kind("a", 4).double),
        lambda kind: kind("a")._replace(size=(2,), count=0),
        lambda kind: type(kind("a")._replace(count=0)) is kind,
        lambda kind: hash(kind("a")),
        lambda kind: repr(kind("a")).removeprefix(kind.__name__),
        lambda kind: pickle.loads(pickle.dumps(kind("a", 4))).double,
        lambda kind: copy.deepcopy(kind("a", 4)).double,
        lambda kind: (kind._fields, kind._field_defaults, kind.__annotations__),
        lambda kind: (kind._make(iter(["a", 4, None])).double, kind("a")._asdict()),
        lambda kind: [name for name in dir(kind) if not name.startswith("__")],
        matched,
    ],
)
def test_a_use_gives_what_the_standard_class_gives(use):
    assert use(Ours) == use(Standard)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda kind: kind(),
        lambda kind: kind("a", 1, None, 2),
        lambda kind: kind("a", other=1),
        lambda kind: kind("a")._replace(other=1),
        lambda kind: setattr(kind("a"), "count", 1),
        lambda kind: setattr(kind("a"), "other", 1),
    ],
)
@pytest.mark.parametrize("kind", [Ours, Standard])
def test_a_misuse_is_refused(kind, misuse):
    with pytest.raises((TypeError, ValueError, AttributeError)):
        misuse(kind)


def test_classes_of_one_length_keep_their_own_names_and_defaults():
    assert SameLength(name="a", size=1) == (1, "a", "x")
    assert Ours(name="a", size=(1,)) == ("a", 3, (1,))


def test_a_default_must_not_shift_to_another_field():
    with pytest.raises(TypeError, match="without a default"):

        class Wrong(NamedTuple):
            first: int = 1
            second: int
