"""Other people's code on our tensors, and our examples."""

import re
import sys

import numpy as np
import pytest

import weftcl.tensor as xp
from tests.support import ROOT, call_in_child, run_process


@pytest.fixture
def environment(current_device):
    place = xp.__array_namespace_info__().devices().index(current_device)
    return {"WEFTCL_TENSOR_DEVICE": str(place), "SCIPY_ARRAY_API": "1"}


def client_calls(x, labels):
    from scipy import cluster, fft, integrate, special, stats
    from sklearn import (
        decomposition,
        discriminant_analysis,
        kernel_approximation,
        linear_model,
        metrics,
        mixture,
        model_selection,
        naive_bayes,
        preprocessing,
    )

    def probabilities(classifier):
        return classifier.fit(x, labels).predict_proba(x), classifier.predict(x)

    return {
        "StandardScaler": lambda: preprocessing.StandardScaler().fit_transform(x),
        "MinMaxScaler": lambda: preprocessing.MinMaxScaler().fit_transform(x),
        "Normalizer": lambda: preprocessing.Normalizer().fit_transform(x),
        "GaussianNB": lambda: probabilities(naive_bayes.GaussianNB()),
        "LogisticRegression": lambda: probabilities(linear_model.LogisticRegression()),
        "PCA": lambda: decomposition.PCA(2, svd_solver="full").fit_transform(x),
        "LDA": lambda: probabilities(discriminant_analysis.LinearDiscriminantAnalysis()),
        "Ridge": lambda: linear_model.Ridge(solver="svd").fit(x[:, 1:], x[:, 0]).predict(x[:, 1:]),
        "GaussianMixture": lambda: probabilities(
            mixture.GaussianMixture(3, init_params="random", random_state=0)
        ),
        "Nystroem": lambda: kernel_approximation.Nystroem(
            n_components=9, random_state=0
        ).fit_transform(x),
        "fft": lambda: fft.fft(x),
        "train_test_split": lambda: model_selection.train_test_split(x, labels, random_state=0),
        "r2_score": lambda: metrics.r2_score(x[:, 0], x[:, 1]),
        "accuracy_score": lambda: metrics.accuracy_score(labels[1:], labels[:-1]),
        "rbf_kernel": lambda: metrics.pairwise.rbf_kernel(x),
        "euclidean_distances": lambda: metrics.euclidean_distances(x),
        "softmax": lambda: special.softmax(x, axis=1),
        "logsumexp": lambda: special.logsumexp(x, axis=1),
        "zscore": lambda: stats.zscore(x),
        "skew": lambda: stats.skew(x),
        "describe": lambda: stats.describe(x),
        "trapezoid": lambda: integrate.trapezoid(x),
        "whiten": lambda: cluster.vq.whiten(x),
    }


def leaves(result):
    if isinstance(result, list | tuple):
        return [leaf for each in result for leaf in leaves(each)]
    return [result]


def compare_with_numpy():
    import sklearn

    sklearn.set_config(array_api_dispatch=True)
    labels = np.arange(60) % 3
    x = np.random.default_rng(0).normal(size=(60, 4)) + labels[:, None]
    ours, numpys = client_calls(xp.asarray(x), xp.asarray(labels)), client_calls(x, labels)
    for name in ours:
        for actual, expected in zip(leaves(ours[name]()), leaves(numpys[name]()), strict=True):
            assert isinstance(actual, xp.Tensor) or np.ndim(expected) == 0, name
            np.testing.assert_allclose(np.asarray(actual), expected, 1e-6, 1e-9, err_msg=name)


def test_scikit_learn_and_scipy_give_numpys_results(environment, pytestconfig):
    if not pytestconfig.getoption("thorough", False):
        pytest.skip("builds many kernels: pass --thorough")
    call_in_child(compare_with_numpy, env=environment, timeout=900)


def test_xarray_gives_numpys_results():
    xarray = pytest.importorskip("xarray")

    def results(convert):
        values = np.random.default_rng(0).normal(size=(8, 5))
        table = xarray.DataArray(convert(np.where(values > 1.5, np.nan, values)), dims=("t", "x"))
        weights = xarray.DataArray(convert(np.arange(5.0)), dims="x")
        return [
            table.rolling(t=3).mean(),
            table.rolling(t=3, center=True, min_periods=1).max(),
            table.shift(x=2),
            table.quantile([0.25, 0.5], "t"),
            table.weighted(weights).mean("x"),
            table.weighted(weights).std("x"),
            (table - table.mean("t")).cumsum("t"),
        ]

    for actual, expected in zip(results(xp.asarray), results(np.asarray), strict=True):
        np.testing.assert_allclose(actual.values, expected.values, 1e-12, 1e-12)


def run_example(name, environment):
    outcome = run_process([sys.executable, ROOT / "examples" / name], env=environment, timeout=600)
    outcome.check()
    return outcome.stdout


@pytest.mark.slow
def test_the_digits_are_learnt_with_no_build_after_the_first_step(environment):
    pytest.importorskip("sklearn")
    output = run_example("digits.py", environment)
    assert "builds waited for after the first step: 0\n" in output
    assert float(re.search(r"([\d.]+)%", output)[1]) >= 95


@pytest.mark.slow
def test_tensors_are_chunks_on_a_local_cluster(environment):
    pytest.importorskip("distributed")
    output = run_example("dask_cluster.py", environment)
    assert "2 workers gave a Tensor of shape (16, 16)" in output
    assert float(output.split()[-1]) < 1e-5


def test_the_manual_lists_every_method():
    manual = (ROOT / "docs" / "tensor-functions.md").read_text(encoding="utf-8")
    standard = {"T", "mT", "shape", "ndim", "to_device"}
    for kind in (xp.Tensor, xp.Storage, xp.random.Generator):
        methods = {name for name in dir(kind) if not name.startswith("_")} - standard
        assert {name for name in methods if not re.search(rf"`{name}[`(]", manual)} == set()
