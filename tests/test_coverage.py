"""Seeded simulations: 95% intervals cover the truth about 95% of the time."""

import numpy as np
import pandas as pd
import pytest

import storylab as sl

STUDIES = 600
RHO = 0.5
TRUTH = {
    "pearson": RHO,
    "spearman": 6 / np.pi * np.arcsin(RHO / 2),
    "kendall": 2 / np.pi * np.arcsin(RHO),
}


def studies(n_units, n_rows, unit_share):
    """Normal x, y and twin, each two correlated RHO, both between units and within them."""
    random = np.random.default_rng(0)
    covariance = RHO + (1 - RHO) * np.eye(3)
    between = random.multivariate_normal(np.zeros(3), covariance, (STUDIES, n_units, 1))
    within = random.multivariate_normal(np.zeros(3), covariance, (STUDIES, n_units, n_rows))
    values = np.sqrt(unit_share) * between + np.sqrt(1 - unit_share) * within
    frame = pd.DataFrame(values.reshape(-1, 3), columns=["x", "y", "twin"])
    frame[["study", "unit", "row"]] = np.indices(values.shape[:3]).reshape(3, -1).T
    return frame


def assert_covers(result, truth):
    assert len(result) == STUDIES
    coverage = ((result["ci_low"] <= truth) & (truth <= result["ci_high"])).mean()
    print(f"coverage {coverage:.3f}")
    assert 0.92 <= coverage <= 0.98


@pytest.mark.parametrize("method", TRUTH)
@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((80, 1, 0), {}),
        ((20, 8, 0.5), {"cluster": "unit"}),
        ((12, 20, 0.5), {"level": "system", "system": "unit"}),
    ],
    ids=["items", "clusters", "systems"],
)
def test_correlations(method, shape, options):
    found = sl.correlate(studies(*shape), "x", "y", method, "study", n_boot=400, **options)
    assert_covers(found, TRUTH[method])


def test_prompt_level():
    options = {"level": "prompt", "prompt": "unit", "n_boot": 400}
    found = sl.correlate(studies(30, 8, 0.5), "x", "y", "kendall", "study", **options)
    assert_covers(found, TRUTH["kendall"])


def test_ignoring_clusters_would_not_cover():
    found = sl.correlate(studies(20, 8, 0.5), "x", "y", by="study", n_boot=200)
    assert ((found["ci_low"] <= RHO) & (found["ci_high"] >= RHO)).mean() < 0.85


@pytest.mark.parametrize(("shape", "cluster"), [((80, 1, 0), None), ((20, 5, 0.5), "unit")])
def test_equal_metrics_differ_by_chance_alone(shape, cluster):
    options = {"by": "study", "cluster": cluster, "n_boot": 300, "n_perm": 199}
    found = sl.compare_metrics(studies(*shape), ["x", "twin"], "y", **options)
    assert_covers(found, 0)
    for test in ["permutation_p"] if cluster else ["permutation_p", "williams_p"]:
        assert 0.025 <= (found[test] <= 0.05).mean() <= 0.08


def test_means_of_uneven_clusters():
    frame = studies(15, 12, 0.4).query("row <= unit")
    assert_covers(sl.mean_scores(frame, "x", "study", cluster="unit"), 0)
