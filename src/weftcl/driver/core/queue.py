"""Command queues and events."""

from collections.abc import Sequence

from weftcl.driver import settings
from weftcl.driver.core.context import Context
from weftcl.driver.core.device import Device
from weftcl.driver.core.objects import Object, Table
from weftcl.driver.devices.interface import Command
from weftcl.opencl import QueueProperty, Status

QUEUES: "Table[Queue]" = Table("command queue", Status.INVALID_COMMAND_QUEUE)
EVENTS: "Table[Event]" = Table("event", Status.INVALID_EVENT)


class Queue(Object):
    table = QUEUES

    def __init__(
        self, context: Context, device: Device, flags: int, properties: Sequence[int] = ()
    ) -> None:
        self.context = context
        self.device = device
        self.flags = flags
        self.properties = properties
        self.timed = bool(flags & QueueProperty.PROFILING_ENABLE)
        in_order = not flags & QueueProperty.OUT_OF_ORDER_EXEC_MODE_ENABLE
        self.stream = device.processor.open_stream(in_order, self.timed or bool(settings.PROFILE))
        if device.facts.is_host and not all(other.facts.is_host for other in context.devices):
            from weftcl.driver.devices.cuda.beside import BesideGpus

            self.stream = BesideGpus(self.stream)
        if settings.PROFILE:
            from weftcl.driver.profiling.commands import ProfiledStream

            self.stream = ProfiledStream(self.stream, device.facts.name)
        super().__init__(context, device)


class Event(Object):
    table = EVENTS

    def __init__(self, context: Context, queue: Queue | None, type: int, command: Command) -> None:
        self.context = context
        self.queue = queue
        self.type = type
        self.command = command
        super().__init__(queue or context)
