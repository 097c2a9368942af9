"""What the driver and the service tell each other, and what the disk cache holds.

The service's standard input is a socket. It writes `GREETING` there; whatever comes before that is
an interpreter's complaint. After it, each message is its length in 8 bytes and an encoded tuple:

| from | tuple |
|---|---|
| the driver | (ticket, the name of a class below, its fields) |
| the service | (ticket, the fields of the reply) |

Ticket 0 asks for no reply. Replies come in any order. Text that a program has given is `bytes`.
The driver's C++ structures are generated from these classes.

A file in the cache is an encoded value, then a digest of its key and that encoding. A key is the
digest of the encoded tuple (driver version, *parts):

| parts | value |
|---|---|
| "built", `Step` | `Built` |
| "options", options that a build has accepted | True |
| "plan", `Subject`, `Mode` | `Plan` |
| "code", `Subject`, `Variant` | `Code` |
| "target", `Target` | the resolved `Target` |
| "command", a program's path and first argument | True, once that program has used the service |
"""

from typing import Literal

from weftcl.protocol.kernel import Code, Kernel, Target, Variant
from weftcl.protocol.program import Variables
from weftcl.protocol.tuples import NamedTuple

GREETING = "\x7fWeftCL service\x7f"
LENGTH_BYTES = 8
CACHE_LAYOUT = "v2"
CACHE_SUFFIX = ".weft"

Refusal = Literal["none", "options", "binary", "failure"]
Operation = Literal["build", "compile", "link", "check_options", "read_binary", "read_il"]
Specialize = Literal["never", "when_hot", "always"]


class Mode(NamedTuple):
    """The settings that decide which code a launch gets."""

    specialize: Specialize
    width: int | None
    is_checked: bool
    finds_races: bool


class Hello(NamedTuple):
    """The first message. Only the driver reads the environment, and here it passes that on."""

    version: str
    process: int
    cores: int
    memory_bytes: int
    mode: Mode
    cache_folders: tuple[bytes, ...]
    """The one that is written, which may be empty, and then those that are only read."""
    cache_bytes: int
    build_seconds: int
    profile_file: bytes
    dump_folder: bytes
    command_key: bytes


class Header(NamedTuple):
    name: bytes
    text: bytes


class Constant(NamedTuple):
    """A specialization constant of SPIR-V."""

    id: int
    value: bytes


class Step(NamedTuple):
    """It works on `inputs`, which are stored binaries, or if there are none, on `text`."""

    operation: Operation
    target: Target
    options: bytes = b""
    text: bytes = b""
    inputs: tuple[bytes, ...] = ()
    headers: tuple[Header, ...] = ()
    constants: tuple[Constant, ...] = ()
    keeps_source: bool = False
    remarks: Mode | None = None
    """Set if the log is to hold the remarks on each kernel."""


class Build(NamedTuple):
    """The reply is `Built`."""

    step: Step
    key: bytes
    working_folder: bytes


class Dependency(NamedTuple):
    path: bytes
    state: bytes | None
    """As `file_state` gives it."""


class Built(NamedTuple):
    refusal: Refusal
    log: str
    stored: bytes = b""
    """The bytes of CL_PROGRAM_BINARIES."""
    dependencies: tuple[Dependency, ...] = ()
    """The result holds for as long as these files stay as they were."""
    constants: tuple[tuple[int, int], ...] = ()
    """From "read_il": the id and the size of each specialization constant."""


class Description(NamedTuple):
    """The part of a stored binary that only its writer reads."""

    kernels: tuple[Kernel, ...]
    variables: Variables


class Adopt(NamedTuple):
    """Messages about the kernels of this stored executable follow, until as many `Release`s."""

    stored: bytes


class Release(NamedTuple):
    program: bytes


class Subject(NamedTuple):
    """A kernel for one target. A program is known by the checksum that ends its stored binary."""

    program: bytes
    kernel: str
    target: Target


class Offer(NamedTuple):
    """Code for the launches that keep the promises of `variant`."""

    variant: Variant
    rank: int
    """Of the offers that fit a launch it takes the highest, and among equals the newest."""
    code: bytes
    """Its key in the cache."""
    rival: bytes = b""
    """The key of other code for it, until the driver has timed both and stored the winner."""
    report_ns: int = 0
    """The running time at which the driver sends `Usage`, or 0 for never."""
    compile_ns: int = 0
    rival_width: int = 0
    """A width that is worth trying once the code has run for long enough."""
    gains_little: bool = False
    """As in its `Code`."""
    incumbent: bytes = b""
    """The key of the first code, which the driver makes the rival once this has run for a while."""


class Plan(NamedTuple):
    """All that has been learnt about a kernel. With it, a process needs no service."""

    offers: tuple[Offer, ...]
    """Oldest first."""


class Foresee(NamedTuple):
    """The program has made a kernel object, and will probably launch it."""

    subject: Subject


class Need(NamedTuple):
    """A launch has no code. `launch` is all that it could promise. The reply is `Supply`."""

    subject: Subject
    launch: Variant


class Usage(NamedTuple):
    """How an offer has been used in this process. The reply is `Supply`."""

    subject: Subject
    offer: Offer
    common: Variant
    """The promises that all of its launches have kept."""
    nanoseconds: int
    """It includes an estimate for the launches that are running or queued."""
    launches: int
    queued_ns: int = 0
    """The estimate for those that are queued."""
    has_ended: bool = False
    """The report was sent at the end of a launch, and not from within one."""


class Progress(NamedTuple):
    """Launches have gone on while a `Usage` awaits its reply. They may be the last."""

    usage: Usage


class Supply(NamedTuple):
    offer: Offer | None = None
    codes: tuple[Code, ...] = ()
    """The offer's code, then its rival."""
    report_ns: int = 0
    """In reply to `Usage`: when to send the next."""
    notice: str = ""
    """A line for the user. Without an offer for a `Need`, it says why there is none."""


class Consult(NamedTuple):
    """For `handle` in the module `weftcl.service.TOPIC`. The reply is `Advice`."""

    topic: str
    payload: bytes


class Advice(NamedTuple):
    payload: bytes
    failure: str = ""


REQUESTS = (Hello, Build, Adopt, Release, Foresee, Need, Usage, Progress, Consult)
