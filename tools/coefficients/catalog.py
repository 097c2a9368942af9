"""What the math library approximates, and with how many terms."""

from dataclasses import dataclass

from mpmath import mp, mpf

from tools.coefficients.minimax import Form, rounded

PRECISION = {"float": 24, "double": 53}

# A reduced argument can overshoot, because the multiple to subtract comes from a rounded product.
_EXP = (-0.3468, 0.3468)
_HALF_PI = {"float": 1.61, "double": 1.59}
_NEAR_ONE = (-0.2929, 0.4143)
_LOG_RATIO = (0, 0.3432)

_ERF_LIMIT = {"float": 3.875, "double": 5.875}
_ERFC_LIMIT = {"float": 10.25, "double": 27.5}
_GAMMA_LIMIT = {"float": 48, "double": 192}
_GAMMA_SHIFT = {"float": 2, "double": 5}
_STIRLING_START = 8


@dataclass(frozen=True)
class Approximation:
    name: str
    meaning: str
    form: Form
    terms: int
    denominator_terms: int = 1


def _square(x: mpf) -> mpf:
    return x * x


def _odd(target, limit: float, pins: tuple[mpf, ...] = ()) -> Form:
    return Form(target, (0, limit), lambda x: x, lambda x: x**3, _square, pins)


def _from_one(target, interval: tuple[float, float]) -> Form:
    return Form(target, interval, lambda x: 1, lambda x: x)


def _from_x(target, interval: tuple[float, float]) -> Form:
    return Form(target, interval, lambda x: x, _square)


def _log_ratio(u: mpf) -> mpf:
    return 2 * mp.atanh(u / 2)


def approximations(real: str) -> list[Approximation]:
    def terms(in_float: int, in_double: int) -> int:
        return in_float if real == "float" else in_double

    def scaled_gamma(x: mpf) -> mpf:
        t = x + _GAMMA_SHIFT[real]
        return mp.gamma(x + 1) * mp.exp(t) / t ** (x + 0.5)

    def stirling(x: mpf) -> mpf:
        return (x - 0.5) * (mp.log(x) - 1) + constants(real)["STIRLING_OFFSET"]

    log_ratio = "log((2 + x) / (2 - x))"
    return [
        Approximation(
            "exp_tail",
            "exp(x) = 1 + x + x^2 P(x)",
            Form(mp.exp, _EXP, lambda x: 1 + x, _square),
            terms(4, 10),
        ),
        Approximation(
            "expm1_tail", "expm1(x) = x + x^2 P(x)", _from_x(mp.expm1, _EXP), terms(5, 10)
        ),
        Approximation(
            "exp2_tail", "2^x = 1 + x P(x)", _from_one(lambda x: 2**x, (-0.5, 0.5)), terms(5, 11)
        ),
        Approximation(
            "exp10_tail",
            "10^x = 1 + x P(x)",
            _from_one(lambda x: 10**x, (-0.1506, 0.1506)),
            terms(6, 11),
        ),
        Approximation(
            "log_extended_tail",
            f"{log_ratio} = x + x^3 / 12 + x^5 P(x^2)",
            Form(_log_ratio, _LOG_RATIO, lambda x: x + x**3 / 12, lambda x: x**5, _square),
            terms(2, 7),
        ),
        Approximation(
            "cbrt_estimate", "cbrt(x) = P(x)", Form(mp.cbrt, (0.7071, 1.4143)), terms(3, 7)
        ),
        Approximation(
            "sin_tail",
            "sin(x) = x + x^3 P(x^2)",
            _odd(mp.sin, _HALF_PI[real], pins=(mp.pi / 2,)),
            terms(4, 8),
        ),
        Approximation(
            "tan",
            "tan(x) = x N(x^2) / D(x^2)",
            Form(
                mp.tan,
                (0, _HALF_PI[real] / 2 + 0.02),
                factor=lambda x: x,
                variable=_square,
                pins=(mpf("1e-20"),),
            ),
            terms(2, 4),
            terms(3, 5),
        ),
        Approximation("asin_tail", "asin(x) = x + x^3 P(x^2)", _odd(mp.asin, 0.5), terms(5, 12)),
        Approximation("atan_tail", "atan(x) = x + x^3 P(x^2)", _odd(mp.atan, 1), terms(8, 19)),
        Approximation("sinh_tail", "sinh(x) = x + x^3 P(x^2)", _odd(mp.sinh, 1), terms(3, 7)),
        Approximation(
            "erf",
            "erf(x) = x N(x^2) / D(x^2)",
            Form(mp.erf, (0, _ERF_LIMIT[real]), factor=lambda x: x, variable=_square),
            terms(6, 13),
            terms(6, 13),
        ),
        Approximation(
            "erfc",
            "erfc(x) = exp(-x^2) N(x) / D(x)",
            Form(lambda x: mp.erfc(x) * mp.exp(x * x), (0, _ERFC_LIMIT[real]), pins=(0,), knee=3),
            terms(5, 10),
            terms(5, 11),
        ),
        Approximation(
            "gamma",
            "gamma(x + 1) = t^(x + 1/2) exp(-t) N(x) / D(x), where t = x + GAMMA_SHIFT",
            Form(scaled_gamma, (0, _GAMMA_LIMIT[real]), knee=2),
            terms(4, 8),
            terms(4, 8),
        ),
        Approximation(
            "lgamma",
            "lgamma(x + 1) = x (x - 1) N(x) / D(x)",
            Form(
                lambda x: mp.loggamma(x + 1),
                (0, _STIRLING_START - 1),
                factor=lambda x: x * (x - 1),
                knee=2,
            ),
            terms(5, 9),
            terms(5, 10),
        ),
        Approximation(
            "stirling_tail",
            "lgamma(x) = (x - 1/2) (log(x) - 1) + STIRLING_OFFSET + P(1 / x^2) / x",
            Form(
                mp.loggamma,
                (_STIRLING_START, 1000),
                stirling,
                lambda x: 1 / x,
                lambda x: 1 / x**2,
                knee=1,
            ),
            terms(2, 5),
        ),
        *_ONLY_IN[real],
    ]


