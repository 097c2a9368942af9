"""The jobs that run in processes of their own. The last argument of each is `post`."""

import os
from contextlib import suppress
from typing import NamedTuple

from weftcl.opencl import PlatformInfo
from weftcl.report.live.api import Api, CallError, DriverApi, Library, LoadError
from weftcl.report.live.describe import CODES, Describer, Scope, list_devices
from weftcl.report.live.kernel import built_kernel, count_wrong_sums, device_context
from weftcl.report.live.null_platform import Listed, null_calls
from weftcl.report.live.worker import STEP, Post
from weftcl.report.model import Loader
from weftcl.report.properties.kinds import TEXT
from weftcl.report.properties.table import LOADER_PROPERTIES

LOADER = "libOpenCL.so.1"

_FIRST_EXPORTED_IN = {
    "1.1": "clCreateSubBuffer",
    "1.2": "clCreateImage",
    "2.0": "clSVMAlloc",
    "2.1": "clGetHostTimer",
    "2.2": "clSetProgramSpecializationConstant",
    "3.0": "clSetContextDestructorCallback",
}


class Source(NamedTuple):
    """Where platforms come from: a driver's library, or the loader itself."""

    library: str
    is_loader: bool = False


def describe(source: Source, scope: Scope, post: Post) -> None:
    """Posts "path", or "load_error"; and what the Describer posts."""
    try:
        api = _open(source, post)
        Describer(api, scope, post).describe(api.platforms())
    except LoadError as error:
        post("load_error", str(error))
    except CallError as error:
        print(error)


def describe_null_platform(scope: Scope, post: Post) -> None:
    Describer(_open(Source(LOADER, is_loader=True), post), scope, post).describe([None])


def load_after(first: str, source: Source, post: Post) -> None:
    """Posts "load_error" if the driver cannot be loaded into a process that has `first`."""
    with suppress(LoadError):
        Library(first)
    try:
        _open(source, post)
    except LoadError as error:
        post("load_error", str(error))


def examine_loader(with_null_calls: bool, post: Post) -> None:
    """Posts "load_error"; or "path", "is_versioned", "loader", "listed" and "null_calls"."""
    try:
        api = _open(Source(LOADER, is_loader=True), post)
    except LoadError as error:
        post("load_error", str(error))
        return
    post("is_versioned", api.library.has_version("clGetPlatformIDs", "OPENCL_1.0"))
    loader = Loader(detected_version="1.0")
    for version, function in _FIRST_EXPORTED_IN.items():
        if not api.library.symbol(function):
            break
        loader.detected_version = version
    listed = []
    with suppress(CallError):
        listed = [_list(api, number, handle) for number, handle in enumerate(api.platforms())]
    post("listed", listed)
    with suppress(CallError):  # Only some loaders describe themselves.
        for name in LOADER_PROPERTIES:
            answer = api.info("clGetICDLoaderInfoOCLICD", CODES[name])
            loader.properties[name] = TEXT.decode(answer).lstrip()
    post("loader", loader)
    if with_null_calls and listed:
        post(STEP, "answering calls that name no platform")
        post("null_calls", list(null_calls(api, listed)))


def list_devices_aloud(source: Source, post: Post) -> None:
    """Have WeftCL print why it leaves a GPU out."""
    os.environ["WEFTCL_LOG"] = "errors"
    api = _open(source, post)
    with suppress(CallError):
        for platform in api.platforms():
            api.platform = platform
            list_devices(api)


def run_kernel(source: Source, platform: int, number: int, post: Post) -> None:
    """Posts "build_error", "run_error", or "wrong" with the number of wrong results."""
    api = _open(source, post)
    failure = "run_error"
    try:
        api.platform = api.platforms()[platform]
        device = list_devices(api)[number]
        post(STEP, "creating a context")
        with device_context(api, device) as context:
            post(STEP, "building a kernel")
            failure = "build_error"
            with built_kernel(api, context, device) as kernel:
                post(STEP, "running a kernel")
                failure = "run_error"
                post("wrong", count_wrong_sums(api, context, device, kernel))
    except CallError as error:
        post(failure, str(error))


def _open(source: Source, post: Post) -> Api:
    post(STEP, "loading")
    api = (Api if source.is_loader else DriverApi)(source.library)
    symbol = "clGetPlatformIDs" if source.is_loader else "clGetExtensionFunctionAddress"
    post("path", api.library.path_of(symbol))
    post(STEP, "listing its platforms")
    return api


def _list(api: Api, number: int, handle: int) -> Listed:
    api.platform = handle
    texts = {PlatformInfo.NAME: "", PlatformInfo.VERSION: "", PlatformInfo.ICD_SUFFIX_KHR: ""}
    for code in texts:
        with suppress(CallError):
            texts[code] = TEXT.decode(api.info("clGetPlatformInfo", handle, code))
    name, version, suffix = texts.values()
    devices = []
    with suppress(CallError):
        devices = list_devices(api)
    return Listed(handle, name, version, suffix or f"P{number}", devices)
