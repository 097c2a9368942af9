"""Which variants of a kernel are worth compiling, and when.

A waiting launch gets code that is quick to compile, and if it will be brief, the quickest.
That is made for the launch's shape: its local size, its offset and whether its buffers overlap,
which seldom change. Sizes and integer arguments often do, so only a hot variant promises them, and
only those that all launches have kept.

Compiling takes a core from the launches, for nothing if the program ends first. So a hot variant is
begun on a spare core while a large launch waits, or else when the running time has earned
it. One that has not been earned by the program's end, but would serve its next run, is made then.
"""

from collections.abc import Iterable
from math import prod

from weftcl.protocol.features import is_cuda
from weftcl.protocol.grid import FEWEST_TUNED_ITEMS
from weftcl.protocol.kernel import Code, Kernel, Target, Variant
from weftcl.protocol.launch import WIDEST_VECTOR, WORD_INDEX_STEP
from weftcl.protocol.messages import Hello, Mode, Offer, Usage

FIRST_REPORT_NS = 500_000
MAX_HOT_VARIANTS = 4
"""For one kernel in one process. Any further one promises no values."""
MAX_OFFERS = 12
"""In a kernel's plan."""
USUAL_HABITS = Variant(zero_offset=True, disjoint=True)
"""What is guessed of a program that has launched nothing."""

_EFFORTS = ("least", "low", "normal", "most")
_RANKS_PER_EFFORT = 2**16
_GPU_SMALL_INTEGER = 64
_FEW_ITEMS = 4096
_FIRST_COUNTS = (0, 1)
"""An integer argument that has been seen only once, with one of these, may well count the steps."""
_LEAST_SEED = 2**24
"""Few sizes are this far from zero, but nearly all random numbers and readings of a clock are."""
_UNDERRATED_WEIGHT = 4
_HOT_NS = 1_000_000
_NEXT_CODE = {"least": (2, 0.8), "low": (3, 0.7), "normal": (2, 0.3), "most": (2, 0.3)}
"""By an offer's effort: how many times as long the next code takes to compile, and the share of the
running time that it saves, on kernels of public suites."""
_BEST_TOOLS_NS = 30_000_000
"""What it takes besides to start the tools that only the best code needs."""
_LITTLE_GAIN = 0.1
"""In place of that share, if the compiler expects little."""
_EXPECTED_SEQUEL = 3
"""A kernel that is launched repeatedly is expected to go on this many times as long again. A
single core takes no such bet, since its launches stand still for the whole compile."""
_REPORT_SLACK = 3
"""A report waits for its launch to end, and the program works between launches too."""
_COMPILE_PER_RUN = 50
"""The most nanoseconds of compiling, after the program's end, that one of running is worth. Not
so on a single core, where that time is taken from whatever runs next."""
_MARGIN, _SINGLE_CORE_MARGIN = 20, 2
"""A later process reports at this many times what the first found too little. Else noise alone
would make some third or fourth run compile. On a single core that time is long, and so steady."""
_LONG_RUN_COMPILES = 20
"""A run that lasts as long as this many compiles repays code that no other run may use."""
_CONTEST_NS = 10_000_000


def in_mode(variant: Variant, mode: Mode, target: Target) -> Variant:
    variant = variant._replace(width=mode.width or variant.width)
    if not mode.is_checked:
        return variant
    return variant._replace(
        check="races" if mode.finds_races and not is_cuda(target) else "default"
    )


def keeps(launch: Variant, variant: Variant) -> bool:
    return is_relative(launch, variant) and _weaken(variant, launch) == variant


def is_relative(one: Variant, other: Variant) -> bool:
    """Whether they agree in the promises that every variant must make."""
    return _mandatory(one) == _mandatory(other)


def rank_of(variant: Variant) -> int:
    promises = variant.local_size, variant.global_size, variant.zero_offset, variant.disjoint
    count = sum(map(bool, promises)) + len(variant.integers)
    return _EFFORTS.index(variant.effort) * _RANKS_PER_EFFORT + count


