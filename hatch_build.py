"""Build the driver and the built-in library, and let pyopencl's ICD loader find the platform."""

import hashlib
import os
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ICD_FILE = "pyopencl/.libs/weftcl.icd"


class NativeParts(BuildHookInterface):
    def initialize(self, version, build_data):
        self._scratch = TemporaryDirectory()
        scratch = Path(self._scratch.name)
        package = Path(self.root, "src", "weftcl")
        icd = scratch / "weftcl.icd"
        machine = _machine()
        if version == "editable":
            _build(package, package / "_built", scratch, machine, strips=False)
            icd.write_text(f"{package}/_built/libweftcl.so\n")
            build_data["force_include_editable"][str(icd)] = ICD_FILE
        else:
            built = scratch / "_built"
            _build(package, built, scratch, machine, strips=True)
            (built / "stamp").write_text(_stamp(package, built))
            icd.write_text("$ORIGIN/../../weftcl/_built/libweftcl.so\n")
            build_data["force_include"] |= {str(built): "weftcl/_built", str(icd): ICD_FILE}
        build_data["tag"] = f"py3-none-manylinux_2_28_{machine}"
        build_data["pure_python"] = False

    def finalize(self, version, build_data, artifact_path):
        self._scratch.cleanup()


def _machine():
    """Not _PYTHON_HOST_PLATFORM: pip would follow that too, and fetch a zig that cannot run."""
    here = sysconfig.get_platform().removeprefix("linux-")
    machine = os.environ.get("WEFTCL_WHEEL_MACHINE") or here
    if machine not in ("x86_64", "aarch64"):
        sys.exit(f"WeftCL runs on Linux, on x86_64 and aarch64, not on {machine}")
    return machine


def _build(package, out_dir, scratch, machine, strips):
    sys.path.insert(0, str(package.parent))
    from weftcl.compiler.builtins import build as builtins
    from weftcl.driver.build import library, toolchains

    builtins.build(out_dir)
    library.Builder(toolchains.zig(machine, strips), scratch / "driver").library(out_dir)


def _stamp(package, built):
    """A digest of all that decides what the compiler makes. It goes into the driver's version."""
    sources = [path for path in sorted(package.rglob("*")) if path.suffix in (".py", ".h")]
    state = hashlib.sha256()
    for path in [*sources, *sorted(built.glob("builtins.*"))]:
        state.update(path.name.encode() + path.read_bytes())
    return state.hexdigest()
