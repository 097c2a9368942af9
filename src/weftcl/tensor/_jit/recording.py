"""The commands of one step, with its memory replaced by numbered slots."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from weftcl.tensor._dtypes import DType
from weftcl.tensor._engine.variable import Formula, Uses
from weftcl.tensor._engine.writes import prepare_to_write
from weftcl.tensor._layout import Shape
from weftcl.tensor._runtime.memory import Memory
from weftcl.tensor._runtime.runtime import Command, Runtime
from weftcl.tensor._runtime.view import View

_MOST_COMMANDS = 1 << 14
_SMALL_BYTES = 1 << 16  # of a temporary that is kept between replays, as allocating costs more
_MOST_KEPT_BYTES = 1 << 23


class Place(NamedTuple):
    """A view of a slot. In an input's slot, the offset counts from that input's first element."""

    slot: int
    dtype: DType
    shape: Shape
    strides: Shape
    offset: int

    def within(self, home: View) -> View:
        offset = self.offset + home.offset * home.dtype.itemsize // self.dtype.itemsize
        return View(home.memory, self.dtype, self.shape, self.strides, offset)


class Recorder:
    """Listens to a runtime. The first slots are those of the inputs."""

    def __init__(self, runtime: Runtime, inputs: Sequence[View]) -> None:
        self.refusal: str | None = None
        self.runtime = runtime
        self.input_count = len(inputs)
        self.sizes = [0] * len(inputs)  # of each slot, in bytes
        self.places: dict[Place | View, int] = {}  # each one's index in a replay's table
        self.commands: list[tuple[Command, list[int], list[Any]]] = []
        self.written: dict[int, None] = {}
        self._starts = [view.offset * view.dtype.itemsize for view in inputs]
        self._slots: WeakKeyDictionary[Memory, int] = WeakKeyDictionary()
        for slot, view in enumerate(inputs):
            self._slots.setdefault(view.memory, slot)

    def refuse(self, reason: str) -> None:
        self.refusal = self.refusal or reason
        self.commands.clear()

    def allocated(self, memory: Memory) -> None:
        if self.refusal is None:
            self._slots[memory] = len(self.sizes)
            self.sizes.append(memory.nbytes)

    def will_write(self, view: View) -> None:
        if self._slots.get(view.memory, self.input_count) < self.input_count:
            self.written[self.index_of(view)] = None

    def submitted(self, command: Command, views: Sequence[View], scalars: Sequence[Any]) -> None:
        if len(self.commands) >= _MOST_COMMANDS:
            self.refuse(f"it has more than {_MOST_COMMANDS:,} commands")
        if self.refusal is None:
            self.commands.append((command, [self.index_of(view) for view in views], list(scalars)))

    def index_of(self, view: View) -> int:
        slot = self._slots.get(view.memory)
        place: Place | View = view
        if view.memory.runtime is not self.runtime:
            self.refuse("it uses two devices")
        elif slot is not None:
            start = self._starts[slot] // view.dtype.itemsize if slot < self.input_count else 0
            place = Place(slot, view.dtype, view.shape, view.strides, view.offset - start)
        elif not view.memory.is_constant:
            self.refuse("it uses a tensor that comes from neither its arguments nor its names")
        return self.places.setdefault(place, len(self.places))


class _Stage(NamedTuple):
    """A command, with the allocations and views that come before it and the releases after it."""

    allocations: list[tuple[int, int]]  # (slot, bytes)
    views: list[tuple[int, Place]]
    command: Command | None
    operands: list[int]
    scalars: list[Any]
    formulas: list[tuple[int, int]]  # (index among the scalars, among the computed ones)
    releases: list[tuple[int, list[int]]]  # (slot, its views)


class Replay:
    """Runs the recorded commands on other inputs of the same layouts."""

    def __init__(self, recorder: Recorder, outputs: list[int], uses: Uses) -> None:
        self.runtime, self.outputs = recorder.runtime, outputs
        self.written = list(recorder.written)
        self.sizes, self.input_count = recorder.sizes, recorder.input_count
        self.places: list[Any] = list(recorder.places)
        self._formulas: list[Formula] = []
        self._table: list[Any] = list(recorder.places)
        self._inputs = [
            (index, place)
            for index, place in enumerate(self._table)
            if isinstance(place, Place) and place.slot < recorder.input_count
        ]
        self.stages = [
            _Stage([], [], command, operands, scalars, self._varying(scalars, uses), [])
            for command, operands, scalars in recorder.commands
        ]
        self.stages.append(_Stage([], [], None, outputs, [], [], []))
        self._plan_memory(recorder)
        self.stages = list(map(self._dedicated, self.stages))

    def scalars_for(self, numbers: Sequence[Any]) -> list[Any]:
        return [formula(numbers) for formula in self._formulas]

    def run(self, inputs: Sequence[View], computed: Sequence[Any]) -> list[View]:
        """Call with LOCK held."""
        runtime, table = self.runtime, self._table.copy()
        memories: dict[int, Memory] = {}
        submit: Callable[..., None] = runtime.submit
        for index, place in self._inputs:
            table[index] = place.within(inputs[place.slot])
        for index in self.written:
            prepare_to_write(table[index])
        for allocations, views, command, operands, scalars, formulas, releases in self.stages:
            for slot, nbytes in allocations:
                memories[slot] = Memory(runtime, nbytes)
            for index, (slot, dtype, shape, strides, offset) in views:
                table[index] = View(memories[slot], dtype, shape, strides, offset)
            if command is None:
                break
            for index, source in formulas:
                scalars[index] = computed[source]
            if command.may_fail and runtime.backlog:  # Its error belongs to this call.
                runtime.wait()
            submit(command, [table[index] for index in operands], scalars)
            for slot, indices in releases:
                del memories[slot]
                for index in indices:
                    table[index] = None
        return [table[index] for index in self.outputs]

    def _dedicated(self, stage: _Stage) -> _Stage:
        places = enumerate(self._table[index] for index in stage.operands)
        changing = [index for index, place in places if isinstance(place, Place)]
        return stage._replace(command=stage.command and stage.command.dedicated(changing))

    def _varying(self, scalars: list[Any], uses: Uses) -> list[tuple[int, int]]:
        pairs = []
        for index, scalar in enumerate(scalars):
            if id(scalar) in uses.scalars:
                pairs.append((index, len(self._formulas)))
                self._formulas.append(uses.scalars[id(scalar)][1])
        return pairs

    def _plan_memory(self, recorder: Recorder) -> None:
        """A large temporary lives from its first use to its last, as it would without a replay."""
        lives: dict[int, tuple[_Stage, _Stage, dict[int, Place]]] = {}
        for stage in self.stages:
            for index in stage.operands:
                place = self._table[index]
                if isinstance(place, Place) and place.slot >= recorder.input_count:
                    first, _, views = lives.get(place.slot, (stage, stage, {}))
                    lives[place.slot] = first, stage, views | {index: place}
        kept = 0
        for slot, (first, last, views) in lives.items():
            nbytes = recorder.sizes[slot]
            if last.command is not None and nbytes <= _SMALL_BYTES and kept < _MOST_KEPT_BYTES:
                memory, kept = Memory(self.runtime, nbytes), kept + nbytes
                for index, place in views.items():
                    self._table[index] = View(memory, *place[1:])
            else:
                first.allocations.append((slot, nbytes))
                first.views.extend(views.items())
                last.releases.append((slot, list(views)))
