"""A sample of the random kernels, and tests of the machinery that judges them."""

import functools
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest

from tests.fuzz.generator import SHAPES, generate
from tests.fuzz.language.datatypes import FLOAT, INT, Undefined
from tests.fuzz.language.expressions import (
    Element,
    Id,
    Variable,
    at,
    binary,
    cast,
    compare,
    constant,
)
from tests.fuzz.language.kernel import Kernel
from tests.fuzz.language.machine import Array, Geometry
from tests.fuzz.language.meetings import Barrier, Collective
from tests.fuzz.language.statements import Assign, If, Jump, RaiseFlag
from tests.fuzz.shrink import shrink
from tests.fuzz.workers import SETUPS, Worker, configurations_for, judge
from tests.support import devices

SEEDS_EACH = len(SHAPES) // 2 + 1

OUT = Array("out", "global", INT, contents=(0,), is_argument=True)
TILE = Array("tile", "local", INT, 4)
GID, LID = (cast(INT, Id(query, 0)) for query in ("global_id", "local_id"))
ZERO, VALUE = constant(INT, 0), Variable("value", INT)
UNSET = Variable("unset", INT, starts_as_zero=False)
BARRIER = Barrier("CLK_LOCAL_MEM_FENCE")
WRITE_TILE = Assign(Element(INT, TILE, LID), GID)
READ_NEIGHBOUR = Assign(Element(INT, OUT, GID), Element(INT, TILE, binary("^", LID, 1)))


def job_of(*statements):
    return Kernel(Geometry((8,), (4,), (0,)), statements).job()


@pytest.fixture
def workers(device):
    with ExitStack() as stack:
        yield functools.cache(lambda name: stack.enter_context(closing(Worker(name))))


@pytest.mark.slow
@pytest.mark.parametrize("number", range(3))
def test_random_kernels_agree_with_the_reference(workers, number):
    """Each setup has seeds of its own, which finds more than repeating the same ones."""
    is_cpu = devices.chosen_device_type() == "cpu"
    for seed in range(number * SEEDS_EACH, (number + 1) * SEEDS_EACH):
        _, job = generate(seed, sub_group_size=None if is_cpu else 32)
        configurations = configurations_for(SETUPS[number], job) if is_cpu else ["default"]
        for name, verdict in judge(job, configurations, workers).items():
            again = f"python -m tests.fuzz --shrink {seed} --configs {' '.join(configurations)}"
            assert not verdict.failed, f"[{name}] {verdict.kind}: {verdict.detail}\n{again}"


def test_a_seed_always_gives_the_same_job():
    assert generate(1)[1] == generate(1)[1] != generate(2)[1]


def test_the_reference_exchanges_values_at_a_barrier():
    (out,) = job_of(WRITE_TILE, BARRIER, READ_NEIGHBOUR).arguments
    assert out.expected == b"".join(map(INT.pack, [1, 0, 3, 2, 5, 4, 7, 6]))


def test_the_reference_scans_each_sub_group():
    scan = Collective(VALUE, "sub_group", "scan_exclusive_add", GID)
    kernel = Kernel(Geometry((6,), (6,), (0,), 4), (scan, Assign(at(OUT, GID), VALUE)))
    (out,) = kernel.job().arguments
    assert out.expected == b"".join(map(INT.pack, [0, 0, 1, 3, 0, 4]))


def test_the_reference_rounds_a_long_to_a_float_only_once():
    assert FLOAT.convert(2**60 + 2**36 + 1) == 2**60 + 2**37
    assert FLOAT.convert(-(2**60) - 2**36) == -(2**60)


@pytest.mark.parametrize(
    ("statements", "reason"),
    [
        ((WRITE_TILE, BARRIER, READ_NEIGHBOUR, WRITE_TILE), "race"),
        ((Assign(Element(INT, OUT, LID), GID), BARRIER), "race"),
        ((READ_NEIGHBOUR,), "read before any write"),
        ((If(compare("<", LID, 2), (BARRIER,)),), "part of a group"),
        ((Assign(Element(INT, TILE, GID), GID),), "out of bounds"),
        ((Assign(VALUE, binary("+", GID, INT.highest)),), "signed overflow"),
        ((Assign(VALUE, binary("/", GID, LID)),), "division by zero"),
        ((If(LID, (Assign(UNSET, GID),)), Assign(VALUE, UNSET)), "read before any write"),
        ((RaiseFlag(OUT, ZERO), Assign(VALUE, at(OUT, ZERO))), "race"),
        ((If(LID, (Collective(VALUE, "sub_group", "any", GID),)),), "part of a group"),
        ((If(ZERO, (Jump("nowhere"),)),), "no target"),
    ],
)
def test_the_reference_refuses_kernels_with_no_single_result(statements, reason):
    with pytest.raises(Undefined, match=reason):
        job_of(*statements)


def test_a_wrong_result_and_stray_writes_are_caught(device):
    job = job_of(Assign(Element(INT, OUT, GID), GID))

    def faulty(statement):
        source = f"kernel void fuzz(global int *out) {{ int i = get_global_id(0); {statement} }}"
        return worker.run(replace(job, source=source))

    with closing(Worker("default")) as worker:
        assert "at [5]" in faulty("out[i] = i + (i == 5);").detail
        assert faulty("out[i] = i; if (!i) out[-1] = 0;").detail == "a write outside out"
        assert faulty("out[i] = i; if (!i) out[8] = 0;").kind in ("crash", "wrong")
        assert faulty("out[i] = i;").kind == "ok"


def test_shrinking_keeps_only_what_the_failure_needs():
    body = (WRITE_TILE, BARRIER, If(LID, (READ_NEIGHBOUR, Assign(VALUE, binary("%", GID, 3)))))
    kernel = Kernel(Geometry((8,), (4,), (5,)), body)
    *_, smallest = shrink(kernel, lambda job: "% 3" in job.source)
    remainder = Assign(VALUE, binary("%", constant(INT, 1), 3))
    assert smallest == Kernel(Geometry((4,), (4,), (0,)), (remainder,))
