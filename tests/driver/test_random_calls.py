import pytest

from tests import support
from tests.driver import random_calls


def test_random_calls_from_eight_threads_end_in_statuses_alone():
    outcome = support.run_in_child(random_calls.run).check()
    statuses, _ = outcome.value
    assert outcome.stderr == ""
    assert statuses[0] > statuses.total() // 4
    assert len(statuses) > 15


@pytest.mark.slow
@pytest.mark.skipif(
    not random_calls.sanitizer_runtime("address").is_file(), reason="needs gcc with libasan"
)
def test_random_calls_are_clean_under_the_address_sanitizer(capfd):
    assert random_calls.run_sanitized("address", ["--seconds=3"]) == 0
    assert capfd.readouterr().err == ""
