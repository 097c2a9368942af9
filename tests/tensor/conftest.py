"""Runs every test here with the device under test as the current one.

Each new expression builds a kernel, so the default run is a sample. `--thorough` takes every
dtype and many more examples.
"""

import pytest

import weftcl.tensor as xp


def pytest_addoption(parser):
    parser.addoption(
        "--thorough",
        action="store_true",
        help="test tensors in every dtype and with many examples (builds thousands of kernels)",
    )


def pytest_generate_tests(metafunc):
    """`@pytest.mark.sample("name", quick, rest)` parametrizes, over `rest` only if thorough."""
    thorough = metafunc.config.getoption("thorough", False)
    for mark in metafunc.definition.iter_markers("sample"):
        name, quick, rest = mark.args
        metafunc.parametrize(name, [*quick, *rest] if thorough else quick, ids=str)


def pytest_configure(config):
    config.addinivalue_line("markers", "sample: parameters, some of them only for --thorough")


@pytest.fixture(autouse=True)
def current_device(device):
    with xp.get_device(device) as current:
        yield current


@pytest.fixture
def host_memory(current_device):
    if not current_device._runtime.shares_host_memory:
        pytest.skip("the device has memory of its own")


@pytest.fixture(scope="session")
def discrete_device(device):
    """The device under test driven as a GPU is: with GPU tiles, and no shared memory."""
    other = xp.Device(device)
    other.kind = "gpu"
    return other


@pytest.fixture
def examples(pytestconfig):
    """How many examples a property gets, from the number for a quick run."""
    return lambda quick: quick * 10 if pytestconfig.getoption("thorough", False) else quick


@pytest.fixture
def mode(request, current_device, discrete_device, monkeypatch):
    """Who does the work: "as it is", "compiled" with no help from NumPy, or "as a GPU"."""
    name = getattr(request, "param", "compiled")
    if name == "compiled":
        monkeypatch.setattr(current_device._runtime, "interprets", False)
        monkeypatch.setattr(current_device._runtime, "plans", {})
    with discrete_device if name == "as a GPU" else current_device:
        yield name
