"""Whatever the bytes, the reader gives a program or a sentence."""

import random
from array import array
from contextlib import suppress

import pytest

from tests.compiler.frontend import spirv_kit as kit
from tests.compiler.frontend.test_spirv import BODIES, PRELUDE, SPECIALIZED
from weftcl.cli import main
from weftcl.compiler.errors import BuildError
from weftcl.compiler.frontend.spirv import binary, grammar, module

PLAIN = kit.one_kernel("%result = IAdd %int %i %1")


@pytest.mark.parametrize(
    ("data", "sentence"),
    [
        (b"", "no SPIR-V module: it does not start with the magic number"),
        (b"BC\xc0\xde" + bytes(40), "it is LLVM bitcode"),
        (b"; SPIR-V\n; Version: 1.0\n", "spirv-as must assemble"),
        (PLAIN[:-2], "cut short"),
        (kit.assemble("Capability 4", (1, 9)), "version 1.9; 1.0 to 1.4 are read"),
        (kit.assemble("Capability 1"), "a shader for Vulkan"),
        (kit.assemble("Capability 17"), "capability Pipes"),
        (kit.assemble("Capability 4; MemoryModel 1 2"), "64-bit addresses"),
        (kit.one_kernel("274 %1"), "opcode 274, at byte"),
        (kit.one_kernel("%result = IAdd %int %i"), "bad OpIAdd at byte"),
        (kit.one_kernel("%result = IAdd %int %i %id"), "breaks a rule of SPIR-V"),
        (kit.one_kernel("%result = Undef %self", "%self = TypeStruct %self"), "contains itself"),
        (kit.one_kernel("%x = FunctionCall %void %k %out; %result = Undef %int"), "recursive"),
        (kit.one_kernel("", "EntryPoint 6 %k 'a\"b'"), "no name of a function"),
        (kit.one_kernel("%result = Undef %int", "ExecutionMode %k 35 5"), "sub-groups of 5"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_error_names_the_cause(data, sentence):
    with pytest.raises(BuildError, match=sentence):
        kit.executable(data)


def test_a_module_cut_anywhere_is_refused():
    for length in range(4, len(PLAIN), 4):
        with pytest.raises(BuildError, match="cut short"):
            kit.executable(PLAIN[:length])


def mutated(rng, data):
    words, opcodes = array("I", data), list(grammar.OPCODES)
    starts = [inst.at for inst in binary.Binary(data).read_from(5, len(words))]
    for _ in range(rng.randint(1, 3)):
        start = rng.choice(starts)
        at = min(start + rng.randrange(max(1, words[start] >> 16)), len(words) - 1)
        if at == start:
            words[at] = words[at] & 0xFFFF0000 | rng.choice(opcodes)
        else:
            near = (words[at] + rng.randint(-3, 3)) % 2**32
            words[at] = rng.choice([0, 2**32 - 1, near, near, rng.randrange(words[3])])
    return words.tobytes()


@pytest.mark.parametrize("name", [*BODIES, "specialized"])
def test_damaged_modules(name):
    head = "kernel void k(global int *in, global int *out, int i, int x, float f)"
    source = f"{PRELUDE} {head} {{ {BODIES.get(name)}; }}"
    data = kit.from_source(source, "-O2") if name in BODIES else SPECIALIZED
    rng = random.Random(name)
    for round in range(250):
        damaged = mutated(rng, data)
        try:
            module.whole_module(binary.Binary(damaged))
            with suppress(BuildError):
                module.outline(binary.Binary(damaged))
            if round % 10 == 0:
                kit.executable(damaged)
        except BuildError as error:
            assert str(error).startswith("error: "), error


def test_the_command_builds_a_module(tmp_path, capsys):
    (tmp_path / "k.spv").write_bytes(PLAIN)
    (tmp_path / "cut.spv").write_bytes(PLAIN[:-8])
    assert main(["build", str(tmp_path / "k.spv")]) == 0
    assert "Kernel k was successfully vectorized" in capsys.readouterr().out
    assert main(["build", str(tmp_path / "cut.spv")]) == 1
    assert "cut short" in capsys.readouterr().err
