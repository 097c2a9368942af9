"""Rebuild the driver in a checkout."""

import sys
from argparse import ArgumentParser
from pathlib import Path
from subprocess import CalledProcessError

from weftcl.driver.build import library, toolchains

parser = ArgumentParser(prog="python -m weftcl.driver.build", description=__doc__)
parser.add_argument("paths", nargs="*", type=Path, help="only compile these files or folders")
paths = [path.resolve() for path in parser.parse_args().paths]
package = library.DRIVER.parent
builder = library.Builder(toolchains.zig(), package.parents[1] / "build" / "driver")
try:
    if paths:
        builder.compile(paths)
    else:
        builder.library(package / "_built")
except CalledProcessError:
    sys.exit(1)
