"""atl fit"""

import sys
from argparse import Namespace
from contextlib import AbstractContextManager, nullcontext, redirect_stdout
from typing import Any

from .._data.labels import positive_index
from .._estimators.paper import ATLClassifier
from .._estimators.persistence import contents_of
from .._estimators.transfer import TransferClassifier
from .._model_file import write_model
from .outputs import check_outputs
from .samples import read_samples
from .terminal import progress, say


def run(options: Namespace) -> None:
    _check_options(options)
    check_outputs([options.model, options.report], [options.target, *options.source])
    with _connect(options.scheduler):
        with progress("Reading"):
            samples = read_samples(options)
        model = make_estimator(options, samples.proxy)
        with progress("Fitting"), redirect_stdout(sys.stderr):  # LightGBM on Dask prints.
            model.fit(**samples.arguments)
    if set(model.feature_names_in_) <= set(model.left_out_):
        raise ValueError(f"No column can be used as a feature: {model.left_out_}.")
    with progress("Measuring on held-out rows"):
        report = model.report(samples.positive)
        positive = positive_index(model.classes_, samples.positive)
        contents = contents_of(model)._replace(positive=positive)
        write_model(contents, options.model)
        if options.report:
            report.write_html(options.report)
    say(f"The positive class is {samples.positive!r}.")
    for name, reason in model.left_out_.items():
        say(f"Left out {name!r}: it {reason}.")
    say(f"Wrote {options.model}. Before you share it: it holds {contents.model.disclosure()}.")
    print(report.to_json() if options.json else report)


def make_estimator(options: Namespace, proxy: str | None = None) -> Any:
    if options.method == "paper":
        return ATLClassifier(random_state=options.seed, n_jobs=options.jobs)
    return TransferClassifier(
        proxy_feature=proxy, random_state=options.seed, n_jobs=options.jobs
    )


def _check_options(options: Namespace) -> None:
    beyond_the_paper = {
        "--weight": options.weight,
        "--group": options.group,
        "--proxy-feature": options.proxy_feature,
        "--scheduler": options.scheduler,
        "a second --source": options.source[1:],
    }
    for name, value in beyond_the_paper.items():
        if value and options.method == "paper":
            raise ValueError(f"--method paper does not take {name}. Use the default method.")
    if options.scheduler and len(options.source) != 1:
        raise ValueError("--scheduler needs exactly one --source.")
    if len(set(options.source)) < len(options.source):
        raise ValueError("The same --source is given twice.")


def _connect(address: str | None) -> AbstractContextManager[Any]:
    if address is None:
        return nullcontext()
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("--scheduler needs the package's `dask` extra.") from None
    return Client(address)
