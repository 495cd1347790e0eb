import numpy as np
import pytest
import sklearn
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from adaptive_transfer import (
    AdaptiveNeighborsClassifier,
    ATLClassifier,
    TransferClassifier,
    TransferRegressor,
    datasets,
)


def expected_failures(estimator):
    if isinstance(estimator, TransferClassifier | TransferRegressor):
        reason = "These are sampling weights: a weight of 2 is not two independent rows."
        return {
            f"check_sample_weight_equivalence_on_{form}_data": reason
            for form in ("dense", "sparse")
        }
    return {}


@parametrize_with_checks(
    [AdaptiveNeighborsClassifier(), ATLClassifier(), TransferClassifier(), TransferRegressor()],
    expected_failed_checks=expected_failures,
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_model_selection_splits_only_the_target(kind, patients):
    X, y = patients["X"], patients["y"]
    source = {name: patients[name] for name in ("X_source", "y_source")}
    assert cross_val_score(kind(random_state=0), X, y, params=source, cv=2).mean() > 0.7
    search = GridSearchCV(kind(), {"random_state": [0, 1]}, cv=2).fit(X, y, **source)
    assert search.best_estimator_.report().to_dict()["sources"][0]["rows"] == 800


def test_a_pipeline_can_transform_the_source(kind):
    problem = datasets.one_cell()
    with sklearn.config_context(enable_metadata_routing=True):
        steps = [("scale", StandardScaler()), ("model", kind(random_state=0))]
        pipeline = Pipeline(steps, transform_input=["X_source"])
        pipeline.fit(**problem.sample(3000, 400, 0))
    assert pipeline[-1].report().to_dict()["findings"] == []
    assert problem.excess_error(pipeline) < 0.05


def test_unequal_costs(fitted, patients, new_patients):
    cautious = FixedThresholdClassifier(FrozenEstimator(fitted), threshold=0.2)
    cautious.fit(patients["X"], patients["y"])
    X = new_patients[0]
    flagged = cautious.predict(X) == "yes"
    np.testing.assert_array_equal(flagged, fitted.predict_proba(X)[:, 1] >= 0.2)
    assert flagged.sum() > (fitted.predict(X) == "yes").sum()


def test_an_unfitted_model_says_so(kind):
    with pytest.raises(sklearn.exceptions.NotFittedError):
        kind().report()
