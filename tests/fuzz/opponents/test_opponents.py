import functools
from contextlib import ExitStack, closing

import pytest

from tests.fuzz.opponents import memory, synchronizing
from tests.fuzz.workers import Worker

OPPONENTS = memory.OPPONENTS | synchronizing.OPPONENTS


@pytest.fixture(scope="module")
def workers(device):
    with ExitStack() as stack:
        yield functools.cache(lambda name: stack.enter_context(closing(Worker(name, 15))))


@pytest.mark.slow
@pytest.mark.parametrize("name", OPPONENTS, ids=lambda name: name.replace(" ", "_"))
def test_opponent(workers, name):
    for configuration in ("width=16,specialize=0", "width=16,specialize=always"):
        verdict = workers(configuration).run(OPPONENTS[name].job())
        assert (verdict.kind, verdict.detail) == ("ok", ""), configuration
