"""Launches, packed once in the layout of `Grid` in native/module_cuda.c."""

from math import prod
from struct import Struct, pack

from weftcl.driver import _native
from weftcl.driver.devices.cuda.card import Card
from weftcl.driver.devices.cuda.grids import Grid
from weftcl.driver.devices.cuda.lanes import Lane
from weftcl.driver.devices.cuda.modules import Module
from weftcl.driver.devices.cuda.residence import claims_of_launch
from weftcl.driver.devices.interface import Launch
from weftcl.driver.devices.storage import Storage
from weftcl.protocol import launch as layout
from weftcl.protocol.features import PRINTF_BUFFER_BYTES
from weftcl.protocol.grid import FIRST_GROUP_BYTES
from weftcl.protocol.printf import SLOT_BYTES

_HEAD = Struct("=2Q7I4x3Q")
"""Function, meter, blocks, threads and shared memory; the first group. The launch block follows."""


class Ready:
    """A launch that any number of commands can issue."""

    is_on_host = False

    def __init__(self, launch: Launch, module: Module, grids: list[Grid]) -> None:
        code = launch.loaded.code
        self.launch = launch
        self.meter = launch.meter
        self.prints = bool(code.printf_calls)
        self.claims = claims_of_launch(launch)
        self.residences = [claim.residence for claim in self.claims]
        self._module = module
        self._grids = grids
        self._shared_bytes = launch.local_argument_bytes + code.item_bytes * prod(launch.local_size)
        module.allow_shared(self._shared_bytes)
        if not module.offsets:
            slots = [_HEAD.size + argument.offset for argument in launch.kernel.arguments]
            places = _HEAD.size, _HEAD.size - FIRST_GROUP_BYTES, *slots
            module.offsets = pack(f"={len(places)}I", *places)
        self._packed = self.pack(launch.block)

    def pack(self, block: bytearray) -> list[bytes]:
        function, meter, shared = self._module.function, self.meter.address, self._shared_bytes
        return [
            _HEAD.pack(function, meter, *blocks, *threads, shared, *first) + block
            for blocks, threads, first in self._grids
        ]

    def action(self, lane: Lane, packed: list[bytes] | None = None) -> None:
        cuda = lane.cuda
        for grid in packed or self._packed:
            if code := _native.cuda_launch(cuda.context, lane.handle, grid, self._module.offsets):
                raise cuda.error(f"launching {self.launch.kernel.name}", code)
        lane.meters.add(self.meter)


class Printout:
    """One launch of a kernel that calls printf, and its buffer."""

    def __init__(self, ready: Ready, card: Card) -> None:
        self._ready = ready
        self._card = card
        self._buffer = card.allocate(PRINTF_BUFFER_BYTES)

    def launch(self, lane: Lane) -> None:
        block, address = self._ready.launch.block.copy(), self._buffer.address
        block[layout.PRINTF_BUFFER : layout.PRINTF_BUFFER + 8] = address.to_bytes(8, "little")
        lane.cuda.call("cuMemsetD8Async", address, 0, SLOT_BYTES, lane.handle)
        self._ready.action(lane, self._ready.pack(block))

    def flush(self, lane: Lane) -> None:
        from weftcl.driver import printf

        output = Storage.allocate(PRINTF_BUFFER_BYTES)
        self._card.copy_now(output.address, self._buffer.address, SLOT_BYTES)
        used = min(SLOT_BYTES + _native.read_word(output.address), output.size)
        self._card.copy_now(output.address, self._buffer.address, used)
        calls = self._ready.launch.loaded.code.printf_calls
        printf.flush(calls, _native.view(output.address, output.size))