def starts_cheaply(hello: Hello, target: Target) -> bool:
    """A GPU's compiler gains nothing by it, and a profile is to show code that lasts."""
    return hello.mode.specialize == "when_hot" and not is_cuda(target) and not hello.profile_file


def is_eager(hello: Hello) -> bool:
    """With two cores, an early hot variant slows the first code down by more than it gains."""
    return hello.cores > 2


def is_cheap(offer: Offer) -> bool:
    return offer.variant.effort in ("least", "low")


def is_costly_to_guess(kernel: Kernel) -> bool:
    """Code with local memory takes up to four times as long to compile for any local size."""
    shares = kernel.local_bytes or any(argument.kind == "local" for argument in kernel.arguments)
    return bool(shares and not kernel.required_local_size)


def has_formats(kernel: Kernel) -> bool:
    """Then its code is of no use to a launch with other kinds of images or samplers."""
    return any(argument.kind in ("image", "sampler") for argument in kernel.arguments)


def eager_variant(launch: Variant, kernel: Kernel) -> Variant | None:
    """The hot variant that a kernel will probably earn, given its first launches.

    Only its first code will tell a seed from a modulus.
    """
    is_small = launch.global_size and prod(launch.global_size) <= _FEW_ITEMS
    if is_small or _large_arguments(launch, kernel):
        return None
    return without_counters(launch, kernel)._replace(effort="most")


def without_counters(variant: Variant, kernel: Kernel) -> Variant:
    """The checker's hidden arguments, which follow the kernel's own, count nothing."""
    integers = tuple(
        (index, value)
        for index, value in variant.integers
        if value not in _FIRST_COUNTS or index % WORD_INDEX_STEP >= len(kernel.arguments)
    )
    return variant._replace(integers=integers)


def without_seeds(usage: Usage, kernel: Kernel, code: Code) -> Variant:
    """The promises of its launches, but for values that the next run will probably not repeat."""
    seeds = _large_arguments(usage.common, kernel) & set(code.data_arguments)
    promised = usage.offer.variant.integers
    integers = tuple(p for p in usage.common.integers if p[0] not in seeds or p in promised)
    return usage.common._replace(integers=integers)


def without_values(variant: Variant) -> Variant:
    return variant._replace(global_size=None, integers=())


def guess(kernel: Kernel, habits: Variant, mode: Mode, target: Target) -> Variant | None:
    """What will probably serve a kernel that has not been launched yet."""
    images, samplers = kernel.indices_of("image"), kernel.indices_of("sampler")
    lacks_formats = (images and not habits.image_formats) or (samplers and not habits.samplers)
    if lacks_formats or is_cuda(target) or mode.specialize == "always":
        return None
    variant = habits._replace(
        image_formats=tuple((index, *habits.image_formats[0][1:]) for index in images),
        samplers=tuple((index, habits.samplers[0][1]) for index in samplers),
        local_size=habits.local_size if is_costly_to_guess(kernel) else None,
    )
    return variant if mode.specialize == "when_hot" else _mandatory(variant)


def learn_habits(habits: Variant, kernel: Kernel, launch: Variant, cores: int) -> Variant:
    """A program's kernels tend to be launched alike, so its guesses follow its launches.

    In a chain of filters, the next kernel reads the image that this one has written. A program
    that deals its work out to the cores itself goes on so, but a single task shows no such habit.
    """
    is_dealt = launch.local_size == (1, 1, 1) and launch.global_size != (1, 1, 1)
    written = [
        each for each in launch.image_formats if kernel.arguments[each[0]].access != "read_only"
    ]
    return Variant(
        image_formats=tuple((written or launch.image_formats or habits.image_formats)[-1:]),
        samplers=(launch.samplers or habits.samplers)[-1:],
        local_size=launch.local_size if is_costly_to_guess(kernel) else habits.local_size,
        zero_offset=habits.zero_offset and launch.zero_offset,
        disjoint=habits.disjoint and launch.disjoint,
        items_per_thread=_thin_share(launch, cores) if is_dealt else None,
    )


