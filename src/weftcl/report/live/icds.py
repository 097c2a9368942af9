"""Find the drivers that a loader would load, by the rules of ocl-icd and the Khronos loader."""

import os
from pathlib import Path
from typing import NamedTuple

import weftcl

SYSTEM_VENDORS = "/etc/OpenCL/vendors"
OWN_LIBRARY = Path(weftcl.__file__).parent / "_built" / "libweftcl.so"

_LONGEST_NAME = 4096


class Icd(NamedTuple):
    file: str | None
    library: str
    """As a loader reads it: with any carriage return or space that the file has."""
    read_error: OSError | None = None
    is_registered: bool = True
    """False for WeftCL's own library, when no .icd file or variable names it."""

    def __str__(self) -> str:
        return self.file or self.library


class Search(NamedTuple):
    place: str
    icds: list[Icd]
    error: OSError | None = None
    """Why the folder could not be listed."""


def find_icds() -> Search:
    """WeftCL's own library is added, unless OCL_ICD_VENDORS chooses other drivers."""
    chosen = os.environ.get("OCL_ICD_VENDORS")
    folder = os.environ.get("OPENCL_VENDOR_PATH") or SYSTEM_VENDORS
    search = _search(chosen, folder)
    named = {os.path.realpath(icd.library) for icd in search.icds if "\0" not in icd.library}
    extra = [Icd(None, name) for name in os.environ.get("OCL_ICD_FILENAMES", "").split(":") if name]
    if not (chosen and search.icds) and OWN_LIBRARY.exists():
        extra.append(Icd(None, str(OWN_LIBRARY), is_registered=False))
    for icd in extra:
        if (path := os.path.realpath(icd.library)) not in named:
            named.add(path)
            search.icds.append(icd)
    return search


def _search(chosen: str | None, folder: str) -> Search:
    if chosen and chosen.endswith(".icd") and not os.path.isdir(chosen):
        beside = os.path.join(folder, chosen)
        return Search(chosen, [_read(beside if os.path.isfile(beside) else chosen)])
    if chosen and ".so" in os.path.basename(chosen) and not os.path.isdir(chosen):
        return Search(chosen, [Icd(None, chosen)])
    place = chosen or folder
    try:
        names = sorted(name for name in os.listdir(place) if name.endswith(".icd"))
    except OSError as error:
        return Search(place, [], error)
    return Search(place, [_read(os.path.join(place, name)) for name in names])


def _read(path: str) -> Icd:
    try:
        with open(path, "rb") as file:
            return Icd(path, os.fsdecode(file.readline(_LONGEST_NAME).removesuffix(b"\n")))
    except OSError as error:
        return Icd(path, "", error)
