"""Only an outcome looks inside its labels, so they need not be one float."""

from dataclasses import asdict, dataclass

import numpy as np
from numpy.testing import assert_array_equal

from adaptive_transfer import TransferRegressor, datasets
from adaptive_transfer._outcomes.number import Number


@dataclass(frozen=True, kw_only=True)
class Wrapped(Number):
    """A number in a record, on which any arithmetic is an error."""

    def encode(self, labels, role="y"):
        return np.rec.fromarrays([labels, np.ones(len(labels), bool)], names="value,is_seen")

    def values(self, y):
        return np.ascontiguousarray(y["value"])


class WrappingRegressor(TransferRegressor):
    def _find_outcome(self, labels):
        return Wrapped(**asdict(super()._find_outcome(labels)))


def test_labels_that_are_records_pass_through_every_stage():
    data = datasets.rents().sample(400, 100, random_state=0)
    new = datasets.rents().sample(0, 100, random_state=1)
    random = np.random.default_rng(0)
    for sample in (data, new):
        sample["X"]["guess"] = sample["y"] * random.lognormal(0, 0.3, 100)
    data |= {"sample_weight": random.uniform(1, 2, 100), "groups": np.arange(100) // 2}

    def results(kind):
        model = kind(proxy_feature="guess", random_state=0).fit(**data)
        figures = [model.report(by="heating"), model.evaluate(new["X"], new["y"])]
        return model.predict_interval(new["X"]), [each.to_dict() for each in figures]

    found, expected = results(WrappingRegressor), results(TransferRegressor)
    assert_array_equal(found[0], expected[0])
    assert found[1] == expected[1]
