"""What must always hold. Each law changes a case, and says what is wrong, or gives None."""

import json
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from laws.interfaces import run

SEEDS_APART = 3  # A change may move predictions this many times as far as another seed does,
LEAST_MOVE = 0.1  # or by this share of their spread, which a seed may by luck not reach.


class Trial:
    """A job on one draw of a world. Its plain result serves every law."""

    def __init__(self, job, world, seed):
        self.job = job
        self.world = world
        self.case = job.case(world, seed)

    def run(self, case):
        return run(case, self.job.interface)

    @cached_property
    def plain(self):
        return self.run(self.case)

    @cached_property
    def _seed_move(self):
        return self._move(self.run(replace(self.case, seed=self.case.seed + 1)).predictions)

    def _move(self, predictions):
        plain = self.plain.predictions
        return np.abs(predictions - plain).mean() / plain.std(axis=0).mean()

    def difference(self, result, unit=1):
        """From the plain result, if it is more than another seed would make."""
        move = self._move(result.predictions / unit)
        if move > LEAST_MOVE and move > SEEDS_APART * self._seed_move:
            return (
                f"Predictions move by {move:.2f}, and by {self._seed_move:.2f} with the seed."
            )
        error = result.error["estimate"] / unit
        if not self.plain.error["low"] <= error <= self.plain.error["high"]:
            return f"The error is {error:.3g}, for {self.plain.error}."
        return None


def names_and_containers_change_nothing(trial):
    case = trial.case
    classes = case.outcome.classes
    # These sort the other way round, and every tenth is typed in capitals.
    names = tuple(f"{'zyx'[place]} {name}" for place, name in enumerate(classes))
    unit = 1 if classes else 1e-9

    def renamed(labels):
        if not classes:
            return labels * unit
        labels = labels.map(dict(zip(classes, names, strict=True)))
        return labels.where(labels.index % 10 > 0, labels.str.upper())

    table = case.table.assign(
        **{name: renamed(case.table[name]) for name in ["y", *case.cheap]}
    )
    outcome = case.outcome._replace(classes=names)
    changed = replace(case, outcome=outcome, table=table.iloc[:, ::-1], is_arrow=True)
    return trial.difference(trial.run(changed), unit)


_ANSWERS = [
    lambda label, row: f"{label}",
    lambda label, row: f"**{str(label).upper()}**",
    lambda label, row: f"{label} - because line w{row} of the note says so.",
    lambda label, row: json.dumps({"reason": f"see line w{row} of it", "label": label}),
    lambda label, row: f"Answer: {str(label).title()}.",
]


def a_column_is_read_in_one_way(trial):
    """A language model's answers are the bare labels, and its refusals are counted gaps."""
    case = trial.case

    def worded(labels):
        answers = [_ANSWERS[row % len(_ANSWERS)](label, row) for row, label in labels.items()]
        return np.where(labels.isna(), "I cannot say", np.array(answers, object))

    bare = trial.plain
    found = trial.run(case.assign(**{name: worded(case.table[name]) for name in case.cheap}))
    if not np.allclose(found.predictions, bare.predictions, rtol=1e-4, atol=1e-4):
        return f"Predictions move by {np.abs(found.predictions - bare.predictions).max():.2g}."
    if "'I cannot say'. They count as abstentions" not in found.said:
        return "No warning gives the abstentions."
    counts = [r["abstentions"] for r in found.data["readings"] if r["name"] != "model"]
    is_counted = counts and all(counts)
    # A source's labels are counted only where it is fitted.
    is_elsewhere = not (counts or case.proxy) and (
        case.is_shared or trial.job.interface == "evaluate"
    )
    return None if is_counted or is_elsewhere else f"The abstentions are counted as {counts}."


