"""Programs, and what has been built of them for each device."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from weftcl.driver import _native, building
from weftcl.driver.building import Binary
from weftcl.driver.core.context import Context
from weftcl.driver.core.device import Device
from weftcl.driver.core.objects import Object, Table
from weftcl.driver.core.variants import Variants
from weftcl.driver.devices.storage import Storage
from weftcl.driver.errors import CLError
from weftcl.opencl import BuildStatus, Status
from weftcl.protocol.kernel import Kernel

PROGRAMS: "Table[Program]" = Table("program", Status.INVALID_PROGRAM)


class Executable:
    """A linked program on one device: its kernels' code, and its program-scope variables."""

    def __init__(self, binary: Binary, device: Device) -> None:
        self.kernels = {kernel.name: kernel for kernel in binary.kernels}
        self._binary = binary
        self._variants: dict[str, Variants] = {}
        self.variables: Storage | None = None
        if binary.variable_bytes:
            self.variables = Storage.allocate(binary.variable_bytes)
            address = device.processor.address_of(self.variables)
            _native.write(self.variables.address, binary.initial_variables(address))

    def variants(self, name: str) -> Variants:
        variants = self._variants.get(name)
        return variants or self._variants.setdefault(name, Variants(self._binary, name))


class Build(NamedTuple):
    status: int = BuildStatus.NONE
    options: str = ""
    log: str = ""
    binary: Binary | None = None
    executable: Executable | None = None

    @classmethod
    def of(cls, binary: Binary, device: Device, status: int, options: str = "") -> "Build":
        executable = Executable(binary, device) if binary.kind == "executable" else None
        return cls(status, options, binary.log, binary, executable)


class Step(NamedTuple):
    """The error codes of building, compiling or linking."""

    bad_options: int
    failure: int


class Program(Object):
    table = PROGRAMS

    def __init__(
        self,
        context: Context,
        devices: Sequence[Device],
        source: bytes | None = None,
        binaries: Sequence[Binary] = (),
    ) -> None:
        self.context = context
        self.devices = devices
        self.source = source
        self.given = dict(zip(devices, binaries, strict=False))
        self.builds = dict.fromkeys(devices, Build())
        for device, binary in self.given.items():
            self.builds[device] = Build.of(binary, device, BuildStatus.NONE)
        self.kernel_count = 0
        super().__init__(context)

    def own_device(self, device: Device) -> Device:
        """The program's device that `device` is, or is a part of."""
        for whole in device.lineage():
            if whole in self.builds:
                return whole
        raise CLError(Status.INVALID_DEVICE, f"{device.facts.name} is not a device of the program")

    def executable_on(self, device: Device) -> Executable:
        for whole in device.lineage():
            if whole in self.builds and (executable := self.builds[whole].executable):
                return executable
        sentence = f"the program has not been built for {device.facts.name}"
        raise CLError(Status.INVALID_PROGRAM_EXECUTABLE, sentence)

    def executables(self) -> list[Executable]:
        found = [build.executable for build in self.builds.values() if build.executable]
        if not found:
            raise CLError(Status.INVALID_PROGRAM_EXECUTABLE, "the program has not been built")
        return found

    def describe(self, name: str) -> Kernel:
        """A kernel, which must take the same arguments on every device."""
        found = [executable.kernels.get(name) for executable in self.executables()]
        kernel = next(filter(None, found), None)
        if kernel is None:
            raise CLError(Status.INVALID_KERNEL_NAME, f"the program has no kernel {name!r}")
        if any(other is None or _slots(other) != _slots(kernel) for other in found):
            sentence = f"kernel {name} differs between the program's devices"
            raise CLError(Status.INVALID_KERNEL_DEFINITION, sentence)
        return kernel

    def run_step(
        self, step: Step, devices: Sequence[Device], options: str, make: Callable[[Device], Binary]
    ) -> CLError | None:
        """Build for each device. Gives the first failure, so that the caller can still notify."""
        if self.kernel_count:
            raise CLError(Status.INVALID_OPERATION, "the program still has kernels")
        if any(self.builds[device].status == BuildStatus.IN_PROGRESS for device in devices):
            raise CLError(Status.INVALID_OPERATION, "the program is being built")
        failures = [self._run_step_on(step, device, options, make) for device in devices]
        return next(filter(None, failures), None)

    def _run_step_on(
        self, step: Step, device: Device, options: str, make: Callable[[Device], Binary]
    ) -> CLError | None:
        outcome = Build(BuildStatus.ERROR, options)
        try:
            self.builds[device] = Build(BuildStatus.IN_PROGRESS, options)
            outcome = Build.of(make(device), device, BuildStatus.SUCCESS, options)
        except (building.InvalidOptions, building.BuildFailure) as error:
            outcome = outcome._replace(log=str(error))
            bad_options = isinstance(error, building.InvalidOptions)
            return CLError(step.bad_options if bad_options else step.failure, _gist(outcome.log))
        finally:
            self.builds[device] = outcome
        return None


def _slots(kernel: Kernel) -> list[tuple[str, int, int]]:
    return [(argument.kind, argument.offset, argument.size) for argument in kernel.arguments]


def _gist(log: str) -> str:
    lines = log.splitlines() or ["the build failed"]
    return next((line for line in lines if "error" in line), lines[0])
