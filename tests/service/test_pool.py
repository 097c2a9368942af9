"""Which jobs the pool starts. Its workers here are never given their jobs."""

from functools import partial
from types import SimpleNamespace

import pytest

from weftcl.service import pool
from weftcl.service.pool import AWAITED, BEST_TOOLS, EAGER, FORESEEN, HOT, SIBLING, Job, Pool

GIB = 2**30
START_ON_A_WORKER = Pool._start


@pytest.fixture(autouse=True)
def no_processes(monkeypatch):
    def start(self, job):
        worker = SimpleNamespace(job=job, pid=1, is_paused=False)
        worker.set_paused = partial(setattr, worker, "is_paused")
        self.workers.append(worker)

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


def test_a_fork_takes_the_hot_variant_and_first_code_keeps_its_running_tools(monkeypatch):
    def worker(parent):
        link = SimpleNamespace(send=len)
        return SimpleNamespace(job=None, programs=[], tools=set(), link=link)

    def run(priority, **tools):
        job = Job(("", "", ()), priority, pytest.fail, has_company=True, **tools)
        START_ON_A_WORKER(chosen, job)
        (index,) = (n for n, each in enumerate(chosen.workers) if each.job is job)
        chosen.workers[index].job = None
        return index

    monkeypatch.setattr(pool, "Worker", worker)
    monkeypatch.setattr(Pool, "attend", lambda self, worker: None)
    chosen = Pool(1, 64 * GIB, 0)
    assert [run(AWAITED), run(HOT, tools=BEST_TOOLS)] == [0, 1]
    assert [run(AWAITED), run(HOT, tools=BEST_TOOLS)] == [0, 1]


def test_an_expedited_guess_passes_only_those_of_its_priority():
    chosen = Pool(4, 64 * GIB, 0)
    jobs = [Job(("", "", ()), each, pytest.fail) for each in (FORESEEN, FORESEEN, SIBLING, AWAITED)]
    for job in jobs:
        chosen.submit(job)
    chosen.expedite(jobs[1])
    chosen.expedite(jobs[2])
    chosen.dispatch()
    assert [jobs.index(worker.job) for worker in chosen.workers] == [3, 1, 0, 2]


def test_wrong_guesses_stop_until_the_program_waits():
    chosen, guesses = Pool(2, 64 * GIB, 0), 0
    while started(chosen, SIBLING, FORESEEN) == [FORESEEN]:
        chosen.workers.clear()
        guesses += 1
    assert guesses == 4
    assert started(chosen, AWAITED) == [AWAITED, FORESEEN]


def test_guesses_rest_while_launches_run_and_the_program_waits_for_no_code():
    chosen = Pool(4, 64 * GIB, 0)
    started(chosen, HOT, FORESEEN)
    chosen.give_way(100)
    assert started(chosen, FORESEEN) == [HOT, FORESEEN]
    assert [worker.is_paused for worker in chosen.workers] == [False, True]
    assert 0 < chosen.dispatch() <= 100
    assert started(chosen, AWAITED) == [HOT, FORESEEN, AWAITED, FORESEEN]
    assert not any(worker.is_paused for worker in chosen.workers)


def test_a_resting_guess_goes_on_once_it_is_needed():
    chosen = Pool(4, 64 * GIB, 0)
    started(chosen, EAGER)
    chosen.give_way(100)
    chosen.dispatch()
    (worker,) = chosen.workers
    assert worker.is_paused
    worker.job.priority = HOT
    chosen.dispatch()
    assert not worker.is_paused


def test_a_pause_counts_neither_as_work_nor_towards_the_time_limit(monkeypatch):
    def dispatch_at(seconds):
        monkeypatch.setattr(pool, "monotonic", lambda: seconds)
        chosen.dispatch()

    chosen = Pool(4, 64 * GIB, 10)
    dispatch_at(1000)
    started(chosen, FORESEEN)
    chosen.give_way(100)
    for seconds in (1002, 1050, 1100, 1103):
        dispatch_at(seconds)
    (worker,) = chosen.workers
    assert worker.job.busy_seconds == 5
