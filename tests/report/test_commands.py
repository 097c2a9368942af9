"""The commands on saved reports."""

import json
import re
import subprocess
import sys

import pytest

READERS = [("parse",), ("doctor",), ("info", "--from"), ("diff", "-d0:0", "-d0:0")]


@pytest.mark.parametrize("words", READERS)
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"Driver Version is new.\nImage support is missing.\n1: first\n", "no clinfo report"),
        (bytes(range(256)), "no clinfo report"),
        ("no-such-file", "No such file"),
        ("/dev/zero", "over 16 MiB"),
        (b'{"format_version": 99}', "format version 99"),
        (b'{"platforms": 3}', "shape of a report"),
        (b'{"platforms": ' + b"[" * 100_000, "JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_line(command, words, content, cause):
    status, out, err = command(*words, content)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


@pytest.mark.parametrize(
    "words", [("info", "-d", "x"), ("info", "--prop", "a b"), ("info", "r.txt"), ("diff",)]
)
def test_bad_arguments_get_one_line(command, words):
    status, out, err = command(*words)
    assert (status, out, err.count("\n")) == (2, "", 1)


@pytest.mark.parametrize("words", [*READERS[:3], ("diff", "-d0:0", "-d0:1")])
@pytest.mark.parametrize("as_json", [False, True])
def test_control_characters_never_reach_the_terminal(command, sample, words, as_json):
    hostile = "Shut\x1b]0;title\x07\x1b[2J\x08\x9b\u202etle"
    text = sample.replace("Shuttle", hostile)
    if as_json:
        text = command("parse", sample.encode())[1].replace("Shuttle", json.dumps(hostile)[1:-1])
    _, out, err = command(*words, text.encode())
    assert "Shut" in out
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]|\\u001b", out + err)


def test_a_collapsed_paste_is_aligned_again(command, sample):
    _, out, err = command("info", "--from", re.sub(r"[ \t]+", " ", sample).encode())
    assert (out, err) == (command("info", "--from", sample.encode())[1], "")
    for line in (
        "  Global memory size                              6442450944 (6GiB)",
        "    double                                               1 / 2        (cl_khr_fp64)",
        "    Correctly-rounded divide and sqrt operations  No",
        "    Device Name                                   Bobbin: rev. B",
        "\t\tbut it seems to support up to OpenCL 2.1 too.",
    ):
        assert line in out.splitlines()


def test_selection_and_summary(command, sample):
    _, out, _ = command("info", "--from", sample.encode(), "-d", "0:1", "--prop", "max-compute")
    assert out.split() == ["[LOOM/1]", "CL_DEVICE_MAX_COMPUTE_UNITS", "6"]
    _, out, _ = command("info", "--from", sample.encode(), "--summary")
    assert "0:0 GPU 24 6GiB 1.5GiB 1.2 yes yes Loom® Shuttle 300" in " ".join(out.split())


def test_a_cut_report_says_so(command, amd_sample):
    status, out, err = command("parse", amd_sample.encode())
    assert (status, json.loads(out)["cut"]) == (0, ["the later properties of device 0:1"])
    assert "is cut" in err


def test_a_paste_on_standard_input_needs_nothing_slow_to_import(sample):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "weftcl", "doctor", "-"],
        input=sample.encode(),
        capture_output=True,
        check=True,
    )
    assert b"No problem found." in result.stdout
    assert not re.search(rb"\| +(numpy|pyopencl|rich|ctypes|subprocess|shutil)\n", result.stderr)


def differences(command, *arguments):
    comparisons = json.loads(command("diff", "--json", *arguments)[1])["comparisons"]
    return {d["name"]: (d["left"], d["right"]) for c in comparisons for d in c["differences"]}


def test_diff_of_two_reports(command, sample):
    changed = sample.replace("49152 (48KiB)", "32768 (32KiB)").replace("cl_nv_device", "cl_x")
    assert differences(command, sample.encode(), changed.encode()) == {
        "CL_DEVICE_LOCAL_MEM_SIZE": ("49152 (48KiB)", "32768 (32KiB)"),
        "CL_DEVICE_EXTENSIONS": ("cl_nv_device_attribute_query", "cl_x_attribute_query"),
    }
    _, out, _ = command("diff", sample.encode(), changed.encode())
    assert re.search(r"CL_DEVICE_LOCAL_MEM_SIZE +49152 \(48KiB\) +32768 \(32KiB\)\n", out)


def test_diff_of_two_devices(command, sample):
    found = differences(command, sample.encode(), "-d", "0:0", "-d", "0:1")
    assert found["CL_DEVICE_TYPE"] == ("GPU", "CPU")
    assert found["CL_DEVICE_LOCAL_MEM_TYPE"] == ("Local", None)
    assert "CL_DEVICE_VENDOR" not in found
    assert "it has 0:0, 0:1" in command("diff", sample.encode(), "-d0:0", "-d1:0")[2]


@pytest.mark.parametrize("flag", ["--raw", "--json"])
def test_forms_of_one_report_do_not_differ(command, sample, flag):
    other = command("info", "--from", sample.encode(), flag)[1]
    assert command("diff", sample.encode(), other.encode())[1] == "No differences.\n"


def test_a_device_on_one_side_only_is_shown(command):
    both = b"Platform #0: P\n +-- Device #0: first\n `-- Device #1: second\n"
    _, out, _ = command("diff", both, b"Platform #0: P\n `-- Device #0: second\n")
    assert re.search(r"Device +first +\(none\)\n", out)
    assert "second" not in out
