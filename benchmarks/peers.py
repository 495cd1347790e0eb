"""What a practitioner would try instead, from scikit-learn and LightGBM.

A prediction has a column for each of the target's classes, or one for a number.
"""

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

TARGET_ONLY = ("Target: linear", "Target: forest", "Target: boosting")
SINGLE = (
    *TARGET_ONLY,
    "Source: boosting",
    "Source, recalibrated",
    "Source score as a column",
    "Pooled linear",
    "Pooled boosting",
    "Pooled boosting, target weighted up",
)
CAREFUL = "Best of these by cross-validation"


def encode(frame):
    """Standardised numbers with marks for gaps, and indicators for the commonest levels."""
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    levels = OneHotEncoder(max_categories=25, sparse_output=False)
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include=["number", "bool"])), remainder=levels
    )
    return columns.fit_transform(frame).clip(-4, 4)


def loss(task, predictions, rows):
    """Log loss, or squared error as a share of the variance. Both times 100."""
    if task.kind == "numbers":
        return 100 * np.mean((predictions[:, 0] - task.y[rows]) ** 2) / task.y.var()
    truth = np.unique(task.y, return_inverse=True)[1][rows]
    return -100 * np.log(predictions[np.arange(len(rows)), truth].clip(0.005, 0.995)).mean()


def predictions_of(task, model, X):
    if task.kind == "numbers":
        return model.predict(X)[:, None]
    known = model.predict_proba(X) @ (model.classes_[:, None] == np.unique(task.y)) + 1e-9
    return known / known.sum(axis=1, keepdims=True)


class Peers:
    """The peers on one task."""

    def __init__(self, task):
        self.task, self.y, self.y_source = task, task.y, task.source["y_source"]
        self.is_number = task.kind == "numbers"
        self.X, self.X_source = np.split(
            encode(pd.concat([task.X, task.source["X_source"]])), [len(task.y)]
        )
        self.source = self._booster().fit(self.X_source, self.y_source)
        if self.is_number:
            self.score = 10 * StandardScaler().fit_transform(
                self.source.predict(self.X)[:, None]
            )
        else:
            self.score = np.log(self.source.predict_proba(self.X) + 0.005)
        self.with_score = np.hstack([self.X, self.score])

    def predict(self, name, train, test):
        """One peer's predictions for the rows `test`, given the labels of `train`."""
        if name == CAREFUL:
            name = min(
                SINGLE, key=lambda peer: loss(self.task, self._held_out(peer, train, 3), train)
            )
        if name == "Source: boosting":
            return predictions_of(self.task, self.source, self.X[test])
        if name.startswith("Pooled"):
            return self._pool(name, train, test)
        forest = RandomForestRegressor if self.is_number else RandomForestClassifier
        gentle = self._booster(learning_rate=0.05, num_leaves=8, min_child_samples=5)
        model, X = {
            "Target: linear": (self._linear(0.15), self.X),
            "Target: forest": (
                forest(60, min_samples_leaf=3, max_features=0.33, random_state=0),
                self.X,
            ),
            "Target: boosting": (gentle, self.X),
            "Source, recalibrated": (self._linear(1), self.score),
            "Source score as a column": (self._linear(0.15), self.with_score),
            "Boosting with the score": (gentle, self.with_score),
        }[name]
        if len(set(self.y[train])) == 1:  # A fold of a rare class's few rows.
            return np.full((len(test), 2), 0.5)
        return predictions_of(self.task, model.fit(X[train], self.y[train]), X[test])

    def ceiling(self):
        """Held-out predictions when every target row has a label."""
        names = (
            "Boosting with the score",
            "Source score as a column",
            "Pooled boosting, target weighted up",
        )
        return np.mean(
            [self._held_out(name, np.arange(len(self.y)), 5) for name in names], axis=0
        )

    def _linear(self, strength):
        return (
            RidgeCV(np.logspace(-2, 4, 13))
            if self.is_number
            else LogisticRegression(C=strength, max_iter=300)
        )

    def _booster(self, **settings):
        """Tamed, as LightGBM's defaults overfit a rare class or many classes."""
        tamed = (
            {"num_leaves": 6, "learning_rate": 0.05, "reg_lambda": 10}
            if self.task.kind == "rare"
            else {"num_leaves": 14, "reg_lambda": 3, "n_estimators": 70}
        )
        kind = LGBMRegressor if self.is_number else LGBMClassifier
        return kind(n_jobs=1, verbose=-1, random_state=0, **tamed | settings)

    def _held_out(self, name, rows, n_folds):
        order = np.argsort(self.y[rows], kind="stable")
        folds = [order[start::n_folds] for start in range(n_folds)]
        parts = [self.predict(name, np.delete(rows, fold), rows[fold]) for fold in folds]
        return np.vstack(parts)[np.argsort(np.concatenate(folds))]

    def _pool(self, name, train, test):
        """A column marks the target. A source's number is put on the target's scale."""
        theirs, ours = self.y_source, self.y[train]
        if self.is_number:
            theirs = ours.mean() + ours.std() * (theirs - theirs.mean()) / theirs.std()
        marks = np.r_[np.ones(len(ours)), np.zeros(len(theirs))]
        boost = max(0.3 * len(theirs) / len(ours), 1) if name.endswith("up") else 1
        model = self._linear(0.1) if name.endswith("linear") else self._booster()
        X = np.column_stack([np.vstack([self.X[train], self.X_source]), 3 * marks])
        model.fit(X, np.r_[ours, theirs], 1 + (boost - 1) * marks)
        return predictions_of(
            self.task, model, np.column_stack([self.X[test], np.full(len(test), 3)])
        )
