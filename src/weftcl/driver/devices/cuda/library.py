"""Calls of NVIDIA's driver, and what their failures mean in OpenCL."""

from collections.abc import Callable

from weftcl.driver import _native, settings
from weftcl.driver.errors import CLError
from weftcl.opencl import Status

OUT_OF_MEMORY = 2
NOT_READY = 600

_NOT_INITIALIZED = 3
_FAULTS = frozenset({700, 702, 710, 714, 715, 716, 717, 718, 719})
"""After one of these CUDA refuses all further work in the process."""
# These return at once. Giving up the GIL for them could cost milliseconds beside a busy thread.
_QUICK = frozenset(
    {
        *("cuEventCreate", "cuEventElapsedTime", "cuEventQuery", "cuEventRecord"),
        *("cuPointerGetAttribute", "cuStreamQuery", "cuStreamWaitEvent"),
    }
)


class _Functions(dict[str, int]):
    def __missing__(self, name: str) -> int:
        spelled = name.encode()
        address = self[name] = _native.cuda_function(_native.locate(spelled))
        if not address:
            raise LookupError(f"libcuda.so.1 has no {name}")
        return address


FUNCTIONS = _Functions()


def status_after(action: Callable[[], object]) -> int:
    """Run a command's work where no call of the program's is there to fail."""
    try:
        action()
    except CLError as error:
        if settings.LOG_ERRORS:
            settings.say(str(error))
        return error.status
    return 0


class Cuda:
    """One GPU. Among the arguments of a call, None stands for the pointer to its result."""

    def __init__(self, device: int, name: str) -> None:
        self.device = device
        self.name = name
        self.context = 0
        self._has_faulted = False

    def open(self) -> None:
        """Join the primary context, which CuPy and PyTorch use too, for the rest of the process."""
        if not self.context:
            self.context = self.call("cuDevicePrimaryCtxRetain", None, self.device)

    def attempt(self, name: str, *arguments: int | None) -> int:
        """The result, or minus the CUresult."""
        return _native.cuda_call(self.context, FUNCTIONS[name], name not in _QUICK, *arguments)

    def call(self, name: str, *arguments: int | None) -> int:
        result = _native.cuda_call(self.context, FUNCTIONS[name], name not in _QUICK, *arguments)
        if result < 0:
            raise self.error(name, -result)
        return result

    def error(self, name: str, code: int) -> CLError:
        text = self.attempt("cuGetErrorString", code, None)
        cause = _native.read_string(text).decode() if text > 0 else f"error {code}"
        if code == OUT_OF_MEMORY:
            return CLError(Status.MEM_OBJECT_ALLOCATION_FAILURE, f"{self.name} is out of memory")
        if code in _FAULTS:
            sentence = (
                f"a kernel faulted on {self.name} ({cause}), and CUDA lets this process do no more"
                " on that GPU"
            )
            if not self._has_faulted:  # An event has no place for a sentence.
                self._has_faulted = True
                settings.say(sentence)
        elif code == _NOT_INITIALIZED:
            sentence = f"{self.name} cannot be used in a process forked after the GPUs were listed"
        else:
            sentence = f"{name} failed on {self.name}: {cause}"
        return CLError(Status.OUT_OF_RESOURCES, sentence)
