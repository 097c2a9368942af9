import shutil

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
@pytest.mark.parametrize("sanitizer", random_calls.SANITIZERS)
def test_random_calls_are_clean_under_a_sanitizer(sanitizer, capfd):
    if not shutil.which("g++") or not random_calls.sanitizer_runtime(sanitizer).is_file():
        pytest.skip("needs g++ with its sanitizers")
    assert random_calls.run_sanitized(sanitizer, ["--seconds=3"]) == 0
    assert capfd.readouterr().err == ""
