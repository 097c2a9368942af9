"""`python -m weftcl`."""

import sys

from weftcl.cli import main

sys.exit(main())
