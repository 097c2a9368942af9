"""What the service compiles, and when, given the driver's messages. No compiler runs here."""

import pytest

from weftcl.protocol.encoding import digest
from weftcl.protocol.features import cuda_target
from weftcl.protocol.kernel import Argument, Code, Kernel, Target, Variant
from weftcl.protocol.messages import Hello, Mode, Subject, Usage
from weftcl.protocol.program import Program
from weftcl.service import policy
from weftcl.service.pool import AWAITED, FORESEEN
from weftcl.service.session import Session
from weftcl.service.tuner import Tuner
from weftcl.service.variants import Variants
from weftcl.service.worker import Outcome

MS = 1_000_000
COMPILE_NS = 100 * MS
CPU = Target("x86_64-unknown-linux-gnu", "x86-64")
KERNEL = Kernel("k", (Argument("n", "value", 0, 4, "int", is_integer=True),) * 3, 256)
LAUNCH = Variant(
    local_size=(8, 1, 1),
    global_size=(1024, 1, 1),
    zero_offset=True,
    integers=((1, 5), (2, 700)),
    disjoint=True,
)
SHAPE = LAUNCH._replace(global_size=None, integers=(), effort="least")
HOT = LAUNCH._replace(effort="most")


class Run:
    """One process's service. Its jobs wait until `compile` is called."""

    def __init__(self, folder, target=CPU, cores=2, kernel=KERNEL, **code):
        mode = Mode("when_hot", None, False, False)
        hello = Hello("v", 0, cores, 2**33, mode, (bytes(folder),), 2**24, 0, b"", b"", b"")
        self.session, self.code = Session(hello), Code(b"", "k", 8, **code)
        self.subject = Subject(digest(b""), "k", target)
        program = Program("executable", b"", kernels=(kernel,))
        self.variants = Variants(self.session, self.subject, program, kernel)
        self.tuner = Tuner(self.session, self.subject, self.variants)
        self.supplies = []

    def compile(self, paused_ns=0):
        """Finish all jobs, and return their variants."""
        done = []
        while self.variants.jobs:
            variant, job = next(iter(self.variants.jobs.items()))
            self.session.pool.withdraw(job)
            code = (
                self.code if variant.effort == "least" else self.code._replace(earned_effort=None)
            )
            if not code.fallback:
                self.session.cache.write(self.variants.key_of(variant), code)
            job.busy_seconds = COMPILE_NS / 1e9
            job.finish(Outcome((code, True), "", 0, COMPILE_NS + paused_ns))
            done.append(variant)
        return done

    def need(self, launch):
        self.tuner.need(launch, self.supplies.append)
        return self.compile()

    def report(self, common, nanoseconds, launches=100, offer=None, has_ended=False):
        offer = offer or [supply.offer for supply in self.supplies if supply.offer][-1]
        usage = Usage(self.subject, offer, common, nanoseconds, launches, has_ended=has_ended)
        self.tuner.review(usage, self.supplies.append)
        return self.compile()

    def end(self):
        self.session.is_lingering = True
        self.tuner.prepare_next_run()
        return self.compile()

    def best_offer(self, launch):
        fitting = [each for each in self.variants.offers() if policy.keeps(launch, each.variant)]
        return max(fitting, key=lambda offer: offer.rank)


def test_a_first_launch_gets_code_for_its_shape_and_other_shapes_widen_that(tmp_path):
    run = Run(tmp_path)
    assert run.need(LAUNCH) == [SHAPE]
    assert run.need(LAUNCH._replace(integers=((1, 6),))) == []
    assert run.need(LAUNCH._replace(local_size=(4, 1, 1))) == [SHAPE._replace(local_size=None)]
    assert run.need(LAUNCH._replace(local_size=(2, 1, 1))) == []
    assert run.need(LAUNCH._replace(disjoint=False)) == [Variant(zero_offset=True, effort="least")]


@pytest.mark.parametrize(
    ("target", "code", "is_defended"),
    [
        (CPU, {"earned_effort": "normal"}, True),
        (CPU, {"earned_effort": "normal", "printf_calls": ((b"", ()),)}, False),
        (cuda_target("sm_90"), {}, False),
    ],
)
def test_a_hot_variant_names_the_first_code_as_its_incumbent(tmp_path, target, code, is_defended):
    run = Run(tmp_path, target, **code)
    run.need(LAUNCH)
    first = run.best_offer(LAUNCH)
    run.report(LAUNCH, 1000 * MS)
    hot = run.best_offer(LAUNCH)
    assert hot.variant.effort == "most"
    assert hot.incumbent == (first.code if is_defended else b"")


