"""The device under test."""

import os

_PLATFORM = "WEFTCL_TEST_PLATFORM"
_DEVICE_TYPE = "WEFTCL_TEST_DEVICE_TYPE"

_contexts = []
"""Intel's runtime invalidates a released context even while a queue still uses it."""


class NoDevice(Exception):
    pass


def add_options(add_option):
    """Declare the choice of device, with pytest's `addoption` or argparse's `add_argument`."""
    add_option(
        "--platform",
        metavar="NAME",
        default=chosen_platform(),
        help="part of the name of the OpenCL platform to test (default: WeftCL)",
    )
    add_option("--device-type", choices=("cpu", "gpu"), default=chosen_device_type())


def choose(platform, device_type):
    """Make this the device under test, here and in every process started from now on."""
    os.environ[_PLATFORM] = platform
    os.environ[_DEVICE_TYPE] = device_type


def chosen_platform():
    return os.environ.get(_PLATFORM, "WeftCL")


def chosen_device_type():
    return os.environ.get(_DEVICE_TYPE, "cpu")


def find_device(device_type=None):
    """The chosen platform's first device of the type. No other device ever stands in for it."""
    import pyopencl as cl

    name = chosen_platform()
    device_type = (device_type or chosen_device_type()).upper()
    try:
        platforms = cl.get_platforms()
    except cl.Error as error:
        raise NoDevice(f"{name} is missing: the loader lists no platform ({error})") from None
    for platform in platforms:
        if name.lower() in platform.name.lower():
            for device in platform.get_devices():
                if device.type & getattr(cl.device_type, device_type):
                    return device
    listed = [platform.name for platform in platforms]
    raise NoDevice(f"no {device_type} device on a platform named {name}; the platforms: {listed}")


def open_queue(device=None):
    """An in-order queue in a new context, by default on the device under test."""
    import pyopencl as cl

    _contexts.append(cl.Context([device or find_device()]))
    return cl.CommandQueue(_contexts[-1])
