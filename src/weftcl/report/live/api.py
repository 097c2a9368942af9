"""Call OpenCL through a loader, or straight through a driver's dispatch table."""

import ctypes
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from typing import Any

from weftcl.opencl import Status
from weftcl.opencl.functions import FUNCTIONS
from weftcl.opencl.vendor import ICD2_TAG
from weftcl.report.properties.kinds import unpack_array

_C_TYPES = {"i": c_int, "u": c_uint, "b": c_uint64, "z": c_size_t, "p": c_void_p, "e": c_void_p}
_SLOTS = {name: slot for slot, name in enumerate(FUNCTIONS)}
_EXTENSION_FUNCTIONS = {
    "clIcdGetPlatformIDsKHR": ("i", "upp"),
    "clIcdGetFunctionAddressForPlatformKHR": ("p", "pp"),
    "clGetICDLoaderInfoOCLICD": ("i", "uzpp"),
}


class LoadError(Exception):
    """Why a library gives no platform."""


class CallError(Exception):
    def __init__(self, function: str, status: int) -> None:
        super().__init__(f"{function} failed with {Status.name_of(status)} ({status})")
        self.function = function
        self.status = status

    def as_value(self, what: str, query: int = 0) -> str:
        """In the shape of clinfo's errors, which scripts look for."""
        return f"<{self.function}:{query}: {what} : error {self.status}>"


class _SymbolInfo(ctypes.Structure):
    _fields_ = (("file", c_char_p), ("base", c_void_p), ("name", c_char_p), ("address", c_void_p))


def _system_function(name: str, result: Any, *parameters: Any) -> Any:
    return ctypes.CFUNCTYPE(result, *parameters)((name, ctypes.CDLL(None)))


class Library:
    """Opened with lazy binding, as loaders do it. ctypes would refuse some drivers that work."""

    def __init__(self, name: str) -> None:
        dlopen = _system_function("dlopen", c_void_p, c_char_p, c_int)
        dlerror = _system_function("dlerror", c_char_p)
        self._handle = dlopen(os.fsencode(name), os.RTLD_LAZY)
        if not self._handle:
            raise LoadError(os.fsdecode(dlerror() or b"dlopen failed"))

    def symbol(self, name: str) -> int | None:
        dlsym = _system_function("dlsym", c_void_p, c_void_p, c_char_p)
        address: int | None = dlsym(self._handle, name.encode())
        return address

    def has_version(self, name: str, version: str) -> bool:
        """Whether programs linked against this version of a symbol load without complaint."""
        if not hasattr(ctypes.CDLL(None), "dlvsym"):  # musl knows no versions, nor misses them.
            return True
        dlvsym = _system_function("dlvsym", c_void_p, c_void_p, c_char_p, c_char_p)
        # A library without versions answers for any version at all.
        wanted, absurd = (dlvsym(self._handle, name.encode(), v.encode()) for v in (version, "-"))
        return bool(wanted and not absurd)

    def path_of(self, name: str) -> str | None:
        info = _SymbolInfo()
        dladdr = _system_function("dladdr", c_int, c_void_p, c_void_p)
        return os.fsdecode(info.file) if dladdr(self.symbol(name), byref(info)) else None


class Api:
    """OpenCL as a loader exports it. A failed call raises CallError."""

    _LIST_PLATFORMS = "clGetPlatformIDs"

    def __init__(self, name: str) -> None:
        self.library = Library(name)
        self.platform: int | None = None
        """The platform that calls without a handle go to."""

    def platforms(self) -> list[int]:
        return self.handles(self._LIST_PLATFORMS, none=Status.PLATFORM_NOT_FOUND_KHR)

    def handles(self, function: str, *arguments: Any, none: int) -> list[int]:
        """The status `none` means that there are none."""
        try:
            return [handle for (handle,) in self.array(function, "P", *arguments)]
        except CallError as error:
            if error.status != none:
                raise
            return []

    def array(self, function: str, layout: str, *arguments: Any) -> list[tuple[int, ...]]:
        """Ask how many items there are, and then for them all."""
        count = c_uint()
        self.call(function, *arguments, 0, None, byref(count))
        items = ctypes.create_string_buffer(count.value * struct.calcsize(layout))
        if count.value:
            self.call(function, *arguments, count, items, None)
        return list(struct.iter_unpack(layout, items.raw))

    def info(self, function: str, *arguments: Any, size: int | None = None) -> bytes:
        if size is None:
            needed = c_size_t()
            self.call(function, *arguments, 0, None, byref(needed))
            size = needed.value
        answer = ctypes.create_string_buffer(size)
        if size:
            self.call(function, *arguments, size, answer, None)
        return answer.raw

    def info_handles(self, function: str, *arguments: Any) -> list[int]:
        return unpack_array("P", self.info(function, *arguments))

    def call(self, function: str, *arguments: Any) -> None:
        if status := self._invoke(function, *arguments):
            raise CallError(function, status)

    @contextmanager
    def create(self, function: str, release: str, *arguments: Any) -> Iterator[int]:
        status = c_int()
        handle = self._invoke(function, *arguments, byref(status))
        if status.value or not handle:
            raise CallError(function, status.value)
        try:
            yield handle
        finally:
            self._invoke(release, handle)

    def extension_address(self, name: str) -> int | None:
        finder = "clGetExtensionFunctionAddress"
        found: int | None = self.library.symbol(finder) and self._invoke(finder, name.encode())
        return found or self.library.symbol(name)

    def _invoke(self, function: str, *arguments: Any) -> Any:
        if function in _EXTENSION_FUNCTIONS:
            signature, address = _EXTENSION_FUNCTIONS[function], self.extension_address(function)
        else:
            signature, address = FUNCTIONS[function] or ("", ""), self._address(function, arguments)
        if not address:
            raise CallError(function, Status.INVALID_OPERATION)
        result, parameters = signature
        prototype = ctypes.CFUNCTYPE(_C_TYPES[result], *(_C_TYPES[p] for p in parameters))
        return prototype(address)(*arguments)

    def _address(self, function: str, arguments: tuple[Any, ...]) -> int | None:
        return self.library.symbol(function)


class DriverApi(Api):
    """OpenCL as one driver gives it to a loader (cl_khr_icd), so that no loader is needed."""

    _LIST_PLATFORMS = "clIcdGetPlatformIDsKHR"

    def __init__(self, name: str) -> None:
        super().__init__(name)
        for needed in ("clGetExtensionFunctionAddress", self._LIST_PLATFORMS):
            if not self.extension_address(needed):
                raise LoadError(f"{name} is not an OpenCL driver (ICD): it lacks {needed}")

    def _address(self, function: str, arguments: tuple[Any, ...]) -> int | None:
        if function == "clGetExtensionFunctionAddress":
            return self.library.symbol(function)
        handle = arguments[0] if isinstance(arguments[0], int) else self.platform
        table = ctypes.cast(handle or 0, ctypes.POINTER(ctypes.POINTER(c_void_p)))[0]
        address: int | None = table[_SLOTS[function]]
        if table[0] == ICD2_TAG:
            finder = "clIcdGetFunctionAddressForPlatformKHR"
            address = self._invoke(finder, self.platform, function.encode()) or address
        return address
