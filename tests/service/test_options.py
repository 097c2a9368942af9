import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weftcl.service.errors import InvalidOptions
from weftcl.service.options import for_compiler, for_linker, split


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (" \t-w\n-g\r\n", ["-w", "-g"]),
        ('-I "my files" -I"more files"/x', ["-I", "my files", "-Imore files/x"]),
        (r"-I my\ files -I /home/o'brien", ["-I", "my files", "-I", "/home/o'brien"]),
        ("-I 'my files' -D'A=1 + 2'", ["-I", "my files", "-DA=1 + 2"]),
        (r"-DS=\"text\" -DC='\n'", ['-DS="text"', r"-DC='\n'"]),
        (r'-D "F=\"%d\n\""', ["-D", r'F="%d\n"']),
        ("-D XM2S(x)=#x", ["-D", "XM2S(x)=#x"]),
    ],
)
def test_quotes_group_and_other_characters_stay(text, words):
    assert list(split(text)) == words


def test_options_are_sorted_out():
    parsed = for_compiler(split("-D A=1 -UB -I inc -I/abs -cl-std=CL3.0 -cl-denorms-are-zero -w"))
    assert parsed.flags == ("-DA=1", "-UB", "-w")
    assert parsed.include_folders == ("./inc", "/abs")
    assert parsed.version == (3, 0)
    assert parsed.denormals_are_zero


@pytest.mark.parametrize(
    "text",
    [
        *("-load x.so", "-fplugin=x.so", "-Xclang -load", "-mllvm -x", "-o out", "@words", "-MD"),
        *("-Wp,-MD,out", "-Wl,-o,out", "-include x.h", "-x c", "-cl-std=CL9.9", "-cl-std=CLC++98"),
        *("-D", "-I", '-I ""', "-D -w", "-D 1A", '-D "A', "kernel.cl", "-create-library"),
    ],
)
def test_other_options_are_refused(text):
    with pytest.raises(InvalidOptions, match=r"^error: "):
        for_compiler(split(text))


@pytest.mark.parametrize("text", ["-DA", "-enable-link-options", "-cl-std=CL1.2"])
def test_the_linker_has_options_of_its_own(text):
    with pytest.raises(InvalidOptions):
        for_linker(split(text))
    assert for_linker(split("-create-library -enable-link-options")).create_library


PIECES = ["-D", "-I", "-U", "-W", "-x", "-o", "-load", "@", "A", "=", ",", "/", "-", " ", " "]


@settings(max_examples=500)
@given(st.lists(st.sampled_from([*PIECES, '"', "'", "\\", "\n", "\0", "é"])).map("".join))
def test_clang_is_only_ever_given_macros_warnings_and_folders(text):
    try:
        parsed = for_compiler(split(text))
    except InvalidOptions:
        return
    for flag in parsed.flags:
        assert flag[:2] in ("-D", "-U", "-W") and len(flag) > 2 and "\0" not in flag
        assert flag[:2] != "-W" or "," not in flag
    assert all(folder.startswith(("/", "./")) for folder in parsed.include_folders)


@given(st.lists(st.text(st.characters(exclude_characters="\\"))))
def test_any_quoted_word_comes_back(words):
    quoted = " ".join('"' + word.replace('"', '\\"') + '"' for word in words)
    assert list(split(quoted)) == words


def test_nvidias_options_are_accepted():
    parsed = for_compiler(split("-cl-nv-arch sm_80 -cl-nv-maxrregcount=64 -cl-nv-cstd=CL3.0"))
    assert (parsed.version, parsed.flags) == ((3, 0), ())