def first_variant(
    launch: Variant, earlier: Iterable[Variant], hello: Hello, target: Target
) -> Variant:
    """For a launch that is waiting, and that none of the `earlier` variants serves."""
    if hello.mode.specialize == "never":
        return _mandatory(launch)
    if hello.mode.specialize == "always":
        return spread(launch._replace(effort="most"), launch, hello, target)
    small = tuple(pair for pair in launch.integers if pair[1] < _GPU_SMALL_INTEGER)
    variant = launch._replace(global_size=None, integers=small if is_cuda(target) else ())
    items = prod(launch.global_size or ())
    if is_cuda(target) and items < FEWEST_TUNED_ITEMS:
        variant = variant._replace(width=1)  # The device would try no other entry.
    elif launch.local_size == (1, 1, 1):  # Other launches may well grow.
        variant = spread(variant, launch, hello, target)
    for other in earlier:
        if is_relative(variant, other):
            variant = _weaken(variant._replace(integers=()), other)
    return variant


def spread(variant: Variant, launch: Variant, hello: Hello, target: Target) -> Variant:
    """Programs for CPUs give each core a few work-items, and further lanes would stay idle."""
    share = None if is_cuda(target) else _thin_share(launch, hello.cores)
    return variant._replace(items_per_thread=share)


def cheap_variant(first: Variant, kernel: Kernel, habits: Variant) -> Variant:
    """The compiler raises the effort if the launch repays that.

    A kernel that works in local memory gains little from disjoint buffers. In a program that works
    in place, that promise would soon cost a second compile.
    """
    is_disjoint = first.disjoint and (habits.disjoint or not is_costly_to_guess(kernel))
    return first._replace(effort="least", disjoint=is_disjoint)


def is_underrated(usage: Usage) -> bool:
    return usage.offer.variant.effort == "low" and usage.nanoseconds > usage.offer.compile_ns


