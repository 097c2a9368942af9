"""Reports as people paste them."""

import html
import json
import re

import pytest

from weftcl import report
from weftcl.report.gaps import find_gaps

FACTS = (
    "name",
    "type",
    "compute_units",
    "global_mem_bytes",
    "max_work_group_size",
    "fp64",
    "image_support",
)


def facts(device):
    return tuple(getattr(device, name) for name in FACTS)


def each_line(text, change):
    return "".join(f"{change(line)}\n" for line in text.splitlines())


def test_facts(sample):
    parsed = report.parse(sample)
    assert [(p.name, p.device_count) for p in parsed.platforms] == [
        ("Loom Compute", 2),
        ("Spindle", 0),
    ]
    assert [facts(device) for device in parsed.devices] == [
        ("Loom® Shuttle 300", "GPU", 24, 6 << 30, 1024, True, True),
        ("Bobbin: rev. B", "CPU", 6, 16 << 30, 4096, False, False),
    ]
    assert parsed.null_platform[-1].devices == ["Loom® Shuttle 300", "Bobbin: rev. B"]
    assert parsed.loader.detected_version == "2.1"
    assert (parsed.unparsed, find_gaps(parsed)) == ([], [])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("CL_DRIVER_VERSION", "4.2 Compiler Version: 7"),
        ("CL_DEVICE_VENDOR_ID", 0x1AB5),
        ("CL_DEVICE_PCI_SLOT_ID_NV", 25),
        ("CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV", 5),
        ("CL_DEVICE_MAX_WORK_ITEM_SIZES", [1024, 512, 64]),
        ("CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE", 32),
        ("CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT", 4),
        ("CL_DEVICE_ENDIAN_LITTLE", True),
        ("CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE", 128),
        ("CL_DEVICE_IMAGE2D_MAX_HEIGHT", 8192),
        ("CL_DEVICE_LOCAL_MEM_TYPE", "CL_LOCAL"),
        ("CL_DEVICE_BUILT_IN_KERNELS", ""),
        (
            "CL_DEVICE_QUEUE_PROPERTIES",
            {"CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE": False, "CL_QUEUE_PROFILING_ENABLE": True},
        ),
    ],
)
def test_typed_properties_under_old_and_new_labels(sample, name, value):
    assert report.parse(sample).devices[0].properties[name] == value


def test_amd_tool(amd_sample):
    parsed = report.parse(amd_sample)
    assert [facts(device) for device in parsed.devices] == [
        ("shuttle9", "GPU", 40, 8573157376, 256, True, True),
        (None, "CPU", 12, None, 1024, None, None),
    ]
    properties = parsed.devices[0].properties
    assert properties["CL_DEVICE_VENDOR_ID"] == 0x1AB5
    assert properties["CL_DEVICE_TOPOLOGY_AMD"] == "PCI-E, 0000:83:00.1"
    assert properties["CL_DEVICE_MAX_WORK_ITEM_SIZES"] == [1024, 512, 64]
    assert (len(parsed.platforms), parsed.unparsed) == (1, [])
    assert report.to_json(report.parse(report.render(parsed))) == report.to_json(parsed)


def hard_wrapped(text):
    return each_line(text, lambda line: "\n".join(re.findall(".{1,80}", line)))


PASTES = {
    "one line": lambda text: " ".join(text.split()),
    "no final newline": str.rstrip,
    "double spaced": lambda text: text.replace("\n", "\n\n"),
    "indented": lambda text: each_line(text, "    {}".format),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "tabs": lambda text: re.sub(" {2,}", "\t", text),
    "coloured": lambda text: each_line(text, "\x1b[1;32m{}\x1b[0m".format),
    "coloured, in a file": lambda text: each_line(text, "\x1b[1m{}\x1b[0m".format).encode(),
    "backticks": lambda text: f"`{text.strip()}`",
    "fence on the line": lambda text: f"```{text.strip()}```",
    "html": lambda text: f"<pre><code>{html.escape(text)}</code></pre>",
    "line breaks in html": lambda text: text.replace("\n", "<br>"),
    "bbcode": lambda text: f"[code]{text}[/code]",
    "timestamps": lambda text: each_line(text, "2031-01-02T03:04:05.678Z {}".format),
    "compose log": lambda text: each_line(text, "worker-1  | {}".format),
    "numbered": lambda text: "".join(f"{n:4} {x}\n" for n, x in enumerate(text.splitlines())),
    "notebook": lambda text: each_line(text, '  "{}\\n",'.format),
    "terminal wrap": hard_wrapped,
    "mail wrap": lambda text: text.replace(" cl_khr_local", "\ncl_khr_local").replace(
        "   Bobbin", "\nBobbin"
    ),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 unmarked": lambda text: text.encode("utf-16-le"),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "windows-1252": lambda text: text.encode("cp1252"),
}


@pytest.mark.parametrize("paste", PASTES.values(), ids=PASTES)
def test_a_paste_gives_what_the_clean_text_gives(sample, paste):
    assert report.to_json(report.parse(paste(sample))) == report.to_json(report.parse(sample))


