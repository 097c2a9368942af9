"""Kernels whose body the user writes."""

import re
from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

import numpy as np
import pyopencl as cl

from weftcl.tensor import _layout as layout
from weftcl.tensor._dtypes import C_TYPES, DType, as_dtype, float16, int64
from weftcl.tensor._engine import fusion, writes
from weftcl.tensor._runtime import transfer
from weftcl.tensor._runtime.device import DeviceLike, get_device
from weftcl.tensor._runtime.launch import Grid, Launch
from weftcl.tensor._runtime.program import Program, program_for
from weftcl.tensor._runtime.runtime import LOCK, Runtime
from weftcl.tensor._tensor import Tensor, view_of

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_INFO = f"typedef struct {{ long size, ndim, shape[{layout.MOST_DIMENSIONS}]; }} TensorInfo;"
_RESERVED = ("global_size", "local_size")


class Kernel:
    """An OpenCL C kernel, of which you write the body and name the arguments.

    Each mapping goes from a name to a dtype. A tensor `a` arrives as a pointer `a` to its
    elements in C order, with `a_info->size`, `a_info->ndim` and `a_info->shape[axis]`.
    """

    __module__ = "weftcl.tensor"

    def __init__(
        self,
        body: str,
        *,
        outputs: Mapping[str, Any],
        inputs: Mapping[str, Any] | None = None,
        scalars: Mapping[str, Any] | None = None,
        name: str = "custom",
        preamble: str = "",
    ) -> None:
        groups = [(inputs or {}), outputs, (scalars or {})]
        names = [each for group in groups for each in group]
        for each in (name, *names):
            if not _IDENTIFIER.fullmatch(each) or each in _RESERVED or names.count(each) > 1:
                raise ValueError(f"{each!r} is not a free name for a kernel or an argument")
        if not outputs:
            raise ValueError("a kernel needs at least one output")
        self._inputs, self._outputs, self._scalars = (
            {each: as_dtype(dtype) for each, dtype in group.items()} for group in groups
        )
        self._name = name
        self.source = self._write_source(body, preamble)

    def __call__(
        self,
        /,
        *,
        global_size: int | Sequence[int] | None = None,
        local_size: int | Sequence[int] | None = None,
        **arguments: Any,
    ) -> None:
        """Launch it: by default with one work-item for each element of the first output."""
        tensors = self._checked_tensors(arguments)
        runtime = fusion.common_runtime(*tensors.values())
        if global_size is None:
            global_size = tensors[next(iter(self._outputs))].size
        grid = Grid(
            layout.as_shape(global_size),
            None if local_size is None else layout.as_shape(local_size),
        )
        program = self._program(runtime)
        with LOCK:
            written = [view_of(tensors[name]) for name in self._outputs]
            for view in written:
                writes.prepare_to_write(view)
            dense = {name: tensor.contiguous() for name, tensor in tensors.items()}
            for name in self._inputs:
                if any(view_of(dense[name]).may_overlap(view) for view in written):
                    dense[name] = dense[name].clone()
            if 0 in grid.global_size:
                return
            views = [view_of(tensor) for tensor in dense.values()]
            infos = [transfer.constant(runtime, _info(view.shape)).memory for view in views]
            scalars = [
                dtype.type(np.asarray(arguments[name]).item())
                for name, dtype in self._scalars.items()
            ]
            if runtime.backlog:  # A bad launch must fail here, and not later.
                runtime.wait()
            try:
                runtime.submit(Launch(program, self._name, grid, infos), views, scalars)
            except cl.Error as error:
                raise ValueError(
                    f"cannot launch {self._name} with global size {grid.global_size} "
                    f"and local size {grid.local_size}: {error}"
                ) from None
            for name in self._outputs:
                tensors[name][...] = dense[name]

    def build_log(self, device: DeviceLike = None) -> str:
        """What the device's compiler has to say about this kernel."""
        return self._program(get_device(device)._runtime).log

    def _program(self, runtime: Runtime) -> Program:
        program = program_for(runtime, self.source, self._name)
        program.wait()
        return program

    def _checked_tensors(self, arguments: dict[str, Any]) -> dict[str, Tensor]:
        declared = self._inputs | self._outputs
        expected = [*declared, *self._scalars]
        if set(arguments) != set(expected):
            raise TypeError(f"{self._name} takes the arguments {expected}, not {list(arguments)}")
        for name, dtype in declared.items():
            given = arguments[name]
            if not isinstance(given, Tensor) or given.dtype != dtype:
                found = given.dtype if isinstance(given, Tensor) else type(given).__name__
                raise TypeError(f"{name} must be a tensor of {dtype}, not {found}")
        return {name: arguments[name] for name in declared}

    def _write_source(self, body: str, preamble: str) -> str:
        parameters, infos, advances = [], [], []
        for name, dtype in (self._inputs | self._outputs).items():
            element = ("const " if name in self._inputs else "") + _element_type(dtype)
            parameters.append(f"global {element} *{name}, long {name}_offset")
            infos.append(f"global const TensorInfo *{name}_info")
            advances.append(f"    {name} += {name}_offset;")
        parameters += [f"{_element_type(dtype)} {name}" for name, dtype in self._scalars.items()]
        return "\n".join(
            [
                _INFO,
                preamble,
                f"kernel void {self._name}(\n    " + ",\n    ".join(parameters + infos) + ") {",
                *advances,
                f'#line 1 "body"\n{body}\n}}\n',
            ]
        )


def _info(shape: tuple[int, ...]) -> Any:
    info = np.ones(2 + layout.MOST_DIMENSIONS, int64)
    info[: 2 + len(shape)] = (prod(shape), len(shape), *shape)
    return info


def _element_type(dtype: DType) -> str:
    return "half" if dtype == float16 else C_TYPES[dtype]