_ONLY_IN = {
    "float": [
        Approximation("log_tail", "log(1 + x) = x + x^2 P(x)", _from_x(mp.log1p, _NEAR_ONE), 8),
        Approximation(
            "native_exp2_tail", "2^x = 1 + x P(x)", _from_one(lambda x: 2**x, (-0.5, 0.5)), 4
        ),
        Approximation(
            "native_log2_tail",
            "log2(1 + x) = x P(x)",
            Form(lambda x: mp.log(1 + x, 2), _NEAR_ONE, factor=lambda x: x),
            6,
        ),
        Approximation(
            "native_sinpi_tail",
            "sin(pi x) = x P(x^2)",
            Form(mp.sinpi, (0, 0.5), factor=lambda x: x, variable=_square, pins=(0.5,)),
            4,
        ),
    ],
    "double": [
        Approximation(
            "log_tail",
            "log((1 + x) / (1 - x)) = 2 x + x^3 P(x^2)",
            Form(lambda x: 2 * mp.atanh(x), (0, 0.1716), lambda x: 2 * x, lambda x: x**3, _square),
            7,
        )
    ],
}


def constants(real: str) -> dict[str, mpf]:
    bits = PRECISION[real]
    # The product of a high part and any exponent must be exact.
    short = bits - {"float": 9, "double": 12}[real]

    def split(name: str, value: mpf, high_bits: int) -> dict[str, mpf]:
        """Both parts have one sign, so that they can scale an infinity."""
        high = mp.fadd(+value, 0, prec=high_bits, rounding="d")
        return {f"{name}_HIGH": high, f"{name}_LOW": value - high}

    values = {
        "PI": mp.pi,
        **split("PI_REST", mp.pi - rounded(mp.pi, bits), bits),
        "INVERSE_PI": 1 / mp.pi,
        "LN_2": mp.ln2,
        **split("LN_2", mp.ln2, short),
        **split("LOG10_2", mp.log10(2), short),
        "LOG2_E": 1 / mp.ln2,
        "LOG2_10": mp.log(10, 2),
        "LOG10_E": 1 / mp.ln10,
        **split("TWELFTH", mpf(1) / 12, bits),
        "SQRT_HALF": mp.sqrt(0.5),
        "CBRT_2": mp.cbrt(2),
        "ERF_LIMIT": _ERF_LIMIT[real],
        "ERFC_LIMIT": _ERFC_LIMIT[real],
        "GAMMA_LIMIT": _GAMMA_LIMIT[real],
        "GAMMA_SHIFT": _GAMMA_SHIFT[real],
        "STIRLING_START": _STIRLING_START,
        "STIRLING_OFFSET": (mp.log(2 * mp.pi) - 1) / 2,
    }
    return {name: rounded(mp.mpmathify(value), bits) for name, value in values.items()}


def two_over_pi_words(count: int) -> list[int]:
    """2 / pi in words of 64 bits. The first word is its integer part."""
    with mp.workprec(64 * (count + 1)):
        return [int(mp.ldexp(2 / mp.pi, 64 * index)) % 2**64 for index in range(count)]
