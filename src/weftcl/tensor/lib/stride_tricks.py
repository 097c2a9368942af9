"""Views whose elements overlap."""

from weftcl.tensor._functions.manipulation import as_strided, sliding_window_view

__all__ = ["as_strided", "sliding_window_view"]
