"""The fitter, on problems whose answers are known."""

import pytest
from mpmath import mp

from tools.coefficients.minimax import Form, fit


def test_a_polynomial_is_as_good_as_chebyshev_allows():
    # The best cubic for x^4 on [-1, 1] is off by 1/8. The offset makes errors all but absolute.
    form = Form(lambda x: 10**6 + x**4, (-1, 1), head=lambda x: 10**6)
    result = fit(form, 4, 1, bits=24)
    assert float(result.error * 10**6) == pytest.approx(1 / 8, rel=0.02)


def test_a_rational_function_is_recovered():
    result = fit(Form(lambda x: (3 + x) / (1 + 2 * x + x * x / 4), (0, 4)), 2, 3, bits=24)
    assert (result.numerator, result.denominator) == ([3, 1], [1, 2, 0.25])


def test_the_error_vanishes_at_a_pin():
    result = fit(Form(mp.exp, (0, 1), pins=(1,)), 3, 1, bits=53)
    assert abs(sum(result.numerator) / mp.e - 1) < result.error / 500
