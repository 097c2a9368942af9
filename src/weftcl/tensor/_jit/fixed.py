"""Replaying a small step in memory that never changes, on a device in the host's memory.

Small inputs are copied in, and results are copied out. So no argument of a kernel has to be set
again, and a run of launches becomes one command buffer.
"""

import math
import weakref
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from weftcl.tensor._dtypes import uint8
from weftcl.tensor._engine.eager import array_of
from weftcl.tensor._engine.evaluation import evaluate
from weftcl.tensor._engine.tiers import CALL_WORK, Tiered
from weftcl.tensor._engine.writes import prepare_to_write
from weftcl.tensor._jit.recording import Place, Replay
from weftcl.tensor._layout import is_dense
from weftcl.tensor._runtime.command_buffer import CommandBuffer, functions_of
from weftcl.tensor._runtime.commands import HostCall, quietly
from weftcl.tensor._runtime.launch import Launch
from weftcl.tensor._runtime.memory import Memory
from weftcl.tensor._runtime.pool import Block
from weftcl.tensor._runtime.runtime import Command
from weftcl.tensor._runtime.view import View
from weftcl.tensor._tensor import Tensor, owning

_SMALL_BYTES = 1 << 16  # which are copied sooner than a kernel is given other memory
_MOST_BYTES = 1 << 22
_BRIEF_WORK = 16 * CALL_WORK


class _Stage(NamedTuple):
    command: Any  # or a function that is bound to the views
    views: list[View]
    scalars: list[Any]
    formulas: list[tuple[int, int]]


def can_be_fixed(replay: Replay) -> bool:
    """Whether all that it makes is small, and each result has dense memory to itself."""
    made = replay.sizes[replay.input_count :]
    results = [replay.places[index] for index in replay.outputs]
    return (
        replay.runtime.interprets
        and max(made, default=0) <= _SMALL_BYTES
        and sum(made) <= _MOST_BYTES
        and all(isinstance(each, Place) and each.slot >= replay.input_count for each in results)
        and all(is_dense(each.shape, each.strides) for each in results)
        and len({each.slot for each in results}) == len(results)
    )


class FixedReplay:
    """An input that is large, strided or overlaps another is used in place.

    `discard` is called when such an input is freed, so that this does not keep its block.
    """

    def __init__(
        self,
        replay: Replay,
        inputs: Sequence[View],
        are_scalars: list[bool],
        discard: Callable[..., None],
    ) -> None:
        self._runtime = runtime = replay.runtime
        runtime.wait()  # for the builds
        self._copied: list[tuple[int, Any]] = []
        self._staying: list[tuple[int, weakref.ref[Memory], Block, int]] = []
        sharers = Counter(view.memory for view in inputs)
        homes, twins = [], {}
        for slot, view in enumerate(inputs):
            if view.nbytes <= _SMALL_BYTES and view.is_dense and sharers[view.memory] == 1:
                homes.append(View.empty(runtime, view.dtype, view.shape))
                self._copied.append((slot, homes[-1].array()))
            else:
                memory = view.memory
                if memory not in twins:
                    twins[memory] = Memory(runtime, memory.nbytes, Block.over(memory.block.host))
                homes.append(View(twins[memory], view.dtype, view.shape, view.strides, view.offset))
                self._staying.append(
                    (slot, weakref.ref(memory, discard), memory.block, view.offset)
                )
        homes += [View.empty(runtime, uint8, (size,)) for size in replay.sizes[len(inputs) :]]
        table = [
            each.within(homes[each.slot]) if isinstance(each, Place) else each
            for each in replay.places
        ]
        self._written = [replay.places[index] for index in replay.written]
        written = {place.slot for place in self._written}
        self._returned = [(slot, array) for slot, array in self._copied if slot in written]
        results = zip(replay.outputs, are_scalars, strict=True)
        self._results = [(table[index].array(), is_scalar) for index, is_scalar in results]
        self._computed: list[Any] = []
        self._stages = _with_host_work_bound(
            [
                _Stage(command.dedicated(()), [table[n] for n in operands], list(scalars), formulas)
                for _, _, command, operands, scalars, formulas, _ in replay.stages
                if command is not None
            ]
        )
        self._bind()

    def run(self, inputs: Sequence[Tensor], computed: Sequence[Any]) -> list[Tensor] | None:
        """None if an input that is used in place has changed. Call with LOCK held."""
        runtime = self._runtime
        for place in self._written:
            prepare_to_write(place.within(evaluate(inputs[place.slot])))
        for slot, memory, block, offset in self._staying:
            view = evaluate(inputs[slot])
            if (
                view.memory is not memory()
                or view.memory.block is not block
                or view.offset != offset
            ):
                return None
        for slot, array in self._copied:
            array[...] = array_of(inputs[slot])
        if runtime.queued or runtime.backlog:
            runtime.wait()
        if runtime.queue is not self._queue or any(each.compiled for each in self._interpreted):
            self._bind()
        self._computed[:] = computed
        try:
            quietly(self._act)
        finally:
            runtime.finish()
            for slot, array in self._returned:
                array_of(inputs[slot])[...] = array
        return [
            owning(array[()] if is_scalar else array.copy(), runtime)
            for array, is_scalar in self._results
        ]

    def _act(self) -> None:
        for action in self._actions:
            action()

    def _bind(self) -> None:
        """Make the actions from the best commands that there are now."""
        self._queue = self._runtime.queue
        stages = [
            stage._replace(command=getattr(stage.command, "compiled", None) or stage.command)
            for stage in self._stages
        ]
        self._interpreted = [each.command for each in stages if isinstance(each.command, Tiered)]
        self._actions: list[Callable[[], Any]] = []
        has_buffers = functions_of(self._runtime.device.cl_device) is not None

        def kind_of(stage: _Stage) -> str:
            if not isinstance(stage.command, Command):
                return "bound"
            is_batched = has_buffers and type(stage.command) is Launch and not stage.formulas
            return "batched" if is_batched else "other"

        for kind, group in groupby(stages, kind_of):
            if kind == "bound":
                self._actions += [self._runtime.finish, *(stage.command for stage in group)]
            elif kind == "batched":
                launches = [command.bound(views, scalars) for command, views, scalars, _ in group]
                self._actions.append(CommandBuffer(self._runtime, launches).enqueue)
            else:
                self._actions += [self._action(*stage) for stage in group]

    def _action(
        self, command: Command, views: list[View], scalars: list[Any], formulas: Any
    ) -> Callable[[], Any]:
        if not formulas:
            if isinstance(command, Tiered):
                command.fix(views, scalars)
            return partial(command.run, views, scalars)

        computed = self._computed

        def action() -> None:
            for index, source in formulas:
                scalars[index] = computed[source]
            command.run(views, scalars)

        return action


def _with_host_work_bound(stages: list[_Stage]) -> list[_Stage]:
    """Library calls become plain functions, and so do brief chains between them.

    Kernels there would wake the device's threads, which then take the cores from BLAS's.
    """

    def work_of(stage: _Stage) -> float:
        is_plain = isinstance(stage.command, Tiered) and not stage.formulas
        return stage.command.plain_work if is_plain else math.inf

    runs = [list(run) for _, run in groupby(stages, lambda each: type(each.command) is HostCall)]
    result = []
    for run in runs:
        is_brief = len(runs) > 1 and sum(map(work_of, run)) <= _BRIEF_WORK
        is_bound = is_brief or type(run[0].command) is HostCall
        result += [
            stage._replace(command=stage.command.bind(stage.views, stage.scalars))
            if is_bound
            else stage
            for stage in run
        ]
    return result
