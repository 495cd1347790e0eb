"""The only types that a file can hold, under the tags by which files know them.

The tags and the types' field names are the format. A class may move or be renamed freely.
"""

from importlib import import_module
from typing import Any

# By address, so that opening a file imports only what that file needs.
_ADDRESSES = {
    "two classes": "_outcomes.binary.Binary",
    "several classes": "_outcomes.classes.Classes",
    "number": "_outcomes.number.Number",
    "column": "_data.features.Feature",
    "column summary": "_inference.summaries.Profile",
    "text column": "_data.ngrams.TextFeature",
    "n-grams": "_data.ngrams.Ngrams",
    "vector column": "_data.wide.VectorFeature",
    "plane of vectors": "_data.plane.Plane",
    "sparse columns": "_data.wide.SparseFeature",
    "columns": "_data.encoder.Encoder",
    "scaling": "_data.scaling.Scaler",
    "condition": "_data.partition.Condition",
    "labels": "_outcomes.sample.Sample",
    "fingerprint": "_people.fingerprint.Fingerprint",
    "boosted trees": "_learners.trees.Booster",
    "source": "_source.model.Source",
    "source blend": "_source.blend.Blend",
    "source learners": "_source.blend.Learners",
    "source regressions": "_source.regressions.Regressions",
    "piecewise basis": "_source.regressions.Ramps",
    "source neighbours": "_source.neighbors.Neighbors",
    "column of answers": "_labels.features.AnswerFeature",
    "column of scores": "_labels.features.ScoreFeature",
    "labeller column": "_labels.labeller.LabellerColumn",
    "labeller": "_labels.labeller.Labeller",
    "source wide regression": "_source.wide.WideRegression",
    "source conversion": "_outcomes.conversion.Conversion",
    "model as source": "_source.shared.WholeModel",
    "opinion weights": "_target.translation.Translation",
    "error sizes": "_target.spread.Spread",
    "transfer tree": "_target.tree.AveragedTree",
    "correction basis": "_target.correction.Basis",
    "mixture member": "_target.mixture.Candidate",
    "mixture of models": "_target.mixture.Mixture",
    "transfer model": "_target.model.TransferModel",
    "points": "_kernels.index.NeighborIndex",
    "adaptive neighbours": "_paper.lepski.LepskiRule",
    "threshold tree": "_paper.thresholds.ThresholdTree",
    "paper candidate": "_paper.candidates.NeighborCandidate",
    "paper model": "_paper.model.PaperModel",
    "report inputs": "_report.assessment.Assessment",
    "report finding": "_report.assessment.Finding",
    "report cell": "_report.assessment.MapCell",
    "source rows": "_model_file.retired.SourceRowsKept",
    "correction basis of rows": "_model_file.retired.BasisOfRows",
    "sum of mixtures": "_model_file.retired.MixtureSum",
}
# Only an upgrade writes these. Each builds one of the types above.
_BUILDERS = {
    "LightGBM text": "_learners.trees.parse_booster",
    "first report inputs": "_model_file.retired.first_assessment",
}
_PACKAGE = __package__.rpartition(".")[0]
_TAGS = {f"{_PACKAGE}.{address}": tag for tag, address in _ADDRESSES.items()}


def tag_of(value: Any) -> str:
    kind = type(value)
    if (address := f"{kind.__module__}.{kind.__qualname__}") not in _TAGS:
        raise TypeError(f"A {kind.__name__} cannot be stored in a model file.")
    return _TAGS[address]


def type_of(tag: str) -> Any:
    module, _, name = (_ADDRESSES | _BUILDERS)[tag].rpartition(".")
    return getattr(import_module(f"{_PACKAGE}.{module}"), name)
