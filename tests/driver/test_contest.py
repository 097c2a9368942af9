"""Which of two codes a kernel ends up with, given the times that their launches take."""

import itertools
import random
from types import SimpleNamespace

import pytest

from weftcl.protocol.kernel import Code

MS = 1_000_000
SIZE = (64, 1, 1)
FAVOURITE = SimpleNamespace(code=Code(b"", "k", 8, rival_width=1))
RIVAL = SimpleNamespace(code=Code(b"", "k", 1))


@pytest.fixture
def contests(context):
    """The context has made the shim start."""
    from weftcl.driver.core import contest

    return contest


def play(contests, work, slowness):
    """The winner, and how many launches the rival had before that was settled."""
    contest, tries = contests.Contest(FAVOURITE, lambda: RIVAL), 0
    for nanoseconds in work:
        loaded, meter, expiry = contest.select(SIZE)
        if expiry == contests.NEVER:
            return loaded, tries
        tries += loaded is RIVAL
        meter.nanoseconds[0] += int(nanoseconds * (slowness if loaded is RIVAL else 1))
    raise AssertionError("the contest did not end")


@pytest.mark.parametrize(("slowness", "winner"), [(0.5, RIVAL), (0.95, FAVOURITE), (3, FAVOURITE)])
def test_steady_launches_settle_it_soon(contests, slowness, winner):
    assert play(contests, [MS] * 20, slowness) == (winner, 3)


def test_a_long_loss_is_not_repeated(contests):
    assert play(contests, [1000 * MS] * 5, 2) == (FAVOURITE, 1)


@pytest.mark.parametrize("cycle", [(1, 9), (9, 1), (1, 1, 9), (1, 9, 9, 1), (9, 1, 1, 9)])
def test_passes_of_unequal_work_favour_no_slower_rival(contests, cycle):
    work = itertools.islice(itertools.cycle([MS * n for n in cycle]), 300)
    assert play(contests, work, 1.2)[0] is FAVOURITE


def test_noise_seldom_favours_a_slower_rival(contests):
    rng = random.Random(0)
    games = [[MS * rng.lognormvariate(0, 1) for _ in range(300)] for _ in range(100)]
    assert sum(play(contests, work, 1.2)[0] is RIVAL for work in games) <= 5


def test_a_long_queue_gives_the_rival_one_launch_until_its_time_is_known(contests):
    contest = contests.Contest(FAVOURITE, lambda: RIVAL)
    contest.select(SIZE)[1].nanoseconds[0] = contests.OPENING_NS
    assert sum(contest.select(SIZE)[0] is RIVAL for _ in range(100)) == 1


def test_code_without_a_rival_has_won(contests):
    assert contests.Contest(RIVAL, pytest.fail).select(SIZE)[::2] == (RIVAL, contests.NEVER)
