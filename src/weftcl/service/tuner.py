"""Answer the driver's messages about one kernel, as `policy` advises."""

from collections.abc import Callable

from weftcl.protocol.features import is_cuda
from weftcl.protocol.kernel import Code, Demand, Kernel, Variant
from weftcl.protocol.messages import Offer, Subject, Supply, Usage
from weftcl.service import policy
from weftcl.service.pool import AWAITED, EAGER, FORESEEN, HOT, SIBLING
from weftcl.service.session import Session
from weftcl.service.variants import Made, Variants

Answer = Callable[[Supply], None]

_RETREAT = 4
"""A later run reports at this many times the running time of one that could not be helped."""


class Tuner:
    def __init__(self, session: Session, subject: Subject, variants: Variants) -> None:
        self._session = session
        self._mode = session.hello.mode
        self._cores = session.hello.cores
        self._has_spare_core = self._cores > 1
        """Without one, the time of launches beside a compile is mostly that of the compile."""
        self._target = subject.target
        self._variants = variants
        self._guess: Variant | None = None
        self._guess_priority = SIBLING
        self._eager: Variant | None = None
        self._starts_cheaply = policy.starts_cheaply(session.hello, subject.target)
        self._is_launched = False
        self._is_underrated = False
        self._hot_variants = 0
        self._unserved: dict[Variant, Usage] = {}
        """By offer: the latest report, if nothing has been compiled for it."""
        self._inherited: dict[Variant, Usage] = {}
        """By offer: the report that earned it, until a better one is earned."""
        self._served_ns: dict[Variant, int] = {}
        """By offer: the running time that has earned a compile already."""

    @property
    def unserved_ns(self) -> int:
        return sum(usage.nanoseconds for usage in self._unserved.values())

    @property
    def has_open_work(self) -> bool:
        """A variant that is being compiled may call for another."""
        return bool(self._unserved or self._variants.jobs)

    @property
    def kernel(self) -> Kernel:
        return self._variants.kernel

    def foresee(self, habits: Variant, priority: int = FORESEEN) -> None:
        priority = SIBLING if policy.is_costly_to_guess(self.kernel) else priority
        self._guess_priority = priority
        guess = policy.guess(self.kernel, habits, self._mode, self._target)
        if guess is not None and not self._is_launched and not self._variants.offers():
            self._guess = self._in_mode(guess)
            self._offer(self._guess, priority, lambda supply: None)

    def guess_again(self, habits: Variant) -> None:
        """A kernel with images has no guess until some launch has shown their format."""
        awaits_formats = not self._guess and policy.has_formats(self.kernel)
        if awaits_formats or (self._guess and self._variants.withdraw(self._guess)):
            self.foresee(habits, self._guess_priority)

    def expedite_guess(self) -> None:
        if self._guess and (job := self._variants.jobs.get(self._guess)):
            self._session.pool.expedite(job)

    def withdraw_guesses(self) -> None:
        for variant in filter(None, (self._guess, self._eager)):
            self._variants.withdraw(variant)

    def need(self, launch: Variant, answer: Answer, habits: Variant = policy.USUAL_HABITS) -> None:
        self._session.launched_kernels += not self._is_launched
        self._is_launched = True
        self.withdraw_guesses()
        known = [*(offer.variant for offer in self._variants.offers()), *self._variants.jobs]
        guess, self._guess = self._guess, None
        if guess and guess in known and policy.keeps(launch, guess):
            for kind in (FORESEEN, SIBLING):
                self._session.pool.guesses_allowed[kind] += 1
        if supply := self._best_supply(launch):
            return answer(supply)
        begun = [each for each in self._variants.jobs if policy.keeps(launch, each)]
        earlier = [each for each in known if each != guess and not policy.keeps(launch, each)]
        hello = self._session.hello
        first = self._in_mode(policy.first_variant(launch, earlier, hello, self._target))
        if self._starts_cheaply:
            first = policy.cheap_variant(first, self.kernel, habits)
        first = next((each for each in begun if each.effort != "most"), first)

        def finish(supply: Supply) -> None:
            self.withdraw_guesses()  # No core is idle any more.
            self._session.pool.give_way(policy.seconds_to_next_report(policy.FIRST_REPORT_NS))
            answer(supply)

        counts = self._session.launched_kernels, self._session.underrated_kernels
        self._offer(first, AWAITED, finish, Demand(launch, policy.discounted_kernels(*counts)))
        is_eager = self._starts_cheaply and policy.is_eager(hello)
        eager = policy.eager_variant(launch, self.kernel) if is_eager else None
        if eager and first in self._variants.jobs and not any(e.effort == "most" for e in known):
            self._eager = self._in_mode(eager)
            self._offer(self._eager, EAGER, lambda supply: None)
        return None

    def note_progress(self, usage: Usage) -> None:
        if self._has_spare_core:
            self._note(usage)

    def _note(self, usage: Usage) -> None:
        if policy.is_underrated(usage) and not self._is_underrated:
            self._is_underrated = True
            self._session.underrated_kernels += 1
        earlier = self._inherited.get(usage.offer.variant)
        self._unserved[usage.offer.variant] = policy.combined(usage, earlier) if earlier else usage

    def review(self, usage: Usage, answer: Answer) -> None:
        self._note(usage)
        offer, total = usage.offer, usage.nanoseconds
        cost = policy.ns_to_compile_now(offer, self._cores, usage.launches > 1)
        due = self._served_ns.get(offer.variant, 0) + cost + policy.overrated_ns(usage, self._cores)
        due = max(due, total + 1) if policy.may_be_over(usage) else due
        variant = self._variant_at_hand(usage, has_earned=total >= due)
        if not variant and total >= due:
            variant = self._next_variant(usage)
            self._hot_variants += variant is not None
        if variant:
            # The total may hold an estimate for launches that the better code will now run.
            served = self._served_ns[offer.variant] = min(total, due + cost)

            def finish(supply: Supply) -> None:
                answer(supply._replace(report_ns=served + cost if supply.offer else 2 * total))

            self._improve(usage, variant, finish)
        elif total < due:
            self._session.pool.give_way(policy.seconds_to_next_report(total))
            answer(Supply(report_ns=min(2 * total, due)))
        else:
            answer(Supply(report_ns=2 * total))

    def prepare_next_run(self) -> None:
        """The program has ended."""
        for usage in list(self._unserved.values()):
            self._prepare_next_run_for(usage)

    def _prepare_next_run_for(self, usage: Usage) -> None:
        offer = usage.offer
        unserved = usage.nanoseconds - self._served_ns.get(offer.variant, 0)
        variant = self._variant_at_hand(usage) or self._next_variant(usage)
        cost = policy.ns_to_compile_later(offer, self._cores, usage.launches > 1)
        if variant and unserved >= cost:
            self._improve(usage, variant, lambda supply: None)
        else:
            self._postpone(usage)

    def _best_supply(self, launch: Variant, above: int = -1) -> Supply | None:
        offers = [offer for offer in self._variants.offers() if offer.rank > above]
        offers.sort(key=lambda offer: offer.rank)
        fitting = (offer for offer in reversed(offers) if policy.keeps(launch, offer.variant))
        return next(filter(None, map(self._supply, fitting)), None)

    def _variant_at_hand(self, usage: Usage, has_earned: bool = True) -> Variant | None:
        """A hot variant for these launches that has been made, or if they have earned it, begun."""
        if usage.offer.variant.effort == "most":
            return None
        supply = self._best_supply(usage.common, above=usage.offer.rank)
        made = [supply.offer.variant] if supply and supply.offer else []
        for variant in (*made, *(self._variants.jobs if has_earned else ())):
            if variant.effort == "most" and policy.keeps(usage.common, variant):
                if variant == self._eager:
                    self._eager = None
                    self._session.pool.guesses_allowed[EAGER] += 1
                return variant
        return None

    def _next_variant(self, usage: Usage) -> Variant | None:
        if policy.is_cheap(usage.offer) and not self._session.is_lingering:
            return self._for_launches(policy.interim_variant(usage), usage)
        if code := self._variants.code(usage.offer.code):
            usage = usage._replace(common=policy.without_seeds(usage, self.kernel, code))
        if self._hot_variants >= policy.MAX_HOT_VARIANTS:
            usage = usage._replace(common=policy.without_values(usage.common))
        elif usage.launches == 1 and not self._session.is_lingering:
            usage = usage._replace(
                common=policy.without_counters(usage.common, self._variants.kernel)
            )
        if hot := policy.hot_variant(usage, self._variants.offers()):
            return self._for_launches(hot, usage)
        return policy.rival_variant(usage, self._current(usage.offer))

    def _improve(self, usage: Usage, variant: Variant, answer: Answer) -> None:
        def finish(supply: Supply) -> None:
            answer(supply)
            latest = self._unserved.get(usage.offer.variant, usage)
            if supply.offer and policy.keeps(latest.common, supply.offer.variant):
                self._unserved.pop(usage.offer.variant, None)
                report_ns = policy.outgrown_report_ns(latest, self._session.hello)
                self._variants.remember(self._current(usage.offer)._replace(report_ns=report_ns))
                self._hand_on(latest._replace(offer=supply.offer))

        self._unserved.pop(usage.offer.variant, None)
        self._inherited.pop(usage.offer.variant, None)
        # Should this process be killed first, runs like this one will not begin the work again.
        self._postpone(usage)
        if variant == usage.offer.variant._replace(width=usage.offer.rival_width):
            self._challenge(usage.offer, variant, answer)
        else:
            self._offer(variant, HOT, finish)

    def _hand_on(self, usage: Usage) -> None:
        """The launches that have earned a new offer may be the last, so they speak for it too."""
        offer = usage.offer
        if self._has_spare_core and (offer.variant.effort != "most" or offer.rival_width):
            self._inherited[offer.variant] = usage
            self._unserved.setdefault(offer.variant, usage)
            if self._session.is_lingering:
                self._prepare_next_run_for(usage)

    def _postpone(self, usage: Usage) -> None:
        """Runs like this one are not to start a service for the offer."""
        offer = self._current(usage.offer)
        if 0 < offer.report_ns < _RETREAT * usage.nanoseconds:
            self._variants.remember(offer._replace(report_ns=_RETREAT * usage.nanoseconds))

    def _offer(
        self, variant: Variant, priority: int, answer: Answer, demand: Demand | None = None
    ) -> None:
        def finish(made: Made) -> None:
            if made.code is None:
                return answer(Supply(notice=made.failure if priority == AWAITED else ""))
            if made.code.fallback and priority in (HOT, EAGER):  # The first code is likely faster.
                return answer(Supply(notice=self._fault("cannot be specialized", made.code)))
            offered = variant._replace(effort=made.code.earned_effort or variant.effort)
            offers = self._variants.offers()
            known = (each for each in offers if each.variant == offered)
            if supply := next(filter(None, map(self._supply, known)), None):
                return answer(supply)  # It may hold the verdict of a contest.
            may_compete = variant.effort == "most" and self._mode.specialize == "when_hot"
            rival_width = made.code.rival_width if may_compete else 0
            rank = policy.rank_of(offered)
            offer = Offer(
                offered,
                rank,
                made.key,
                b"",
                0,
                made.compile_ns,
                rival_width,
                made.code.gains_little,
            )
            if may_compete and not is_cuda(self._target) and not self._mode.is_checked:
                offer = offer._replace(incumbent=self._incumbent(offered, made.code, offers))
            answer(self._supply_of(offer, (made.code,)))
            return self._remember(offer)

        self._variants.make(variant, priority, finish, demand)

    def _incumbent(self, hot: Variant, code: Code, offers: list[Offer]) -> bytes:
        offer = policy.best_incumbent(hot, offers)
        first = offer and self._variants.code(offer.code)
        return offer.code if offer and first and policy.can_take_turns(first, code) else b""

    def _challenge(self, offer: Offer, rival: Variant, answer: Answer) -> None:
        def finish(made: Made) -> None:
            is_fit = made.code and not made.code.fallback
            contested = self._current(offer)._replace(
                rival=made.key if is_fit else b"", rival_width=0
            )
            answer((self._supply(contested) if is_fit else None) or Supply())
            self._remember(contested)

        self._variants.make(rival, HOT, finish)

    def _supply(self, offer: Offer) -> Supply | None:
        """None if its code has left the cache."""
        keys = [key for key in (offer.code, offer.rival) if key]
        codes = tuple(filter(None, map(self._variants.code, keys)))
        return self._supply_of(offer, codes) if len(codes) == len(keys) else None

    def _supply_of(self, offer: Offer, codes: tuple[Code, ...]) -> Supply:
        if codes[0].fallback:
            notice = self._fault("runs without vectors", codes[0])
            return Supply(offer._replace(report_ns=0), codes, notice=notice)
        return Supply(
            offer._replace(report_ns=policy.first_report_ns(offer, self._session.hello)), codes
        )

    def _fault(self, effect: str, code: Code) -> str:
        return f"kernel {self.kernel.name} {effect}, for a fault worth reporting: {code.fallback}"

    def _remember(self, offer: Offer) -> None:
        self._variants.remember(
            offer._replace(report_ns=policy.later_report_ns(offer, self._session.hello))
        )

    def _current(self, offer: Offer) -> Offer:
        return next((o for o in self._variants.offers() if o.variant == offer.variant), offer)

    def _for_launches(self, variant: Variant, usage: Usage) -> Variant:
        hello = self._session.hello
        return self._in_mode(policy.spread(variant, usage.common, hello, self._target))

    def _in_mode(self, variant: Variant) -> Variant:
        return policy.in_mode(variant, self._mode, self._target)
