"""Every math builtin, with its true value and the specification's limit on its error."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tools.accuracy import references as true
from tools.accuracy import samples

TYPES = {"half": np.float16, "float": np.float32, "double": np.float64}


@dataclass(frozen=True)
class Function:
    """`call` may use the arguments x, y, z and n, and the variables `other` and `whole`.

    A limit is in ULP. It is 0 where the result must equal the true value rounded to nearest even.
    """

    name: str
    call: str
    reference: Callable
    limits: dict[str, float]
    sample: Callable
    returns_integer: bool = False
    # The reference takes the type under test, and not a wider one.
    narrow: bool = False
    # The reference runs one sample at a time, so it gets fewer.
    slow: bool = False
    signed_zero: bool = True
    # Where this is true of the arguments, errors count in ULP of 1 if the result is smaller.
    absolute: Callable | None = None


_ONE, _TWO = samples.independent(1), samples.independent(2)
_EXPONENTS = samples.up_to_overflow(lambda log: 1.5 * log)
_ERF = samples.up_to_overflow(lambda log: log**0.5 + 1)
_GAMMA = samples.up_to_overflow(lambda log: log / 4 + 20)


def _row(call, reference, half=0, single=0, double=None, sample=None, name=None, **options):
    limits = {"half": half, "float": single, "double": single if double is None else double}
    sample = sample or (_TWO if ", y" in call else _ONE)
    return Function(name or call.split("(")[0], call, reference, limits, sample, **options)


def _second_result(call, variable, reference, **options):
    name = f"{call.split('(')[0]}, stored"
    integer = variable == "whole"
    return _row(f"({call}, {variable})", reference, name=name, returns_integer=integer, **options)


def _half_turns(function):
    return lambda *arguments: function(*arguments) / true.pi(arguments[0])


_APPROXIMATE = [
    _row("acos(x)", np.arccos, 2, 4),
    _row("acosh(x)", np.arccosh, 2, 4),
    _row("acospi(x)", _half_turns(np.arccos), 2, 5),
    _row("asin(x)", np.arcsin, 2, 4),
    _row("asinh(x)", np.arcsinh, 2, 4),
    _row("asinpi(x)", _half_turns(np.arcsin), 2, 5),
    _row("atan(x)", np.arctan, 2, 5),
    _row("atan2(x, y)", np.arctan2, 2, 6),
    _row("atan2pi(x, y)", _half_turns(np.arctan2), 2, 6),
    _row("atanh(x)", np.arctanh, 2, 5),
    _row("atanpi(x)", _half_turns(np.arctan), 2, 5),
    _row("cbrt(x)", np.cbrt, 2, 2),
    _row("cos(x)", np.cos, 2, 4, sample=samples.angles),
    _row("cosh(x)", np.cosh, 2, 4, sample=_EXPONENTS),
    _row("cospi(x)", true.cospi, 2, 4),
    _row("erf(x)", true.erf, 4, 16, slow=True),
    _row("erfc(x)", true.erfc, 4, 16, sample=_ERF, slow=True),
    _row("exp(x)", np.exp, 2, 3, sample=_EXPONENTS),
    _row("exp2(x)", np.exp2, 2, 3, sample=_EXPONENTS),
    _row("exp10(x)", lambda x: 10**x, 2, 3, sample=_EXPONENTS),
    _row("expm1(x)", np.expm1, 2, 3, sample=_EXPONENTS),
    _row("hypot(x, y)", np.hypot, 2, 4),
    # The specification sets no limit for lgamma. Ours is that of tgamma.
    _row("lgamma(x)", true.lgamma, 4, 16, slow=True, absolute=lambda x: x < 0),
    _row("lgamma_r(x, &whole)", true.lgamma, 4, 16, slow=True, absolute=lambda x: x < 0),
    _row("log(x)", np.log, 2, 3),
    _row("log2(x)", np.log2, 2, 3),
    _row("log10(x)", np.log10, 2, 3),
    _row("log1p(x)", np.log1p, 2, 2),
    _row("pow(x, y)", np.power, 4, 16, sample=samples.powers),
    _row("pown(x, n)", np.power, 4, 16, sample=samples.integer_powers),
    _row("powr(x, y)", true.powr, 4, 16, sample=samples.powers),
    _row("rootn(x, n)", true.rootn, 4, 16, sample=samples.with_integer),
    _row("rsqrt(x)", lambda x: 1 / np.sqrt(x), 1, 2),
    _row("sin(x)", np.sin, 2, 4, sample=samples.angles),
    _row("sincos(x, &other)", np.sin, 2, 4, sample=samples.angles),
    _second_result("sincos(x, &other)", "other", np.cos, half=2, single=4, sample=samples.angles),
    _row("sinh(x)", np.sinh, 2, 4, sample=_EXPONENTS),
    _row("sinpi(x)", true.sinpi, 2, 4),
    _row("tan(x)", np.tan, 2, 5, sample=samples.angles),
    _row("tanh(x)", np.tanh, 2, 5),
    _row("tanpi(x)", true.tanpi, 2, 6),
    _row("tgamma(x)", true.tgamma, 4, 16, sample=_GAMMA, slow=True),
]

_EXACT = [
    _row("ceil(x)", np.ceil),
    _row("copysign(x, y)", np.copysign),
    _row("fabs(x)", np.abs),
    _row("fdim(x, y)", lambda x, y: np.where(x <= y, 0, x - y), narrow=True),
    _row("floor(x)", np.floor),
    _row("fma(x, y, z)", true.fma, sample=samples.products_and_addends, slow=True),
    _row("fmax(x, y)", np.fmax, signed_zero=False),
    _row("fmin(x, y)", np.fmin, signed_zero=False),
    _row("fmod(x, y)", np.fmod, sample=samples.quotients),
    _row("fract(x, &other)", true.fract, narrow=True),
    _second_result("fract(x, &other)", "other", np.floor),
    _row("frexp(x, &whole)", lambda x: np.frexp(x)[0]),
    _second_result("frexp(x, &whole)", "whole", lambda x: np.frexp(x)[1] * np.isfinite(x)),
    _row("ilogb(x)", true.ilogb, returns_integer=True),
    _row("ldexp(x, n)", lambda x, n: np.ldexp(x, n.astype(np.int32)), sample=samples.with_integer),
    _second_result("lgamma_r(x, &whole)", "whole", true.gamma_sign),
    _row("logb(x)", true.logb),
    _row("maxmag(x, y)", true.maxmag, signed_zero=False),
    _row("minmag(x, y)", true.minmag, signed_zero=False),
    _row("modf(x, &other)", lambda x: np.modf(x)[0]),
    _second_result("modf(x, &other)", "other", np.trunc),
    _row("nextafter(x, y)", lambda x, y: np.where(x == y, y, np.nextafter(x, y)), narrow=True),
    _row("remainder(x, y)", lambda x, y: true.remquo(x, y)[0], sample=samples.quotients),
    _row("remquo(x, y, &whole)", lambda x, y: true.remquo(x, y)[0], sample=samples.quotients),
    _second_result(
        "remquo(x, y, &whole)", "whole", lambda x, y: true.remquo(x, y)[1], sample=samples.quotients
    ),
    _row("rint(x)", np.rint),
    _row("round(x)", true.round_away),
    _row("sqrt(x)", np.sqrt, narrow=True),
    _row("trunc(x)", np.trunc),
]


def _half_forms():
    """The half_ functions, which exist in float alone."""
    full = {function.name: function for function in _APPROXIMATE + _EXACT}
    full["recip"] = _row("recip(x)", np.reciprocal)
    full["divide"] = _row("divide(x, y)", np.divide)
    names = ["cos", "divide", "exp", "exp2", "exp10", "log", "log2", "log10", "powr", "recip"]
    for name in [*names, "rsqrt", "sin", "sqrt", "tan"]:
        f = full[name]
        yield Function(f"half_{name}", f"half_{f.call}", f.reference, {"float": 8192}, f.sample)


FUNCTIONS = [*_APPROXIMATE, *_EXACT, *_half_forms()]
