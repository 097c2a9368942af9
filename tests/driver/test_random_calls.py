from tests import support
from tests.driver import random_calls


def test_random_calls_from_eight_threads_end_in_statuses_alone():
    outcome = support.run_in_child(random_calls.run).check()
    statuses, _ = outcome.value
    assert outcome.stderr == ""
    assert statuses[0] > statuses.total() // 4
    assert len(statuses) > 15
