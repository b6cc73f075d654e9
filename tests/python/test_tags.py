"""The estimators under any scikit-learn from 1.3 on. `make test-python` also runs the oldest."""

import numpy as np
import pytest
import sklearn
from sklearn.base import is_classifier, is_regressor
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import sprat

pytestmark = pytest.mark.filterwarnings("ignore")

X = np.random.default_rng(0).normal(size=(120, 3))
y = (X[:, 1] > 0).astype(int)
X[::7, 2] = np.nan


def test_a_selector_lets_missing_values_through():
    classifier = sprat.Classifier(members=1, hidden=8)
    selector = SequentialFeatureSelector(classifier, n_features_to_select=1, cv=2).fit(X, y)
    assert selector.get_support().tolist() == [False, True, False]


def test_a_search_knows_what_it_tunes():
    assert is_classifier(sprat.Classifier())
    assert is_regressor(sprat.Regressor())
    pipeline = make_pipeline(sprat.Classifier(members=1, hidden=8))
    search = GridSearchCV(pipeline, {"classifier__epochs": [40]}, cv=2, scoring="roc_auc")
    assert search.fit(X, y).best_score_ > 0.9


@pytest.mark.parametrize("kind", [sprat.Classifier, sprat.Regressor])
def test_scikit_learn_s_own_checks_of_tags(kind):
    estimator = kind(members=2)
    if tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 6):
        assert sklearn.utils.get_tags(estimator).input_tags.allow_nan
    else:  # test_estimators.py runs the later versions' checks.
        check_estimator(estimator)
