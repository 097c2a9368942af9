"""The part of a report that --device and --prop ask for."""

from collections.abc import Iterator
from typing import NamedTuple

from weftcl.report.model import Device, Platform, Report


class Selection(NamedTuple):
    devices: frozenset[tuple[int, int]] = frozenset()
    name_parts: tuple[str, ...] = ()

    @property
    def is_everything(self) -> bool:
        return not self.devices and not self.name_parts

    @property
    def has_loader(self) -> bool:
        return bool(self.name_parts) or not self.devices

    def has_property(self, name: str) -> bool:
        return not self.name_parts or any(part in name for part in self.name_parts)

    def has_platform_property(self, name: str) -> bool:
        return self.has_loader and self.has_property(name)

    def platforms(self, report: Report) -> list[tuple[int, Platform]]:
        chosen = {platform for platform, _ in self.devices}
        return [item for item in enumerate(report.platforms) if not chosen or item[0] in chosen]

    def among(self, platform: int, devices: list[Device]) -> Iterator[tuple[int, Device]]:
        return (
            (number, device)
            for number, device in enumerate(devices)
            if not self.devices or (platform, number) in self.devices
        )
