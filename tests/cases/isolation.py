"""The start of a case's process. It imports little, and pyopencl only with the case."""

import importlib
from unittest import SkipTest


def run_case(module, name):
    """Returns the reason if the case is skipped."""
    try:
        getattr(importlib.import_module(f"{__package__}.{module}"), name)()
    except SkipTest as reason:
        return str(reason)
    return None
