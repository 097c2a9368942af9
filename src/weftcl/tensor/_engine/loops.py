"""From an operation and the types of its operands to OpenCL C."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from string import Template
from typing import Any, TypeAlias

import numpy as np

from weftcl.tensor._dtypes import (
    C_TYPES,
    SINGLE_PRECISION,
    DType,
    as_dtype,
    bool_,
    computing_dtype,
    float16,
    float32,
    int64,
    real_dtype,
)
from weftcl.tensor._engine.expression import Loop
from weftcl.tensor._kernels import kernel_source

# Takes a dtype for each operand, or int, float or complex for a Python number, which adapts to
# the others. Gives the dtypes that the operands are converted to, and last the result's.
Rule: TypeAlias = Callable[..., Sequence[DType]]

_PYTHON_NUMBERS = (int, float, complex)


class Operation:
    """An element-wise operation.

    Each keyword is a set of dtype kinds (b, i, u, f, c). Its value is an expression, or
    statements that return, in the operands a, b and c. `$T` is the operands' type, `$R` that
    of their real part, `$U` an unsigned type to wrap around in, and `$BITS` their width.

    `exact` has the kinds for which `host`, or NumPy's function of this name, gives the same bits.
    `eager` computes it from arrays, as accurately as a kernel but maybe not to the same bits.
    """

    def __init__(
        self,
        name: str,
        rule: np.ufunc | Rule,
        exact: str = "",
        host: Callable[..., Any] | None = None,
        **bodies: str,
    ) -> None:
        self.name = name
        self._exact = exact
        self.complex_host: Callable[..., Any] | None = None  # where `host` rounds otherwise
        self._host = self.eager = host or getattr(np, name, None)
        self.ufunc = rule if isinstance(rule, np.ufunc) else None
        self.loops: dict[bool, dict[tuple[type, ...], Loop]] = {False: {}, True: {}}
        self._rule = rule
        self._bodies = {kind: body for kinds, body in bodies.items() for kind in kinds}

    def loop(self, has_double: bool, *types: type) -> Loop:
        """The loop for operands of these scalar types, on a device with doubles or without."""
        known = self.loops[has_double]
        if types not in known:
            known[types] = self._make_loop(has_double, types)
        return known[types]

    def _make_loop(self, has_double: bool, types: Sequence[type]) -> Loop:
        given: list[Any] = [each if each in _PYTHON_NUMBERS else as_dtype(each) for each in types]
        resolved = self._resolve(given)
        if not has_double:
            resolved = [SINGLE_PRECISION.get(dtype, dtype) for dtype in resolved]
        *inputs, result = resolved
        sources = tuple(
            own if has_double and isinstance(own, np.dtype) else _source_dtype(own, wanted)
            for own, wanted in zip(given, inputs, strict=True)
        )
        working = [computing_dtype(dtype) for dtype in inputs]
        function = "_".join([self.name, *(dtype.name for dtype in working)])
        arguments = ", ".join(
            convert(f"{{{index}}}", source, dtype)
            for index, (source, dtype) in enumerate(zip(sources, working, strict=True))
        )
        template = convert(f"{function}({arguments})", computing_dtype(result), result)
        definition = self._define(function, working, computing_dtype(result))
        definitions = (*libraries(*sources, *resolved), definition)
        host = self._host if inputs[-1].kind in self._exact else None
        if inputs[-1].kind == "c":
            host = host or self.complex_host
        return Loop(self.name, sources, result, template, definitions, host, self.eager)

    def _resolve(self, given: list[Any]) -> list[DType]:
        names = " and ".join(getattr(each, "__name__", str(each)) for each in given)
        refusal = TypeError(f"{self.name} is not defined for {names}")
        try:
            if self.ufunc is None:
                resolved = self._rule(*given)
            else:
                resolved = self.ufunc.resolve_dtypes((*given, None))
        except TypeError as error:
            raise refusal from error
        if resolved[-2].kind not in self._bodies:
            raise refusal
        return [as_dtype(dtype) for dtype in resolved]

    def _define(self, function: str, inputs: Sequence[DType], result: DType) -> str:
        dtype = inputs[-1]
        # NumPy compares int64 with uint64 exactly, in a loop of mixed kinds.
        mixed = {each.kind for each in inputs} == {"i", "u"}
        body = Template(self._bodies["m" if mixed else dtype.kind]).substitute(
            T=C_TYPES[dtype],
            R=C_TYPES[real_dtype(dtype)],
            U="ulong" if dtype.itemsize == 8 else "uint",
            BITS=8 * dtype.itemsize,
        )
        statements = body if "return" in body else f"return {body};"
        named = zip(inputs, "abc", strict=False)
        parameters = ", ".join(f"{C_TYPES[each]} {name}" for each, name in named)
        return f"static inline {C_TYPES[result]} {function}({parameters}) {{ {statements} }}"


def _source_dtype(own: Any, wanted: DType) -> DType:
    """The type in which an operand reaches the kernel: a Python number's is the loop's."""
    return SINGLE_PRECISION.get(own, own) if isinstance(own, np.dtype) else wanted


@cache
def conversion(source: DType, target: DType) -> Loop:
    template = convert("{0}", source, target)
    name = "copy" if source == target else target.name
    is_saturating = source.kind == "f" and target.kind in "iu"
    host = partial(_saturated if is_saturating else np.asarray, dtype=target)
    return Loop(name, (source,), target, template, libraries(source, target), host)


def _saturated(values: Any, dtype: DType) -> Any:
    """What `convert` makes of floats, also of those that the integer type cannot hold."""
    wide: DType = np.dtype(np.int32 if dtype.itemsize < 4 or dtype == np.int32 else np.int64)
    values = np.asarray(values, computing_dtype(values.dtype))
    limits = np.iinfo(wide)
    if np.all(abs(values) < limits.max):
        return values.astype(wide).astype(dtype, copy=False)
    result = np.where(values > limits.min, values.astype(wide), limits.min).astype(dtype)
    highest = np.iinfo(dtype if dtype == np.uint64 else wide)
    if dtype == np.uint64:
        result = np.where(values > 0, values.astype(dtype), result)
    top = np.asarray(highest.max, highest.dtype).astype(dtype)
    return np.where(values >= highest.max, top, np.where(values == values, result, dtype.type(0)))


@cache
def choice(dtype: DType, *, is_join: bool = False) -> Loop:
    """A `where` that computes only the operand that it chooses.

    A join chooses the second last operand while a position is below a bound, and else the last.
    """
    if is_join:
        return Loop("join", (int64, int64, dtype, dtype), dtype, "{0} < {1}", is_choice=True)
    return Loop("where", (bool_, dtype, dtype), dtype, "{0}", host=np.where, is_choice=True)


def convert(value: str, source: DType, target: DType) -> str:
    """`value`, an expression without side effects, as NumPy's `astype` would convert it."""
    name = C_TYPES[target]
    if source == target:
        return value
    if source == float16:
        return convert(f"from_half({value})", float32, target)
    if target.kind == "b":
        nonzero = f"any({value} != 0)" if source.kind == "c" else f"{value} != 0"
        return f"(uchar)({nonzero})"
    if source.kind == "c":
        if target.kind == "c":
            return f"convert_{name}({value})"
        return convert(f"({value}).x", real_dtype(source), target)
    if target.kind == "c":
        return f"({name})({convert(value, source, real_dtype(target))}, 0)"
    if target == float16:
        wide = C_TYPES[source] if source.kind == "f" else "float"
        return f"{wide}_to_half({value})"
    if source.kind == "f" and target.kind != "f":
        # A plain cast of a value out of range is undefined. These wrap small negative values.
        if name == "ulong":
            return f"({value} < 0 ? (ulong)convert_long_sat({value}) : convert_ulong_sat({value}))"
        return f"({name})convert_{'long' if name in ('uint', 'long') else 'int'}_sat({value})"
    return f"({name})({value})"


def libraries(*dtypes: DType) -> tuple[str, ...]:
    """The helper functions that code on these types may call."""
    sources = [kernel_source("half")] if float16 in dtypes else []
    for dtype in dtypes:
        if dtype.kind == "c":
            real = C_TYPES[real_dtype(dtype)]
            limits, suffix = ("FLT", "_F") if real == "float" else ("DBL", "")
            sources.append(kernel_source("complex", T=C_TYPES[dtype], R=real, L=limits, F=suffix))
    return tuple(sources)
