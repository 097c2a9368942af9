"""NumPy's functions beyond the standard. Each line runs on both, and through NumPy's own names."""

import numpy as np
import pytest

import weftcl.tensor as xp
from tests.tensor.helpers import assert_close

# x is a (3, 4, 5) of floats, g is x with gaps of NaN, and i has 40 small integers.
LINES = [
    "xp.sum(x, 1), x.sum(1, keepdims=True), x.var(0, ddof=1), xp.std(x, (0, 2), ddof=1)",
    "xp.ptp(x, 0)",
    "xp.mean(i, dtype='float32'), xp.average(x, 1, x[0, :, 0] ** 2), xp.average(x, weights=x * x)",
    "xp.dot(x, x[0].T), xp.dot(x[0], x.mT), x[0, 0].dot(x[0, 1]), xp.inner(x, x[0])",
    "xp.vdot(x * 1j, x)",
    "xp.outer(x[0], i), xp.kron(x[0], x[:, :2, :2]), xp.trace(x, 1)",
    "xp.cross(x[..., :3], x[..., 2:])",
    "xp.einsum('ijk,ilk->ijl', x, x), xp.einsum('...k,...k', x, x[0])",
    "xp.einsum('iji', x[..., :3])",
    "xp.einsum('ijk,ljk,l->i', x, x, x[:, 0, 0]), xp.einsum('kji', x)",
    "xp.einsum(x, [0, 1, 2], [2])",
    "xp.einsum('ij,ij->ij', x[0, :1], x[1]), xp.einsum('i,i', i, i), xp.einsum('ijk,ljk', x, x)",
    "xp.concatenate([x, x], 1), xp.vstack([i, i]), xp.hstack([x, x]), xp.dstack([i, i])",
    "xp.column_stack([i, i]), xp.append(x, 1), xp.stack([i] * 7, -1), xp.concatenate([i] * 7)",
    "xp.split(x, 2, 1), xp.array_split(i, 7), xp.split(i, [3, 9]), xp.atleast_3d(i)",
    "xp.atleast_2d(i[0])",
    "x.ravel(), x.T.flatten(), x.ravel('F'), x.transpose(1, 0, 2), x.swapaxes(0, 2), x.squeeze()",
    "xp.rot90(x), xp.rot90(x, 3, (2, 1)), xp.fliplr(x), xp.diag(i, -1), xp.diag(x[0], 1)",
    "x.diagonal()",
    "xp.cumsum(x), x.cumsum(1), xp.cumprod(x, 2), xp.diff(x, 2, 1), xp.maximum.accumulate(x, 1)",
    "xp.gradient(x), xp.gradient(x, 0.5, axis=1), xp.gradient(i, i.cumsum() + xp.arange(40))",
    "xp.trapezoid(x, axis=1), xp.trapezoid(x, x[0, 0]), xp.add.outer(i, x[0]), xp.add.reduce(x)",
    "xp.pad(x, 1), xp.pad(x, ((0, 1), (2, 0), (1, 1)), constant_values=(7, 8))",
    "xp.pad(x, 1, 'mean')",
    "[xp.pad(x, (2, 7), mode) for mode in ('edge', 'wrap', 'reflect', 'symmetric')]",
    "xp.bincount(i), xp.bincount(i, x.ravel()[:40], 12), xp.histogram(x)",
    "xp.histogram(i, [0, 2, 9])",
    "xp.histogram(x, 4, (-1, 1), True), xp.digitize(x, [-1, 0, 1]), xp.interp(x, [-1, 1], [5, 7])",
    "xp.median(x), xp.median(g, 1), xp.median(i), xp.median(x, (0, 2), keepdims=True)",
    "xp.quantile(x, 0.3), xp.quantile(g, [0, 0.4, 1], 2, keepdims=True), xp.percentile(i, [5, 50])",
    "xp.quantile(x, 0.3, method='nearest'), xp.nanmedian(g, 0), xp.nanquantile(g, 0.2)",
    "xp.nansum(g, 1), xp.nanmean(g, 2), xp.nanstd(g, ddof=1), xp.nanvar(g, 2), xp.nanprod(g, 0)",
    "xp.nanmax(g, 2), xp.nanmin(g), xp.nanargmax(g), xp.nanargmin(g, 1), xp.nancumsum(g, 1)",
    "xp.isclose(g, x), xp.isclose(g, g, equal_nan=True), xp.isclose(i, 3), xp.nan_to_num(g, nan=4)",
    "xp.where(i > 4), xp.argwhere(x > 1), xp.flatnonzero(i), xp.select([i < 2, i > 7], [i, -i], 5)",
    "xp.unique(i, True, True, True), xp.unique(g), xp.unique(i.reshape(20, 2) // 5, axis=0)",
    "xp.isin(i, [1, 2]), xp.isin(i, i[:9] * 2), xp.isin(g, x[0], invert=True), xp.union1d(i, -i)",
    "xp.sort(x, None), xp.argsort(x, 0), xp.searchsorted(xp.sort(i), i, 'right'), i.repeat(i)",
    "x.round(2), xp.around(i * 7, -1), xp.rint(i), xp.fmod(i, -3), xp.fmax(g, 0), divmod(i, 3)",
    "xp.deg2rad(x), xp.fabs(i), xp.heaviside(i - 3, 0.5), xp.polyval(x[0, 0], x), x**3, x.clip(0)",
    "(x * 1j).imag, x.imag, (x + 1j).conj(), xp.cov(x[0]), xp.convolve(i, [1, 2], 'same')",
    "xp.array([x[0, 0], x[1, 1]]), xp.array([[i[0], 2], [3, i[1]]]), xp.array(i, 'int8', ndmin=2)",
    "xp.zeros((2, 3), 'int8'), xp.identity(2), xp.linspace(0, 1), xp.meshgrid(i, i, sparse=True)",
    "xp.lib.stride_tricks.sliding_window_view(x, (2, 3), (0, 2)), xp.tril(x, 1), xp.roll(x, 2, 1)",
    "xp.add.at(i, i, 1), xp.subtract.at(x, (i % 3, i % 4), 0.5), xp.maximum.at(x, [0, 0], 1), i, x",
    "xp.fill_diagonal(x[0], 9), xp.copyto(x[1], 7, where=x[1] > 0), i.sort(), x, i",
    "xp.put_along_axis(x, xp.argmax(x, 1, keepdims=True), 0, 1), x[2].fill(3), x",
    "xp.allclose(x, x + 1e-9), xp.allclose(g, g), xp.array_equal(i, i), xp.array_equal(i, i[1:])",
    "xp.mgrid[0:3, 1:2:4j], xp.ogrid[:2, : i[0]], xp.r_[i, 1:4, 7], xp.c_[i, i], x[xp.s_[1:, 0]]",
    "xp.hsplit(x, 2), xp.vsplit(x, 3), xp.dsplit(x, [2]), xp.rollaxis(x, 2), xp.rollaxis(x, 0, 2)",
    "xp.block([[x[0], x[1]]]), xp.tri(3), xp.choose(i % 2, [i, -i]), xp.modf(x), xp.gcd(i, 6)",
    "xp.add.reduceat(i, [0, 5]), xp.bitwise_xor.reduce(i), xp.lcm.reduce(i[:3])",
    "xp.fromfunction(lambda r, c: r - c, (2, 3)), xp.apply_along_axis(lambda v: v[:2] * 2, 1, x)",
    "xp.piecewise(x, [x < 0], [lambda v: -v, 3]), xp.vectorize(lambda v, w: max(v, w))(x, 0.5)",
    "xp.put(x, [0, 7, 9], [1, 2]), xp.place(i, i > 4, [0, 1]), xp.putmask(g, x < 0, x[0]), x, i, g",
    "x.T.flat[3:9], x.T.flat.__setitem__(slice(None, None, 4), 0), x, xp.array(list(i.flat))",
    "x.view('int64'), x[1:].view('uint8'), i.view('complex128').copy('C'), i.partition(3), i[3]",
    "xp.lib.stride_tricks.as_strided(i[2:], (9, 3), (2 * i.strides[0], 8))",
    "xp.divide(x, g, out=xp.ones_like(x), where=g > 0), xp.add(i, 1, i)",
    "xp.sqrt(i, dtype='float32')",
    "xp.sum(x, 0, out=g[0]), x.max(initial=9), xp.mean(x, where=x > 0), g",
    "xp.dot(x[0], x[1].T, out=xp.empty_like(x[0, :, :4])), xp.fmax.outer(i, i)",
    "xp.clip(x, a_min=0, a_max=1), xp.tile(i, reps=2), xp.zeros(2, order='F'), xp.eye(N=2, M=3)",
    "xp.moveaxis(x, source=0, destination=1), xp.take(i, [50], mode='wrap'), xp.ndarray(0, 'int8')",
    "xp.arange(start=1, stop=5), xp.add.reduce(x, dtype='float32'), xp.frombuffer(b'ab', 'uint8')",
    "xp.array([x.item(7), x.item(1, 2, 3)]), x.T.flags.f_contiguous, x[0, 0, 0].is_integer()",
    "xp.nan_to_num(g, copy=False), g, setattr(i, 'shape', (8, 5)), i, xp.array([1] * i[0, 0])",
]


