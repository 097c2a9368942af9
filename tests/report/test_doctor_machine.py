"""Each problem is set up for real, with mock drivers, and diagnosed."""

import ctypes.util
import os
import sys
from functools import partial

import pytest

from tests.report.mocks import compile_library

needs_loader = pytest.mark.skipif(not ctypes.util.find_library("OpenCL"), reason="no loader")

# Root passes every permission check, unless it starts a program without the power to.
WITHOUT_PRIVILEGE = """
import ctypes, os, sys
for capability in (1, 2):  # CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH
    ctypes.CDLL(None).prctl(24, capability, 0, 0, 0)  # PR_CAPBSET_DROP
os.execv(sys.executable, [sys.executable, *sys.argv[1:]])
"""
WITH_DEVICE_FOLDER = """
import pathlib, sys
from weftcl.cli import main
from weftcl.report.doctor import machine_checks
machine_checks.DEVICE_FOLDER = pathlib.Path(sys.argv[1])
sys.exit(main(sys.argv[2:]))
"""


def problems(machine, *arguments):
    status, findings = machine.doctor(*arguments)
    assert status == any(finding["severity"] == "error" for finding in findings)
    assert all(finding["evidence"] and finding["command"] for finding in findings)
    return [finding for finding in findings if finding["severity"] != "note"]


def the_problem(machine, identifier, *arguments):
    (finding,) = problems(machine, *arguments)
    assert finding["id"] == identifier
    return finding


def test_a_healthy_machine(machine):
    machine.add_driver()
    machine.add_driver("Idle", devices=0)
    assert problems(machine, "--need", "fp64,gpu,alloc=2GiB") == []


def test_an_empty_vendors_folder(machine):
    finding = the_problem(machine, "no-platform")
    assert finding["command"] == "unset OCL_ICD_VENDORS"


def test_libraries_that_do_not_load_are_told_apart(machine):
    library = machine.add_driver()
    gone = compile_library(machine.folder / "libgone.so", "int gone;", "-Wl,-soname,libgone.so")
    needy = machine.build_driver("Needy", link=[gone], extra="extern int gone; int *use = &gone;")
    gone.unlink()
    cases = {
        "absent": ("/no/such/libdriver.so\n", "does not exist"),
        "crlf": (f"{library}\r\n", "CRLF"),
        "empty": ("", "names no library"),
        "marked": (f"\ufeff{library}\n", "byte-order mark"),
        "needy": (f"{needy}\n", "needs libgone.so"),
        "other $(x)": (str(compile_library(machine.folder / "x.so", "int x;")), "not an OpenCL"),
    }
    for name, (text, _) in cases.items():
        machine.add_icd(name, text)
    findings = problems(machine)
    for finding, (name, (_, cause)) in zip(findings, cases.items(), strict=True):
        assert (finding["id"], finding["severity"]) == ("library-missing", "error")
        assert f"{name}.icd" in finding["verdict"]
        assert cause in finding["verdict"]
    assert f"'{machine.vendors}/other $(x).icd'" in findings[-1]["command"]


@pytest.mark.skipif(not ctypes.util.find_library("stdc++"), reason="no libstdc++")
def test_a_libstdcxx_that_is_too_old_only_in_python(machine):
    script = machine.folder / "versions"
    script.write_text("GLIBCXX_99.0 { global: newest; };")
    newer = compile_library(
        machine.folder / "libstdc++.so.6",
        "int newest;",
        "-Wl,-soname,libstdc++.so.6",
        f"-Wl,--version-script={script}",
    )
    machine.add_driver(
        link=[newer, f"-Wl,-rpath,{machine.folder}"], extra="extern int newest; int *use = &newest;"
    )
    finding = the_problem(machine, "library-missing")
    assert "GLIBCXX_99.0" in finding["evidence"][0]
    assert finding["command"] == f"export LD_PRELOAD={newer}"


def test_permissions(machine):
    machine.add_driver(values={"CL_DEVICE_TYPE": 2})
    machine.add_icd("private", "libprivate.so").chmod(0)
    node = machine.folder / "dev" / "dri" / "renderD128"
    node.parent.mkdir(parents=True)
    node.touch(mode=0o400)
    script = ["-c", WITH_DEVICE_FOLDER, node.parents[1]]
    launcher = [sys.executable, *(["-c", WITHOUT_PRIVILEGE] * (os.getuid() == 0)), *script]
    machine.weftcl = partial(machine.run, *launcher)
    file, device = problems(machine)
    assert (file["id"], device["id"]) == ("permissions", "permissions")
    assert "private.icd" in file["command"]
    assert "renderD128: mode 400" in device["evidence"][0]


def test_an_empty_platform(machine):
    machine.add_driver(values={"CL_PLATFORM_NAME": "rusticl"}, devices=0)
    assert "RUSTICL_ENABLE" in the_problem(machine, "empty-platform")["command"]


def test_a_driver_that_cannot_compile(machine):
    machine.add_driver(fault="BUILD_FAILS")
    assert "mock.bc" in the_problem(machine, "cannot-compile")["evidence"][-1]
    saved = machine.folder / "saved.txt"
    result = machine.weftcl("info")
    saved.write_text(result.stdout + result.stderr)
    assert "libclc" in the_problem(machine, "cannot-compile", saved)["verdict"]


@needs_loader
def test_a_loader_older_than_the_platform(machine):
    machine.add_driver(values={"CL_PLATFORM_VERSION": "OpenCL 9.0"})
    assert "OpenCL 9.0" in the_problem(machine, "loader-version")["evidence"][-1]


def test_a_vendors_loader_that_hides_the_systems(machine):
    machine.add_driver()
    source = "int clGetPlatformIDs(void) { return -1001; }"
    loader = compile_library(machine.folder / "sdk" / "libOpenCL.so.1", source)
    machine.environment["LD_LIBRARY_PATH"] = str(loader.parent)
    found = {finding["id"]: finding for finding in problems(machine)}
    assert found["wrong-loader"]["evidence"][0] == f"found {loader}"


@needs_loader
def test_two_files_that_name_one_library(machine):
    machine.add_icd("copy", f"{machine.add_driver()}\n")
    assert len(the_problem(machine, "duplicate")["evidence"]) == 2


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("CRASH_ON_LOAD", "while listing its platforms"),
        ("HANG_ON_LOAD", "hung for 2 s"),
        ("CRASH_IN_BUILD", "while building a kernel"),
    ],
)
def test_a_driver_that_crashes_or_hangs(machine, fault, words):
    machine.add_driver("Good", values={"CL_DEVICE_TYPE": 2})
    machine.add_driver(fault=fault)
    assert words in the_problem(machine, "crash", "--timeout", "2")["verdict"]


@needs_loader
def test_drivers_that_clash(machine):
    machine.add_driver("First", fault="CLASHES", values={"CL_DEVICE_TYPE": 2})
    machine.add_driver("Second", fault="CLASHES")
    assert "two of them clash" in the_problem(machine, "crash")["verdict"]


def test_an_odd_value(machine):
    machine.add_driver(values={"CL_DEVICE_MAX_COMPUTE_UNITS": 9999})
    assert the_problem(machine, "odd-value")["evidence"] == ["Max compute units 9999"]


def test_wrong_results_fail_the_need_too(machine):
    machine.add_driver(fault="WRONG_SUMS")
    assert [f["id"] for f in problems(machine, "--need", "fp64")] == ["wrong-result", "need"]