def test_on_a_gpu_small_integers_are_promised_until_one_changes(tmp_path):
    run = Run(tmp_path, cuda_target("sm_90"))
    assert [each.integers for each in run.need(LAUNCH)] == [((1, 5),)]
    assert [each.integers for each in run.need(LAUNCH._replace(integers=((1, 6),)))] == [()]


def test_a_guess_gives_way_to_the_launch_unless_it_has_begun(tmp_path):
    run = Run(tmp_path / "queued")
    run.tuner.foresee(policy.USUAL_HABITS)
    assert run.need(LAUNCH) == [SHAPE]
    run = Run(tmp_path / "begun")
    run.tuner.foresee(policy.USUAL_HABITS)
    (job,) = run.variants.jobs.values()
    assert run.session.pool.withdraw(job) and job.priority == FORESEEN
    assert run.need(LAUNCH) == [SHAPE._replace(local_size=None, effort="normal")]
    assert job.priority == AWAITED and run.supplies[-1].codes


def test_a_waiting_guess_follows_the_launches_of_other_kernels(tmp_path):
    run = Run(tmp_path)
    run.tuner.foresee(policy.USUAL_HABITS)
    in_place = LAUNCH._replace(disjoint=False)
    run.tuner.guess_again(policy.learn_habits(policy.USUAL_HABITS, KERNEL, in_place, 2))
    assert run.compile() == [Variant(zero_offset=True)]
    assert run.need(in_place) == []


def test_a_filter_is_guessed_to_read_what_the_last_one_wrote(tmp_path):
    source, target, sampler = (
        Argument("a", kind, 0, 48, "", access=access)
        for kind, access in (("image", "read_only"), ("image", "write_only"), ("sampler", "none"))
    )
    first = KERNEL._replace(arguments=(target, source, sampler))
    launch = LAUNCH._replace(image_formats=((0, 5, 6), (1, 7, 8)), samplers=((2, 9),))
    run = Run(tmp_path, kernel=KERNEL._replace(arguments=(sampler, source, target)))
    run.tuner.foresee(policy.USUAL_HABITS)
    assert run.compile() == []
    run.tuner.guess_again(policy.learn_habits(policy.USUAL_HABITS, first, launch, 2))
    formats = {"image_formats": ((1, 5, 6), (2, 5, 6)), "samplers": ((0, 9),)}
    assert run.compile() == [policy.USUAL_HABITS._replace(**formats)]
    assert run.need(LAUNCH._replace(**formats)) == []
    assert run.need(LAUNCH._replace(**formats | {"samplers": ((0, 1),)})) != []


def test_a_guess_that_was_paused_earns_its_hot_variant_as_soon_as_any_other(tmp_path):
    run = Run(tmp_path)
    run.tuner.foresee(policy.USUAL_HABITS)
    run.compile(paused_ns=100 * COMPILE_NS)
    assert run.need(LAUNCH) == []
    assert run.report(LAUNCH, 2 * COMPILE_NS) == [HOT]


def test_only_kernels_with_local_memory_pass_their_local_size_on():
    tiled, mode = KERNEL._replace(local_bytes=64), Mode("when_hot", None, False, False)
    habits = policy.learn_habits(policy.USUAL_HABITS, tiled, LAUNCH, 2)
    habits = policy.learn_habits(habits, KERNEL, LAUNCH._replace(local_size=(2, 1, 1)), 2)
    assert policy.guess(tiled, habits, mode, CPU).local_size == LAUNCH.local_size
    assert policy.guess(KERNEL, habits, mode, CPU) == policy.USUAL_HABITS


@pytest.mark.parametrize(("items", "share"), [(1, None), (8, 4), (4096, None)])
def test_after_a_launch_of_a_few_work_items_for_each_core_the_next_is_guessed_so(items, share):
    launch = LAUNCH._replace(local_size=(1, 1, 1), global_size=(items, 1, 1))
    habits = policy.learn_habits(policy.USUAL_HABITS, KERNEL, launch, 2)
    mode = Mode("when_hot", None, False, False)
    assert policy.guess(KERNEL, habits, mode, CPU).items_per_thread == share


