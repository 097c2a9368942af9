"""A stamp says who made an access and when: 64 bits of work-item, epoch and site, from the top.

A work-item's epoch counts the barriers that it has passed. Two accesses are concurrent unless they
are by one work-item, or by one work-group in different epochs. An empty cell is 0.
"""

from weftcl.compiler.checker.barriers import GLOBAL_FENCE, LOCAL_FENCE
from weftcl.compiler.checker.reporter import SITE_BITS, product, query
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.types import I32, I64
from weftcl.compiler.ir.values import Value, constant
from weftcl.protocol.launch import MAX_SUB_GROUP_SIZE


class LocalStamps:
    fence, item_shift = LOCAL_FENCE, 48

    def __init__(self, start: Builder, in_step: int) -> None:
        """Runs of `in_step` work-items are taken not to race with each other."""
        self._in_step = in_step
        self._last_epoch = (1 << self.item_shift - SITE_BITS) - 1
        self._epoch = start.alloca(8, 8)
        start.store(constant(I64, 1), self._epoch)
        self._item = query(start, "get_local_linear_id")

    def pass_barrier(self, build: Builder, fences: Value) -> None:
        step = build.resize(build.icmp("ne", build.binary("and", fences, self.fence), 0), I64)
        following = build.add(build.load(I64, self._epoch), step)
        last = constant(I64, self._last_epoch)
        build.store(build.pure_call("llvm.umin", I64, following, last), self._epoch)

    def make(self, build: Builder, site: int) -> Value:
        epoch = build.binary("shl", build.load(I64, self._epoch), SITE_BITS)
        item = build.binary("shl", self._item, self.item_shift)
        return build.binary("or", item, build.binary("or", epoch, site))

    def is_concurrent(self, build: Builder, stamp: Value) -> Value:
        difference = build.binary("xor", stamp, self.make(build, 0))
        epochs = build.binary("and", difference, self._last_epoch << SITE_BITS)
        is_other = build.icmp("uge", difference, self._in_step << self.item_shift)
        return build.binary("and", build.icmp("eq", epochs, 0), is_other)

    def site_and_item(self, build: Builder, stamp: Value) -> tuple[Value, Value]:
        site = build.binary("and", stamp, (1 << SITE_BITS) - 1)
        item = build.binary("lshr", stamp, self.item_shift)
        return build.resize(site, I32), build.resize(item, I32)


class GlobalStamps(LocalStamps):
    """Work-items are numbered group by group, and each group starts a new sub-group."""

    fence, item_shift = GLOBAL_FENCE, 32

    def __init__(self, start: Builder, in_step: int) -> None:
        super().__init__(start, in_step)
        items = start.add(product(start, "get_enqueued_local_size"), MAX_SUB_GROUP_SIZE - 1)
        self._group_items = start.binary("and", items, -MAX_SUB_GROUP_SIZE)
        group: Value = constant(I64, 0)
        for dimension in (2, 1, 0):
            group = start.mul(group, query(start, "get_num_groups", dimension))
            group = start.add(group, query(start, "get_group_id", dimension))
        self._first = start.mul(group, self._group_items)
        self._item = start.add(self._first, self._item)

    def is_concurrent(self, build: Builder, stamp: Value) -> Value:
        in_group = build.binary("sub", build.binary("lshr", stamp, self.item_shift), self._first)
        is_far = build.icmp("uge", build.binary("and", in_group, 2**32 - 1), self._group_items)
        is_far = build.binary("and", is_far, build.icmp("ne", stamp, 0))
        still_counts = build.icmp("ne", build.load(I64, self._epoch), self._last_epoch)
        is_near = build.binary("and", still_counts, super().is_concurrent(build, stamp))
        return build.binary("or", is_far, is_near)
