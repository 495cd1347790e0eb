"""The procedure on users' tables."""

from dataclasses import dataclass, replace

import numpy as np

from .._comparison.units import explain, mismatched_columns
from .._data.encoder import SOURCE_ONLY, Encoder
from .._data.features import Feature, refuse_huge
from .._data.frames import is_sparse
from .._data.roles import find_roles
from .._data.scaling import Scaler
from .._data.table import Kind, Table, kind_of
from .._inference.sampling import Sampling
from .._outcomes import Outcome, Sample
from .._samples import Samples
from .._strings import fold
from .._warnings import warn
from .candidates import NeighborCandidate, Neighborhood, gather
from .procedure import choose

_FEWEST_FOR_A_LEVEL = 2  # rows; the model keeps its rows anyway
_SCALING_ROWS = 20_000  # of the source, which are plenty for a mean and a deviation
_MOST_ROWS_READ = 200_000  # of the source, to find its levels and its constant columns


@dataclass(frozen=True)
class PaperModel:
    """The fitted state of `ATLClassifier`."""

    encoder: Encoder
    outcome: Outcome
    chosen: NeighborCandidate

    sources = ()
    labellers = ()
    spread = None

    @property
    def features(self) -> tuple[Feature, ...]:
        return self.encoder.features

    @property
    def encoders(self) -> list[Encoder]:
        return [self.encoder]

    @property
    def columns(self) -> dict[str, Kind]:
        return self.encoder.used

    def means(self, table: Table, n_jobs: int | None) -> np.ndarray:
        return self.chosen.probability(self.encoder.encode(table).codes, n_jobs)[:, None]

    def deviations(self, table: Table, means: np.ndarray) -> np.ndarray:
        return np.sqrt(self.outcome.curvature(means))

    def disclosure(self) -> str:
        """The training data that a saved copy holds."""
        rows = f"{len(self.chosen.rule.residuals):,} {self.chosen.sample} rows"
        return f"the features and labels of {rows}, and the target's labels"


class PaperFit:
    """Both samples, shuffled and indexed, so that the procedure can run on any target rows."""

    def __init__(self, samples: Samples, shuffle: bool, seed: int, n_jobs: int | None) -> None:
        table, self.sample = samples.target
        source = samples.sources.get("source")
        self.table = table.copied()
        self.readings = samples.readings
        self.joined = samples.joined
        self.seed = seed
        self.n_jobs = n_jobs
        encoder, self.rescaled = _learn_encoder(samples)
        self.features = encoder.features
        self.codes = encoder.encode(table).codes
        columns = list(self.codes[:0].T)
        y_source = np.zeros(0)
        if source:
            columns = list(encoder.encode_columns(source.table, "X_source"))
            y_source = source.sample.y
        random = np.random.default_rng(seed)
        self._order, source_order = (
            random.permutation(len(y)) if shuffle else np.arange(len(y))
            for y in (self.sample.y, y_source)
        )
        pooled = np.vstack([self.codes, gather(columns, source_order[:_SCALING_ROWS])])
        scaler = Scaler.learn(pooled, encoder.categorical)
        labels = y_source.astype(np.uint8)[source_order]
        self.source = Neighborhood(columns, source_order, labels, scaler)
        self._lists = self.source.list_neighbors(self.codes, n_jobs)

        chosen = self.choose(self.sample, self.source)
        self.model = PaperModel(encoder, self.sample.outcome, chosen)
        self.source.detach()

    def choose(self, sample: Sample, source: Neighborhood) -> NeighborCandidate:
        rows = self._order[sample.weights[self._order] > 0]
        target = self.codes[rows], sample.y[rows]
        return choose(*target, source, self._lists[rows], self.features, self.n_jobs)


def _learn_encoder(samples: Samples) -> tuple[Encoder, list[str]]:
    """One for both samples, since distances join them. Also the columns in other units."""
    table, sample = samples.target
    source = samples.sources.get("source")
    if is_sparse(table):
        raise TypeError("ATLClassifier takes no sparse input. Use TransferClassifier.")
    if source and source.sample.outcome is not sample.outcome:
        raise ValueError(
            "Only binary classification is supported, with a source in the target's terms, "
            f"but y_source has other labels than {sample.outcome.levels}. Rename them, or use "
            "--source-positive."
        )
    roles = find_roles(samples.target, list(samples.sources.values()), ())
    wide = [
        name for name, values in table.columns.items() if name in roles.prose or values.ndim > 1
    ]
    left_out = roles.unread | dict.fromkeys(
        wide, "is text or a vector, which only TransferClassifier reads"
    )
    pooled = dict(table.columns)
    rescaled = []
    if source:
        theirs = source.table.columns
        left_out |= {name: SOURCE_ONLY for name in sorted(theirs) if name not in table.columns}
        if rescaled := mismatched_columns(
            {n: v for n, v in pooled.items() if n not in left_out}, theirs
        ):
            warn(explain(rescaled))
        for name in pooled.keys() & theirs.keys() - left_out.keys():
            for values, role in ((pooled[name], "X"), (theirs[name], "X_source")):
                if kind_of(values) == "number":
                    refuse_huge(values, f"Column {name!r} of {role}")
        step = source.table.n_rows // _MOST_ROWS_READ + 1
        pooled = {
            name: _join(values, theirs.get(name), step) for name, values in pooled.items()
        }

    def learn(name: str) -> Encoder:
        n_rows = len(pooled[name])
        table = Table({name: pooled[name]}, n_rows)
        return Encoder.learn(
            table, Sampling.uniform(n_rows), left_out, fewest=_FEWEST_FOR_A_LEVEL
        )

    names = sorted(pooled, key=lambda name: (fold(name), name)) if table.named else pooled
    each = [learn(name) for name in names]
    # A gap is marked by an indicator, so it needs no value.
    features = tuple(replace(f, fill=np.nan) for encoder in each for f in encoder.features)
    reasons = {name: reason for encoder in each for name, reason in encoder.left_out.items()}
    return Encoder(tuple(table.columns), table.named, features, reasons), rescaled


def _join(ours: np.ndarray, theirs: np.ndarray | None, step: int) -> np.ndarray:
    parts = [
        part
        for part in (ours, None if theirs is None else theirs[::step])
        if part is not None and kind_of(part)
    ]
    return np.concatenate(parts) if parts else ours