def test_a_queue_of_launches_with_many_sizes_waits_for_one_compile(tmp_path):
    run = Run(tmp_path)
    for launch in (LAUNCH, LAUNCH._replace(global_size=None)):
        run.tuner.need(launch, run.supplies.append)
    assert [each for each, job in run.variants.jobs.items() if job.priority == AWAITED] == [SHAPE]


def test_a_hot_variant_is_begun_when_the_running_time_has_earned_it(tmp_path):
    run = Run(tmp_path, earned_effort="normal")
    run.need(LAUNCH)
    assert run.report(LAUNCH, COMPILE_NS) == []
    assert run.report(LAUNCH, 2 * COMPILE_NS) == [HOT]
    assert run.end() == []


def test_code_that_gains_little_must_run_longer_to_earn_a_compile(tmp_path):
    run = Run(tmp_path, earned_effort="normal", gains_little=True)
    run.need(LAUNCH)
    assert run.report(LAUNCH, 2 * COMPILE_NS) == []
    assert run.report(LAUNCH, 4 * COMPILE_NS) == [HOT]


@pytest.mark.parametrize(
    ("value", "data_arguments", "is_promised"),
    [(1_798_000_000, (2,), False), (1_798_000_000, (1,), True), (2**32 - 700, (2,), True)],
)
def test_a_seed_is_not_promised_but_a_modulus_is(tmp_path, value, data_arguments, is_promised):
    run = Run(tmp_path, earned_effort="normal", data_arguments=data_arguments)
    launch = LAUNCH._replace(integers=((1, 5), (2, value)))
    run.need(launch)
    (hot,) = run.report(launch, 1000 * MS)
    assert hot.integers == (launch.integers if is_promised else ((1, 5),))
    assert run.report(launch, 100_000 * MS) == []


