"""Text, vectors and sparse matrices."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit

from adaptive_transfer import TransferClassifier, TransferRegressor, load, save

OURS, THEIRS, NEW = slice(60), slice(60, 1000), slice(1000, None)


def reviews(letters="abcdefghij", space=" ", seed=0):
    """Texts of made-up words, and the sum of their words' hidden values."""
    random = np.random.default_rng(seed)
    words = np.array(["".join(random.choice(list(letters), 4)) for _ in range(120)])
    values, chosen = random.normal(size=120), random.integers(120, size=(1400, 8))
    return pd.DataFrame({"review": [space.join(row) for row in words[chosen]]}), values[
        chosen
    ].sum(axis=1)


def transfer(X, y, kind=TransferClassifier):
    return kind(random_state=0).fit(X[OURS], y[OURS], X_source=X[THEIRS], y_source=y[THEIRS])


@pytest.mark.parametrize("script", [("abcdefghij", " "), ("日本語学校先生時間電車", "")])
def test_text_is_learnt_from_the_source(script, tmp_path):
    X, score = reviews(*script)
    model = transfer(X, score > 0)
    save(model, tmp_path / "m.atl")
    assert model.columns_ == {"review": "text"}
    assert model.score(X[NEW], score[NEW] > 0) > 0.8
    blank = pd.DataFrame({"review": [X.review[1000], None, ""]})
    assert_array_equal(
        load(tmp_path / "m.atl").predict_proba(blank)[0], model.predict_proba(X[NEW])[0]
    )


def test_text_beside_columns_for_any_outcome_and_in_the_target_alone():
    X, score = reviews()
    X["size"] = 2 * np.cos(np.arange(1400))
    score += X["size"].to_numpy()
    assert transfer(X, score, TransferRegressor).score(X[NEW], score[NEW]) > 0.85
    grade = np.digitize(score, [-1.5, 1.5])
    assert transfer(X, grade).score(X[NEW], grade[NEW]) > 0.68
    alone = TransferRegressor(random_state=0).fit(X[:400], score[:400])
    assert alone.score(X[NEW], score[NEW]) > 0.7


def test_useless_notes_change_nothing_and_are_not_needed(patients):
    notes = reviews()[0].review.to_numpy()
    noted = {
        "X": patients["X"].assign(note=notes[:120]),
        "X_source": patients["X_source"].assign(note=notes[120:920]),
    }
    one, other = (
        TransferClassifier(random_state=0).fit(**patients | more) for more in (noted, {})
    )
    assert "gains nothing" in one.left_out_["note"]
    assert_array_equal(one.predict_proba(patients["X"]), other.predict_proba(patients["X"]))


def test_a_column_of_vectors_is_an_embedding(tmp_path):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(1400, 48))
    X, y = (
        pd.DataFrame({"embedding": list(vectors)}),
        random.binomial(1, expit(vectors.sum(axis=1))),
    )
    save(transfer(X, y), tmp_path / "m.atl")
    model = load(tmp_path / "m.atl")
    assert (model.columns_, model.score(X[NEW], y[NEW]) > 0.85) == (
        {"embedding": "vector"},
        True,
    )
    with pytest.raises(ValueError, match="lists of 48 numbers"):
        model.predict({"embedding": vectors[:3, :40]})


def test_a_sparse_matrix_is_never_made_dense():
    random = np.random.default_rng(0)
    columns = np.hstack(
        [random.integers(60, size=(1400, 6)), random.integers(10**5, size=(1400, 9))]
    )
    X = sparse.csr_matrix(
        (np.ones(columns.size), (np.arange(1400).repeat(15), columns.ravel())), (1400, 10**5)
    )
    y = (columns[:, :6] % 2).sum(axis=1) > 3
    tracemalloc.start()
    model = transfer(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 60 * 10**5  # The target's rows alone would take this much.
    assert model.score(X[NEW].tocsc(), y[NEW]) > 0.85
    assert_allclose(model.predict_proba(X[:3].toarray()), model.predict_proba(X[:3]))
