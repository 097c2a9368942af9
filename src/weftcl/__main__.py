"""`python -m weftcl`."""

import sys

from weftcl.cli import script

sys.exit(script())
