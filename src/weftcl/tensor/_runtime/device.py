"""Finding, naming and choosing devices."""

from __future__ import annotations

import copyreg
import os
from functools import cache
from typing import TypeAlias

import pyopencl as cl

from weftcl.tensor._runtime.opencl import OWN_PLATFORM
from weftcl.tensor._runtime.runtime import ENTERED, LOCK, Device

_default: Device | None = None

DeviceLike: TypeAlias = Device | cl.Device | str | int | None


def all_devices() -> tuple[Device, ...]:
    """Every device, in order of preference: WeftCL's before others, and GPUs before CPUs."""
    with LOCK:
        return _discover()[0]


def get_device(which: DeviceLike = None, /) -> Device:
    """The device that `which` names, or the current one.

    `which` is a device, a pyopencl device, a position in the list of devices, "cpu", "gpu", or
    part of a platform's or a device's name.
    """
    if isinstance(which, Device):
        return which
    if which is None:
        entered = ENTERED.get()
        return entered[-1] if entered else _default or _initial_default()
    if isinstance(which, cl.Device):
        with LOCK:
            return _device_of(which)
    if not isinstance(which, str | int):
        raise TypeError(f"{which!r} does not name a device")
    return _match(str(which).strip(), "")


def set_default_device(which: DeviceLike, /) -> None:
    """Make new tensors on this device from now on. None restores the initial choice."""
    global _default
    _default = None if which is None else get_device(which)


def identify(device: Device) -> tuple[str, int]:
    """What another process needs to find this device: its name, and its place among its twins."""
    twins = _named(str(device))
    return str(device), twins.index(device) if device in twins else 0


def find_again(name: str, place: int) -> Device:
    """The device that `identify` described, or the current one on a machine without it."""
    twins = _named(name)
    return twins[place] if place < len(twins) else get_device()


def _named(name: str) -> list[Device]:
    return [device for device in all_devices() if str(device) == name]


@cache
def _initial_default() -> Device:
    wanted = os.environ.get("WEFTCL_TENSOR_DEVICE", "").strip()
    return _match(wanted, " (from WEFTCL_TENSOR_DEVICE)")


def _match(wanted: str, origin: str) -> Device:
    devices = all_devices()
    faults = "".join(f"; {fault}" for fault in _discover()[1])
    if not devices:
        raise RuntimeError(
            "pyopencl's ICD loader lists no OpenCL device, neither WeftCL's nor any in "
            f"{os.environ.get('OCL_ICD_VENDORS', '/etc/OpenCL/vendors')}{faults}: "
            "`weftcl doctor` says why"
        )
    word = wanted.casefold()
    if word.isdecimal() and int(word) < len(devices):
        return devices[int(word)]
    if word in ("cpu", "gpu", "accelerator"):
        matches = [device for device in devices if device.kind == word]
    elif word.lstrip("-").isdecimal():
        matches = []
    else:
        # Platforms first: "intel" means Intel's runtime, not ours on an Intel processor.
        matches = [device for device in devices if word in device.platform.casefold()]
        matches += [device for device in devices if word in str(device).casefold()]
    if not matches:
        listed = "; ".join(f"{place} is {device}" for place, device in enumerate(devices))
        raise ValueError(f"no device matches {wanted!r}{origin}: {listed}{faults}")
    return matches[0]


@cache
def _discover() -> tuple[tuple[Device, ...], list[str]]:
    """The devices, and the errors of broken platforms, which must not hide the others."""
    try:
        platforms = cl.get_platforms()
    except cl.LogicError:  # how a loader says that it has no platform
        platforms = []
    devices, faults = [], []
    for place, platform in enumerate(platforms):
        try:
            devices += [_device_of(device) for device in platform.get_devices()]
        except cl.Error as error:
            faults.append(f"platform {place} is left out, as {error}")
    devices.sort(key=lambda device: (device.platform != OWN_PLATFORM, device.kind != "gpu"))
    return tuple(devices), faults


@cache
def _device_of(cl_device: cl.Device) -> Device:
    return Device(cl_device)


copyreg.pickle(Device, lambda device: (find_again, identify(device)))
