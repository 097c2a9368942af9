"""Number the sites of tests, and write what they find into the launch's ledger."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from weftcl.compiler.checker.accesses import Access
from weftcl.compiler.errors import BuildError
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.types import I1, I32, I64, VOID
from weftcl.compiler.ir.values import Module, Value, constant
from weftcl.compiler.llvm.sources import Sources
from weftcl.protocol.checks import Kind, Site

SITE_BITS = 16

_NONE = constant(I32, 0)


def query(build: Builder, name: str, dimension: int | None = None) -> Value:
    """Call a work-item function, such as `get_local_id`."""
    if dimension is None:
        return build.pure_call(f"_Z{len(name)}{name}v", I64)
    return build.pure_call(f"_Z{len(name)}{name}j", I64, constant(I32, dimension))


def product(build: Builder, name: str) -> Value:
    """Multiply the results of a work-item function for the three dimensions."""
    x, y, z = (query(build, name, dimension) for dimension in range(3))
    return build.mul(build.mul(x, y), z)


class Reporter:
    def __init__(self, module: Module, ledger: Value, start: Builder) -> None:
        """`start` builds what comes before the kernel."""
        self.sites: list[Site] = []
        self._numbers: dict[tuple[Site, object], int] = {}
        self._sources = Sources(module)
        self.ledger = ledger
        self._item = [query(start, "get_global_id", dimension) for dimension in range(3)]

    def site(self, kind: Kind, place: int, key: object = 0, **fields: Any) -> int:
        """Copies of one piece of source share a site, unless their `key` differs."""
        where = self._sources.describe(place)
        return self._number(Site(kind, *where, **fields), key)

    def access_site(self, kind: Kind, access: Access, length: int = 0) -> int:
        where = self._sources.describe(access.inst.place)
        site = Site(kind, *where, access.action, access.fixed_size, access.align, length=length)
        return self._number(site, access.origin.candidates)

    def _number(self, site: Site, key: object) -> int:
        if (site, key) not in self._numbers:
            self.sites.append(site)
            self._numbers[site, key] = len(self.sites)
            if len(self.sites) >> SITE_BITS:
                raise BuildError(f"error: a kernel can have at most {2**SITE_BITS - 1} checks")
        return self._numbers[site, key]

    @contextmanager
    def when_rare(self, build: Builder, condition: Value) -> Iterator[None]:
        rare, after = build.function.new_block(), build.function.new_block()
        build.branch(condition, rare, after, likely=False)
        build.block = rare
        yield
        build.jump(after)
        build.block = after

    def report(
        self,
        build: Builder,
        site: int,
        other: tuple[Value, Value] = (_NONE, _NONE),
        where: tuple[Value, Value] = (constant(I64, 0), _NONE),
    ) -> None:
        """`other` is a site and a work-item; `where` is an offset and an allocation."""
        arguments = self.ledger, constant(I32, site), *self._item, *where, *other
        build.call("weft_report", VOID, *arguments)

    def report_access(
        self,
        build: Builder,
        kind: Kind,
        access: Access,
        other: tuple[Value, Value] = (_NONE, _NONE),
        length: int = 0,
    ) -> None:
        where = access.origin.steps_of(build, 1), access.origin.number
        self.report(build, self.access_site(kind, access, length), other, where)

    def is_in_svm(self, build: Builder, address: Value, size: Value) -> Value:
        return build.call("weft_is_in_svm", I1, self.ledger, address, size)
