"""Give checked code its hidden arguments: the bounds of each pointer, shadows, and a ledger."""

from collections.abc import Sequence
from functools import lru_cache, partial
from struct import Struct
from typing import TYPE_CHECKING, Any

from weftcl.driver import settings
from weftcl.driver.checking import ledger, log
from weftcl.driver.checking.wording import Bounds, Scene
from weftcl.driver.core.binding import Binding, SvmPointer
from weftcl.driver.core.device import Device
from weftcl.driver.core.program import Executable
from weftcl.driver.devices.interface import Launch, Range
from weftcl.opencl import MemFlag
from weftcl.protocol import checks
from weftcl.protocol import launch as layout

if TYPE_CHECKING:
    from weftcl.driver.core.kernel import Kernel

_WORD = Struct("=Q")
_IMAGE = Struct(layout.IMAGE_FORMAT)
_add_hidden_arguments = lru_cache(maxsize=256)(checks.add_hidden_arguments)
_read_sites = lru_cache(maxsize=256)(checks.Sites.from_json)


class CheckedBinding(Binding):
    def __init__(
        self, kernel: "Kernel", values: Sequence[Any], device: Device, executable: Executable
    ) -> None:
        super().__init__(kernel, values, device, executable)
        self._checked, self._extents = _add_hidden_arguments(self._description)
        self._block += bytes(self._checked.launch_bytes - len(self._block))
        self._bounds = {index: self._bounds_of(index) for index in self._extents}
        for index, (before, readable, writable, _) in self._extents.items():
            bounds = self._bounds[index]
            after = bounds.size - bounds.before
            numbers = bounds.before, after, -bounds.before if bounds.is_read_only else after
            for hidden, number in zip((before, readable, writable), numbers, strict=True):
                self._set(hidden, number % 2**64)
                self._integers.append((hidden, number % 2**64))

    def launch(self, range_: Range) -> tuple[Launch, int]:
        launch, expiry = super().launch(range_)
        sites = _read_sites(launch.loaded.code.check_sites)
        shadowed = {
            each.argument: each
            for each in sites.allocations
            if each.argument in self._extents and each.cell_bytes
        }
        self._place_local_shadows(shadowed)
        images = {
            index: _IMAGE.unpack_from(self._block, self._description.arguments[index].offset)[3:7]
            for index, _, _ in self._formats
        }
        name = self._description.name
        scene = Scene(name, sites, self._bounds, images, range_, launch.local_size)
        needs = ledger.Needs(
            self._checked.arguments[len(self._values)].offset,
            self._kernel.context.svm.spans(),
            self._global_shadows(shadowed),
        )
        log.note_kernel(scene.kernel, sites.omission)
        equip = partial(ledger.equip, scene, needs)
        return launch._replace(local_argument_bytes=self._local_bytes, equip=equip), expiry

    def _set(self, hidden: int, number: int) -> None:
        _WORD.pack_into(self._block, self._checked.arguments[hidden].offset, number)

    def _bounds_of(self, index: int) -> Bounds:
        value = self._values[index]
        if self._description.arguments[index].kind == "local":
            return Bounds(value)
        storage = self._storages.get(index)
        if isinstance(value, SvmPointer):  # It may point just past the end.
            storage = storage or self._kernel.context.svm.find(value - 1)
        if storage is None:
            return Bounds(0, address=value)
        before = value - storage.address if isinstance(value, SvmPointer) else 0
        # Real programs rely on such writes, and could be checked no further without them.
        is_excused = log.is_ignored("read-only-write", self._description.name)
        is_read_only = bool(storage.flags & MemFlag.READ_ONLY) and not is_excused
        return Bounds(storage.size, before, storage.address, is_read_only)

    def _place_local_shadows(self, shadowed: dict[int, checks.Allocation]) -> None:
        for index, allocation in shadowed.items():
            if allocation.space == "local":
                size = checks.shadow_bytes(self._bounds[index].size, allocation)
                self._set(self._extents[index].shadow, self._word(index, "local", size))
        _WORD.pack_into(self._block, layout.LOCAL_ARGUMENT_BYTES, self._local_bytes)

    def _global_shadows(self, shadowed: dict[int, checks.Allocation]) -> list[ledger.Shadow]:
        """Arguments that are the same buffer share one. A buffer that none writes needs none."""
        alike: dict[tuple[int | None, int, int], list[int]] = {}
        for index, allocation in shadowed.items():
            bounds = self._bounds[index]
            if allocation.space != "local" and bounds.size:
                key = bounds.address, bounds.size, allocation.granule
                alike.setdefault(key, []).append(index)
        return [
            ledger.Shadow(
                checks.shadow_bytes(size, shadowed[indices[0]]),
                [self._checked.arguments[self._extents[index].shadow].offset for index in indices],
            )
            for (_, size, _), indices in alike.items()
            if any(shadowed[index].is_written for index in indices)
        ]

    def _is_large(self, range_: Range) -> bool:
        factor = checks.LARGEST_CELL_BYTES if settings.CHECK == "races" else 1
        largest = max((bounds.size for bounds in self._bounds.values()), default=0)
        return super()._is_large(range_) or factor * largest >= layout.SMALL_LIMIT
