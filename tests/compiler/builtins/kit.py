"""Evaluating many OpenCL C expressions in one kernel, on awkward values."""

import itertools

import numpy as np

from tests.support import run_kernel

INTEGERS = {
    "char": np.int8,
    "uchar": np.uint8,
    "short": np.int16,
    "ushort": np.uint16,
    "int": np.int32,
    "uint": np.uint32,
    "long": np.int64,
    "ulong": np.uint64,
}
FLOATS = {"half": np.float16, "float": np.float32, "double": np.float64}
TYPES = INTEGERS | FLOATS
WIDTHS = (1, 2, 3, 4, 8, 16)
COUNT = 48 * 40
"""Elements in each sample: a multiple of every width."""
PRELUDE = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
C3 = "-cl-std=CL3.0"

_NAMES = {np.dtype(dtype): name for name, dtype in TYPES.items()}


def name_of(array):
    return _NAMES[array.dtype]


def suffix(width):
    return str(width) if width > 1 else ""


def signed_like(type):
    return np.dtype(f"i{np.dtype(TYPES[type]).itemsize}")


def unsigned_like(type):
    return np.dtype(f"u{np.dtype(TYPES[type]).itemsize}")


def _edges(type):
    if type in INTEGERS:
        info = np.iinfo(TYPES[type])
        middle = info.max // 2
        edges = [0, 1, 2, -1, -2, middle, middle + 1, info.min, info.min + 1, info.max]
        return wrap(edges, TYPES[type])
    info = np.finfo(TYPES[type])
    sizes = np.array([0, 1, info.smallest_subnormal, info.max, np.inf], TYPES[type])
    return np.concatenate([sizes, -sizes, np.array([np.nan, info.smallest_normal], TYPES[type])])


def random_bits(type, count, seed=0):
    rng = np.random.default_rng(seed)
    return np.frombuffer(rng.bytes(count * np.dtype(TYPES[type]).itemsize), TYPES[type]).copy()


def samples(type, operands):
    """An array for each operand: every combination of edge values, and then random ones."""
    columns = np.array(list(itertools.product(_edges(type), repeat=operands)), TYPES[type]).T
    arrays = [random_bits(type, COUNT, seed) for seed in range(operands)]
    for array, edges in zip(arrays, columns, strict=True):
        if type in INTEGERS:
            array[::2] >>= np.arange(COUNT // 2).astype(array.dtype) % (8 * array.itemsize)
        else:  # No builtin promises anything for a signalling NaN.
            array[np.isnan(array)] = np.nan
        array[: len(edges)] = edges
    return arrays


def wrap(integers, dtype):
    """Python's integers, reduced to the bits of `dtype`."""
    return np.array([int(value) % 2**64 for value in integers], np.uint64).astype(dtype)


def evaluate(queue, width, inputs, results, declarations=""):
    """The values of each expression in `results`, which maps it to its element type.

    Expressions name the `inputs`, as vectors of `width`; `@` in them stands for that width.
    """
    n = suffix(width)
    count = len(next(iter(inputs.values())))
    row_bytes = 8 * count
    parameters = "".join(f", global {name_of(array)} *{name}s" for name, array in inputs.items())
    lines = [
        f"{name_of(array)}{n} {name} = " + (f"vload{n}(i, {name}s);" if n else f"{name}s[i];")
        for name, array in inputs.items()
    ]
    for row, (expression, dtype) in enumerate(results.items()):
        value = expression.replace("@", n)
        target = f"(global {_NAMES[np.dtype(dtype)]} *)(out + {row * row_bytes})"
        lines.append(f"vstore{n}({value}, i, {target});" if n else f"({target})[i] = {value};")
    body = "\n".join(lines)
    source = f"""{PRELUDE}{declarations}
        kernel void evaluate(global uchar *out{parameters}) {{
            size_t i = get_global_id(0);
            {body}
        }}"""
    out = np.zeros((len(results), row_bytes), np.uint8)
    run_kernel(queue, source, count // width, None, out, *inputs.values(), options=C3)
    return {
        expression: row.view(dtype)[:count]
        for row, (expression, dtype) in zip(out, results.items(), strict=True)
    }


def assert_same(actual, expected, label, inputs=None):
    """Equal bit for bit, except that any NaN will do for another. Masked elements are free."""
    free, expected = np.ma.getmaskarray(expected), np.ma.getdata(expected)
    same = (actual == expected) & (np.signbit(actual) == np.signbit(expected))
    wrong = np.flatnonzero(~(same | free | (np.isnan(actual) & np.isnan(expected))))
    if wrong.size:
        at = wrong[0]
        operands = {name: array[at] for name, array in (inputs or {}).items()}
        raise AssertionError(
            f"{label} is {actual.flat[at]!r}, not {expected.flat[at]!r}, at {at} {operands}; "
            f"{wrong.size} are wrong"
        )


def check(queue, width, inputs, expected, declarations=""):
    """Each expression gives exactly the array that `expected` maps it to."""
    dtypes = {expression: array.dtype for expression, array in expected.items()}
    for expression, actual in evaluate(queue, width, inputs, dtypes, declarations).items():
        assert_same(actual, expected[expression], expression, inputs)
