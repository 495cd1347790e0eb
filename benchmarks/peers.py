"""What a practitioner would try instead, from scikit-learn and LightGBM."""

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold

from adaptive_transfer._data.encoder import Encoder
from adaptive_transfer._data.scaling import Scaler
from adaptive_transfer._data.table import as_table

TARGET_ONLY = ("Target: logistic", "Target: forest", "Target: boosting")
SINGLE = (
    *TARGET_ONLY,
    "Source: boosting",
    "Source, recalibrated",
    "Source score as a column",
    "Boosting, fine-tuned",
    "Pooled boosting",
    "Pooled boosting, target weighted up",
)
CAREFUL = "Best of these by cross-validation"


def booster(**settings):
    return LGBMClassifier(n_jobs=1, verbose=-1, random_state=0, **settings)


def gentle_booster(n_rounds):
    return booster(n_estimators=n_rounds, learning_rate=0.05, num_leaves=8, min_child_samples=5)


class Peers:
    """The peers on one task. All read the standardised, one-hot columns."""

    def __init__(self, task):
        both = as_table(pd.concat([task.X, task.source["X_source"]]))
        encoder = Encoder.learn(both, None)
        codes = encoder.encode(both)
        design = Scaler.learn(codes, encoder.categorical).transform(codes, 4)
        self.X, self.X_source = np.split(design, [len(task.y)])
        self.y, self.y_source = task.y, task.source["y_source"]
        self.score = booster().fit(self.X_source, self.y_source).predict(self.X, raw_score=True)
        self.with_score = np.column_stack([self.X, self.score])

    def predict(self, name, train, test):
        """One peer's probabilities for the rows `test`, given the labels of `train`."""
        if name == CAREFUL:
            best = min(
                SINGLE, key=lambda peer: log_loss(self.y[train], self._held_out(peer, train, 5))
            )
            return self.predict(best, train, test)
        if name == "Source: boosting":
            return expit(self.score[test])
        if name == "Boosting, fine-tuned":
            tuned = gentle_booster(50).fit(
                self.X[train], self.y[train], init_score=self.score[train]
            )
            return expit(self.score[test] + tuned.predict(self.X[test], raw_score=True))
        if name.startswith("Pooled"):
            return self._pool(train, test, weighted=name.endswith("up"))
        model, X = {
            "Target: logistic": (LogisticRegression(max_iter=500), self.X),
            "Target: forest": (RandomForestClassifier(random_state=0), self.X),
            "Target: boosting": (gentle_booster(100), self.X),
            "Source, recalibrated": (LogisticRegression(), self.score[:, None]),
            "Source score as a column": (LogisticRegression(max_iter=500), self.with_score),
            "Boosting with the score": (gentle_booster(120), self.with_score),
        }[name]
        return model.fit(X[train], self.y[train]).predict_proba(X[test])[:, 1]

    def ceiling(self):
        """Held-out probabilities when every target row has a label."""
        names, everyone = (
            ("Boosting with the score", "Source score as a column"),
            np.arange(len(self.y)),
        )
        return np.mean([self._held_out(name, everyone, 10) for name in names], axis=0)

    def _held_out(self, name, rows, n_folds):
        probabilities = np.empty(len(rows))
        for rest, fold in StratifiedKFold(n_folds).split(rows, self.y[rows]):
            probabilities[fold] = self.predict(name, rows[rest], rows[fold])
        return probabilities.clip(0.005, 0.995)

    def _pool(self, train, test, weighted):
        marks = np.r_[np.ones(len(train)), np.zeros(len(self.y_source))]
        boost = max(0.3 * len(self.y_source) / len(train), 1) if weighted else 1
        X = np.column_stack([np.vstack([self.X[train], self.X_source]), marks])
        model = booster().fit(X, np.r_[self.y[train], self.y_source], 1 + (boost - 1) * marks)
        return model.predict_proba(np.column_stack([self.X[test], np.ones(len(test))]))[:, 1]
