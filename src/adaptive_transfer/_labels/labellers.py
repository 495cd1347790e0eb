"""From columns of cheap labels to labellers that all point the same way."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._data.table import Table
from .._inference.sampling import Sampling
from .._outcomes import LABEL_ODDS, Numbers, Sample, match_classes, rise, share_lean
from .._strings import listed
from .answers import NAMES, Answers, Cheap, read_answers
from .class_columns import ClassColumns, class_in_name, find_class_columns
from .features import ScoreFeature
from .labeller import Labeller, LabellerColumn

MOST_LABELLERS = 30

_MAIN_ANSWERS = 0.8  # the share of rows from which two words are a yes and a no
_LOGS = np.linspace(-6, 0, 121)  # of the chances that are told apart
_LARGEST_LOG = 30.0
_CHANCE_EFFECT = 2.0  # the prior deviation of what a chance of an unknown class says
_SURE = 2.0  # standard errors, past what the best of so many labellers reaches by chance


class _Options(NamedTuple):
    """A labeller as it is if it rises with the score, and if it falls."""

    rising: Labeller
    falling: Labeller
    lean: float  # towards rising, in standard errors, before any label is compared

    @classmethod
    def settled(cls, labeller: Labeller) -> "_Options":
        return cls(labeller, labeller, np.inf if labeller.is_stated else 0)


class _Reader(NamedTuple):
    table: Table
    names: Sequence[str]
    sampling: Sampling
    sample: Sample
    rows: np.ndarray | None

    def paired(self, values: np.ndarray) -> np.ndarray:
        """For each of the sample's rows."""
        if self.rows is None:
            return np.full((self.sample.n_rows, *values.shape[1:]), np.nan)
        return values[self.rows]

    def match(self, chances: np.ndarray) -> list[int] | None:
        return None if self.rows is None else match_classes(chances[self.rows], self.sample)


def read_labellers(
    table: Table,
    names: Sequence[str],
    sampling: Sampling,
    sample: Sample,
    rows: np.ndarray | None,
) -> tuple[Labeller, ...]:
    """`sample` has the true labels of these `rows` of the table or, if None, of others."""
    reader = _Reader(table, names, sampling, sample, rows)
    families = find_class_columns(table, names, sample.outcome.classes.tolist())
    family_of = {name: family for family in families for name in family.columns}
    options = []
    for name in names:
        if name not in family_of:
            options.append(_from_column(reader, name))
        elif name == family_of[name].columns[0]:
            options.append(_from_family(reader, family_of[name]))
    if len(options) > MOST_LABELLERS:
        raise ValueError(f"There are {len(options)} labellers; the limit is {MOST_LABELLERS}.")
    return _turn(reader, options)


def _from_column(reader: _Reader, name: str) -> _Options:
    outcome = reader.sample.outcome
    classes = outcome.classes.tolist()
    answers = read_answers(Cheap(reader.table, name, reader.sampling, reader.names), classes)
    if not isinstance(answers.feature, ScoreFeature):
        return _from_answers(reader, answers)
    feature = answers.feature
    codes = feature.read(reader.table, "X")
    is_there = ~np.isnan(codes)
    numbers = Numbers(codes[is_there], reader.sampling.take(is_there))

    def labeller(sign: int) -> Labeller:
        scale = outcome.scale(numbers, reader.paired(codes), reader.sample, sign)
        predictors = scale.scores[:, :0] if scale.predictors is None else scale.predictors
        column = LabellerColumn(feature, scale.knots, scale.scores, predictors)
        return Labeller(name, (column,), scale.meaning, scale.is_stated, scale.of)

    lean = outcome.lean(numbers, reader.sample, class_in_name(name, classes))
    return _Options(labeller(1), labeller(-1), lean)


def _from_answers(reader: _Reader, answers: Answers) -> _Options:
    outcome = reader.sample.outcome
    classes = outcome.classes.tolist()
    feature = answers.feature
    n_levels = len(feature.levels)

    def labeller(places: Sequence[int], meaning: str) -> Labeller:
        """The first levels stand for these classes. The effects of the others are learnt."""
        logs = np.zeros((n_levels + 1, len(classes)))
        logs[np.arange(len(places)), list(places)] = np.log(
            LABEL_ODDS * max(len(classes) - 1, 1)
        )
        column = LabellerColumn(
            feature,
            knots=np.arange(n_levels + 1.0),
            scores=outcome.class_scores(logs),
            predictors=np.eye(n_levels + 1)[:, len(places) : n_levels],
        )
        return Labeller(feature.name, (column,), meaning, is_stated=bool(places))

    named = list(range(answers.n_classes))

    def matched(places: Sequence[int]) -> Labeller:
        pairs = zip(answers.words, places, strict=False)
        parts = [f"{word!r} for {classes[place]!r}" for word, place in pairs]
        return labeller([*named, *places], ", ".join([*[NAMES] * bool(named), *parts]))

    shares = list(answers.further.values())[:2]
    if not named and len(classes) == 2 and sum(shares) >= _MAIN_ANSWERS:
        lean = share_lean(shares[0], reader.sample)
        return _Options(matched([1, 0][:n_levels]), matched([0, 1][:n_levels]), lean)
    if classes and answers.words and (places := _match_words(reader, answers)):
        return _Options.settled(matched(places))
    return _Options.settled(labeller(named, answers.meaning))


