"""What the shim calls: find a function by its C name, and explain the exception that it raised.

Each function takes the C arguments as unsigned numbers, less `errcode_ret`, and returns its
pointer if it has one. Modules are imported when first needed, so a short program pays for little.
"""

import atexit
import os
import sys
from collections.abc import Callable
from types import TracebackType

from weftcl.driver import _native, settings
from weftcl.driver.errors import CLError
from weftcl.opencl import Status

_MODULES = (
    "devices",
    "contexts",
    "queues",
    "buffers",
    "programs",
    "kernels",
    "launches",
    "transfers",
    "events",
    "svm",
    "samplers",
    "images",
    "image_transfers",
    "unsupported",
)
_BLOCKING = ("clEnqueueRead", "clEnqueueWrite", "clEnqueueMap", "clEnqueueSVMM")
_WITHOUT_EVENT = ("clEnqueueBarrier", "clEnqueueWaitForEvents")
_NEEDS_GIL = "the driver needs the GIL; run this free-threaded Python with PYTHON_GIL=1"

if settings.PROFILE:
    from weftcl.driver.profiling.commands import profiled, write_ended

    atexit.register(write_ended)  # It runs after the drain.
atexit.register(_native.drain)
os.register_at_fork(after_in_child=_native.reopen_after_fork)


def find(name: str) -> Callable[..., int | None]:
    if not getattr(sys, "_is_gil_enabled", lambda: True)():
        settings.say(_NEEDS_GIL)
        raise CLError(Status.INVALID_OPERATION, _NEEDS_GIL)
    for module in _MODULES:
        functions = vars(__import__(f"{__package__}.{module}", fromlist=[name]))
        if name in functions:
            function: Callable[..., int | None] = functions[name]
            return profiled(name, function) if settings.PROFILE else function
    raise LookupError(f"{name} is in no module")


def run_exit_functions() -> None:
    """An interpreter that the shim has started is never finalized."""
    atexit._run_exitfuncs()


def explain(name: str, error: BaseException, arguments: tuple[int, ...]) -> tuple[int, int, bool]:
    """The status, the pointer to return, and whether the exception is the program's own."""
    if not isinstance(error, Exception) or _comes_from_program(error.__traceback__):
        _make_good(name, arguments)
        return Status.INVALID_OPERATION, 0, True
    if isinstance(error, MemoryError):
        error = CLError(Status.OUT_OF_HOST_MEMORY, "the system refused to give more memory")
    if not isinstance(error, CLError):
        import traceback

        details = "".join(traceback.format_exception(error))
        settings.say(f"{name}: internal error; please report it\n{details}")
        return Status.OUT_OF_RESOURCES, 0, False
    sentence = f"{name}: {error} ({Status.name_of(error.status)})"
    if settings.LOG_ERRORS:
        settings.say(sentence)
    _tell_context(arguments, sentence)
    return error.status, error.result, False


def _comes_from_program(trace: TracebackType | None) -> bool:
    """Only a signal handler can bring code that is not ours or Python's into a call."""
    while trace:
        package = trace.tb_frame.f_globals.get("__name__", "").partition(".")[0]
        if package not in ("", "weftcl") and package not in sys.stdlib_module_names:
            return True
        trace = trace.tb_next
    return False


def _make_good(name: str, arguments: tuple[int, ...]) -> None:
    """A call was cut short, maybe after queueing its command. Give it the ending that it lacks."""
    from weftcl.driver.api.enqueue import publish
    from weftcl.driver.core.queue import QUEUES
    from weftcl.opencl import CommandType

    queue = QUEUES.get(arguments[0]) if name.startswith("clEnqueue") else None
    if queue and name.startswith(_BLOCKING):
        queue.stream.finish()
    if queue and name not in _WITHOUT_EVENT and arguments[-1]:
        publish(queue, CommandType.MARKER, queue.stream.marker(()), arguments[-1])


def _tell_context(arguments: tuple[int, ...], sentence: str) -> None:
    from weftcl.driver.core.context import Context
    from weftcl.driver.core.objects import find_object

    found = find_object(arguments[0]) if arguments else None
    context = getattr(found, "context", found)
    if isinstance(context, Context) and context.on_error:
        context.on_error(sentence)