def run(line, namespace, convert):
    rng = np.random.default_rng(0)
    x, i = rng.standard_normal((3, 4, 5)), rng.integers(0, 10, 40)
    g = np.where(x > 1, np.nan, x)
    return eval(line, {"xp": namespace, "x": convert(x), "g": convert(g), "i": convert(i)})


@pytest.mark.parametrize("line", LINES)
def test_results_are_numpys(line, monkeypatch):
    expected = run(line, np, np.asarray)
    assert_close(run(line, xp, xp.asarray), expected)
    with monkeypatch.context() as patch:  # as for large tensors
        patch.setattr(type(xp.get_device()._runtime), "is_eager", False)
        assert_close(run(line, xp, xp.asarray), expected)
    assert_close(run(line, np, xp.asarray), expected, may_be_array=True)


@pytest.mark.parametrize("mode", ["as a GPU"], indirect=True)
@pytest.mark.sample(
    "line", [each for each in LINES if "add.at" in each or "bincount" in each], LINES
)
def test_results_are_numpys_on_a_gpu(mode, line):
    assert_close(run(line, xp, xp.asarray), run(line, np, np.asarray))


def test_rounded_functions():
    line = "xp.sinc(x), xp.angle(x + 1j), xp.cbrt(x), xp.exp2(x)"
    assert_close(run(line, xp, xp.asarray), run(line, np, np.asarray))


