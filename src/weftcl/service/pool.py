"""Run jobs on workers: on all cores, within the memory, and what a program waits for first."""

import gc
import os
from _pickle import dumps, loads
from _signal import SIGCONT, SIGKILL, SIGSTOP  # type: ignore[import-not-found]
from _socket import MSG_NOSIGNAL, SCM_RIGHTS, SOL_SOCKET, socketpair
from _struct import pack
from collections.abc import Callable
from contextlib import suppress
from time import monotonic

from weftcl.service.link import Link, frame
from weftcl.service.worker import Outcome, work

AWAITED, HOT, FORESEEN, SIBLING, EAGER = range(5)
"""Priorities, which docs/service.md explains. The last three are guesses."""

QUICK_TOOLS, BEST_TOOLS = "quick", "best"
"""The best code needs other processes of clang than all the rest, and a fork inherits none."""

_WORKER_BYTES = 2**30
"""The memory that is set aside for one worker and its tools. Nearly all need a fifth of it."""
_FORESIGHT_SECONDS = 0.003
"""A guess waits this long, since the real launch often follows at once."""
_LOWEST_PRIORITY = 19


class Job:
    def __init__(
        self,
        call: tuple[str, str, tuple[object, ...]],
        priority: int,
        finish: Callable[[Outcome], None],
        program: bytes = b"",
        has_company: bool = False,
        tools: str = QUICK_TOOLS,
    ) -> None:
        """`call` names a module of this package, a function, and its arguments.

        A worker that has met `program` is preferred, and then one that has the `tools` running.
        `has_company` says that like jobs will follow.
        """
        self.call = call
        self.priority = priority
        self.finish = finish
        self.program = program
        self.has_company = has_company
        self.tools = tools
        self.submitted = monotonic()
        self.busy_seconds = 0.0
        """Since it started, but for the time in which it was paused."""


class Worker:
    def __init__(self, parent: "Worker | None") -> None:
        """Fork `parent`, which must be idle, or else this process."""
        ours, theirs = socketpair()
        their_lifeline, self._lifeline = os.pipe()
        self.link = Link(ours)
        self.job: Job | None = None
        self.pid = 0
        self.is_paused = False
        self.programs: list[bytes] = list(parent.programs) if parent else []
        self.tools: set[str] = set()
        passed = theirs.fileno(), their_lifeline
        with suppress(OSError):  # The worker's socket then closes, and its job fails.
            if parent:
                rights = SOL_SOCKET, SCM_RIGHTS, pack("2i", *passed)
                parent.link.socket.sendmsg([frame(b"")], [rights], MSG_NOSIGNAL)
            elif os.fork() == 0:
                gc.freeze()  # No object of the service's may be collected, and close a descriptor.
                _close_all_but(*sorted(passed))
                work(*passed)
        theirs.close()
        os.close(their_lifeline)

    def set_paused(self, is_paused: bool) -> None:
        """A lower priority would not do: only root may raise it again."""
        if self.pid and is_paused != self.is_paused:
            self.is_paused = is_paused
            self._signal(SIGSTOP if is_paused else SIGCONT)

    def stop(self) -> None:
        if self.pid:
            self._signal(SIGKILL)
        os.close(self._lifeline)
        self.link.socket.close()

    def _signal(self, number: int) -> None:
        with suppress(OSError):
            os.killpg(self.pid, number)


def _close_all_but(lower: int, higher: int) -> None:
    os.dup2(2, 0)
    for name in os.listdir("/proc/self/fd"):
        if int(name) not in (0, 1, 2, lower, higher):
            with suppress(OSError):  # The listing had one of its own.
                os.close(int(name))


