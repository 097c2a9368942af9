"""What NumPy keeps under `numpy.lib`."""

from weftcl.tensor.lib import stride_tricks

__all__ = ["stride_tricks"]
