"""Write what the compiler's table of machines says of each processor that `WEFTCL_CPU` can name."""

import re
from collections.abc import Iterator

from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.llvm import toolchain
from weftcl.protocol.kernel import Target

_TRIPLE = "x86_64-unknown-linux-gnu"
"""All of ARM's processors share one row."""


def header() -> Iterator[str]:
    yield '#pragma once\n#include "support/basics.h"\nnamespace weftcl::cpu {'
    yield "struct Model { std::string_view name; uint32_t vector_bytes; bool has_fma; };"
    yield "inline constexpr Model X86_MODELS[] = {"
    for target in _targets():
        machine = Machine.of(target)
        yield f'{{"{target.cpu}", {machine.register_bits // 8}, {int(machine.has_fma)}}},'
    yield "};\n}"


def _targets() -> Iterator[Target]:
    """Clang lists the features of a function that is marked for a processor."""
    clang = ["-cc1", "-triple", _TRIPLE, "-w"]
    listing = toolchain.run([*clang, "-print-supported-cpus"]).stderr.decode()
    source = "".join(
        f'__attribute__((target("arch={name}"))) void f{number}(void) {{}}\n'
        for number, name in enumerate(re.findall(r"\t([\w-]+)", listing))
    )
    text = toolchain.pipe([*clang, "-emit-llvm", "-o", "-", "-"], source.encode()).decode()
    for name, features in re.findall(r'"target-cpu"="([^"]*)" "target-features"="([^"]*)"', text):
        yield Target(_TRIPLE, name, tuple(features.split(",")))
