"""What each way of collecting labels costs, with and without its option.

python benchmarks/collection.py [audits] [strata] [groups] [proxies] [sources] [scales]
"""

import warnings
from unittest import mock

import numpy as np
import situations
from harness import in_parallel, mean_and_error, print_table, run_parts
from sklearn.metrics import roc_auc_score

from adaptive_transfer import TransferClassifier

SEEDS = range(20)


def model(**parameters):
    return TransferClassifier(random_state=0, **parameters)


def tabulate(title, header, measure, variants):
    """`measure(seed, variant)` gives a row of percentages."""

    def row(variant):
        results = in_parallel(measure, ((seed, variant) for seed in SEEDS))
        return variant, *map(mean_and_error, np.transpose(results))

    print_table(
        f"{title}: % (standard error), {len(SEEDS)} samples", ["", *header], map(row, variants)
    )


def honesty(situation, fitted):
    """True and reported error, and how far probabilities are from the true ones."""
    reported = fitted.report().to_dict()["metrics"]["error"]["estimate"]
    distance = np.abs(fitted.predict_proba(situation.X_test)[:, 1] - situation.eta).mean()
    return situation.error(fitted), reported, distance


HONESTY = ["True error", "Reported error", "Distance from true probability"]


def audits():
    def measure(seed, variant):
        situation = situations.audit(seed, overlapping=variant != "Disjoint samples")
        if variant == "Overlap, matching switched off":
            with mock.patch("adaptive_transfer._source.overlap.count_matches") as counts:
                counts.side_effect = lambda ours, theirs: np.zeros(len(ours), int)
                return honesty(situation, situation.fit(model()))
        return honesty(situation, situation.fit(model()))

    variants = ["Disjoint samples", "Overlap", "Overlap, matching switched off"]
    tabulate("Audited rows in the source", HONESTY, measure, variants)


def strata():
    def measure(seed, variant):
        situation = situations.stratified(seed)
        fitted = situation.fit(model(), ["sample_weight"] * (variant == "No weights"))
        return situation.eta.mean(), fitted.predict_proba(situation.X_test)[:, 1].mean()

    tabulate(
        "Stratified audits",
        ["True rate", "Mean prediction"],
        measure,
        ["Weights", "No weights"],
    )


def groups():
    def measure(seed, variant):
        situation, without = situations.patients(seed), ["groups", "groups_source"]
        return honesty(situation, situation.fit(model(), without * (variant == "No groups")))

    tabulate("Five rows per patient", HONESTY, measure, ["Groups", "No groups"])


def proxies():
    def measure(seed, variant):
        situation = situations.informed_proxy(seed, as_probability=variant == "A probability")
        X, data = situation.X_test, situation.data
        bare = data | {name: data[name][:, :-1] for name in ("X", "X_source")}
        scores = (
            situation.fit(model(proxy_feature=-1)).predict_proba(X)[:, 1],
            situation.fit(model(proxy_feature=-1), ["X_source", "y_source"]).predict_proba(X)[
                :, 1
            ],
            X[:, -1],
            model().fit(**bare).predict_proba(X[:, :-1])[:, 1],
        )
        y = np.random.default_rng(seed).binomial(1, situation.eta)
        return [roc_auc_score(y, score) for score in scores]

    header = ["With proxy", "With proxy, no source rows", "Proxy alone", "Without proxy"]
    tabulate("AUC with a proxy column", header, measure, ["A label", "A probability"])


def sources():
    def measure(seed, variant):
        situation = situations.sources(seed, variant.split(" + "))
        pooled = situation.fit(model(), ["source_names"])
        return situation.error(situation.fit(model())), situation.error(pooled)

    variants = [
        "good",
        "good + useless",
        "good + unrelated",
        "good + reversed",
        "left",
        "right",
        "left + right",
    ]
    tabulate("Error with several sources", ["Named", "Pooled"], measure, variants)


def scales():
    def measure(seed, variant):
        situation = situations.audit(seed, overlapping=False)
        if variant == "No source":
            return [situation.error(situation.fit(model(), ["X_source", "y_source"]))]
        situation.data["X_source"][
            :, : 1 if variant == "One column in other units" else None
        ] *= 1000
        with warnings.catch_warnings(action="ignore"):
            return [situation.error(situation.fit(model()))]

    variants = ["No source", "One column in other units", "Every column in other units"]
    tabulate("Samples on different scales", ["Error"], measure, variants)


if __name__ == "__main__":
    run_parts(audits, strata, groups, proxies, sources, scales)
