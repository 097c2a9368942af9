"""Printing and parsing again changes nothing, however the text is pasted in between."""

import json
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.report import mocks
from weftcl import report
from weftcl.report.model import Device, Loader, NullCall, Platform, Report
from weftcl.report.notes import add_note, version_notes
from weftcl.report.properties import table
from weftcl.report.properties.kinds import Boolean

PASTES = (
    lambda text: text,
    lambda text: re.sub(r"(?m)^ ", "", re.sub(r"[ \t]+", " ", text)),
    lambda text: re.sub(r"\n\s*", "\n", text),
    lambda text: re.sub(r"(?m)^", "> ", text),
    lambda text: f"```text\n{text}```\n",
)
LINE_ENDS = ("\n", "\r\n", "\r")
WORDS = ("Loom", "Shuttle(R)", "0x3e98", "[gfx9]", "@", "2.4GHz", "a:b", '"x"', "1/2", "µ", "\\")
ANSWERS = mocks.answers(extensions=mocks.VENDOR_EXTENSIONS) | {
    table.IMAGE_FORMATS: b"1D|2D:read:CL_R|CL_RG:CL_FLOAT 3D:read|write:CL_R:0x10f0"
}


def value_of(prop, rng):
    """Made from a driver's bytes, so that it owes nothing to the parser."""
    answer = ANSWERS[prop.name]
    if prop.name.endswith(("_NAME", "_VENDOR")):
        answer = " ".join(rng.choices(WORDS, k=3))
    elif isinstance(prop.kind, Boolean):
        answer = rng.randrange(2)
    elif isinstance(answer, int) and "_PCI_" not in prop.name:
        answer = rng.getrandbits(rng.choice((0, 2, 7, 11, 8 * min(prop.kind.size, 8))))
    return prop.kind.decode(mocks.as_bytes(prop.name, answer))


def fill(section, rows, rng):
    for row in rows:
        names = [prop.name for prop in row.properties]
        is_needed = any(name.endswith(("_NAME", "_EXTENSIONS", "SUFFIX_KHR")) for name in names)
        if len(names) == 1 and not is_needed and rng.random() < 0.03:
            section.errors[names[0]] = f"<printDeviceInfo:7: get {names[0]} size : error -30>"
        elif is_needed or rng.random() < 0.6:
            section.properties |= {prop.name: value_of(prop, rng) for prop in row.properties}
    return section


def make_report(seed):
    rng = random.Random(seed)
    platforms = [fill(Platform(), table.PLATFORM_ROWS, rng) for _ in range(rng.randint(1, 3))]
    for number, platform in enumerate(platforms):
        platform.device_count = rng.randint(number == 0, 2)
        platform.devices = [
            fill(Device(), table.DEVICE_ROWS, rng) for _ in range(platform.device_count)
        ]
    loader = Loader({"CL_ICDL_NAME": "Loader", "CL_ICDL_OCL_VERSION": "OpenCL 1.2"})
    loader.detected_version = rng.choice(("1.2", "2.1", "3.0"))
    for note in version_notes(loader, platforms):
        add_note(loader, note)
    calls = [NullCall(table.NULL_CONTEXT_OF_TYPE["ALL"], "Success (2)", "Loom", ["one", "two"])]
    return Report(len(platforms), platforms, calls, loader)


def held(document, form):
    """The part of our JSON that a form can hold."""
    if form.endswith("list"):
        return [(p["name"], [d["name"] for d in p["devices"]]) for p in document["platforms"]]
    return document if form in ("human", "own") else {**document, "null_platform": None}


def printed(made, form):
    return (
        json.dumps(report.to_json(made), indent=1) + "\n"
        if form == "own"
        else report.render(made, form)
    )


@pytest.mark.parametrize("form", ["human", "raw", "json", "own", "list", "raw-list", "json-list"])
@settings(max_examples=8)
@given(
    seed=st.integers(0, 2**32),
    pastes=st.lists(st.sampled_from(PASTES), max_size=3),
    line_end=st.sampled_from(LINE_ENDS),
)
def test_round_trip(form, seed, pastes, line_end):
    made = make_report(seed)
    if form == "human":
        _drop_what_the_human_form_hides(made)
    if form == "raw":
        made.loader.detected_version, made.loader.notes = None, []
    text = pasted = printed(made, form)
    for paste in pastes:
        pasted = paste(pasted)
    parsed = report.parse(pasted.replace("\n", line_end))
    assert held(report.to_json(parsed), form) == held(report.to_json(made), form)
    assert printed(report.parse(text), form) == text


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_keys_does_not_matter(seed):
    def backwards(pairs):
        return dict(reversed(pairs))

    document = report.to_json(make_report(seed))
    reordered = json.loads(json.dumps(document), object_pairs_hook=backwards)
    assert report.to_json(report.parse(json.dumps(reordered))) == document


def _drop_what_the_human_form_hides(made):
    """It has a line for each named bit of a table of flags, and none for the other bits."""
    for device in made.devices:
        for name, value in device.properties.items():
            if isinstance(value, dict):
                device.properties[name] = {k: v for k, v in value.items() if k.startswith("CL_")}
