import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from stages import samples_of, target_of

from adaptive_transfer import TransferClassifier
from adaptive_transfer._source.fitting import Learner


class Memory:
    """A scorer that says only whether it has seen a row."""

    importance = None

    def __init__(self, seen):
        self.seen = set(map(tuple, seen))

    def scores(self, rows, n_jobs):
        return np.array([tuple(row) in self.seen for row in rows.codes], float)[:, None, None]


class Memorising(Learner):
    def fit(self, sample, overlap, part):
        return Memory(self.rows.codes[sample.rows]), None


@pytest.mark.parametrize(("n_audited", "n_scorers"), [(0, 1), (20, 1), (75, 3), (300, 5)])
def test_no_scorer_has_seen_a_row_that_it_scores_and_few_rows_are_lost(n_audited, n_scorers):
    X = np.random.default_rng(0).normal(size=(330, 2))
    ours, y = np.r_[:n_audited, 300:330], np.arange(330) % 2
    samples = samples_of(X=X[ours], y=y[ours], X_source=X[:300], y_source=y[:300])
    scored = target_of(samples, Memorising).sources["source"]
    assert not scored.scores.any()
    assert [len(s.seen) for s in scored.source.scorers] == [
        300 - n_audited / n_scorers
    ] * n_scorers


def text_pipeline():
    return make_pipeline(
        make_column_transformer((TfidfVectorizer(), "text")), LogisticRegression(C=100)
    )


def texts(n_rows, random):
    words = [
        f"w{chr(97 + n % 26)}{chr(97 + n // 26 % 26)}{chr(97 + n // 676)}" for n in range(3000)
    ]
    return [" ".join(random.choice(words, 6)) for _ in range(n_rows)]


def test_rows_are_matched_on_the_text_that_a_pipeline_reads():
    random = np.random.default_rng(0)
    X, y = (
        pd.DataFrame({"text": texts(400, random), "flag": np.arange(400) % 2}),
        random.integers(2, size=400),
    )
    model = TransferClassifier(source_estimator=text_pipeline(), random_state=0)
    report = model.fit(X[:120], y[:120], X_source=X, y_source=y).report().to_dict()
    assert report["metrics"]["error"]["estimate"] > 0.38


@pytest.mark.parametrize(
    "wrap",
    [
        lambda pipeline: pipeline,
        lambda pipeline: GridSearchCV(pipeline, {"logisticregression__C": [1, 10]}, cv=2),
        lambda pipeline: CalibratedClassifierCV(pipeline, cv=2),
    ],
)
def test_a_pipeline_learns_a_source_of_text_alone(wrap):
    random = np.random.default_rng(0)
    y, topic = random.integers(2, size=600), random.integers(30, size=600)
    X = pd.DataFrame(
        {
            "text": [
                f"{'ab'[c]}topic{t} {w}"
                for c, t, w in zip(y, topic, texts(600, random), strict=True)
            ]
        }
    )
    model = TransferClassifier(source_estimator=wrap(text_pipeline()), random_state=0)
    assert (
        model.fit(X[:30], y[:30], X_source=X[30:400], y_source=y[30:400]).score(
            X[400:], y[400:]
        )
        > 0.9
    )
