"""`linalg` and `fft` against NumPy: by its libraries on a CPU, and by kernels as on a GPU."""

import numpy as np
import pytest

import weftcl.tensor as xp
from tests.tensor.helpers import assert_close

both_ways = pytest.mark.parametrize("mode", ["as it is", "as a GPU"], indirect=True)


def normal(shape, dtype, seed=0):
    parts = np.random.default_rng(seed).standard_normal((2, *shape))
    return (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)


@both_ways
@pytest.mark.sample("dtype", ["float64"], ["complex128", "float32", "complex64"])
def test_cholesky_and_lu(mode, dtype):
    for shape in [(2, 3, 4, 4), (2, 70, 70)]:
        a, b = normal(shape, dtype), normal((shape[-1], 3), dtype, 1)
        a = np.roll(a / 8 + np.eye(shape[-1], dtype=dtype) * 2, 1, -2) / 2
        positive = a @ a.conj().mT
        x = xp.asarray(a)
        assert_close(xp.linalg.cholesky(xp.asarray(positive)), np.linalg.cholesky(positive))
        assert_close(xp.linalg.solve(x, b), np.linalg.solve(a, b))
        assert_close(xp.linalg.inv(x), np.linalg.inv(a))
        assert_close(xp.linalg.det(x), np.linalg.det(a))
        assert_close(xp.linalg.slogdet(x), np.linalg.slogdet(a))
    assert_close(xp.linalg.cholesky(positive, upper=True), np.linalg.cholesky(positive, upper=True))


@both_ways
def test_matrices_without_a_factor_are_refused(mode):
    singular = xp.asarray([[[1.0, 0], [0, 1]], [[1, 2], [2, 4]]])
    assert xp.linalg.det(singular).tolist() == [1, 0]
    for function in (xp.linalg.inv, xp.linalg.cholesky):
        with pytest.raises(np.linalg.LinAlgError, match=r"Singular|not positive definite"):
            function(singular)
    with pytest.raises(np.linalg.LinAlgError, match=r"square matrices, not .* \(2, 3\)"):
        xp.linalg.solve(xp.ones((2, 3)), xp.ones(2))


CALLS = {
    "eigh": lambda la, x: la.eigh(x @ x.mT),
    "eigvalsh": lambda la, x: la.eigvalsh(x @ x.mT),
    "eig": lambda la, x: la.eig(x[..., :3] + 0j),
    "qr": lambda la, x: la.qr(x, mode="complete"),
    "svd": lambda la, x: la.svd(x, full_matrices=False),
    "svdvals": lambda la, x: la.svdvals(x),
    "pinv": lambda la, x: la.pinv(x),
    "rank": lambda la, x: la.matrix_rank(x, rtol=0.3),
    "lstsq": lambda la, x: la.lstsq(x[0].T, x[1, 0])[:2],
    "power": lambda la, x: [la.matrix_power(x[..., :3], n) for n in (-2, 0, 1, 5)],
    "vector": lambda la, x: la.solve(x[..., :3], x[0, 0, :3]),
    "cross": lambda la, x: la.cross(x, x[0, :, :1] + 1, axis=-2),
    "diagonal": lambda la, x: [la.diagonal(x, offset=1), la.trace(x, offset=-1)],
    "norms": lambda la, x: [la.matrix_norm(x, ord=p) for p in ("fro", "nuc", 1, -2, -np.inf)],
    "norm": lambda la, x: [la.norm(x), la.norm(x, 1, (2, 0), True), la.norm(x, np.inf, 1)],
    "multi_dot": lambda la, x: la.multi_dot([x[0], x[1].T, x[0], x[0, 0]]),
}


@pytest.mark.parametrize("name", CALLS)
def test_other_functions(name):
    a = normal((2, 3, 4), "float64")
    assert_close(CALLS[name](xp.linalg, xp.asarray(a)), CALLS[name](np.linalg, a))


def test_long_stacks_are_shared_among_threads():
    a, b = (
        normal((20_000, 3, 3), "float32") + 9 * np.eye(3, dtype="float32"),
        normal((3, 2), "float32"),
    )
    assert_close(xp.linalg.solve(xp.asarray(a), b), np.linalg.solve(a, b))
    assert_close(xp.linalg.qr(xp.asarray(a)), np.linalg.qr(a))
    assert_close(xp.asarray(a) @ b, a @ b)
    assert_close(xp.fft.rfft(xp.asarray(a), axis=1), np.fft.rfft(a, axis=1))


@both_ways
@pytest.mark.sample("dtype", ["float64"], ["float32"])
def test_transforms_of_any_length(mode, dtype):
    z = normal((2, 24, 3), np.result_type(dtype, 1j))
    for n, norm in [(None, "backward"), (1, "ortho"), (11, "forward"), (35, "ortho")]:
        for name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft"):
            a = z.real.copy() if name in ("rfft", "ihfft") else z
            actual = getattr(xp.fft, name)(xp.asarray(a), n, 1, norm)
            assert_close(actual, getattr(np.fft, name)(a, n, 1, norm))


def test_transforms_along_several_axes():
    a = normal((4, 5, 6), "float64")
    for name in ("fftn", "ifftn", "rfftn", "irfftn", "fft2", "ifft2", "rfft2", "irfft2"):
        for options in [{}, {"s": (3, 8), "axes": (2, 0), "norm": "ortho"}]:
            actual = getattr(xp.fft, name)(xp.asarray(a), **options)
            assert_close(actual, getattr(np.fft, name)(a, **options))
    for name, argument in [("fftshift", a), ("ifftshift", a), ("fftfreq", 5), ("rfftfreq", 6)]:
        assert_close(getattr(xp.fft, name)(argument), getattr(np.fft, name)(argument))
    with pytest.raises(ValueError, match="of 0 points"):
        xp.fft.fft(xp.zeros(0))