def discounted_kernels(launched: int, underrated: int) -> int:
    """The more kernels a program has, the less each runs. That fails in a sweep over options."""
    return max(1, launched // (1 + _UNDERRATED_WEIGHT * underrated))


def combined(usage: Usage, earlier: Usage) -> Usage:
    """As if the offer had served the launches of both reports, as it will in the next run."""
    return usage._replace(
        common=_weaken(usage.common, earlier.common),
        nanoseconds=usage.nanoseconds + earlier.nanoseconds,
        launches=usage.launches + earlier.launches,
    )


def interim_variant(usage: Usage) -> Variant:
    """For a kernel that has outgrown its cheap code. The best code would take too long."""
    return without_values(usage.common)._replace(effort="normal")


def hot_variant(usage: Usage, offers: Iterable[Offer]) -> Variant | None:
    """Better code than the offer's for the launches that it has served, if there can be any."""
    variant = usage.common._replace(effort="most")
    if usage.nanoseconds < _long_run_ns(usage.offer):
        # Values that differ from an earlier run's will probably differ in the next one too.
        for other in (offer.variant for offer in offers):
            if other.effort == "most" and is_relative(variant, other):
                weaker = _weaken(variant, other)
                variant = variant._replace(global_size=weaker.global_size, integers=weaker.integers)
    if rank_of(variant) > usage.offer.rank:
        return variant
    return None


def rival_variant(usage: Usage, offer: Offer) -> Variant | None:
    """The same in another width, if launches like these are enough to tell which is faster."""
    if offer.rival_width and usage.nanoseconds >= _CONTEST_NS:
        return offer.variant._replace(width=offer.rival_width)
    return None


def best_incumbent(hot: Variant, offers: Iterable[Offer]) -> Offer | None:
    """The first code that a hot variant takes over from, and may after all be slower than."""
    first = (offer for offer in offers if offer.variant.effort in ("low", "normal"))
    fitting = (offer for offer in first if keeps(hot, offer.variant))
    return max(fitting, key=lambda offer: offer.rank, default=None)


def can_take_turns(one: Code, other: Code) -> bool:
    return (one.free_tile is None) == (other.free_tile is None) and not one.printf_calls


def ns_to_compile_now(offer: Offer, cores: int, is_repeated: bool = True) -> int:
    """The running time that earns a compile beside the launches, which lose one of their cores."""
    factor, gain = _NEXT_CODE[offer.variant.effort]
    gain = _LITTLE_GAIN if offer.gains_little and offer.variant.effort == "normal" else gain
    sequel = _sequel(cores, is_repeated)
    cost = factor * offer.compile_ns + (0 if is_cheap(offer) else _BEST_TOOLS_NS)
    return max(_HOT_NS, int(cost / cores / gain / sequel))


def may_be_over(usage: Usage) -> bool:
    """Many kernels run once, to set something up. So better code waits for a second launch."""
    return usage.launches == 1 and usage.has_ended and not is_cheap(usage.offer)


def overrated_ns(usage: Usage, cores: int) -> int:
    """Queued launches are the expected sequel themselves, and promise no further one."""
    return usage.queued_ns - usage.queued_ns // _sequel(cores, usage.launches > 1)


def seconds_to_next_report(reported_ns: int) -> float:
    """If launches keep the cores busy. Reports come each time that the running time has doubled."""
    return _REPORT_SLACK * max(_HOT_NS, reported_ns) / 1e9


def ns_to_compile_later(offer: Offer, cores: int, is_repeated: bool = True) -> int:
    """The running time that earns a compile for the program's next run."""
    if cores == 1:
        return ns_to_compile_now(offer, cores, is_repeated)
    return max(_HOT_NS, offer.compile_ns // _COMPILE_PER_RUN)


def first_report_ns(offer: Offer, hello: Hello) -> int:
    """For the process that has had the offer compiled."""
    if hello.mode.specialize != "when_hot":
        return 0
    if offer.variant.effort == "most" and not offer.rival_width:
        return later_report_ns(offer, hello)
    return FIRST_REPORT_NS


def later_report_ns(offer: Offer, hello: Hello) -> int:
    """For a process that finds the offer in the cache, and would have to start a service."""
    if hello.mode.specialize != "when_hot":
        return 0
    if offer.variant.effort != "most":
        margin = _MARGIN if hello.cores > 1 else _SINGLE_CORE_MARGIN
        return margin * ns_to_compile_later(offer, hello.cores)
    return _long_run_ns(offer) if offer.rival_width or not offer.variant.global_size else 0


def outgrown_report_ns(usage: Usage, hello: Hello) -> int:
    """For an offer whose launches now have better code, in a later process.

    One that still runs it for half as long has other values, such as a seed, and needs no margin.
    """
    earned = max(usage.nanoseconds // 2, ns_to_compile_later(usage.offer, hello.cores))
    return min(earned, later_report_ns(usage.offer, hello))


def _large_arguments(launch: Variant, kernel: Kernel) -> set[int]:
    limits = {n: 256**each.size for n, each in enumerate(kernel.arguments) if each.is_integer}
    values = ((n, value) for n, value in launch.integers if n in limits)
    return {n for n, value in values if _LEAST_SEED <= value <= limits[n] - _LEAST_SEED}


def _thin_share(launch: Variant, cores: int) -> int | None:
    """The work-items of each thread, if they cannot fill the widest vector."""
    share = -(-prod(launch.global_size or (0,)) // cores)
    return share if 0 < share < WIDEST_VECTOR else None


def _sequel(cores: int, is_repeated: bool) -> int:
    return _EXPECTED_SEQUEL if is_repeated and cores > 1 else 1


def _long_run_ns(offer: Offer) -> int:
    return _LONG_RUN_COMPILES * offer.compile_ns


def _mandatory(variant: Variant) -> Variant:
    return Variant(variant.large, variant.image_formats, variant.samplers)


def _weaken(variant: Variant, launch: Variant) -> Variant:
    """The promises of `variant` that `launch` keeps."""
    return variant._replace(
        local_size=launch.local_size if launch.local_size == variant.local_size else None,
        global_size=launch.global_size if launch.global_size == variant.global_size else None,
        zero_offset=variant.zero_offset and launch.zero_offset,
        integers=tuple(pair for pair in variant.integers if pair in launch.integers),
        disjoint=variant.disjoint and launch.disjoint,
    )