def test_other_lines_are_listed_and_change_nothing(sample):
    noisy = sample.replace("    Denormals", "loom: firmware 12\n    Denormals")
    before = ["It says Image support Yes, but:", "$ clinfo"]
    after = ["Image support No", "Name: mine", "Device Name Bobbin: rev. B"]
    parsed = report.parse("\n".join([*before, noisy, *after]))
    assert parsed.unparsed == [*before, "loom: firmware 12", *after]
    assert parsed.platforms == report.parse(sample).platforms


def test_the_fullest_of_several_runs_counts(sample):
    parsed = report.parse(f"Number of platforms 0\nPlatform #0: Old\n{sample}Number of platforms 0")
    assert parsed.platforms == report.parse(sample).platforms
    assert len(parsed.unparsed) == 3


def test_devices_without_a_header_have_a_nameless_platform(sample):
    parsed = report.to_json(report.parse(sample[sample.index("  Device Name") :]))
    assert parsed["platform_count"] is None
    assert [(p["name"], len(p["devices"])) for p in parsed["platforms"]] == [
        (None, 2),
        ("Spindle", 0),
    ]


def test_grep_does_not_turn_the_null_section_into_devices(sample):
    lines = [line for line in sample.splitlines() if "Device Name" in line]
    assert len(report.parse("\n".join(lines)).devices) == 2


@pytest.mark.parametrize("form", ["human", "raw", "json"])
def test_a_cut_anywhere_is_said_and_invents_nothing(sample, form):
    whole = report.parse(report.render(report.parse(sample), form))
    text = report.render(whole, form)
    for end in range(text.index("Loom Silicon") + 40, text.index("cl_nv_device"), 37):
        cut = report.parse(text[:end])
        assert find_gaps(cut), text[:end]
        for part, device in zip(cut.devices, whole.devices, strict=False):
            for name, value in part.properties.items():
                full = device.properties[name]
                is_part = isinstance(value, dict) and value.items() <= full.items()
                assert value == full or is_part, text[:end]
            assert part.fp64 in (None, True)


@pytest.mark.parametrize(
    "last", ["Global memory size 64424", "Device Vendor", "Max clock frequency 13"]
)
def test_a_value_that_lacks_its_end_is_not_believed(last):
    parsed = report.parse(f"Device Name Shuttle\nDevice Type GPU\n{last}\n")
    assert (len(parsed.devices[0].properties), parsed.unparsed) == (2, [last])


@pytest.mark.parametrize(
    "text",
    [
        "Platform #0: A\n +-- Device #0: x\n `-- Device #1: y: 2\nPlatform #1: B\n",
        "Platform #0: A +-- Device #0: x `-- Device #1: y: 2 Platform #1: B",
        "0: A\n0.0: x\n0.1: y: 2\n1: B\n",
        '{"platforms": ["A", "B"], "devices": [{"online": ["x", "y: 2"]}, {"online": []}]}',
        '{ "platforms" : [ { }, { } ], "devices" : ['
        ' { "online" : [ {0.0: x\n }, {0.1: y: 2\n } ] },'
        ' { "online" : [ ] } ] }',
    ],
)
def test_lists(text):
    parsed = report.parse(text)
    assert [[device.name for device in p.devices] for p in parsed.platforms] == [["x", "y: 2"], []]
    assert (parsed.platform_count, parsed.devices[0].fp64, find_gaps(parsed)) == (2, None, [])


def test_the_faults_of_clinfos_json():
    device = report.parse(
        '{ "platforms" : [ { } ], "devices" : [, { "online" : [ {'
        ' "CL_DEVICE_NUMERIC_VERSION" : { " raw " : 12582912, "version" : "3.0.0" },'
        ' "CL_DEVICE_OPENCL_C_ALL_VERSIONS" :'
        ' {"OpenCL C" : { "raw" : 4202496, "version" : "1.2.0" },'
        ' "OpenCL C" : { "raw" : 12582912, "version" : "3.0.0" } },'
        ' "CL_DEVICE_P2P_DEVICES_AMD" : [ 0x10, 0x20 ], "CL_DEVICE_NAME" : "a [0x3e98]" } ] } ] }'
    ).devices[0]
    assert (device.name, device.c_versions) == ("a [0x3e98]", [(1, 2), (3, 0)])
    assert device.properties["CL_DEVICE_NUMERIC_VERSION"] == "3.0.0"
    assert device.properties["CL_DEVICE_P2P_DEVICES_AMD"] == ["0x10", "0x20"]


def test_a_wrong_value_in_our_json_is_listed(sample):
    document = report.to_json(report.parse(sample))
    document["platforms"][0]["devices"][0]["properties"]["CL_DEVICE_MAX_COMPUTE_UNITS"] = "many"
    parsed = report.parse(json.dumps(document, sort_keys=True))
    assert parsed.devices[0].compute_units is None
    assert parsed.unparsed == ["CL_DEVICE_MAX_COMPUTE_UNITS many"]
