"""The module that the shim puts into Python. It exists only in a process that has called it."""

from collections.abc import Callable
from typing import NewType

QueueCapsule = NewType("QueueCapsule", object)
CommandCapsule = NewType("CommandCapsule", object)

def read(address: int, size: int, /) -> bytes: ...
def read_string(address: int, /) -> bytes: ...
def read_word(address: int, /) -> int: ...
def read_words(address: int, count: int, /) -> tuple[int, ...]: ...
def read_range(dimensions: int, offset: int, global_size: int, local_size: int, /) -> bytes:
    """The arguments of a launch, for `core.ranges.parse_range`."""

def write(address: int, data: bytes, /) -> None: ...
def write_word(address: int, value: int, /) -> None: ...
def view(address: int, size: int, /) -> memoryview: ...
def allocate(size: int, /) -> tuple[int, object]:
    """An address aligned to 128, and an object that frees it when dropped."""

def call(function: int, /, *arguments: int) -> None:
    """Call a C function of up to four arguments, without the GIL."""

def dispatch_table() -> int: ...
def platform_handle() -> int: ...
def device_handle(index: int, /) -> int: ...
def cpu_name() -> bytes: ...
def reopen_after_fork() -> None: ...
def commit() -> None:
    """The call in progress is having its effect: it is not to be made again if interrupted."""

def drain() -> None:
    """Give the work in flight two seconds to end (none after Ctrl-C), and abandon the rest."""

def set_thread_count(count: int, /) -> None: ...
def new_queue() -> QueueCapsule: ...
def submit(
    queue: QueueCapsule,
    work: bytes,
    keep: object,
    waits: tuple[CommandCapsule, ...],
    flags: int,
    epilogue: Callable[[int], int] | None,
    /,
) -> CommandCapsule:
    """Queue a command, which holds `keep` until it ends. Gives None without the flag TRACKED.

    `epilogue` runs on a thread of its own after the work. It gets the status, and gives the final.
    """

def new_user_command() -> CommandCapsule: ...
def end(user_command: CommandCapsule, status: int, /) -> int:
    """Gives 0 if it had ended already."""

def cancel(command: CommandCapsule, status: int, /) -> int:
    """Make a transfer fail unrun. If it has begun, wait for its end, and give 0."""

def status(command: CommandCapsule, /) -> int: ...
def times(command: CommandCapsule, /) -> tuple[int, int, int, int]: ...
def watch(command: CommandCapsule, status: int, function: Callable[[int], object], /) -> None:
    """Call `function` on the callback thread, with `status` once it is reached, or the failure."""

def wait(command: CommandCapsule, /) -> int:
    """The final status, or 1 if a signal handler of the program has raised."""

def finish(queue: QueueCapsule, /) -> int:
    """Wait for the queue's newest command. Gives the queue's fault and clears it, or 1 as above."""

def forgive(queue: QueueCapsule, /) -> None:
    """Clear the queue's fault, which the program has been told of."""

def collect() -> None:
    """Drop what the commands that have ended were keeping."""

def collect_promptly(change: int, /) -> None:
    """While the changes add up to more than 0, do so as soon as a command ends."""

def gpus() -> tuple[tuple[int, bytes], ...]:
    """The CUdevice and name of each GPU that we can use. The first call starts NVIDIA's driver."""

def locate(data: bytes, /) -> int:
    """The address of these bytes, for as long as they live."""

def cuda_function(name_address: int, /) -> int: ...
def cuda_call(context: int, function: int, blocks: bool, /, *arguments: int | None) -> int:
    """Call with up to six arguments, in `context` unless that is 0, without the GIL if it `blocks`.

    None stands for a pointer to the result. A failure gives minus its CUresult.
    """

def cuda_launch(context: int, stream: int, grid: bytes, offsets: bytes, /) -> int:
    """`offsets` has 32 bits for each parameter: its place in `grid`. Gives a CUresult."""

def cuda_wait(context: int, query: int, handle: int, patience_ns: int, /) -> int:
    """Ask until a stream or event is ready, or patience ends. Gives the last CUresult.

    A patience of 0 never ends, but gives -1 if a signal handler of the program has raised.
    """