class Pool:
    def __init__(self, cores: int, memory_bytes: int, job_seconds: int) -> None:
        self.workers: list[Worker] = []
        self._queue: list[Job] = []
        self._most = max(2, min(2 * cores, memory_bytes // _WORKER_BYTES))
        self._cores = min(cores, self._most)
        self._job_seconds = job_seconds
        self._is_lingering = False
        self._launches_end = 0.0
        self._counted_until = 0.0
        self.guesses_allowed = dict.fromkeys((FORESEEN, SIBLING, EAGER), 2 * self._cores)
        """How many more of each kind may start. One that proves right gives its turn back."""

    @property
    def is_busy(self) -> bool:
        waiting = any(job.priority < FORESEEN for job in self._queue)
        return waiting or any(worker.job for worker in self.workers)

    def submit(self, job: Job) -> None:
        self._queue.append(job)

    def withdraw(self, job: Job) -> bool:
        """Return False if it has started."""
        is_queued = job in self._queue
        if is_queued:
            self._queue.remove(job)
        return is_queued

    def expedite(self, job: Job) -> None:
        """It is to be the next of its priority."""
        if self.withdraw(job):
            self._queue.insert(0, job)

    def give_way(self, seconds: float) -> None:
        """Launches will keep the cores busy for about this long, so guesses are to rest."""
        self._launches_end = max(self._launches_end, monotonic() + seconds)

    def linger(self) -> None:
        """The program has ended. Only kernels that it launched go on, and give way to others."""
        self._is_lingering = True
        os.setpriority(os.PRIO_PROCESS, 0, _LOWEST_PRIORITY)
        self._queue = [job for job in self._queue if job.priority == HOT]
        for worker in list(self.workers):
            if worker.job and (worker.job.priority >= FORESEEN or not worker.job.program):
                self._remove(worker)
            else:
                self._demote(worker)

    def dispatch(self) -> float | None:
        """Start what can start. Return the seconds until something is due, if anything is."""
        now = self._count_time()
        due = []
        for worker in list(self.workers):
            if worker.job and self._job_seconds:
                due.append(self._job_seconds - worker.job.busy_seconds)
                if due[-1] <= 0:
                    limit = f"its limit of {self._job_seconds} s; WEFTCL_BUILD_SECONDS sets it"
                    self._fail(worker, f"error: the build passed {limit}")
        self._queue.sort(key=lambda job: job.priority)
        while job := self._next_job():
            if job.priority >= FORESEEN:
                if (delay := max(job.submitted + _FORESIGHT_SECONDS - now, self._rest(now))) > 0:
                    due.append(delay)
                    break
                self.guesses_allowed[job.priority] -= self.guesses_allowed[job.priority] > 0
            self._queue.remove(job)
            self._start(job)
        # A new worker that was stopped on its way out of its parent's group would stay so.
        rest = self._rest(now) if all(worker.pid for worker in self.workers) else 0
        for worker in self.workers:
            worker.set_paused(bool(rest > 0 and worker.job and worker.job.priority >= FORESEEN))
            due += [rest] * worker.is_paused
        return min(due, default=None)

    def attend(self, worker: Worker) -> None:
        """Its socket is ready."""
        worker.link.flush()
        for message in worker.link.receive():
            if not worker.pid:
                worker.pid = loads(message)
                self._demote(worker)
            elif job := worker.job:
                self._count_time()
                worker.job = None
                job.finish(loads(message))
                worker.programs = [*worker.programs[-3:], job.program]
        if not worker.link.is_open and worker in self.workers:
            self._fail(worker, "error: the compiler crashed, was killed or ran out of memory")

    def stop(self) -> None:
        for worker in list(self.workers):
            self._remove(worker)

    def _count_time(self) -> float:
        """Add the time since the last call to the jobs that ran in it, and return the present."""
        now = monotonic()
        for worker in self.workers:
            if worker.job and not worker.is_paused:
                worker.job.busy_seconds += now - self._counted_until
        self._counted_until = now
        return now

    def _is_awaited(self) -> bool:
        """While the program waits for the compiler, an idle core costs it nothing."""
        return any(worker.job and worker.job.priority == AWAITED for worker in self.workers)

    def _rest(self, now: float) -> float:
        """The seconds for which guesses are to leave the cores to launches."""
        return 0 if self._is_lingering or self._is_awaited() else self._launches_end - now

    def _next_job(self) -> Job | None:
        is_waiting = self._is_awaited()
        may_start = {AWAITED: True, HOT: True}
        may_start |= {kind: count > 0 for kind, count in self.guesses_allowed.items()}
        may_start[FORESEEN] |= is_waiting
        may_start[SIBLING] &= is_waiting
        job = next((job for job in self._queue if may_start[job.priority]), None)
        return job if job and self._has_room_for(job) else None

    def _has_room_for(self, job: Job) -> bool:
        running = [worker.job.priority for worker in self.workers if worker.job]
        if len(running) >= self._most:
            return False
        if job.priority == AWAITED:
            return running.count(AWAITED) < self._cores
        if job.priority == HOT:  # Unless they have ended, the launches need cores too.
            share = self._cores if self._is_lingering else max(1, self._cores // 2)
            return running.count(HOT) < share and (self._cores > 1 or not running)
        guesses = sum(priority >= FORESEEN for priority in running)
        return len(running) < self._cores and guesses < self._cores - 1

    def _start(self, job: Job) -> None:
        for worker in [worker for worker in self.workers if not worker.job]:
            self.attend(worker)  # It may have been killed while it was idle.
        idle = [worker for worker in self.workers if not worker.job]
        if idle:
            worker = max(idle, key=lambda w: (job.program in w.programs, job.tools in w.tools))
            has_company = job.has_company and (self._cores > 1 or job.priority != AWAITED)
            if len(idle) == 1 and has_company and len(self.workers) < self._most:
                self.workers.append(Worker(worker))  # A busy worker cannot be forked.
                if job.tools not in worker.tools:  # Its own tools stay free for the company.
                    worker = self.workers[-1]
        else:
            worker = Worker(None)
            self.workers.append(worker)
        worker.job = job
        worker.tools.add(job.tools)
        worker.link.send(dumps(job.call))

    def _demote(self, worker: Worker) -> None:
        if self._is_lingering and worker.pid:
            with suppress(OSError):
                os.setpriority(os.PRIO_PGRP, worker.pid, _LOWEST_PRIORITY)

    def _fail(self, worker: Worker, failure: str) -> None:
        self._remove(worker)
        if worker.job:
            worker.job.finish(Outcome(None, failure))

    def _remove(self, worker: Worker) -> None:
        self.workers.remove(worker)
        worker.stop()
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
