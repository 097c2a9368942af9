"""Near-minimax polynomials and rational functions whose coefficients are machine numbers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from mpmath import mp, mpf

Function = Callable[[mpf], mpf]

# Normal equations in powers of x lose dozens of digits.
WORKING_DIGITS = 90

_SAMPLES = 120
_PIN_WEIGHT = 1000


@dataclass(frozen=True)
class Form:
    """target(x) ~ head(x) + factor(x) * N(v) / D(v) on `interval`, where v = variable(x).

    The relative error is what gets minimized, and it is made to vanish at each of `pins`.
    """

    target: Function
    interval: tuple[float, float]
    head: Function = lambda x: 0
    factor: Function = lambda x: 1
    variable: Function = lambda x: x
    pins: tuple[mpf, ...] = ()
    # On a long interval, samples are spread evenly in x / (x + knee) instead of in x.
    knee: float | None = None


@dataclass(frozen=True)
class Fit:
    """Coefficients, lowest degree first, and the largest relative error at the samples."""

    numerator: list[mpf]
    denominator: list[mpf]
    error: mpf


def rounded(value: mpf, bits: int) -> mpf:
    with mp.workprec(bits):
        return +value


@mp.workdps(WORKING_DIGITS)
def fit(form: Form, numerator_terms: int, denominator_terms: int, bits: int) -> Fit:
    points = [*_samples(form), *map(mpf, form.pins)]

    def sampled(function: Function) -> np.ndarray:
        return np.array([mpf(function(x)) for x in points])

    weight = np.array([1] * _SAMPLES + [_PIN_WEIGHT] * len(form.pins)) / sampled(form.target)
    wanted = (sampled(form.target) - sampled(form.head)) * weight
    variable = sampled(form.variable)
    powers = np.array([variable**k for k in range(max(numerator_terms, denominator_terms))])
    basis = powers[:numerator_terms] * (sampled(form.factor) * weight)

    denominator = [
        rounded(c, bits) for c in _denominator(basis, powers[:denominator_terms], wanted)
    ]
    basis = basis / (denominator @ powers[:denominator_terms])
    numerator = _rounded_minimax(basis, wanted, bits)
    return Fit(numerator, denominator, max(abs(numerator @ basis - wanted)[:_SAMPLES]))


def _samples(form: Form) -> list[mpf]:
    """Chebyshev nodes. They avoid the ends and the middle, where a target may be zero."""
    knee = form.knee
    low, high = (mpf(x) / (x + knee) if knee else mpf(x) for x in form.interval)
    steps = ((1 - mp.cospi(mpf(2 * i + 1) / (2 * _SAMPLES))) / 2 for i in range(_SAMPLES))
    nodes = [low + (high - low) * step for step in steps]
    return [knee * u / (1 - u) for u in nodes] if knee else nodes


def _denominator(basis: np.ndarray, powers: np.ndarray, wanted: np.ndarray) -> list[mpf]:
    """Loeb's iteration: least squares on N - wanted * D, weighted by the last D. D(0) is 1."""
    denominator = [mpf(1)] + [mpf(0)] * (len(powers) - 1)
    for _ in range(4 if len(powers) > 1 else 0):
        last = denominator @ powers
        rows = np.vstack([basis, -powers[1:] * wanted]) / last
        gram = mp.matrix([[mp.fdot(a, b) for a in rows] for b in rows])
        solution = mp.lu_solve(gram, list(rows @ (wanted / last)))
        denominator[1:] = list(solution)[len(basis) :]
    return denominator


def _rounded_minimax(basis: np.ndarray, wanted: np.ndarray, bits: int) -> list[mpf]:
    """Round one coefficient at a time, from the lowest, and let the others make up for it.

    The basis is made orthonormal from its highest degree down. The lowest free coefficient then
    follows from the last coordinate alone, and fixing it just drops the last direction.
    """
    directions: list[np.ndarray] = []
    lengths = []
    for row in basis[::-1]:
        for direction in directions:
            row = row - direction * mp.fdot(direction, row)
        lengths.append(mp.sqrt(mp.fdot(row, row)))
        directions.append(row / lengths[-1])

    coefficients = []
    for row in basis:
        free = np.array(directions)
        coordinates = free @ wanted
        step = _lawson(free.astype(float).T, (wanted - coordinates @ free).astype(float))
        coefficients.append(rounded((coordinates[-1] + step[-1]) / lengths.pop(), bits))
        wanted = wanted - row * coefficients[-1]
        directions.pop()
    return coefficients


def _lawson(matrix: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Minimize the largest residual, by least squares with ever more weight on the worst rows."""
    weights = np.ones(len(wanted))
    for _ in range(40):
        root = np.sqrt(weights)
        solution = np.linalg.lstsq(matrix * root[:, None], wanted * root, rcond=None)[0]
        weights *= abs(matrix @ solution - wanted)
        weights = weights / weights.max() + 1e-12
    return solution