@pytest.mark.parametrize(("running_ns", "kernels"), [(COMPILE_NS // 2, 30), (2 * COMPILE_NS, 6)])
def test_scalar_code_that_ran_long_makes_later_kernels_count_for_more(
    tmp_path, running_ns, kernels
):
    run = Run(tmp_path, earned_effort="low")
    run.need(LAUNCH)
    run.session.launched_kernels = 30
    offer = run.best_offer(LAUNCH)
    for _ in range(2):
        run.report(LAUNCH, running_ns, offer=offer)
    run.tuner.need(LAUNCH._replace(large=True), run.supplies.append)
    (job,) = run.variants.jobs.values()
    assert job.call[-1][-1].kernels == kernels


def test_no_hot_variant_is_guessed_for_what_may_be_a_seed():
    launch = LAUNCH._replace(global_size=(2**20, 1, 1))
    assert policy.eager_variant(launch, KERNEL)
    assert not policy.eager_variant(launch._replace(integers=((1, 2**31),)), KERNEL)


def test_a_kernel_that_was_launched_once_must_run_longer_to_earn_a_compile(tmp_path):
    run = Run(tmp_path, earned_effort="normal")
    run.need(LAUNCH)
    assert run.report(LAUNCH, 2 * COMPILE_NS, launches=1) == []
    assert run.report(LAUNCH, 4 * COMPILE_NS, launches=1) == [HOT]


@pytest.mark.parametrize("is_launched_again", [False, True])
def test_a_sole_launch_that_has_ended_takes_no_core_from_the_program(tmp_path, is_launched_again):
    run = Run(tmp_path, earned_effort="normal")
    run.need(LAUNCH)
    assert run.report(LAUNCH, 8 * COMPILE_NS, launches=1, has_ended=True) == []
    if is_launched_again:
        assert run.report(LAUNCH, run.supplies[-1].report_ns, launches=2) == [HOT]
    assert run.end() == ([] if is_launched_again else [HOT])


def test_in_a_program_that_works_in_place_kernels_with_local_memory_allow_for_that():
    in_place = policy.learn_habits(policy.USUAL_HABITS, KERNEL, LAUNCH._replace(disjoint=False), 2)
    sharing = KERNEL._replace(local_bytes=64)
    assert not policy.cheap_variant(LAUNCH, sharing, in_place).disjoint
    assert policy.cheap_variant(LAUNCH, sharing, policy.USUAL_HABITS).disjoint
    assert policy.cheap_variant(LAUNCH, KERNEL, in_place).disjoint


@pytest.mark.parametrize("effort", ["least", "low"])
def test_cheap_code_is_first_replaced_by_code_that_is_soon_made(tmp_path, effort):
    run = Run(tmp_path, earned_effort=effort)
    run.need(LAUNCH)
    assert run.report(LAUNCH, 10 * MS) == []
    assert run.report(LAUNCH, COMPILE_NS) == [SHAPE._replace(effort="normal")]
    assert run.end() == [HOT]


@pytest.mark.parametrize(("cores", "compiled"), [(1, []), (2, [HOT])])
def test_a_single_core_is_not_kept_busy_for_a_brief_kernel(tmp_path, cores, compiled):
    run = Run(tmp_path, cores=cores)
    run.need(LAUNCH)
    run.report(LAUNCH, 10 * MS)
    assert run.end() == compiled


def test_a_large_launch_has_its_hot_variant_begun_while_it_waits(tmp_path):
    run = Run(tmp_path, cores=4)
    large = LAUNCH._replace(global_size=(2**20, 1, 1), integers=((1, 0), (2, 700), (3, 0)))
    run.tuner.need(large, run.supplies.append)
    first, eager = run.variants.jobs
    assert (first, eager) == (
        SHAPE,
        large._replace(integers=((2, 700), (3, 0)), effort="most"),  # The last is the checker's.
    )
    run.session.pool.withdraw(run.variants.jobs[eager])  # As if a worker had taken it.
    run.compile()
    assert run.report(large, MS) == []
    assert run.supplies[-1].offer.variant == eager


@pytest.mark.parametrize(("milliseconds", "compiled"), [(0.6, []), (10, [HOT])])
def test_a_short_run_leaves_the_next_with_nothing_to_report(tmp_path, milliseconds, compiled):
    run = Run(tmp_path)
    run.need(LAUNCH)
    run.report(LAUNCH, int(milliseconds * MS))
    assert run.end() == compiled
    report_ns = Run(tmp_path).best_offer(LAUNCH).report_ns
    assert report_ns == 0 or report_ns >= 4 * milliseconds * MS


def test_code_that_arrives_for_the_last_launches_is_judged_by_all_of_them(tmp_path):
    run = Run(tmp_path)
    run.need(LAUNCH)
    varying = LAUNCH._replace(global_size=None)
    assert run.report(varying, COMPILE_NS) == [SHAPE._replace(effort="normal")]
    assert run.report(LAUNCH, MS, launches=1) == []
    assert run.end() == [varying._replace(effort="most")]


def test_launches_that_end_before_the_reply_count_for_the_next_run(tmp_path):
    run = Run(tmp_path, earned_effort="normal")
    run.need(LAUNCH)
    early = Usage(run.subject, run.supplies[0].offer, LAUNCH, COMPILE_NS * 2, 100)
    run.tuner.review(early, run.supplies.append)
    varying = LAUNCH._replace(global_size=None)
    run.tuner.note_progress(early._replace(common=varying, nanoseconds=COMPILE_NS * 4))
    assert run.compile() == [HOT]
    assert run.end() == [varying._replace(effort="most")]


def test_on_a_single_core_a_longer_run_reports_soon_after_it_has_earned_a_compile(tmp_path):
    run = Run(tmp_path, cores=1, earned_effort="normal")
    run.need(LAUNCH)
    offer = run.best_offer(LAUNCH)
    earning_ns = policy.ns_to_compile_now(offer, cores=1)
    assert earning_ns < offer.report_ns <= 2 * earning_ns


def test_on_a_single_core_the_time_beside_a_compile_earns_no_further_one(tmp_path):
    run = Run(tmp_path, cores=1)
    run.need(LAUNCH)
    early = Usage(run.subject, run.supplies[0].offer, LAUNCH, 3 * COMPILE_NS, 100)
    run.tuner.review(early, run.supplies.append)
    run.tuner.note_progress(early._replace(nanoseconds=COMPILE_NS * 30))
    assert run.end() == [SHAPE._replace(effort="normal")]


@pytest.mark.parametrize(("queued_ns", "compiled"), [(0, [HOT]), (2 * COMPILE_NS, [])])
def test_a_queue_is_not_expected_to_repeat_as_finished_launches_are(tmp_path, queued_ns, compiled):
    run = Run(tmp_path, earned_effort="normal")
    run.need(LAUNCH)
    usage = Usage(run.subject, run.supplies[0].offer, LAUNCH, 2 * COMPILE_NS, 100, queued_ns)
    run.tuner.review(usage, run.supplies.append)
    assert run.compile() == compiled
    assert [*compiled, *run.end()] == [HOT]


def test_a_new_seed_in_each_run_is_left_out_of_the_second_hot_variant(tmp_path):
    compiled = []
    for seed in (1234567, 7654321, 5555555):
        launch = LAUNCH._replace(integers=((1, 5), (2, seed)))
        run = Run(tmp_path)
        if not compiled:
            run.need(launch)
        offer = run.best_offer(launch)
        if not compiled or 0 < offer.report_ns <= 20 * MS:
            run.report(launch, 20 * MS, offer=offer)
        compiled.append(run.end())
    assert [[each.integers for each in run] for run in compiled] == [
        [((1, 5), (2, 1234567))],
        [((1, 5),)],
        [],
    ]


def test_work_that_was_lost_is_not_begun_again_by_a_like_run(tmp_path):
    run = Run(tmp_path)
    run.need(LAUNCH)
    run.report(LAUNCH, 30 * MS)
    run.session.is_lingering = True
    run.tuner.prepare_next_run()
    assert list(run.variants.jobs) == [HOT]
    assert Run(tmp_path).best_offer(LAUNCH).report_ns >= 120 * MS


def test_sizes_that_never_repeat_cost_two_hot_variants_in_all(tmp_path):
    compiled = []
    for size in range(1024, 1024 + 40, 8):
        run, launch = Run(tmp_path), LAUNCH._replace(global_size=(size, 1, 1))
        compiled += run.need(launch) + run.report(launch, 10 * MS) + run.end()
    assert compiled == [SHAPE, HOT, HOT._replace(global_size=None)]


def test_the_hot_variants_of_one_run_are_few(tmp_path):
    run = Run(tmp_path, earned_effort="normal")
    run.need(LAUNCH)
    first, compiled = run.supplies[0].offer, []
    for changed in range(10):
        common = LAUNCH._replace(integers=tuple((n, 9) for n in range(changed, 10)))
        compiled += run.report(common, (changed + 1) * 3 * COMPILE_NS, offer=first)
    assert compiled[policy.MAX_HOT_VARIANTS :] == [SHAPE._replace(effort="most")]


def test_a_contest_is_prepared_for_the_next_run(tmp_path):
    run = Run(tmp_path, rival_width=1)
    run.need(LAUNCH)
    run.report(LAUNCH, 20 * MS)
    assert run.end() == [HOT, HOT._replace(width=1)]
    contested = Run(tmp_path).best_offer(LAUNCH)
    assert contested.rival and not contested.report_ns


def test_code_from_the_fallback_is_announced_and_not_remembered(tmp_path):
    run = Run(tmp_path, fallback="widen failed")
    run.need(LAUNCH)
    assert "kernel k" in run.supplies[0].notice and "widen failed" in run.supplies[0].notice
    assert Run(tmp_path).variants.offers() == []


def test_a_hot_variant_from_the_fallback_does_not_replace_sound_code(tmp_path):
    run = Run(tmp_path, earned_effort="normal")
    run.need(LAUNCH)
    run.code = run.code._replace(fallback="peel failed")
    assert run.report(LAUNCH, 2 * COMPILE_NS) == [HOT]
    assert run.supplies[-1].offer is None and "peel failed" in run.supplies[-1].notice
    assert run.best_offer(LAUNCH).variant == SHAPE._replace(effort="normal")


@pytest.mark.parametrize(("items", "share"), [(1, 1), (2, 1), (15, 8), (64, None)])
def test_code_knows_that_each_core_gets_few_work_items(tmp_path, items, share):
    launch = LAUNCH._replace(local_size=(1, 1, 1), global_size=(items, 1, 1))
    run = Run(tmp_path, earned_effort="normal")
    (first,) = run.need(launch)
    (hot,) = run.report(launch, 2 * COMPILE_NS)
    assert (first.items_per_thread, hot.items_per_thread) == (share, share)
    assert not run.need(launch._replace(global_size=(4096, 1, 1)))
