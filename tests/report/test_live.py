"""`weftcl info` on mock drivers and on the real ones, beside clinfo where that is installed."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.report import mocks
from weftcl import report
from weftcl.report.live.icds import OWN_LIBRARY, SYSTEM_VENDORS

needs_clinfo = pytest.mark.skipif(not shutil.which("clinfo"), reason="clinfo is not installed")

# What the manual lists as different: clinfo's planar width, and rows of its newer versions.
DIFFERENT = re.compile(
    r"planar YUV|assume linear|ASSUME_LINEAR|FP_ATOMIC|Floating-point atomic"
    r"|^ +(Global|Local) (Load|Add|Min)"
)


def assert_same_as_clinfo(machine, *flags):
    theirs, ours = machine.run("clinfo", *flags), machine.weftcl("info", *flags)
    assert theirs.stdout
    lines = [
        [line for line in result.stdout.splitlines() if not DIFFERENT.search(line)]
        for result in (ours, theirs)
    ]
    assert lines[0] == lines[1]


@needs_clinfo
@pytest.mark.parametrize("version", ["1.2", "3.0"])
def test_every_vendors_properties_equal_clinfos(machine, version):
    machine.add_driver(values=mocks.answers("Mock", version, mocks.VENDOR_EXTENSIONS), devices=2)
    for flags in (["--offline"], ["--raw"], ["-l", "--offline"]):
        assert_same_as_clinfo(machine, *flags)


@needs_clinfo
def test_platforms_come_in_the_loaders_order(machine):
    machine.add_driver("Absent", devices=0)
    machine.add_driver("Both", devices=2)
    machine.add_driver("Cpu", values={"CL_DEVICE_TYPE": 2})
    for flags in ([], ["-l", "--raw"], ["--prop", "name"], ["-d0:1"]):
        assert_same_as_clinfo(machine, *flags)


@needs_clinfo
@pytest.mark.parametrize("icd", [None, Path(SYSTEM_VENDORS, "pocl.icd")], ids=["WeftCL", "PoCL"])
def test_real_platforms_equal_clinfos(machine, icd):
    if icd and not icd.exists():
        pytest.skip("PoCL is not installed")
    machine.add_icd("real", icd.read_text() if icd else str(OWN_LIBRARY))
    for flags in ([], ["--raw"], ["-l"]):
        assert_same_as_clinfo(machine, *flags)


def test_weftcl_is_shown_without_a_loader_or_an_icd_file(machine):
    (machine.folder / "libOpenCL.so.1").write_text("not a library")
    machine.environment["LD_LIBRARY_PATH"] = str(machine.folder)
    found = report.parse(machine.weftcl("info", "--image-formats").stdout)
    assert [platform.name for platform in found.platforms] == ["WeftCL"]
    formats = found.devices[0].properties["CL_SUPPORTED_IMAGE_FORMATS"]
    assert any("CL_RGBA" in row["orders"] and "CL_FLOAT" in row["types"] for row in formats)


def test_the_queries_of_opencl_3_1(machine):
    machine.add_icd("real", str(OWN_LIBRARY))
    device = report.parse(machine.weftcl("info", "-a").stdout).devices[0]
    assert device.version == (3, 1)
    assert re.fullmatch(r"\w{8}-\w{4}-8\w{3}-\w{4}-\w{12}", device.text("CL_DEVICE_UUID_KHR"))
    assert "SPV_KHR_subgroup_rotate" in device.text("CL_DEVICE_SPIRV_EXTENSIONS_KHR").split()
    assert 6 in device.properties["CL_DEVICE_SPIRV_CAPABILITIES_KHR"]
    assert len(device.items("CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR")) == 2


def test_a_failing_driver_costs_only_its_own_section(machine):
    machine.add_driver("Good")
    for fault in ("CRASH_ON_LOAD", "HANG_ON_LOAD", "CRASH_IN_QUERY", "CRASH_IN_BUILD"):
        machine.add_driver(fault.title(), fault=fault)
    result = machine.weftcl("info", "--timeout", "3")
    found = report.parse(result.stdout)
    devices = {device.name: device for device in found.devices}
    assert result.returncode == 0
    assert devices["Good device"].properties["CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE"] == 32
    assert devices["Crash_In_Build device"].fp64
    assert devices["Crash_In_Query device"].compute_units is None
    assert found.null_platform[0].result == "Good platform"
    assert "hang_on_load.icd hung for 3 s" in result.stderr
    assert "while answering for CL_DEVICE_MAX_COMPUTE_UNITS" in result.stderr
    assert "LLVM ERROR: mock\n" in result.stderr


def test_json_parses_whatever_a_driver_says(machine):
    odd = {"CL_DEVICE_NAME": 'a "b" \\ \x01c', "CL_DEVICE_VENDOR_ID": None}
    machine.add_driver(values=mocks.answers(extensions=mocks.VENDOR_EXTENSIONS) | odd)
    device = json.loads(machine.weftcl("info", "--json").stdout)["devices"][0]["online"][0]
    assert device["CL_DEVICE_NAME"] == 'a "b" \\ c'
    assert device["CL_DEVICE_VENDOR_ID"].endswith(": error -30>")
    assert device["CL_DEVICE_TYPE"] == {"raw": 4, "type": ["CL_DEVICE_TYPE_GPU"]}
    assert list(device["CL_DEVICE_OPENCL_C_ALL_VERSIONS"]) == ["OpenCL C 1.2.0", "OpenCL C"]


def test_all_props_tries_what_does_not_apply(machine):
    machine.add_driver(values={"CL_DEVICE_GPU_OVERLAP_NV": None})
    usual, tried, forced = (
        machine.weftcl("info", "--prop", "_NV", *flags).stdout for flags in ([], ["-a"], ["-A"])
    )
    assert usual == ""
    assert "WARP_SIZE_NV" in tried
    assert ("GPU_OVERLAP_NV" in tried, "GPU_OVERLAP_NV" in forced) == (False, True)


def test_the_summary_names_the_files(machine):
    library = machine.add_driver()
    assert f"{machine.vendors}/mock.icd -> {library}" in machine.weftcl("info", "--summary").stdout


def test_diff_with_this_machine(machine):
    machine.add_driver()
    saved = machine.folder / "saved.txt"
    saved.write_text(machine.weftcl("info").stdout.replace("6442450944 (6GiB)", "512"))
    (comparison,) = json.loads(machine.weftcl("diff", "--json", saved).stdout)["comparisons"]
    assert [d["name"] for d in comparison["differences"]] == ["CL_DEVICE_GLOBAL_MEM_SIZE"]


def test_from_python(machine, monkeypatch):
    machine.add_driver(values={"CL_DEVICE_MAX_COMPUTE_UNITS": 9999})
    monkeypatch.setenv("OCL_ICD_VENDORS", str(machine.vendors))
    found = report.query()
    assert [(device.name, device.fp64) for device in found.devices] == [("Mock device", True)]
    assert report.compare(found, report.parse(report.render(found))) == []
    assert report.examine()[0].id == "odd-value"
