"""Answer the driver's requests, which protocol/messages.py describes."""

import os
from collections.abc import Callable
from importlib import import_module

from weftcl.protocol import messages
from weftcl.protocol.encoding import DIGEST_BYTES
from weftcl.protocol.kernel import Kernel, Variant
from weftcl.protocol.messages import Advice, Built, Refusal, Subject
from weftcl.service import policy, stored
from weftcl.service.pool import AWAITED, SIBLING, Job
from weftcl.service.session import Session
from weftcl.service.tuner import Tuner
from weftcl.service.variants import Variants
from weftcl.service.worker import Outcome

Answer = Callable[[object], None]

_MAX_SIBLINGS = 48
"""A program with more kernels is a library, of which a run uses a few."""
_EXPEDITED_SIBLINGS = 4
_MAX_RELEASED = 64
"""The hottest kernels of released programs that are kept in mind for the next run."""


class _Adopted:
    def __init__(self, data: bytes, version: str) -> None:
        self.program = stored.unpack(data, version)[0]
        self.kernels = {kernel.name: kernel for kernel in self.program.kernels}
        self.tuners: dict[Subject, Tuner] = {}
        self.holders = 0
        self.habits = policy.USUAL_HABITS

    def learn(self, kernel: Kernel, launch: Variant, cores: int) -> None:
        before, self.habits = self.habits, policy.learn_habits(self.habits, kernel, launch, cores)
        if self.habits != before:
            for tuner in self.tuners.values():
                tuner.guess_again(self.habits)


class Requests:
    def __init__(self, session: Session) -> None:
        self.has_memories = False
        """Whether a topic has been consulted, whose state no later service would have."""
        self._session = session
        self._programs: dict[bytes, _Adopted] = {}
        self._released: list[Tuner] = []
        self._sources = 0

    def handle(self, request: object, answer: Answer) -> None:
        match request:
            case messages.Build():
                self._build(request, answer)
            case messages.Adopt(data):
                checksum = data[-DIGEST_BYTES:]
                if checksum not in self._programs:
                    self._programs[checksum] = _Adopted(data, self._session.hello.version)
                self._programs[checksum].holders += 1
            case messages.Release(checksum):
                self._release(checksum)
            case messages.Foresee(subject):
                self._tuner(subject).foresee(self._programs[subject.program].habits)
            case messages.Need(subject, launch):
                tuner, adopted = self._tuner(subject), self._programs[subject.program]
                tuner.need(launch, answer, adopted.habits)
                adopted.learn(tuner.kernel, launch, self._session.hello.cores)
                self._foresee_siblings(subject)
            case messages.Usage():
                self._tuner(request.subject).review(request, answer)
            case messages.Progress(usage):
                self._tuner(usage.subject).note_progress(usage)
            case messages.Consult(topic, payload):
                self.has_memories = True
                answer(_consult(topic, payload))

    def prepare_next_run(self) -> None:
        tuners = [tuner for each in self._programs.values() for tuner in each.tuners.values()]
        for tuner in _hottest_first([*tuners, *self._released]):
            tuner.prepare_next_run()

    def _build(self, request: messages.Build, answer: Answer) -> None:
        session, step = self._session, request.step

        def finish(outcome: Outcome) -> None:
            refusal: Refusal = "binary" if step.operation.startswith("read_") else "failure"
            built, is_new = outcome.result or (Built(refusal, outcome.failure), False)
            if is_new:
                session.note("translation", step.operation, outcome)
                job.program = built.stored[-DIGEST_BYTES:]
            answer(built)

        if session.hello.dump_folder:
            from weftcl.service.dump import dump

            dump(request, os.fsdecode(session.hello.dump_folder))
        self._sources += bool(step.text)
        expects_more = self._sources > 1 and session.hello.cores > 1
        arguments = session.cache, request, expects_more, policy.is_eager(session.hello)
        job = Job(("steps", "build", arguments), AWAITED, finish)
        session.pool.submit(job)

    def _foresee_siblings(self, subject: Subject) -> None:
        """Kernels tend to be launched in their source's order.

        Many programs make each kernel object just before that, and some make hundreds at the start.
        """
        adopted = self._programs[subject.program]
        names = list(adopted.kernels)
        following = names[names.index(subject.kernel) + 1 :][:_MAX_SIBLINGS]
        later = [subject._replace(kernel=name) for name in following]
        if len(names) <= _MAX_SIBLINGS and self._session.hello.cores > 1:
            for sibling in (each for each in later if each not in adopted.tuners):
                self._tuner(sibling).foresee(adopted.habits, SIBLING)
        for sibling in reversed(later[:_EXPEDITED_SIBLINGS]):
            if sibling in adopted.tuners:
                adopted.tuners[sibling].expedite_guess()

    def _tuner(self, subject: Subject) -> Tuner:
        adopted = self._programs[subject.program]
        if subject not in adopted.tuners:
            kernel = adopted.kernels[subject.kernel]
            variants = Variants(self._session, subject, adopted.program, kernel)
            adopted.tuners[subject] = Tuner(self._session, subject, variants)
        return adopted.tuners[subject]

    def _release(self, checksum: bytes) -> None:
        adopted = self._programs[checksum]
        adopted.holders -= 1
        if not adopted.holders:
            del self._programs[checksum]
            for tuner in adopted.tuners.values():
                tuner.withdraw_guesses()
            self._released = _hottest_first([*self._released, *adopted.tuners.values()])
            del self._released[_MAX_RELEASED:]


def _hottest_first(tuners: list[Tuner]) -> list[Tuner]:
    return sorted(
        (each for each in tuners if each.has_open_work), key=lambda each: -each.unserved_ns
    )


def _consult(topic: str, payload: bytes) -> Advice:
    try:
        return Advice(import_module(f"weftcl.service.{topic}").handle(payload))
    except Exception:
        import traceback

        return Advice(b"", f"internal error in the service:\n{traceback.format_exc()}")
