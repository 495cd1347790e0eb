"""The steps of a fit, for tests that look between them."""

from adaptive_transfer._labels.outcome import find_classes
from adaptive_transfer._samples import Given, check_samples, check_tables
from adaptive_transfer._source.fitting import Learner
from adaptive_transfer._source.stage import score_sources
from adaptive_transfer._target.fitting import prepare_target


def samples_of(find_outcome=find_classes, **data):
    given = Given(**data)
    return check_samples(given, check_tables(given), find_outcome)


def target_of(samples, learner=Learner):
    sources = score_sources(samples, {}, learner, seed=0, n_jobs=None)
    return prepare_target(samples, sources, seed=0, n_jobs=None)
