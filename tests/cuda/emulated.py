"""The environment in which a process finds the emulator in place of NVIDIA's driver.

python -m tests.cuda.emulated FOLDER    builds it there, for LD_LIBRARY_PATH
"""

import subprocess
import sys
from pathlib import Path

CARD = "Emulated Card"

_SOURCES = Path(__file__).with_name("emulator")


def build(folder):
    # One unit reads the standard headers once.
    unit = "".join(f'#include "{source}"\n' for source in sorted(_SOURCES.glob("*.cpp")))
    options = ["-std=c++20", "-Og", "-frounding-math", "-fPIC", "-shared", "-x", "c++", "-"]
    subprocess.run(
        ["c++", *options, "-o", folder / "libcuda.so.1"], input=unit.encode(), check=True
    )
    (folder / "vendors").mkdir(exist_ok=True)
    return {"LD_LIBRARY_PATH": folder, "OCL_ICD_VENDORS": f"{folder}/vendors/"}


def calls(function):
    """How often this process has called one of the emulator's functions, or run "blocks"."""
    import ctypes

    return ctypes.CDLL("libcuda.so.1").emulator_calls(function.encode())


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    build(Path(sys.argv[1]))
