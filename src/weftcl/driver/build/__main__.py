"""Rebuild the driver in a checkout."""

import sys
from argparse import ArgumentParser
from pathlib import Path
from subprocess import CalledProcessError

from weftcl.driver.build import library

parser = ArgumentParser(prog="python -m weftcl.driver.build", description=__doc__)
parser.add_argument("paths", nargs="*", type=Path, help="only compile these files or folders")
paths = [path.resolve() for path in parser.parse_args().paths]
package = library.DRIVER.parent
scratch, toolchain = package.parents[1] / "build" / "driver", library.zig(symbols=True)
try:
    if paths:
        chosen = [each for each in library.sources() if any(map(each.is_relative_to, paths))]
        library.generate(scratch)
        library.Compiler(toolchain, scratch).compile_all(chosen)
    else:
        print(library.build(package / "_built", scratch, toolchain))
except CalledProcessError:
    sys.exit(1)
