"""Each mistake raises what a NumPy user expects, at once, with the values, and changes nothing."""

import numpy as np
import pytest

import weftcl.tensor as xp
from tests.tensor.helpers import assert_same, pair

MISTAKES = [
    (lambda x: x + x.T, ValueError, r"shapes \(2, 3\) \(3, 2\)"),
    (lambda x: x[0].add_(x), ValueError, r"shape \(2, 3\) does not fit one of shape \(3,\)"),
    (lambda x: x.copy_(x.T), ValueError, r"shape \(3, 2\) into shape \(2, 3\)"),
    (lambda x: x @ x, ValueError, r"\(2, 3\) and \(2, 3\)"),
    (lambda x: x.reshape(4, -1), ValueError, r"\(2, 3\) into shape \(4, -1\)"),
    (lambda x: xp.concat([x, x.T]), ValueError, r"\(2, 3\) and \(3, 2\)"),
    (lambda x: xp.sum(x, axis=2), np.exceptions.AxisError, "axis 2"),
    (lambda x: x[2], IndexError, "index 2 is out of bounds for axis 0 with size 2"),
    (lambda x: x[0, 0, 0], IndexError, "too many indices"),
    (lambda x: x[1.0], IndexError, "not 1.0"),
    (lambda x: x[xp.asarray([0.0])], IndexError, "not float64"),
    (lambda x: x[:, xp.asarray([0, -4])], IndexError, "index -4 .* axis 1 with size 3"),
    (lambda x: x[xp.asarray([2**64 - 1], dtype="uint64")], IndexError, str(2**64 - 1)),
    (lambda x: x.__setitem__([0, 2**40], 9), IndexError, str(2**40)),
    (lambda x: x.scatter_(1, xp.asarray([[0, 3]]), 9), IndexError, "index 3"),
    (lambda x: xp.take_along_axis(x, xp.asarray([[5]])), IndexError, "index 5"),
    (lambda x: x[xp.asarray([True] * 3)], IndexError, "boolean index .* not match"),
    (lambda x: x[[0, 1], [0, 1, 2]], IndexError, r"shapes \(2,\) \(3,\)"),
    (lambda x: x.add_(0.5), TypeError, "from float64 to int32"),
    (lambda x: x + 2**40, OverflowError, str(2**40)),
    (lambda x: x.fill_(2**40), OverflowError, str(2**40)),
    (lambda x: x**-1, ValueError, "negative power -1"),
    (lambda x: x + "1", TypeError, "str"),
    (lambda x: xp.bitwise_and(x, 1.5), TypeError, "int32 and float"),
    (lambda x: xp.asarray(["a"]), TypeError, "U1"),
    (lambda x: xp.broadcast_to(x, (2, 2, 3)).zero_(), ValueError, "read-only"),
    (lambda x: x.unfold(1, 2, 1).zero_(), ValueError, "read-only"),
    (lambda x: bool(x), ValueError, "ambiguous"),
    (lambda x: xp.empty(-1), ValueError, "negative"),
    (lambda x: xp.empty((1,) * 33), ValueError, "at most 32"),
    (lambda x: xp.empty(1 << 50), MemoryError, "9,007,199,254,740,992 bytes"),
    (lambda x: xp.topk(x, 4), ValueError, "4 elements"),
]


@pytest.mark.parametrize(("mistake", "exception", "message"), MISTAKES)
def test_mistakes(mistake, exception, message):
    x, a = pair((2, 3))
    with pytest.raises(exception, match=message):
        mistake(x)
    assert_same(x, a)


def test_devices_do_not_mix(discrete_device):
    here, there = xp.asarray([0]), xp.asarray([0], device=discrete_device)
    for mix in (xp.add, xp.matmul, xp.take, xp.Tensor.add_, lambda x, y: x.__setitem__(0, y)):
        with pytest.raises(ValueError, match="different devices"):
            mix(here, there)


def test_a_device_without_double_precision(device):
    single = xp.Device(device)
    single._runtime.has_double = single._runtime.interprets = False
    with single:
        assert xp.asarray([0.5]).dtype == xp.zeros(1).dtype == xp.float32
        assert_same(xp.arange(3) / 2, np.array([0, 0.5, 1], "float32"))
        assert "float64" not in xp.__array_namespace_info__().dtypes()
        for make in (lambda: xp.asarray(np.ones(1)), lambda: xp.ones(1).astype(xp.float64)):
            with pytest.raises(TypeError, match="no double precision, so no float64"):
                make()
