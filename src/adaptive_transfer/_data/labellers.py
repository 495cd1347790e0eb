"""Several cheap labellers of the source's rows, as sources."""

import numpy as np

from .._outcomes import Binary, Number, Outcome
from .proxy import learn_proxies
from .sample import Sample
from .summaries import FEWEST_ROWS
from .table import Table, gaps

CONSENSUS = "consensus"


def split_labellers(table: Table, outcome: Outcome) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """The rows and labels of each labeller that can teach alone, and of their vote.

    No true label is read, so each of these sources still stands alone.
    """
    unlabelled = Sample.simple(outcome, np.zeros(table.n_rows))
    proxies = learn_proxies(list(table.columns), table, unlabelled, ask_labels=False)
    parts = {}
    total = np.zeros((table.n_rows, outcome.n_heads))
    n_votes = np.zeros(table.n_rows)
    for proxy in proxies:
        name = proxy.feature.name
        votes, _ = proxy.read(table, "y_source")
        total = total + votes
        n_votes = n_votes + ~gaps(table.columns[name])
        if proxy.feature.kind == "category" and votes.any():
            rows, labels = _winners(votes, outcome)
        else:
            rows = np.flatnonzero(~gaps(table.columns[name]))
            labels = table.columns[name][rows]
        if _can_teach(labels):
            parts[name] = rows, labels
    if isinstance(outcome, Number):
        rows = np.flatnonzero(n_votes)
        labels = outcome.decode(outcome.mean(total[rows] / n_votes[rows, None]))
    else:
        if (
            isinstance(outcome, Binary)
            and min((total > 0).sum(), (total < 0).sum()) < FEWEST_ROWS
        ):
            total -= 1e-9 * np.sign(
                total.sum()
            )  # Rules for one class: silence means the other.
        rows, labels = _winners(total, outcome)
    if _can_teach(labels):
        parts[CONSENSUS + "*" * (CONSENSUS in table.columns)] = rows, labels
    if not parts:
        raise ValueError("The labellers in y_source give too few labels to learn from.")
    return parts


def _winners(votes: np.ndarray, outcome: Outcome) -> tuple[np.ndarray, np.ndarray]:
    """The rows on which one class leads, and that class."""
    votes = np.hstack([0 * votes, votes]) if outcome.n_heads == 1 else votes
    rows = np.flatnonzero((votes >= votes.max(axis=1, keepdims=True) - 1e-12).sum(axis=1) == 1)
    return rows, outcome.classes[votes[rows].argmax(axis=1)]


def _can_teach(labels: np.ndarray) -> bool:
    _, counts = np.unique(labels, return_counts=True)
    return bool(len(labels) - counts.max(initial=0) >= FEWEST_ROWS)
