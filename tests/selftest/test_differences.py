import numpy as np
import pytest

from weftcl.selftest.differences import number_difference, text_difference


def test_a_leading_newline_shows_even_when_whitespace_is_collapsed():
    message = text_difference("\n 4\n 9", " 4\n 9")
    assert " ".join(message.split()) == (
        r"first difference at index 0 (expected '\n' U+000A, actual ' ' U+0020);"
        r" expected '\n 4\n 9' (length 6); actual ' 4\n 9' (length 5)"
    )


def test_text_that_stops_early():
    assert "index 2 (expected 'c' U+0063, actual the end)" in text_difference("abc", "ab")


def test_floats_are_shown_in_full_with_their_error():
    actual = np.float32([[1, 1], [1 + 2**-22, 5]])
    assert number_difference(np.ones((2, 2)), actual, ulps=1) == (
        "2 of 4 differ, first at index [1, 0]:"
        " expected 1.0; actual 1.000000238418579; error 2 ULP, allowed 1"
    )


@pytest.mark.parametrize(
    ("expected", "actual", "ulps"),
    [
        ([np.nan, np.inf, 0.1], np.float32([np.nan, np.inf, 0.1]), 0),
        (1.0, np.float32(1 + 2**-22), 2),
        ([], np.float32([]), 0),
        (3, 3, 0),
    ],
)
def test_equal_numbers(expected, actual, ulps):
    assert number_difference(expected, actual, ulps) is None


@pytest.mark.parametrize(
    ("expected", "actual", "message"),
    [
        (1.0, np.float32("nan"), "expected 1.0; actual nan; error inf ULP, allowed 9"),
        (np.inf, np.float32(1), "expected inf; actual 1.0; error inf ULP, allowed 9"),
        (2**60, np.int64(2**60 + 1), f"expected {2**60}; actual {2**60 + 1}"),
        ([1, 1], [1], "expected shape (2,); actual shape (1,)"),
    ],
)
def test_different_numbers(expected, actual, message):
    assert number_difference(expected, actual, ulps=9) == message
