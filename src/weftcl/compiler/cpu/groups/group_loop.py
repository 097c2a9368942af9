"""The function that the thread pool calls: it runs a range of work-groups, region by region.

`protocol/launch.py` has its signature. It only unpacks the launch block and calls a second
function, whose parameters can tell LLVM which pointers do not overlap.
"""

import re
from collections.abc import Sequence

from weftcl.compiler.cpu.groups.item_loops import ItemLoops, PrivateMemory
from weftcl.compiler.cpu.groups.split_regions import FINISHED
from weftcl.compiler.cpu.plan import Plan
from weftcl.compiler.cpu.tune.tally_atomics import Tally, clear_table, merge_table
from weftcl.compiler.cpu.vectorize.widen.shared_accesses import SharedAccesses
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.edges import add_incoming
from weftcl.compiler.ir.types import I32, I64, PTR, VOID, round_up
from weftcl.compiler.ir.values import Block, Function, Parameter, Value, constant
from weftcl.protocol import launch
from weftcl.protocol.kernel import Kernel

_MAX_STACK_BYTES = 32 * 1024
_LOCAL_PADDING = 128
"""A `Lookup` may read two vectors from an array's last element on."""
_LAUNCH = "noalias readonly align 128 dereferenceable(%d)"


class GroupLoop:
    def __init__(self, kernel: Kernel, plan: Plan, accesses: SharedAccesses | None) -> None:
        self.accesses = accesses
        self.kernel, self.plan, self.inputs = kernel, plan, plan.inputs
        self.local_bytes = round_up(plan.inputs.local_bytes, 128)
        self.local_bytes += 0 if plan.setting.is_free else _LOCAL_PADDING
        self.tables: dict[Tally, int] = {}
        for tally in plan.tallies:
            self.tables[tally] = self.local_bytes
            self.local_bytes += round_up(tally.most_bytes, 128)
        vectors = max(versions.usual.tile.vectors for versions in plan.versions)
        self.has_barriers = len(plan.versions) > 1
        tile_bytes = 0 if self.has_barriers else vectors * plan.lanes.width * plan.item_bytes
        on_stack = tile_bytes <= _MAX_STACK_BYTES and not plan.inputs.asks_address_space
        self.stack_bytes = tile_bytes if on_stack else 0
        self.group_bytes = self.local_bytes + round_up(tile_bytes - self.stack_bytes, 128)
        self.item_bytes = plan.item_bytes if self.has_barriers else 0

        self.first, self.end = Parameter(I64), Parameter(I64)
        self.private = Parameter(PTR, "noalias align 128")
        symbol = "weftcl_" + re.sub(r"\W", "_", kernel.name, flags=re.ASCII)
        self.body = Function(f"{symbol}.groups", attributes="noinline")
        self.entry = Function(symbol, linkage="")
        self._build_entry()
        self._build_body()

    def _build_entry(self) -> None:
        block, first, end, arena = self.entry.parameters = [
            Parameter(t) for t in (PTR, I64, I64, PTR)
        ]
        build, inputs = Builder(self.entry), self.inputs
        variables = build.gep(arena, _field(build, block, launch.LOCAL_ARGUMENT_BYTES))
        private = build.gep(variables, self.local_bytes)
        items: Value = constant(I64, 1)
        for dim, padding in enumerate((self.plan.lanes.width, 1, 1)):
            size = build.add(_field(build, block, launch.LOCAL_SIZE, dim), padding - 1)
            items = build.mul(items, build.binary("and", size, -padding))
        private_bytes = build.mul(items, self.item_bytes)
        passed: dict[Parameter, Value] = {
            inputs.launch: block,
            self.first: first,
            self.end: end,
            self.private: private,
            inputs.arena: arena,
            inputs.local_end: private,
            inputs.arena_end: build.gep(build.gep(variables, self.group_bytes), private_bytes),
        }
        inputs.launch.attributes = _LAUNCH % launch.HEADER_BYTES
        for variable, offset in inputs.local_variables.items():
            passed[variable] = build.cast(
                "addrspacecast", build.gep(variables, offset), variable.type
            )
            variable.attributes = "noalias align 64"
        for argument, parameter in zip(self.kernel.arguments, self.plan.parameters, strict=True):
            slot = build.gep(block, argument.offset)
            if argument.kind == "local":
                memory = build.gep(arena, build.load(I64, slot))
                passed[parameter] = build.cast("addrspacecast", memory, parameter.type)
                parameter.attributes = "noalias align 128"
            elif argument.kind in ("image", "value") and parameter.type is PTR:
                passed[parameter] = slot
                parameter.attributes = f"noalias readonly dereferenceable({argument.size})"
            else:
                passed[parameter] = build.load(parameter.type, slot, 1)
        for tally, offset in self.tables.items():
            table = build.cast("addrspacecast", build.gep(variables, offset), tally.table.type)
            run = build.mul(items, build.binary("sub", end, first))
            passed |= {tally.table: table, tally.size: clear_table(build, tally, table, run)}
        self.body.parameters = list(passed)
        build.call(self.body.name, VOID, *passed.values())
        for tally in self.tables:
            merge_table(build, tally, passed)
        build.ret()

    def _build_body(self) -> None:
        build, block = Builder(self.body), self.inputs.launch
        counts = [_field(build, block, launch.GROUP_COUNT, dim) for dim in range(3)]
        layer = build.binary("udiv", self.first, counts[0])
        starts = [
            build.binary("urem", self.first, counts[0]),
            build.binary("urem", layer, counts[1]),
            build.binary("udiv", layer, counts[1]),
        ]
        before = build.block
        with build.count(self.first, self.end):
            ids = [build.phi(I64, (start, before)) for start in starts]
            self._run_group(build, ids)
            carry: Value = constant(I64, 1)
            following = []
            for group, count in zip(ids, counts, strict=True):
                stepped = build.add(group, carry)
                wraps = build.icmp("eq", stepped, count)
                following.append(build.select(wraps, constant(I64, 0), stepped))
                carry = build.resize(wraps, I64)
            for group, value in zip(ids, following, strict=True):
                add_incoming(group, value, build.block)
        build.ret()

    def _facts(self, build: Builder, dim: int, group: Value) -> dict[str, Value]:
        """The answers to a group's queries along one dimension."""
        block, known = self.inputs.launch, self.plan.local_size
        items, offset = (
            _field(build, block, field, dim) for field in (launch.GLOBAL_SIZE, launch.GLOBAL_OFFSET)
        )
        full = constant(I64, known[dim]) if known else _field(build, block, launch.LOCAL_SIZE, dim)
        before = build.mul(group, full, "nuw nsw")
        left = build.binary("sub", items, before)
        facts = {
            "group_id": group,
            "group_start": build.add(before, offset, "nuw"),
            "group_count": _field(build, block, launch.GROUP_COUNT, dim),
            "global_size": items,
            "global_offset": offset,
            "enqueued_local_size": full,
            "local_size": full if known else build.extreme("umin", full, left),
        }
        type = self.inputs.index_type
        return {name: build.cast("trunc", value, type, "nuw nsw") for name, value in facts.items()}

    def _run_group(self, build: Builder, ids: Sequence[Value]) -> None:
        plan, regions = self.plan, self.plan.regions
        facts = [self._facts(build, dim, group) for dim, group in enumerate(ids)]
        shared: dict[Value, Value] = {
            parameter: facts[dim][name]
            for (name, dim), parameter in self.inputs.queries.items()
            if name != "local_id"
        }
        sizes = [each["local_size"] for each in facts]
        one = constant(sizes[0].type, 1)
        if plan.lanes.dimensions:
            sizes = [
                one if dim in plan.flat_dimensions else sizes[dim] for dim in plan.lanes.dimensions
            ]
        else:
            sizes = [build.mul(build.mul(sizes[0], sizes[1]), sizes[2]), one, one]
        for cell in regions.cells:
            shared[cell.address] = build.alloca(cell.value.type.size, cell.value.type.align)
        following = shared[regions.next_region] = build.alloca(4, 4)
        start = build.alloca(self.stack_bytes, 128) if self.stack_bytes else self.private
        memory = PrivateMemory(start, plan.item_bytes, self.has_barriers)

        entries = [build.function.new_block() for _ in regions.regions]
        done = build.function.new_block()
        build.jump(entries[0])
        for build.block, region, versions in zip(
            entries, regions.regions, plan.versions, strict=True
        ):
            for cell in region.reads:
                shared[cell.value] = build.load(cell.value.type, shared[cell.address])
            if len(region.successors) > 1:
                build.store(constant(I32, FINISHED), following)
            ItemLoops(build, plan.setting, sizes, memory, shared, self.accesses).run(versions)
            targets = {n: done if n == FINISHED else entries[n] for n in region.successors}
            _dispatch(build, build.load(I32, following), targets or {FINISHED: done})
        build.block = done


def _dispatch(build: Builder, number: Value, targets: dict[int, Block]) -> None:
    (_, otherwise), *tested = targets.items()
    for key, target in tested:
        rest = build.function.new_block()
        build.branch(build.icmp("eq", number, key), target, rest)
        build.block = rest
    build.jump(otherwise)


def _field(build: Builder, block: Value, offset: int, dim: int = 0) -> Value:
    return build.load(I64, build.gep(block, offset + 8 * dim))
