"""The CPU as a processor: its facts, and how a launch becomes work for the pool."""

from collections.abc import Callable
from functools import partial
from struct import Struct

from weftcl.driver import _native, settings
from weftcl.driver.devices.cpu import grouping, machine, work
from weftcl.driver.devices.cpu.stream import CpuStream, Epilogue, Prepared
from weftcl.driver.devices.interface import INTERRUPTED, Facts, Launch, Place, Processor, Stream
from weftcl.driver.devices.storage import Storage
from weftcl.driver.errors import CLError
from weftcl.driver.identity import cpu_info, host_target, host_vector_bytes
from weftcl.opencl import DeviceType, Status, SvmCapability
from weftcl.protocol import features
from weftcl.protocol import launch as layout
from weftcl.protocol.kernel import Code, Size

_WORD = Struct("=Q")
_PCI_VENDORS = {"GenuineIntel": 0x8086, "AuthenticAMD": 0x1022, "ARM": 0x13B5}


class Cpu(Processor):
    def __init__(self, facts: Facts | None = None) -> None:
        if facts is None:
            facts = _describe_machine()
            _native.set_thread_count(facts.compute_units)
        self.facts = facts
        self.target = host_target()

    def partition(self, compute_units: int) -> Processor:
        return Cpu(self.facts._replace(compute_units=compute_units))

    def open_stream(self, in_order: bool, timed: bool) -> Stream:
        return CpuStream(self.facts.compute_units, in_order, timed)

    def address_of(self, storage: Storage) -> int:
        return storage.address

    def copy_now(self, to: Place, source: Place, extent: Size) -> None:
        command = self.open_stream(in_order=True, timed=False).copy(to, source, extent, ())
        if command.wait() == INTERRUPTED:
            command.cancel()

    def choose_local_size(self, global_size: Size, code: Code) -> Size:
        if code.free_tile:
            return 1, 1, 1  # `prepare` regroups such a launch in any case.
        return grouping.dividing_local_size(global_size, code.width, self.facts.compute_units)

    def prepare(self, launch: Launch) -> Prepared:
        if launch.loaded.code.printf_calls or launch.equip:
            return Prepared(partial(self._describe_one_run, launch), launch)
        return Prepared(self._describe(launch, launch.block), launch)

    def _describe(self, launch: Launch, block: bytearray) -> bytes:
        code, threads = launch.loaded.code, self.facts.compute_units
        dimensions, offset, size, _ = launch.range
        local = launch.local_size
        if code.free_tile:
            choose = grouping.free_local_size if code.is_loop_free else grouping.spread_local_size
            local = choose(size, code.free_tile, threads)
        groups = layout.write_sizes(block, size, local, offset, dimensions)
        arena = layout.arena_bytes(code, local, launch.local_argument_bytes)
        if arena > self.facts.memory_bytes:
            raise CLError(
                Status.OUT_OF_RESOURCES,
                f"a work-group of {launch.kernel.name} needs {arena} bytes of private memory, "
                f"and the device has {self.facts.memory_bytes}",
            )
        threads = min(threads, self.facts.memory_bytes // max(arena, 1))
        return work.kernel(launch, groups, threads, arena, block)

    def _describe_one_run(self, launch: Launch) -> tuple[bytes, Epilogue]:
        block, calls = launch.block.copy(), launch.loaded.code.printf_calls
        afterwards = [_equip_printing(calls, block)] if calls else []
        if launch.equip:
            afterwards.append(launch.equip(block))

        def epilogue(status: int) -> int:
            for step in afterwards:
                step()
            return status

        return self._describe(launch, block), epilogue


def _equip_printing(
    calls: tuple[tuple[bytes, tuple[str, ...]], ...], block: bytearray
) -> Callable[[], None]:
    from weftcl.driver import printf

    output = Storage.allocate(features.PRINTF_BUFFER_BYTES)
    _native.write_word(output.address, 0)
    _WORD.pack_into(block, layout.PRINTF_BUFFER, output.address)
    return lambda: printf.flush(calls, _native.view(output.address, output.size))


def _describe_machine() -> Facts:
    info = cpu_info()
    vendor = info.get("vendor_id", "ARM")
    memory = machine.usable_memory()
    cache_bytes, cache_line_bytes = machine.last_cache()
    items = layout.MAX_GROUP_ITEMS
    return Facts(
        type=DeviceType.CPU,
        name=_native.cpu_name().decode(errors="surrogateescape"),
        vendor=vendor,
        vendor_id=_PCI_VENDORS.get(vendor, 0),
        compute_units=settings.THREADS or machine.usable_cores(),
        clock_mhz=machine.clock_mhz(info),
        memory_bytes=memory,
        max_allocation_bytes=memory // 2,
        max_constant_bytes=min(memory // 2, 128 * 2**20),
        cache_bytes=cache_bytes,
        cache_line_bytes=cache_line_bytes,
        local_bytes=512 * 1024,
        max_argument_bytes=4096,
        max_group_items=items,
        max_local_size=(items, items, items),
        sub_group_size=layout.SUB_GROUP_SIZE,
        lanes=host_vector_bytes() // 4,
        vector_bytes=host_vector_bytes(),
        has_fma="fma" in info.get("flags", "fma").split(),
        features=features.CPU,
        svm_capabilities=SvmCapability.COARSE_GRAIN_BUFFER
        | SvmCapability.FINE_GRAIN_BUFFER
        | SvmCapability.ATOMICS,
        is_host=True,
        extra_queries={},
    )
