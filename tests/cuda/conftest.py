import pyopencl as cl
import pytest

from tests import support
from tests.cuda import ADD, OPTIONS, SOURCE, emulated


@pytest.fixture
def real_card(gpu_queue):
    if gpu_queue.device.name == emulated.CARD:
        pytest.skip("this needs a real card")


@pytest.fixture(scope="session")
def kernels(gpu_queue):
    program = support.build(gpu_queue.context, SOURCE, OPTIONS)
    return {kernel.function_name: kernel for kernel in program.all_kernels()}


@pytest.fixture(scope="session")
def both(gpu_queue):
    """A queue on the CPU, one on the GPU, and the kernel `add`, all in one context."""
    devices = [support.find_device("cpu"), gpu_queue.device]
    context = cl.Context(devices)
    (add,) = support.build(context, ADD).all_kernels()
    return *(cl.CommandQueue(context, device) for device in devices), add
