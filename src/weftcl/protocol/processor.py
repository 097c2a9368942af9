"""The processor of this machine as a target.

The driver calls it "native" and gives three words in place of features: the model that the program
sees, a baseline that it can run, and all else that tells processors apart. So machines that share a
cache never share code that one of them cannot run.
"""

import os
import struct

from weftcl.protocol.kernel import Target

_AT_HWCAP = 16


def host_target() -> Target:
    """For a compiler that runs in the user's own process. It has yet to be resolved."""
    return Target(
        f"{os.uname().machine}-unknown-linux-gnu", os.environ.get("WEFTCL_CPU") or "native"
    )


def as_seen_by_program(target: Target) -> Target:
    """Under Valgrind or an emulator, the program's processor is not the one that clang finds."""
    if not target.features or target.cpu != "native":
        return target
    model, baseline, _ = target.features
    real = _x86_model() if target.triple.startswith("x86_64") else _arm_capabilities()
    return Target(target.triple, "native" if model == real else baseline)


def _x86_model() -> str:
    with open("/proc/cpuinfo", "rb", buffering=0) as file:
        lines = file.read(512).decode(errors="replace").splitlines()
    fields = {name.strip(): value.strip() for name, _, value in (n.partition(":") for n in lines)}
    return f"{fields.get('cpu family')} {fields.get('model')}"


def _arm_capabilities() -> str:
    with open("/proc/self/auxv", "rb") as file:
        return str(dict(struct.iter_unpack("=2Q", file.read())).get(_AT_HWCAP))
