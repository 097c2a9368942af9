"""Which jobs the pool starts. Its workers here are never given their jobs."""

from types import SimpleNamespace

import pytest

from weftcl.service import pool
from weftcl.service.pool import AWAITED, EAGER, FORESEEN, HOT, SIBLING, Job, Pool

GIB = 2**30


@pytest.fixture(autouse=True)
def no_processes(monkeypatch):
    def start(self, job):
        self.workers.append(SimpleNamespace(job=job, started=0))

    monkeypatch.setattr(Pool, "_start", start)
    monkeypatch.setattr(pool, "_FORESIGHT_SECONDS", 0)


def started(chosen, *priorities):
    for priority in priorities:
        chosen.submit(Job(("", "", ()), priority, pytest.fail))
    chosen.dispatch()
    return [worker.job.priority for worker in chosen.workers]


@pytest.mark.parametrize(("cores", "memory", "count"), [(1, 64, 1), (16, 64, 16), (16, 4, 4)])
def test_awaited_jobs_take_all_cores_that_the_memory_allows(cores, memory, count):
    assert started(Pool(cores, memory * GIB, 0), FORESEEN, *[AWAITED] * 20) == [AWAITED] * count


def test_one_core_makes_no_guesses():
    assert started(Pool(1, 64 * GIB, 0), FORESEEN, SIBLING, EAGER) == []


def test_hot_variants_leave_half_the_cores_to_the_launches():
    assert started(Pool(8, 64 * GIB, 0), *[HOT] * 8) == [HOT] * 4


def test_wrong_guesses_stop_until_the_program_waits():
    chosen, guesses = Pool(2, 64 * GIB, 0), 0
    while started(chosen, SIBLING, FORESEEN) == [FORESEEN]:
        chosen.workers.clear()
        guesses += 1
    assert guesses == 4
    assert started(chosen, AWAITED) == [AWAITED, FORESEEN]