def _match_words(reader: _Reader, answers: Answers) -> list[int] | None:
    """The commonest words' classes, of those that it never names, if the labels are clear."""
    codes = answers.feature.read(reader.table, "X")
    used = [place for place in range(answers.n_classes) if place in codes]
    n_unused = len(reader.sample.outcome.classes) - len(used)
    words = range(answers.n_classes, len(answers.labels))
    if not n_unused or (len(words) != n_unused and not used):
        return None
    places = reader.match(1.0 * (codes[:, None] == [*used, *words[:n_unused]]))
    return places[len(used) :] if places and places[: len(used)] == used else None


def _from_family(reader: _Reader, family: ClassColumns) -> _Options:
    outcome = reader.sample.outcome
    classes = outcome.classes.tolist()
    if (
        len(family.columns) == 2 == len(classes) and not family.places
    ):  # One of them says it all.
        named = [name for name in family.columns if class_in_name(name, classes) is not None]
        return _from_column(reader, [*named, family.columns[-1]][0])
    features = [ScoreFeature(name, "number") for name in family.columns]
    values = np.column_stack([feature.read(reader.table, "X") for feature in features])
    places = family.places or reader.match(np.nan_to_num(values))
    knots = logs = np.array([-_LARGEST_LOG, _LARGEST_LOG])
    if family.total:
        knots = family.total * np.exp(_LOGS)
        logs = _LOGS - _LOGS[0]  # so that a gap counts as next to no chance

    def column(feature: ScoreFeature, place: int | None) -> LabellerColumn:
        scores = outcome.class_scores(np.outer(logs, np.arange(len(classes)) == place))
        predictors = _CHANCE_EFFECT * np.exp(logs - logs[-1])[:, None]
        return LabellerColumn(feature, knots, scores, predictors[:, : 0 if places else 1])

    pairs = list(zip(features, places or [None] * len(features), strict=True))
    known = [f"{f.name!r} for {classes[place]!r}" for f, place in pairs if place is not None]
    meaning = f"a chance for each class: {', '.join(known)}"
    if not places:
        meaning = f"the chances {listed(family.columns)}, whose classes the true labels teach"
    columns = tuple(column(feature, place) for feature, place in pairs)
    return _Options.settled(Labeller(family.name, columns, meaning, is_stated=bool(places)))


def _turn(reader: _Reader, options: Sequence[_Options]) -> tuple[Labeller, ...]:
    """A labeller follows the labels only where they are clear, and else the other labellers.

    Many useless ones could otherwise each be turned to suit the labels.
    """
    if reader.sample.outcome.n_heads > 1 or all(o.rising is o.falling for o in options):
        return tuple(option.rising for option in options)
    scores = np.hstack([option.rising.opinion(reader.table).stated for option in options])
    scores -= reader.sampling.average(scores)
    leans = np.array([option.lean for option in options])
    rises = np.array([rise(reader.paired(column), reader.sample) for column in scores.T])
    weighted = scores * np.sqrt(reader.sampling.counts)[:, None]
    is_sure = np.abs(leans + rises) > _SURE + np.sqrt(2 * np.log(len(options)))
    if is_sure.any():
        guide = weighted[:, is_sure] @ np.sign((leans + rises)[is_sure])
        lengths = np.linalg.norm(guide) * np.linalg.norm(weighted, axis=0)
        spreads = lengths / np.sqrt(reader.sampling.size)
        agreements = guide @ weighted / np.where(spreads > 0, spreads, 1)
        evidence = leans + np.where(is_sure, rises, agreements + rises / len(options))
    else:
        alike = np.where(np.linalg.eigh(weighted.T @ weighted)[1][:, -1] < 0, -1, 1)
        together = rise(reader.paired(scores @ alike), reader.sample) + np.mean(alike * leans)
        evidence = alike * together if together else alike
    turned = [o.rising if e >= 0 else o.falling for o, e in zip(options, evidence, strict=True)]
    is_a_guess = reader.rows is None and not is_sure.any()
    return tuple(replace(each, is_stated=False) if is_a_guess else each for each in turned)
