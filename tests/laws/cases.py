"""Jobs that combine an outcome, some traits and an interface, so that every pair is met.

To add an outcome or a trait, give it a line in OUTCOMES or TRAITS.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from adaptive_transfer import TransferClassifier, TransferRegressor

N_NEW = 200
N_SOURCE = 300
N_TRUE = 80

FILLER = ["the", "a", "patient", "was", "seen", "today", "with", "and", "of", "in", "ward"]


class Outcome(NamedTuple):
    estimator: type
    metric: str  # the main one, which is an error
    classes: tuple = ()  # from the lowest signal to the highest
    cuts: tuple = ()

    def labels(self, signal):
        if not self.classes:
            return (50 + 10 * signal).round(2)
        return np.array(self.classes, object)[np.digitize(signal, self.cuts)]


OUTCOMES = {
    "number": Outcome(TransferRegressor, "rmse"),
    "binary": Outcome(TransferClassifier, "error", ("calm", "urgent"), (0.4,)),
    "classes": Outcome(TransferClassifier, "error", ("low", "middle", "top"), (-0.5, 0.5)),
}


class World(NamedTuple):
    """Features, and a standard normal signal that they predict."""

    X: pd.DataFrame
    signal: np.ndarray
    key: str  # the column of numbers that predicts it best


def simulate(seed, n_rows=2000):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(n_rows, 2)).round(4), columns=["dose", "age"])
    X["ward"] = random.choice(["north", "south", "east"], n_rows)
    signal = 2 * X["dose"] + np.abs(X["age"]) + (X["ward"] == "north")
    signal = signal.to_numpy() + random.normal(size=n_rows)
    return World(X, (signal - signal.mean()) / signal.std(), "dose")


@dataclass(frozen=True)
class Case:
    """One table holds it all. Its `part` is "target", "source" or "new".

    `y` is each row's true label, and each of `labellers` has labelled nearly every row.
    """

    outcome: Outcome
    table: pd.DataFrame
    key: str
    seed: int
    labellers: tuple = ("cheap",)  # Each gives one source, of its share of the source's rows.
    proxy: str | None = None
    weight: str | None = None
    group: str | None = None
    is_shared: bool = False  # whether the sources come as model files
    is_arrow: bool = False  # whether tables come as Arrow, and files as Parquet

    @property
    def cheap(self):
        return [*self.labellers, *filter(None, [self.proxy])]

    def part(self, name):
        return self.table[self.table["part"] == name].drop(columns="part")

    def assign(self, **columns):
        return replace(self, table=self.table.assign(**columns))


class Draw(NamedTuple):
    """What a trait may need to make its columns."""

    signal: np.ndarray
    random: np.random.Generator

    def noisy(self, deviation):
        return self.signal + deviation * self.random.normal(size=len(self.signal))


def with_weights(case, draw):
    weights = draw.random.choice([1.0, 3.0], len(case.table))
    return replace(case.assign(weight=weights), weight="weight")


def with_groups(case, draw):
    patients = [f"P{row // 2}" for row in range(len(case.table))]
    return replace(case.assign(patient=patients), group="patient")


def with_proxy(case, draw):
    return replace(case.assign(gpt=case.outcome.labels(draw.noisy(0.5))), proxy="gpt")


def with_sources(case, draw):
    second = case.outcome.labels(draw.noisy(1))
    return replace(case.assign(second=second), labellers=(*case.labellers, "second"))


def with_text(case, draw):
    words = draw.random.choice(FILLER, (len(case.table), 7))
    signs = np.where(draw.noisy(1) > 0, "fever", "rested")
    return case.assign(note=list(map(" ".join, np.column_stack([words, signs]))))


TRAITS: dict[str, Callable] = {
    "weights": with_weights,
    "groups": with_groups,
    "proxy": with_proxy,
    "sources": with_sources,
    "shared file": lambda case, draw: replace(case, is_shared=True),
    "text": with_text,
}


class Job(NamedTuple):
    outcome: str
    interface: str
    traits: tuple

    def __str__(self):
        return ", ".join([self.outcome, self.interface, *self.traits])

    def case(self, world, seed, n_true=N_TRUE):
        random = np.random.default_rng(seed)
        parts = np.repeat(["target", "source", "new"], [n_true, N_SOURCE, N_NEW])
        rows = random.permutation(len(world.X))[: len(parts)]
        draw = Draw(world.signal[rows], random)
        outcome = OUTCOMES[self.outcome]
        table = world.X.iloc[rows].reset_index(drop=True)
        table["part"] = parts
        table["y"] = outcome.labels(draw.signal)
        table["cheap"] = outcome.labels(draw.noisy(0.4))
        case = Case(outcome, table, world.key, seed)
        for trait in self.traits:
            case = TRAITS[trait](case, draw)
        abstains = table.index % 25 == 7
        return case.assign(**{name: case.table[name].mask(abstains) for name in case.cheap})


def pairs_of(job):
    settings = [job.outcome, job.interface, *((name, name in job.traits) for name in TRAITS)]
    return set(combinations(settings, 2))


def every_job(interfaces):
    sizes = range(len(TRAITS) + 1)
    subsets = [traits for size in sizes for traits in combinations(TRAITS, size)]
    return [Job(*settings) for settings in product(OUTCOMES, interfaces, subsets)]


def cover(jobs):
    """A few of them that hold every pair of settings that they all hold."""
    pairs = {job: pairs_of(job) for job in jobs}
    unmet = set().union(*pairs.values())
    chosen = []
    while unmet:
        chosen.append(max(jobs, key=lambda job: len(pairs[job] & unmet)))
        unmet -= pairs[chosen[-1]]
    return chosen