def test_dtypes_can_be_called():
    x = xp.float32(xp.arange(3))
    assert (x.dtype, xp.float32.itemsize, {x.dtype: 1}[xp.float32]) == (xp.float32, 4, 1)
    assert_close(xp.uint8([1, 2]), np.uint8([1, 2]))
    assert_close(x * xp.float64(2), np.arange(3.0) * 2)
    assert isinstance(x[0], xp.float32)
    assert xp.finfo(xp.float32).tiny == np.finfo("float32").tiny


def test_the_older_random_interface_gives_numpys_numbers():
    def draws(xp):
        state, rows = xp.random.RandomState(3), xp.arange(12).reshape(6, 2)
        state.shuffle(rows)
        return rows, state.randn(2, 3), state.poisson(rows), state.choice(rows[:, 0], 4)

    assert_close(draws(xp), draws(np))


def test_a_seed_gives_the_same_words_however_they_are_drawn(discrete_device):
    def draws(device):
        rng = xp.random.default_rng(7, device=device)
        sizes = (3, 4000, 300, 20_000)
        return [rng.integers(-5, 2**40, size).tolist() for size in sizes], rng.gamma(
            2, size=3
        ).tolist()

    assert draws(None) == draws(discrete_device)


def test_choices_follow_their_probabilities():
    rng = xp.random.default_rng(0)
    counts = xp.bincount(rng.choice(3, 9000, p=[0.2, 0, 0.8])).tolist()
    assert counts == pytest.approx([1800, 0, 7200], rel=0.08)
    assert sorted(rng.choice(xp.arange(5), 5, replace=False).tolist()) == list(range(5))
    assert rng.choice(["a"]) == "a"
    assert rng.integers([1, 5], [2, 6]).tolist() == [1, 5]
    assert rng.choice(a=xp.ones((2, 3)), size=4, axis=1).shape == (2, 4)
    draws = [xp.random.seed(1) or xp.random.rand(2, 3).tolist() for _ in range(2)]
    assert draws[0] == draws[1]


ON_ANY_SHAPE = (
    "xp.all(x), xp.any(x), xp.sum(x), xp.prod(x), xp.count_nonzero(x), xp.cumsum(x), xp.roll(x, 1)",
    "xp.sort(x, None), xp.argsort(x, None), xp.unique_all(x), xp.isin(x, x), xp.argwhere(x)",
    "xp.stack([x, x]), xp.concat([x, x], None), xp.repeat(x, 2), xp.tile(x, 2)",
    "x[x > 0], xp.fft.fftshift(x[None])",
    "xp.outer(x, x), xp.kron(x, x), xp.dot(x, x.T), xp.meshgrid(x, x), xp.triu(xp.atleast_2d(x))",
    "xp.searchsorted(x.ravel(), x), x.take([]), xp.pad(x, 1), xp.nansum(x), xp.linalg.norm(x)",
)


@pytest.mark.parametrize("shape", [(), (0,), (0, 3), (2, 0), (1, 1)], ids=str)
def test_tensors_with_no_axes_or_no_elements(shape):
    for line in ON_ANY_SHAPE:
        actual, expected = (eval(line, {"xp": each, "x": each.ones(shape)}) for each in (xp, np))
        assert_close(actual, expected)
