"""A GPU as a processor."""

from contextlib import suppress

from weftcl.driver.building import BuildFailure, Loaded
from weftcl.driver.building.loading import GPU_LOADERS
from weftcl.driver.devices.cuda import facts, grids, residence, transfers
from weftcl.driver.devices.cuda.card import Card
from weftcl.driver.devices.cuda.launches import Ready
from weftcl.driver.devices.cuda.library import Cuda
from weftcl.driver.devices.cuda.modules import Module
from weftcl.driver.devices.cuda.stream import GpuStream
from weftcl.driver.devices.interface import Launch, Place, Processor, Stream
from weftcl.driver.devices.storage import Storage
from weftcl.driver.errors import CLError
from weftcl.opencl import Status
from weftcl.protocol import launch as layout
from weftcl.protocol.kernel import Code, Size


class Gpu(Processor):
    def __init__(self, device: int, name: bytes) -> None:
        self._cuda = Cuda(device, name.decode(errors="surrogateescape"))
        self._card = Card(self._cuda)
        self.facts = facts.describe(self._cuda)
        self.target = facts.target_of(self._cuda)

    def wake(self) -> None:
        try:
            self._cuda.open()
        except CLError as error:
            raise CLError(Status.DEVICE_NOT_AVAILABLE, str(error)) from None
        GPU_LOADERS[self.target] = self._load_for_build

    def open_stream(self, in_order: bool, timed: bool) -> Stream:
        return GpuStream(self._card, self._card.borrow_lane(), in_order, timed)

    def address_of(self, storage: Storage) -> int:
        return residence.residence_of(storage).address_on(self._card) + storage.offset

    def copy_now(self, to: Place, source: Place, extent: Size) -> None:
        card = self._card
        ends = transfers.rectangle(to, card), transfers.rectangle(source, card)
        residence.settle(residence.claims_of_place(to, extent, writes=True), card)
        transfers.copy(card.side_lane, *ends, extent)
        card.settle()

    def choose_local_size(self, global_size: Size, code: Code) -> Size:
        if code.free_tile:
            return 1, 1, 1  # `prepare` regroups such a launch in any case.
        return grids.dividing_local_size(global_size, self.facts.compute_units)

    def prepare(self, launch: Launch) -> Ready:
        dimensions, offset, size, given = launch.range
        layout.write_sizes(launch.block, size, launch.local_size, offset, dimensions)
        if tile := launch.loaded.code.free_tile:
            cut = grids.free_grids(size, given, tile, self.facts.compute_units)
        else:
            cut = grids.grids_of_groups(size, launch.local_size)
        try:
            module = launch.loaded.on_gpus.get(self) or self._load(launch.loaded)
        except BuildFailure as failure:
            raise CLError(Status.OUT_OF_RESOURCES, str(failure)) from None
        return Ready(launch, module, cut)

    def _load(self, loaded: Loaded) -> Module:
        module = loaded.on_gpus[self] = Module(self._cuda, loaded.code)
        return module

    def _load_for_build(self, loaded: Loaded) -> None:
        """If the GPU is at fault and not the code, a launch will try again and say so."""
        with suppress(CLError):
            self._load(loaded)
