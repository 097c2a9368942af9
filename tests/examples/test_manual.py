"""The examples in README.md, in docs/ and in each command's help.

A `weftcl` command is run, among the files of `folder`, unless it needs what a test cannot have.
Then its options are still checked. In a `console` block the output must match too, where `...`
stands for anything and times may differ. A page's Python blocks are one program, and each C block
is a kernel.
"""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, run_process
from weftcl.cli import COMMANDS, main, parse_arguments

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
OUT_OF_REACH = re.compile(
    r"""--device\ (?!cpu) | -d\ [1-9]:     # a GPU, or a second platform
      | ^weftcl\ test$                     # tests/selftest runs it
      | ^weftcl\ (un)?register$            # it would change the machine
      | \ --\ (?!clinfo\ |gdb\ |python\ examples/)  # other people's programs""",
    re.VERBOSE,
)
BLUR = """
#ifndef RADIUS
#define RADIUS 1
#endif
kernel void blur(global float *y, global float *x) {
    for (int i = 0; i <= 2 * RADIUS; i++) y[get_global_id(0)] += x[get_global_id(0) + i];
}"""


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)
    return [text for language, text in found if language in languages]


def commands(text):
    """Each `weftcl` command, less any comment and whatever the shell does with its output."""
    found = re.findall(r"^(?:\$ |  |example: )?(weftcl .*)", text.replace("\\\n", ""), re.M)
    return [re.split(r"   | [#|&>]", line)[0].strip() for line in found]


def steady(text):
    """Without the spacing and the measurements, which differ from run to run."""
    return re.sub(r"[\d.,]+(?:%| [num]?s\b| samples)", "#", " ".join(text.split()))


def each_page(*languages):
    pages = [page for page in PAGES if blocks(page, *languages)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name in ("pasted", "works", "fails", "theirs"):
        shutil.copy(ROOT / "tests/report/samples/two-devices.txt", tmp_path / f"{name}.txt")
    run = f"$ clinfo\n{(tmp_path / 'theirs.txt').read_text()}"
    (tmp_path / "twice.txt").write_text(2 * run)
    (tmp_path / "blur.cl").write_text(BLUR)
    for source in (text for page in PAGES for text in blocks(page, "c")):
        for name in re.findall(r"kernel void (\w+)", source):
            (tmp_path / f"{name}.cl").write_text(source)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYOPENCL_CTX", "WeftCL")
    monkeypatch.setenv("OCL_ICD_VENDORS", f"{tmp_path}/registered/")
    assert main(["register", "--dir", "registered"]) == 0
    return tmp_path


def try_command(line):
    """Gives what it printed, or None if it was not run."""
    words = [word.replace("~/", "./") for word in shlex.split(line)[1:]]
    if "--help" not in words:
        parse_arguments(words)
    is_missing = any(tool in words and not shutil.which(tool) for tool in ("clinfo", "gdb"))
    if OUT_OF_REACH.search(line) or is_missing:
        return None
    words = [sys.executable if word == "python" else word for word in words]
    outcome = run_process([sys.executable, "-m", "weftcl", *words])
    found_something = outcome.status == 1 and re.search("doctor|--check|smooth.cl", line)
    if not found_something:
        outcome.check()
    return outcome.stdout + outcome.stderr


@each_page("sh", "text")
def test_commands(page, folder):
    for line in dict.fromkeys(commands("".join(blocks(page, "sh", "text")))):
        try_command(line)


@each_page("console")
def test_commands_print_what_the_manual_shows(page, folder):
    for session in blocks(page, "console"):
        for example in re.split(r"^\$ ", session, flags=re.M)[1:]:
            line, _, shown = re.sub(r"\\\n *", "", example).partition("\n")
            if commands(line) and (printed := try_command(commands(line)[0])) is not None:
                pieces = [re.escape(steady(piece)) for piece in shown.split("...")]
                assert re.fullmatch(".*".join(pieces), steady(printed)), printed


@each_page("python")
def test_python(page, folder):
    Path("page.py").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    run_process([sys.executable, "page.py"]).check()


@each_page("c")
def test_kernels(page, folder):
    for source in blocks(page, "c"):
        Path("block.cl").write_text(source, encoding="utf-8")
        assert main(["build", "block.cl"]) == 0


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example_that_works(name, folder, capsys):
    with pytest.raises(SystemExit):
        main([name, "--help"])
    examples = commands(capsys.readouterr().out)
    assert any(example.startswith(f"weftcl {name}") for example in examples)
    for example in examples:
        try_command(example)
