"""The GPUs' devices. Importing this makes them, once, however many threads ask."""

from weftcl.driver import _native
from weftcl.driver.core.device import Device
from weftcl.driver.devices.cuda.processor import Gpu

GPU_DEVICES = tuple(
    Device(Gpu(*gpu), handle=_native.device_handle(index))
    for index, gpu in enumerate(_native.gpus(), start=1)
)
