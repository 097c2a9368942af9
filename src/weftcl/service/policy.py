"""Settle by timing what the compiler could only guess: whether a kernel is faster in vectors.

That depends on the data, as when few lanes stay long in a loop. Both codes give the same bits, so
the program's own launches can try them, in pairs.
"""

from collections.abc import Callable
from math import sqrt

from weftcl.driver.building import Loaded
from weftcl.driver.devices.interface import Meter
from weftcl.protocol.kernel import Size

Choice = tuple[Loaded, Meter, int]
"""Code, its meter, and the reading at which an equal launch should ask again."""

NEVER = 2**64
POLL_NS = 500_000
"""How much device time passes before a launch looks again for code that is being compiled."""
OPENING_NS = 10_000_000
"""The time that the favourite runs before its rival is worth compiling."""
MAX_LAUNCHES = 256

_LEAST_PAIRS = 3
_LEAST_GAIN = 0.1
_STANDARD_ERRORS = 3
_MAX_LOSS_NS = 50_000_000


class Contest:
    def __init__(self, favourite: Loaded, load_rival: Callable[[], Loaded | None]) -> None:
        self._favourite = favourite
        self._load_rival = load_rival
        self._winner = None if favourite.code.rival_width else favourite
        self._meter = Meter()
        self._size: Size | None = None
        self._launches = 0
        self._trials: list[Meter] = []
        self._pairs: list[tuple[int, int]] = []
        """The favourite's time and the rival's."""

    def select(self, size: Size | None) -> Choice:
        if self._winner:
            return self._winner, self._meter, NEVER
        now = self._meter.nanoseconds[0]
        rival = self._load_rival() if now >= OPENING_NS else None
        if rival is None:
            return self._favourite, self._meter, max(now + POLL_NS, OPENING_NS)
        self._launches += 1
        self._collect()
        rival_wins = _verdict(self._pairs)
        if rival_wins is not None or self._launches > MAX_LAUNCHES:
            self._winner = rival if rival_wins else self._favourite
            return self.select(size)
        self._size = self._size or size
        if size != self._size or not self._has_room():
            return self._favourite, self._meter, 0
        code = rival if _is_rivals(len(self._trials)) else self._favourite
        self._trials.append(meter := Meter())
        return code, meter, 0

    def _has_room(self) -> bool:
        """Launches are queued ahead, so the rival gets more only as it proves harmless."""
        return len(self._trials) < 2 + 6 * len(self._pairs)

    def _collect(self) -> None:
        times = [meter.nanoseconds[0] for meter in self._trials]
        self._pairs = [
            (times[n + 1], times[n]) if _is_rivals(n) else (times[n], times[n + 1])
            for n in range(0, len(times) - 1, 2)
            if times[n] and times[n + 1]
        ]


def _is_rivals(trial: int) -> bool:
    """The Thue-Morse sequence, which falls in step with no cycle of passes."""
    return trial.bit_count() % 2 == 1


def _verdict(pairs: list[tuple[int, int]]) -> bool | None:
    """Whether the rival is clearly faster, or None while the times leave that open."""
    gains = [(1 - _LEAST_GAIN) * favourite - rival for favourite, rival in pairs]
    if sum(gains) < -_MAX_LOSS_NS:
        return False
    if len(gains) < _LEAST_PAIRS:
        return None
    mean = sum(gains) / len(gains)
    error = sqrt(sum((gain - mean) ** 2 for gain in gains) / (len(gains) - 1) / len(gains))
    return mean > 0 if abs(mean) >= _STANDARD_ERRORS * error else None
