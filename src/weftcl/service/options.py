"""Parse build options.

Only what is listed here reaches clang, each as a single word, so that no option can make it load
a plugin, read a response file or write a file.
"""

from collections.abc import Iterable, Iterator

from weftcl.protocol.features import C_VERSIONS, DEFAULT_C_VERSION
from weftcl.protocol.program import Options
from weftcl.service.errors import InvalidOptions

_MATH = (
    "-cl-no-signed-zeros",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-fast-relaxed-math",
)
_FOR_CLANG = (
    "-cl-single-precision-constant",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-uniform-work-group-size",
    "-w",
)
# Clang only marks the operations that may be approximate. llvm/relaxed_math.py does the rest.
_TRANSLATED = {
    "-cl-fast-relaxed-math": ("-D__FAST_RELAXED_MATH__=1", "-fapprox-func"),
    "-cl-unsafe-math-optimizations": ("-fapprox-func",),
    "-cl-finite-math-only": ("-U__FINITE_MATH_ONLY__", "-D__FINITE_MATH_ONLY__=1"),
}
_DEBUGGING = ("-g", "-cl-opt-disable")
# Argument names are always kept, and the others only permit something.
_WITHOUT_EFFECT = (
    *_MATH,
    "-cl-mad-enable",
    "-cl-kernel-arg-info",
    "-cl-strict-aliasing",
    "-cl-no-subgroup-ifp",
    "-spir-std=1.2",
)
# Programs pass these to any device whose vendor is NVIDIA.
_NVIDIA_WITH_OPERAND = ("-cl-nv-arch", "-cl-nv-maxrregcount", "-cl-nv-opt-level")
_NVIDIA_HINTS = ("-cl-nv-verbose", *(f"{option}=" for option in _NVIDIA_WITH_OPERAND))
_NVIDIA_STANDARD = "-cl-nv-cstd="
_DENORMALS = "-cl-denorms-are-zero"
_FOR_LINKER = (
    *_MATH,
    _DENORMALS,
    "-cl-no-signed-zeroes",  # As the specification of OpenCL 1.2 spells it.
    "-cl-no-subgroup-ifp",
    "-cl-kernel-arg-info",
    "-g",
    "-create-library",
    "-enable-link-options",
)
# Programs ask for 2.0 to get features that 3.0 made optional. Most of them are here.
_STANDARDS = {
    f"-cl-std=CL{major}.{minor}": (major, minor) for major, minor in (*C_VERSIONS, (2, 0))
}
_CPLUSPLUS = {"-cl-std=CLC++": (2, 0), "-cl-std=CLC++1.0": (2, 0), "-cl-std=CLC++2021": (3, 0)}
"""Each version of C++ for OpenCL, and the OpenCL C that it builds on."""
_WITH_OPERAND = ("-D", "-U", "-I", "-x")


def split(text: str) -> Iterator[str]:
    """Split at white space. Double quotes group; a backslash protects a quote or a space.

    Single quotes group only around a whole operand, so that `-DC='a'` keeps them. Every other
    backslash stays too.
    """
    word: list[str] = []
    quote, started, position = "", False, 0
    while position < len(text):
        character, following = text[position], text[position + 1 : position + 2]
        position += 1
        if character == "\\" and quote != "'" and following in ('"', " "):
            word.append(following)
            position += 1
        elif character == quote:
            quote = ""
        elif quote:
            word.append(character)
        elif character == '"' or (character == "'" and word in ([], ["-", "D"], ["-", "I"])):
            quote = character
        elif character.isspace():
            if started:
                yield "".join(word)
            word, started = [], False
            continue
        else:
            word.append(character)
        started = True
    if quote:
        raise InvalidOptions(f"error: the options have an unclosed {quote}")
    if started:
        yield "".join(word)


def for_compiler(words: Iterable[str]) -> Options:
    version, denormals_are_zero, is_cplusplus = DEFAULT_C_VERSION, False, False
    flags, folders, debugging = [], [], set()
    rest = iter(words)
    for word in rest:
        if word.startswith(_NVIDIA_STANDARD):
            word = "-cl-std=" + word.removeprefix(_NVIDIA_STANDARD)
        elif word in _NVIDIA_WITH_OPERAND:
            word += "=" + next(rest, "")
        if word[:2] in _WITH_OPERAND:
            option, operand = word[:2], word[2:] or next(rest, "")
            _check_operand(option, operand)
            if option == "-I":
                folders.append(operand if operand.startswith("/") else f"./{operand}")
            elif option != "-x":
                flags.append(option + operand)
        elif word in _STANDARDS:
            version, is_cplusplus = _STANDARDS[word], False
        elif word in _CPLUSPLUS:
            version, is_cplusplus = _CPLUSPLUS[word], True
        elif word in _TRANSLATED:
            flags += _TRANSLATED[word]
        elif word == _DENORMALS:
            denormals_are_zero = True
        elif word in _DEBUGGING:
            debugging.add(word)
        elif word in _FOR_CLANG or _is_warning(word):
            flags.append(word)
        elif word.startswith("-cl-std="):
            known = ", ".join(sorted(name.partition("=")[2] for name in _STANDARDS | _CPLUSPLUS))
            raise InvalidOptions(f"error: {word!r} names no language of this device ({known})")
        elif word not in _WITHOUT_EFFECT and not word.startswith(_NVIDIA_HINTS):
            raise InvalidOptions(f"error: {word!r} is not an option of the OpenCL compiler")
    options = Options(version, tuple(flags), tuple(folders), denormals_are_zero)
    return options._replace(debugging=tuple(sorted(debugging)), is_cplusplus=is_cplusplus)


def _check_operand(option: str, operand: str) -> None:
    if not operand or "\0" in operand:
        raise InvalidOptions(f"error: {option} needs an operand")
    macro = operand.partition("=")[0].partition("(")[0].strip()
    if option in ("-D", "-U") and not macro.replace("$", "_").isidentifier():
        raise InvalidOptions(f"error: {option} needs the name of a macro, not {operand!r}")
    if option == "-x" and operand != "spir":
        raise InvalidOptions(f"error: -x takes 'spir', not {operand!r}")


def _is_warning(word: str) -> bool:
    name = word[2:].replace("-", "").replace("=", "")
    return word.startswith("-W") and name.isascii() and name.isalnum()


def for_linker(words: Iterable[str]) -> Options:
    given = list(words)
    for word in given:
        if word not in _FOR_LINKER:
            raise InvalidOptions(f"error: {word!r} is not an option of the OpenCL linker")
    if "-enable-link-options" in given and "-create-library" not in given:
        raise InvalidOptions("error: -enable-link-options needs -create-library")
    return Options(
        DEFAULT_C_VERSION,
        denormals_are_zero=_DENORMALS in given,
        create_library="-create-library" in given,
    )
