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
    from scipy import cluster, integrate, special, stats
    from sklearn import linear_model, metrics, model_selection, naive_bayes, preprocessing

    def probabilities(classifier):
        return classifier.fit(x, labels).predict_proba(x), classifier.predict(x)

    return {
        "StandardScaler": lambda: preprocessing.StandardScaler().fit_transform(x),
        "MinMaxScaler": lambda: preprocessing.MinMaxScaler().fit_transform(x),
        "Normalizer": lambda: preprocessing.Normalizer().fit_transform(x),
        "GaussianNB": lambda: probabilities(naive_bayes.GaussianNB()),
        "LogisticRegression": lambda: probabilities(linear_model.LogisticRegression()),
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


def run_example(name, environment):
    outcome = run_process([sys.executable, ROOT / "examples" / name], env=environment, timeout=600)
    outcome.check()
    return outcome.stdout


@pytest.mark.slow
def test_the_digits_are_learnt_with_no_build_after_the_first_step(environment):
    pytest.importorskip("sklearn")
    output = run_example("digits.py", environment)
    assert "kernels built after the first step: 0\n" in output
    assert float(re.search(r"([\d.]+)%", output)[1]) >= 95


@pytest.mark.slow
def test_tensors_are_chunks_on_a_local_cluster(environment):
    pytest.importorskip("distributed")
    output = run_example("dask_cluster.py", environment)
    assert "2 workers gave a Tensor of shape (16, 16)" in output
    assert float(output.split()[-1]) < 1e-5


def test_the_manual_lists_every_method():
    manual = (ROOT / "docs" / "tensors.md").read_text(encoding="utf-8")
    standard = {"T", "mT", "shape", "ndim", "to_device"}
    for kind in (xp.Tensor, xp.Storage, xp.random.Generator):
        methods = {name for name in dir(kind) if not name.startswith("_")} - standard
        assert {name for name in methods if not re.search(rf"`{name}[`(]", manual)} == set()
