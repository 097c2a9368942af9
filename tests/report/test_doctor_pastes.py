"""Diagnoses from a paste."""

import pytest

from weftcl import report

LISTING = "Platform #0: Loom\n `-- Device #0: Shuttle\n"
HEADER = "Number of platforms 2\nPlatform Name Loom\nPlatform Vendor Loom Silicon\n"


def problems(text, **options):
    return {(f.id, f.severity) for f in report.diagnose(text, **options) if f.severity != "note"}


def notes(text):
    return {f.id for f in report.diagnose(text) if f.severity == "note"}


def test_a_healthy_report_has_only_notes(sample):
    assert (problems(sample), notes(sample)) == (set(), {"empty-platform", "loader-version"})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Number of platforms 0", "no-platform"),
        ("All that clinfo says is Number of platforms 0, why?", "no-platform"),
        ("ERROR: clGetPlatformIDs(-1001)", "no-platform"),
        (f"$ clinfo -l\n$ sudo clinfo -l\n{LISTING}", "permissions"),
        (
            f"me@box:~$ clinfo\nNumber of platforms 0\nroot@box:~# clinfo -l\n{LISTING}",
            "permissions",
        ),
        (f"Number of platforms 0\nBut with sudo:\n{LISTING}", "permissions"),
        ("Number of platforms 1\nPlatform Name rusticl\nNumber of devices 0\n", "empty-platform"),
        ("clinfo: libOpenCL.so.1: cannot open shared object file: No such file", "library-missing"),
        ("clinfo: relocation error: clinfo: symbol clSVMAlloc not defined", "wrong-loader"),
        (f"{HEADER}Segmentation fault (core dumped)", "crash"),
        (f"{HEADER}^C\n", "crash"),
        ("$ clinfo\nLLVM ERROR: inconsistency in registered CommandLine options", "crash"),
        (f"{LISTING}build log:\n<kernel>:3:1: error: unknown type name 'flaot'", "cannot-compile"),
    ],
)
def test_errors(text, expected):
    assert problems(text) == {(expected, "error")}


@pytest.mark.parametrize(
    "before", [f"$ clinfo -l\n{LISTING}", "clinfo\n", "clinfo says:\n", "$ apt install clinfo\n"]
)
def test_sudo_that_changes_nothing_is_no_problem(before):
    assert problems(f"{before}$ sudo clinfo -l\n{LISTING}") == set()


def test_a_segmentation_fault_in_other_software_is_no_report():
    with pytest.raises(report.ReportError):
        report.diagnose("$ ./game\nSegmentation fault\n")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "Number of p",
            "libOpenCL.so.1: no version information available\nNumber of p",
            "wrong-loader",
        ),
        ("units                               24", "units 9999", "odd-value"),
        ("Available                              Yes", "Available No", "cannot-compile"),
        (
            "declares to support OpenCL 1.2,\n\t\tbut it seems",
            "only supports OpenCL 1.2,\nbut some seem",
            "loader-version",
        ),
    ],
)
def test_warnings(sample, old, new, expected):
    assert problems(sample.replace(old, new)) == {(expected, "warning")}


def test_a_failed_build_is_an_error_and_a_failed_query_a_note(sample):
    failed = sample.replace(
        "multiple              32", "multiple <getWGsizes:9: build : error -46>"
    )
    assert problems(failed) == {("cannot-compile", "error")}
    rejected = sample.replace("1000ns", "<printDeviceInfo:9: get it : error -30>")
    assert (problems(rejected), "query-error" in notes(rejected)) == (set(), True)


def test_one_gpu_under_two_drivers():
    gpu = (
        "Platform Name {}\nDevice Name {}\n"
        "Device Vendor ID 0x7\nDevice Type GPU\nMax compute units {}\n"
    )
    old, new = (
        gpu.format("Old", "a", 24),
        gpu.format("New", "b", 24) + "Device Extensions cl_khr_fp64\n",
    )
    (found,) = (finding for finding in report.diagnose(old + new) if finding.id == "duplicate")
    assert '"New" offers more' in found.verdict
    assert problems(old + gpu.format("New", "b", 48)) == set()


def test_failures_whose_sides_read_the_same(sample):
    log = (
        "store.cpp build log:\nCompilation done\nKernel was successfully vectorized (8)\n"
        "EQ(==) violation val= 3 5 [Storage of size 2] , condition= 3 5 [Storage of size 2]\n"
        "test_next\nEQ(==) violation val=\t1\n\t2\n, condition= 1\n 2\ntest_last\n"
        "EQ(==) violation val= 1 2 , condition= 1 2 3\n"
    )
    found = {finding.id: finding for finding in report.diagnose(sample + log)}
    assert len(found["test-whitespace"].evidence) == 2
    assert found["wrong-result"].evidence == ("val= 1 2 , condition= 1 2 3",)
    assert found["build-log"].severity == "note"


@pytest.mark.parametrize(
    ("need", "status", "answer"),
    [
        ("fp64,images,c=1.2,alloc=1.5GiB", 0, "Yes: device 0:0 has"),
        ("alloc=2GiB, c=1.1", 0, "Yes: device 0:1 has"),
        ("fp64,alloc=2GiB", 1, "no, it lacks alloc=2GiB"),
        ("c=2.0", 1, "No: no device"),
        ("cl_khr_fp16", 1, "No: no device"),
        ("local=64KiB", 0, "Unknown"),
        ("speed", 2, "'speed' is none of"),
    ],
)
def test_needs(command, sample, need, status, answer):
    result = command("doctor", sample.encode(), "--need", need)
    assert result[0] == status
    assert answer in result[1] + result[2]
