"""Choosing between a replay, a new recording and a plain call."""

import functools
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, ParamSpec, TypeVar

import numpy as np

from weftcl.tensor._engine.evaluation import evaluate
from weftcl.tensor._engine.pending import evaluate_all
from weftcl.tensor._engine.variable import Uses, Variable
from weftcl.tensor._jit.fixed import FixedReplay, can_be_fixed
from weftcl.tensor._jit.recording import Recorder, Replay
from weftcl.tensor._jit.surroundings import CONSTANTS, Surroundings, Unreplayable, is_same
from weftcl.tensor._layout import dense_strides
from weftcl.tensor._runtime.device import get_device
from weftcl.tensor._runtime.runtime import LOCK, RUNTIMES
from weftcl.tensor._tensor import Tensor, wrap

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_NUMBERS = (int, float, complex, np.number)
_RECORDER, _EXPOSURES = attrgetter("recorder"), attrgetter("exposures")
_MOST_SIGNATURES = 64
_MOST_RECORDINGS = 8  # for one signature
_CREDIT = 64  # Each recording spends some, and each replay earns one back.
_RECORDING_COST = 4
_FIXED_AFTER = 3  # replays


def jit(step: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Record the commands of a function once for each layout of its arguments, and replay them.

    The results and the writes to tensors are those of calling the function, except that kernels
    may round small tensors otherwise than NumPy does. Where a replay could differ in more, the
    function is simply called, and the attribute `refusal` says why.
    """
    recordings: dict[Any, list[_Recording] | None] = {}
    credit = _CREDIT

    @functools.wraps(step)
    def stepper(*arguments: Any, **options: Any) -> Any:
        nonlocal credit
        with LOCK:
            call = _Call(arguments, options)
            known = recordings.get(call.signature, ()) if call.is_fit else None
            for recording in known or ():
                if (found := recording.inputs_for(call)) is not None:
                    credit += credit < _CREDIT
                    return recording.replay(call, *found)
            if known is not None and credit >= _RECORDING_COST:
                credit -= _RECORDING_COST
                if len(recordings) >= _MOST_SIGNATURES:
                    recordings.clear()
                recording = _Recording(step, call, known)
                is_called, result = recording.record(call)
                kept = [recording, *known][:_MOST_RECORDINGS]
                recordings[call.signature] = None if recording.refusal else kept
                stepper.refusal = recording.refusal  # type: ignore[attr-defined]
                if is_called:
                    return result
            elif known is not None:
                stepper.refusal = "what it depends on keeps changing"  # type: ignore[attr-defined]
        return step(*arguments, **options)

    vars(stepper).update(_step=step, refusal=None)
    return stepper


class _Call:
    """The arguments, taken apart into tensors, numbers, other objects and a signature."""

    def __init__(self, arguments: tuple[Any, ...], options: dict[str, Any]) -> None:
        self.arguments, self.options = arguments, options
        self.tensors: list[Tensor] = []
        self.numbers: list[Any] = []
        self.objects: list[Any] = []
        self.is_fit = not any(map(_RECORDER, RUNTIMES))
        self.signature: Any = None
        if self.is_fit:
            structure = (
                *map(self._structure, arguments),
                self._structure(options) if options else None,
            )
            self.signature = structure, get_device(), layouts(self.tensors)
            self.is_fit = not _share_memory(self.tensors)

    def _structure(self, value: Any) -> Any:
        kind = type(value)
        if kind is Tensor:
            self.tensors.append(value)
            return kind
        if value is None:
            return None
        if kind is list or isinstance(value, tuple):
            return kind, *[self._structure(each) for each in value]
        if kind is dict:
            return kind, tuple(value), *[self._structure(each) for each in value.values()]
        if isinstance(value, _NUMBERS) and kind is not bool:
            self.numbers.append(value)
            return kind
        if isinstance(value, CONSTANTS):
            return kind, value
        self.objects.append(value)
        return id(value)

    def with_variables(self, chosen: set[int], uses: Uses) -> tuple[list[Any], dict[str, Any]]:
        """The arguments, with variables for the chosen numbers that are not inside containers."""
        counter = _Call((), {})

        def replaced(value: Any) -> Any:
            index = len(counter.numbers)
            counter._structure(value)
            if index not in chosen or not isinstance(value, _NUMBERS) or type(value) is bool:
                return value
            uses.followed.add(index)
            return Variable(value, lambda numbers: numbers[index], uses)

        arguments = [replaced(each) for each in self.arguments]
        return arguments, {name: replaced(each) for name, each in self.options.items()}


def layouts(tensors: Sequence[Tensor]) -> tuple[Any, ...]:
    """All that a recording assumes of its inputs. Offsets count only within one memory."""
    firsts: dict[Any, tuple[int, int]] = {}
    result: list[Any] = []
    for index, tensor in enumerate(tensors):
        home: Any
        if tensor._held is None and tensor._anchor is None:  # An eager result needs no view yet.
            known, home, start = tensor._array, id(tensor), 0
            strides = dense_strides(known.shape)
        else:
            known = evaluate(tensor)
            home, start, strides = known.memory, known.offset * known.dtype.itemsize, known.strides
        first, first_start = firsts.setdefault(home, (index, start))
        result += (known.dtype, known.shape, strides, tensor._is_scalar)
        result += (tensor._runtime, first, start - first_start)
    return tuple(result)


def _share_memory(tensors: Sequence[Tensor]) -> bool:
    """Whether an array of the user's shows any of them."""
    return any(map(_EXPOSURES, RUNTIMES)) and any(evaluate(x).memory.exposures for x in tensors)


class _Recording:
    def __init__(self, step: Callable[..., Any], call: _Call, earlier: Sequence["_Recording"]):
        self.refusal: str | None = None
        self._step, self._objects, self._numbers = step, call.objects, call.numbers
        # A number is followed only once it has changed, and the step has proved free of effects.
        self._changing = {
            index
            for recording in earlier
            for index, number in enumerate(recording._numbers)
            if not is_same(number, call.numbers[index])
        }
        self._uses = Uses()

    def record(self, call: _Call) -> tuple[bool, Any]:
        """Whether the step was called, and its result."""
        try:
            before = Surroundings([self._step, *call.objects])
        except Unreplayable as reason:
            self.refusal = str(reason)
            return False, None
        named = before.tensors() or []
        tensors = call.tensors + named
        views = [evaluate(each) for each in tensors]
        runtime = tensors[0]._runtime if tensors else get_device()._runtime
        self._layouts = layouts(tensors)
        evaluate_all(runtime)
        recorder = Recorder(runtime, views)
        arguments, options = call.with_variables(self._changing, self._uses)
        try:
            for each in RUNTIMES:
                each.recorder = recorder
                each.end_epoch()
            result = self._step(*arguments, **options)
            if recorder.refusal is None:
                evaluate_all(runtime)
        finally:
            self._uses.is_open = False
            for each in RUNTIMES:
                each.recorder = None
        try:
            if _share_memory(tensors):
                raise Unreplayable("it uses memory that is shared with an array")
            _require_no_effects(call, before, named)
            self._surroundings = Surroundings([self._step, *call.objects])
            if len(self._surroundings.tensors() or ()) != len(named):
                raise Unreplayable("it changes Python objects")
            if recorder.refusal is None:
                self._keep(recorder, tensors, result)
        except Unreplayable as reason:
            recorder.refuse(str(reason))
        self.refusal = recorder.refusal
        if self._uses.followed:
            result = _rebuilt(result, lambda each: each.number if type(each) is Variable else each)
        return True, result

    def _keep(self, recorder: Recorder, inputs: list[Tensor], result: Any) -> None:
        """The result becomes a template, whose leaves are functions of a replay's values."""
        outputs: dict[int, tuple[int, Tensor]] = {}
        given = {id(tensor): index for index, tensor in enumerate(inputs)}

        def leaf(value: Any) -> Callable[[Any, Any, Any], Any]:
            if type(value) is Variable:
                formula = value.formula
                return lambda inputs, made, numbers: formula(numbers)
            if isinstance(value, CONSTANTS):
                return lambda inputs, made, numbers: value
            if type(value) is not Tensor:
                raise Unreplayable(f"it returns a {type(value).__name__}")
            if (index := given.get(id(value))) is not None:
                return lambda inputs, made, numbers: inputs[index]
            place, _ = outputs.setdefault(id(value), (len(outputs), value))
            return lambda inputs, made, numbers: made[place]

        self._template = _rebuilt(result, leaf)
        self._are_scalars = [tensor._is_scalar for _, tensor in outputs.values()]
        indices = [recorder.index_of(evaluate(tensor)) for _, tensor in outputs.values()]
        self._replay = Replay(recorder, indices, self._uses)
        self._can_be_fixed = can_be_fixed(self._replay)
        self._fixed: FixedReplay | None = None
        self._wait = self._patience = _FIXED_AFTER

    def inputs_for(self, call: _Call) -> tuple[list[Tensor], list[Any]] | None:
        """The tensors and kernel arguments of a replay, if one would be right."""
        numbers, followed = call.numbers, self._uses.followed
        for index, number in enumerate(self._numbers):
            if index not in followed and not is_same(numbers[index], number):
                return None
        named = self._surroundings.tensors()
        if named is None:
            return None
        tensors = call.tensors + named
        if named and (layouts(tensors) != self._layouts or _share_memory(tensors)):
            return None
        if not followed:
            return tensors, []
        try:
            for formula, seen in self._uses.conditions:
                if (value := formula(numbers)) is not seen and not is_same(value, seen):
                    return None
            return tensors, self._replay.scalars_for(numbers)
        except (ArithmeticError, TypeError, ValueError):  # The step itself will raise it.
            return None

    def replay(self, call: _Call, tensors: list[Tensor], scalars: list[Any]) -> Any:
        made = self._replay_fixed(tensors, scalars)
        if made is None:
            views = self._replay.run(list(map(evaluate, tensors)), scalars)
            results = zip(views, self._are_scalars, strict=True)
            made = [wrap(view, is_scalar=is_scalar) for view, is_scalar in results]
        return _rebuilt(self._template, lambda leaf: leaf(tensors, made, call.numbers))

    def _replay_fixed(self, tensors: list[Tensor], scalars: list[Any]) -> list[Tensor] | None:
        if not (self._can_be_fixed and self._replay.runtime.is_eager):
            return None
        if (fixed := self._fixed) is None:
            self._wait -= 1
            if self._wait > 0:
                return None
            inputs = list(map(evaluate, tensors))
            fixed = self._fixed = FixedReplay(self._replay, inputs, self._are_scalars, self._unfix)
        made = fixed.run(tensors, scalars)
        if made is None:
            self._unfix()
        return made

    def _unfix(self, *_: object) -> None:
        """Inputs that keep changing are tried ever more rarely."""
        self._fixed = None
        self._wait = self._patience = 2 * self._patience


def _require_no_effects(call: _Call, before: Surroundings, named: list[Tensor]) -> None:
    after, named_after = _Call(call.arguments, call.options), before.tensors()
    held = zip(
        (*call.tensors, *call.numbers, *named),
        (*after.tensors, *after.numbers, *(named_after or ())),
        strict=False,
    )
    if named_after is None or after.signature != call.signature or any(a is not b for a, b in held):
        raise Unreplayable("it changes Python objects")


def _rebuilt(value: Any, change: Callable[[Any], Any]) -> Any:
    kind = type(value)
    if kind is dict:
        return {name: _rebuilt(each, change) for name, each in value.items()}
    if kind is tuple or kind is list:
        return kind([_rebuilt(each, change) for each in value])
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make([_rebuilt(each, change) for each in value])
    return change(value)
