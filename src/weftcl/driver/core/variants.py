"""Choose the code for a launch, and ask for better code once a kernel is hot.

A launch is described by the `Variant` of everything that it could promise. It runs the general
code until that has used `HOT_NS` of device time. Then the promises that all launches so far have
kept are compiled in the background, and later launches that keep them run that code. Launches that
do not keep them heat the general code again, and bring a variant that promises less.

Compiling takes a core from the launches, for nothing if the program ends first. So a kernel that
is slow to compile must run for longer, unless its variant is in the cache.
"""

from functools import partial

from weftcl.driver import settings
from weftcl.driver.building import Binary, BuildFailure, Loaded
from weftcl.driver.core.contest import NEVER, POLL_NS, Choice, Contest
from weftcl.driver.devices.interface import Meter
from weftcl.protocol.kernel import Variant

HOT_NS = 3_000_000
COMPILE_PER_RUN = 50
"""The most nanoseconds of compiling that one nanosecond of running is worth."""
BRIEF_COMPILE_NS = 750_000_000
RUN_PER_LONG_COMPILE = 10
"""The running that each further nanosecond must wait for, since a variant may gain only a tenth."""
MAX_VARIANTS = 4


class Family:
    """The variants of a kernel that agree in their mandatory promises."""

    def __init__(self, binary: Binary, name: str, general: Variant) -> None:
        self._binary = binary
        self._name = name
        self._general_variant = general
        self.general = binary.load(name, general)
        self.general_meter = Meter()
        self._cold_at = 0
        self._uncached: Variant | None = None
        self._common: Variant | None = None
        self._asked: list[Variant] = []
        self._contests: dict[Variant, Contest] = {}

    def select(self, launch: Variant) -> Choice:
        if settings.SPECIALIZE == "0":
            return self.general, self.general_meter, NEVER
        if settings.SPECIALIZE == "always":
            return self._binary.load(self._name, launch), self.general_meter, NEVER
        common = self._common
        if common is None or not _keeps(launch, common):
            common = self._common = _weaken(common or launch, launch)

        now = self.general_meter.nanoseconds[0]
        fitting = [variant for variant in self._asked if _keeps(launch, variant)]
        if not fitting:
            is_general = common._replace(effort="normal") == self._general_variant
            if len(self._asked) == MAX_VARIANTS or is_general:
                return self.general, self.general_meter, NEVER
            if now < (hot_at := self._hot_at(common, now)):
                return self.general, self.general_meter, hot_at
            self._asked.append(common)
            self._cold_at = now
            fitting = [common]
        for variant in fitting:
            if contest := self._contests.get(variant) or self._open_contest(variant):
                return contest.select(launch.global_size)
        return self.general, self.general_meter, now + POLL_NS

    def _hot_at(self, variant: Variant, now: int) -> int:
        worth_loading = self._cold_at + HOT_NS
        worth_compiling = self._cold_at + _run_that_earns(self.general.compile_ns)
        if not worth_loading <= now < worth_compiling:
            return worth_loading
        if variant != self._uncached and self._binary.is_cached(self._name, variant):
            return worth_loading
        self._uncached = variant
        return worth_compiling

    def _open_contest(self, variant: Variant) -> Contest | None:
        loaded = _load_soon(self._binary, self._name, variant)
        if loaded is None:
            return None
        rival = variant._replace(width=loaded.code.rival_width)
        load_rival = partial(_load_soon, self._binary, self._name, rival)
        return self._contests.setdefault(variant, Contest(loaded, load_rival))


class Variants:
    """All the code of one kernel on one device, shared by its kernel objects."""

    def __init__(self, binary: Binary, name: str) -> None:
        self._binary = binary
        self._name = name
        self._families: dict[object, Family] = {}

    def family(
        self,
        large: bool = False,
        image_formats: tuple[tuple[int, int, int], ...] = (),
        samplers: tuple[tuple[int, int], ...] = (),
    ) -> Family:
        """Waits for the compiler, if the general code has not been made before."""
        key = large, image_formats, samplers
        if key not in self._families:
            general = Variant(*key, width=settings.WIDTH)
            self._families.setdefault(key, Family(self._binary, self._name, general))
        return self._families[key]


def _run_that_earns(compile_ns: int) -> int:
    excess = max(0, compile_ns - BRIEF_COMPILE_NS)
    return compile_ns // COMPILE_PER_RUN + excess * RUN_PER_LONG_COMPILE


def _load_soon(binary: Binary, name: str, variant: Variant) -> Loaded | None:
    try:
        return binary.load_soon(name, variant)
    except BuildFailure:
        return None


def _keeps(launch: Variant, variant: Variant) -> bool:
    return (
        variant.local_size in (None, launch.local_size)
        and variant.global_size in (None, launch.global_size)
        and launch.zero_offset >= variant.zero_offset
        and launch.disjoint >= variant.disjoint
        and (variant.integers == launch.integers or {*variant.integers} <= {*launch.integers})
    )


def _weaken(variant: Variant, launch: Variant) -> Variant:
    """The promises of `variant` that `launch` keeps."""
    return variant._replace(
        local_size=launch.local_size if launch.local_size == variant.local_size else None,
        global_size=launch.global_size if launch.global_size == variant.global_size else None,
        zero_offset=variant.zero_offset and launch.zero_offset,
        integers=tuple(pair for pair in variant.integers if pair in launch.integers),
        disjoint=variant.disjoint and launch.disjoint,
    )
