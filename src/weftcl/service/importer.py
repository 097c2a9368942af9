"""Import WeftCL's own modules straight from their bytecode.

A first build waits for nearly 200 small modules, and Python takes as long to find and open each as
to run it. One whose bytecode is missing or stale is left to Python, which also writes it anew.
"""

import marshal
import posix
import sys

TYPE_CHECKING = False  # `typing` and `importlib` would be imported the slow way.
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from importlib.util import MAGIC_NUMBER
    from types import ModuleType
else:
    from _frozen_importlib import ModuleSpec
    from _frozen_importlib_external import MAGIC_NUMBER


class Importer:
    """A finder for `sys.meta_path`, and the loader of what it finds."""

    def find_spec(
        self, name: str, path: "Sequence[str] | None", target: "ModuleType | None" = None
    ) -> ModuleSpec | None:
        if not (path and name.startswith("weftcl.")):
            return None
        stem = name.rpartition(".")[2]
        if spec := self._spec(name, path[0], stem):
            return spec
        if spec := self._spec(name, f"{path[0]}/{stem}", "__init__"):
            spec.submodule_search_locations = [f"{path[0]}/{stem}"]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        """Python makes the module."""

    def exec_module(self, module: "ModuleType") -> None:
        spec = module.__dict__["__spec__"]
        code, spec.loader_state = spec.loader_state, None
        exec(code, module.__dict__)

    def _spec(self, name: str, folder: str, stem: str) -> ModuleSpec | None:
        source = f"{folder}/{stem}.py"
        cached = f"{folder}/__pycache__/{stem}.{sys.implementation.cache_tag}.pyc"
        try:
            header = _header_for(posix.stat(source))
            with open(cached, "rb", buffering=0) as file:
                data = file.read()
        except OSError:
            return None
        if not data.startswith(header):
            return None
        code = marshal.loads(data[len(header) :])
        spec = ModuleSpec(name, self, origin=source, loader_state=code)  # type: ignore[arg-type]
        spec.has_location, spec.cached = True, cached
        return spec


def _header_for(source: posix.stat_result) -> bytes:
    """As in PEP 552: no flags, and then the source's time and size in 32 bits each."""
    fields = int(source.st_mtime) % 2**32 << 32 | source.st_size << 64
    return MAGIC_NUMBER + fields.to_bytes(12, "little")
