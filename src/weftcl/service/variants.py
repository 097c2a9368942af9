"""The code of one kernel: what there is, what is being compiled, and the plan that records it."""

from collections.abc import Callable

from weftcl.protocol.encoding import rebuild
from weftcl.protocol.kernel import Code, Demand, Kernel, Variant
from weftcl.protocol.messages import Offer, Plan, Subject
from weftcl.protocol.program import Program
from weftcl.protocol.tuples import NamedTuple
from weftcl.service import policy
from weftcl.service.pool import BEST_TOOLS, EAGER, FORESEEN, QUICK_TOOLS, Job
from weftcl.service.session import Session
from weftcl.service.worker import Outcome

_USUAL_COMPILE_NS = 100_000_000


class Made(NamedTuple):
    """A variant's code, or why there is none."""

    key: bytes
    code: Code | None
    failure: str = ""
    compile_ns: int = _USUAL_COMPILE_NS


class Variants:
    def __init__(
        self, session: Session, subject: Subject, program: Program, kernel: Kernel
    ) -> None:
        self.kernel = kernel
        self.jobs: dict[Variant, Job] = {}
        self._session = session
        self._subject = subject
        self._program = program
        self._plan_key = session.cache.key("plan", subject, session.hello.mode)
        self._offers: list[Offer] = []
        self._waiting: dict[Variant, list[Callable[[Made], None]]] = {}
        self._made: dict[bytes, Made] = {}

    def offers(self) -> list[Offer]:
        """Oldest first. Other processes may add to them at any time."""
        fields = self._session.cache.read(self._plan_key)
        if fields and fields != Plan(tuple(self._offers)):
            stored = rebuild(Plan, fields).offers
            known = {offer.variant for offer in stored}
            self._offers = [*(each for each in self._offers if each.variant not in known), *stored]
        return self._offers

    def remember(self, offer: Offer) -> None:
        """It replaces any offer of the same variant."""
        others = [each for each in self.offers() if each.variant != offer.variant]
        self._offers = [*others, offer]
        sound = [each for each in self._offers if not self._is_fallback(each)]
        # The general offers, which are the first, serve where all others fail.
        del sound[policy.MAX_OFFERS // 2 : -policy.MAX_OFFERS // 2]
        self._session.cache.write(self._plan_key, Plan(tuple(sound)))

    def code(self, key: bytes) -> Code | None:
        if made := self._made.get(key):
            return made.code
        fields = self._session.cache.read(key)
        return rebuild(Code, fields) if fields else None

    def key_of(self, variant: Variant) -> bytes:
        return self._session.cache.key("code", self._subject, variant)

    def make(
        self,
        variant: Variant,
        priority: int,
        then: Callable[[Made], None],
        demand: Demand | None = None,
    ) -> None:
        """Call `then` once there is code or a failure, which may be at once."""
        key = self.key_of(variant)
        if job := self.jobs.get(variant):
            job.priority = min(job.priority, priority)
            self._waiting[variant].append(then)
        elif made := self._made.get(key):
            then(made)
        elif code := self.code(key):
            then(Made(key, code))
        else:
            self._waiting[variant] = [then]
            self._submit(variant, key, priority, demand)

    def withdraw(self, variant: Variant) -> bool:
        """Give up on a guess. Return False if it has been begun, or is none."""
        job = self.jobs.get(variant)
        if not job or job.priority < FORESEEN or not self._session.pool.withdraw(job):
            return False
        del self.jobs[variant], self._waiting[variant]
        return True

    def _submit(self, variant: Variant, key: bytes, priority: int, demand: Demand | None) -> None:
        def finish(outcome: Outcome) -> None:
            code, is_new = outcome.result or (None, False)
            made = Made(key, code, outcome.failure)
            if is_new:
                self._session.note("generation", self.kernel.name, outcome)
                # The worker's own figure leaves out its imports, and the pool's its pauses.
                busy_ns = int(1e9 * self.jobs[variant].busy_seconds)
                made = made._replace(compile_ns=min(outcome.end - outcome.start, busy_ns))
            if outcome.end:  # A worker that was killed says nothing about the next attempt.
                self._made[key] = made
            del self.jobs[variant]
            for then in self._waiting.pop(variant):
                then(made)

        module = Program(*self._program[:3])
        target = self._subject.target
        arguments = self._session.cache, key, module, self.kernel, target, variant, demand
        awaits_eager = priority == FORESEEN and policy.is_eager(self._session.hello)
        has_company = len(self._program.kernels) > 1 or awaits_eager
        call = "steps", "generate", arguments
        tools = BEST_TOOLS if variant.effort == "most" else QUICK_TOOLS
        self.jobs[variant] = Job(call, priority, finish, self._subject.program, has_company, tools)
        self._session.pool.submit(self.jobs[variant])
        if priority == EAGER:
            for job in self.jobs.values():
                job.has_company = True

    def _is_fallback(self, offer: Offer) -> bool:
        made = self._made.get(offer.code)
        return bool(made and made.code and made.code.fallback)
