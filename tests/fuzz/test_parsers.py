import pytest

from tests.fuzz import parsers
from tests.support import call_in_child

ENDLESS_TUPLE = 20
"""The seed of a binary whose description claims more items than memory holds."""


@pytest.mark.parametrize(
    ("name", "seeds"),
    [
        ("binary", [*range(12), ENDLESS_TUPLE]),
        ("options", range(40)),
        ("report", range(40)),
        ("printf", range(6)),
    ],
)
def test_damaged_input_gives_a_result_or_the_parsers_own_error(name, seeds):
    assert call_in_child(parsers.failures, name, seeds) == []
