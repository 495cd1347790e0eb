"""atl fit"""

import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, redirect_stdout
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

from .._data.own_columns import is_written
from .._estimators.persistence import contents_of, load
from .._estimators.transfer import TransferClassifier, TransferRegressor
from .._labels.answers import name_classes
from .._model_file import Contents, describe_old_rows, is_model_file, write_model
from .._outcomes import Outcome, Sample
from .._report.report import Report
from .._source.model import Source
from .._strings import listed
from .labels import find_positive
from .outputs import check_outputs
from .samples import FitInput, name_files, read_samples
from .terminal import progress, say

_KIND_NAMES = {
    "number": "numbers",
    "date": "dates",
    "category": "categories",
    "text": "text",
    "vector": "vectors",
}
_MOST_NAMED = 12


def run(options: Namespace) -> None:
    _check_options(options)
    check_outputs([options.model, options.report], [*options.target, *options.source])
    named = zip(name_files(options.source), options.source, strict=True)
    models = {name: _load_source(path, options) for name, path in named if is_model_file(path)}
    with _connect(options.scheduler):
        with progress("Reading"):
            tables = [path for path in options.source if not is_model_file(path)]
            given = read_samples(options, tables, list(models.values()))
        estimator = _estimator(options, given, models)
        with progress("Fitting"), redirect_stdout(sys.stderr):  # LightGBM on Dask prints.
            estimator.fit(**given.arguments)
    if not estimator.columns_:
        raise ValueError(f"No column can be used as a feature: {estimator.left_out_}.")
    with progress("Measuring on held-out rows"):
        contents = _annotated(contents_of(estimator), options)
        assessment = contents.assessment.facing(contents.positive, threshold=None)
        report = Report(assessment, options.by)
        write_model(contents, options.model)
        if options.report:
            report.write_html(options.report)
    _describe(contents.model, assessment.outcome)
    held = contents.model.disclosure()
    if rows := describe_old_rows(contents):
        held = f"{rows}. Its own fit adds {held}"
    say(f"Wrote {options.model}. Before you share it: it holds {held}.")
    print(report.to_json() if options.json else report)


def make_classifier(options: Namespace, **parameters: Any) -> Any:
    if options.method == "paper":
        from .._estimators.paper import ATLClassifier  # Only this method needs numba.

        return ATLClassifier(random_state=options.seed, n_jobs=options.jobs)
    return TransferClassifier(random_state=options.seed, n_jobs=options.jobs, **parameters)


def _estimator(options: Namespace, given: FitInput, models: dict[str, Any]) -> Any:
    if options.method == "paper" and (
        given.truth.kind == "number" or any("weight" in name for name in given.arguments)
    ):
        raise ValueError("--method paper takes only two classes, and no weights.")
    parameters = {
        "source_estimator": {name: FrozenEstimator(model) for name, model in models.items()}
        or None,
        "proxy_feature": given.proxies[0] if len(given.proxies) == 1 else given.proxies or None,
    }
    if given.truth.kind == "classes":
        return make_classifier(options, **parameters, classes=given.truth.classes)
    return TransferRegressor(random_state=options.seed, n_jobs=options.jobs, **parameters)


def _load_source(path: Any, options: Namespace) -> Any:
    model = load(path)
    if (
        not isinstance(model, TransferClassifier | TransferRegressor)
        or options.method == "paper"
    ):
        raise ValueError(f"{path} cannot be a source here: both must use the default --method.")
    if not options.target:
        raise ValueError(f"{path} is already a model. Give --target too.")
    return model


def _annotated(contents: Contents, options: Namespace) -> Contents:
    """With what only the command knows."""
    sample = contents.assessment.sample
    if not options.target:
        sample = _source_sample(contents.model.sources, sample.outcome)
    files = tuple(path.name for path in (*options.target, *options.source))
    return contents._replace(
        assessment=replace(contents.assessment, files=files),
        positive=find_positive(sample, options.positive),
        roles={"label": options.label, "weight": options.weight},
    )


def _source_sample(sources: Sequence[Source], outcome: Outcome) -> Sample:
    """Each class once, weighted by its rows in the sources, from which to tell the rarer."""
    totals = np.zeros(len(outcome.classes))
    for source in sources:
        places = name_classes(source.outcome.classes.tolist(), outcome.classes.tolist())
        assert source.levels is not None
        for place, share in zip(places, source.levels, strict=False):
            if place is not None:
                totals[place] += share * source.n_rows
    return Sample.simple(outcome, outcome.encode(outcome.classes)).with_weights(totals)


def _describe(model: Any, outcome: Outcome) -> None:
    """Say how the label and each column were read."""
    say(outcome.sentence)
    for kind, words in _KIND_NAMES.items():
        if names := [name for name, found in model.columns.items() if found == kind]:
            say(f"Read as {words}: {listed(names, _MOST_NAMED)}.")
    for name, reason in model.encoder.left_out.items():
        say(f"Left out {name!r}: it {reason}.")


def _check_options(options: Namespace) -> None:
    of_the_target = {
        "--by": options.by,
        "--time": options.time,
        "--proxy-feature": options.proxy_feature,
        "--source-positive": options.source_positive,
    }
    beyond_the_paper = of_the_target | {
        "--by": None,
        "--source-positive": None,
        "--weight": options.weight,
        "--classes": options.classes,
        "--group": options.group,
        "--scheduler": options.scheduler,
        "a second --source": options.source[1:],
        "a second --source-label": options.source_label[1:],
    }
    if not options.source and not options.target:
        raise ValueError("Give --target, --source or both.")
    for name, value in of_the_target.items():
        if value and not options.target:
            raise ValueError(f"{name} needs --target.")
    for name, value in beyond_the_paper.items():
        if value and options.method == "paper":
            raise ValueError(f"--method paper does not take {name}. Use the default method.")
    tables = [path for path in options.source if not is_model_file(path)]
    if (options.source_label or options.source_positive) and not tables:
        raise ValueError("--source-label and --source-positive need a table in --source.")
    if written := list(filter(is_written, options.source_label)) * bool(options.target):
        raise ValueError(
            f"--source-label cannot be {written[0]!r}: an audit wrote it from the true labels."
        )
    if options.scheduler and (len(tables) != 1 or options.source_label[1:]):
        raise ValueError("--scheduler needs exactly one table in --source, with one label.")
    if options.source_label[1:] and tables[1:]:
        raise ValueError("Several --source-label columns must come from one --source.")
    for flag, paths in (("--source", options.source), ("--target", options.target)):
        if len(set(paths)) < len(paths):
            raise ValueError(f"The same {flag} is given twice.")


def _connect(address: str | None) -> AbstractContextManager[Any]:
    if address is None:
        return nullcontext()
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("--scheduler needs the package's `dask` extra.") from None
    return Client(address)