def a_copy_adds_nothing(trial):
    table = trial.case.table
    copies = table.loc[table.index.repeat(np.where(table["part"] == "source", 1, 3))]
    found = trial.run(replace(trial.case, table=copies.reset_index(drop=True))).error
    plain = trial.plain.error
    is_better = found["estimate"] is not None and found["estimate"] < plain["low"]
    is_narrower = found["high"] - found["low"] < 0.75 * (plain["high"] - plain["low"])
    return f"The error is {found}, for {plain}." if is_better or is_narrower else None


def a_weight_of_zero_is_absent(trial):
    case = trial.case
    if not case.weight:
        case = replace(case.assign(weight=1.0), weight="weight")
    wrong = case.outcome.labels(np.full(1, 10_000.0))[0]
    absent = (
        case.part("source")
        .head(40)
        .assign(weight=0.0, **dict.fromkeys(["y", *case.labellers], wrong))
    )
    if trial.job.interface == "audit":  # whose table is the population, whatever is checked
        absent[list(case.labellers)] = case.part("source").head(40)[list(case.labellers)]
        parts = [absent.assign(part="target")]
    else:
        parts = [absent.assign(part=part) for part in ("target", "source")]
    table = pd.concat([case.table, *parts], ignore_index=True)
    return trial.difference(trial.run(replace(case, table=table)))


def a_file_describes_five_people_or_more(trial):
    """Each person has six rows, whose letters predict the label and start with a surname."""
    people = trial.case.table.index // 6
    surnames = ["quib" + "".join("bcdfghjklm"[int(d)] for d in f"{n:03}") for n in people]
    moods = np.where(trial.case.table["y"].rank(pct=True) > 0.5, "unwell", "rested")
    letters = list(map("{} was {} on day {}".format, surnames, moods, range(len(people))))
    ids = {trial.case.group or "patient_id": [f"P{person}" for person in people]}
    found = trial.run(replace(trial.case.assign(letter=letters, **ids), is_shared=True))
    kept = {name for name in surnames if name.encode() in found.stored}
    return f"The files hold {len(kept)} surnames." if kept else None


def totals_add_up(trial):
    """With plenty of labels, in a small group whose labels are extreme. New rows are of it."""
    case = trial.job.case(trial.world, trial.case.seed, n_true=600)
    in_icu = (case.table.index % 30 == 0) | (case.table["part"] == "new")
    extreme = case.outcome.labels(np.full(1, 100.0))[0]
    labels = {name: case.table[name].mask(in_icu, extreme) for name in ["y", *case.cheap]}
    case = case.assign(icu=1 * in_icu, **labels)
    found = trial.run(case).predictions[case.part("new")["icu"] == 1, -1].mean()
    truth = 1 if case.outcome.classes else extreme
    return f"The group's mean is {found:.3g}, for {truth}." if found < 0.8 * truth else None


def no_difference_no_finding(trial):
    """The cheap labels are the true ones."""
    case = trial.case
    data = trial.run(case.assign(**dict.fromkeys(case.labellers, case.table["y"]))).data
    found = [finding["kind"] for finding in data["findings"]]
    found += ["a map that splits"] * (len(data.get("cells", [])) > 1)
    found += ["failures"] * any(
        each.get("failures") for each in data.get("labellers", []) if each["name"] == "cheap"
    )
    return f"It finds {found}." if found else None


def what_is_broken_is_named(trial):
    """The column that matters most is blank in the new rows."""
    if trial.job.interface == "audit":  # which predicts no new table
        return None
    case = trial.case
    blanked = case.table[case.key].mask(case.table["part"] == "new")
    found = trial.run(case.assign(**{case.key: blanked}))
    named = [name for finding in found.data["findings"] for name in finding["columns"]]
    is_said = found.said.count(repr(case.key)) > trial.plain.said.count(repr(case.key))
    return None if case.key in named or is_said else "It is not named."


LAWS = [
    names_and_containers_change_nothing,
    a_column_is_read_in_one_way,
    a_copy_adds_nothing,
    a_weight_of_zero_is_absent,
    a_file_describes_five_people_or_more,
    totals_add_up,
    no_difference_no_finding,
    what_is_broken_is_named,
]
