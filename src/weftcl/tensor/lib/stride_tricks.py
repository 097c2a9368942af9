"""Views whose elements overlap."""

from weftcl.tensor._functions.manipulation import sliding_window_view

__all__ = ["sliding_window_view"]
