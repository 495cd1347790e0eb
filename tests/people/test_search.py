"""The searches in linear time, against comparing every pair."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from adaptive_transfer._data.frames import as_table
from adaptive_transfer._inference.sampling import components, merged, weighted_quantiles
from adaptive_transfer._people import search
from adaptive_transfer._people.belonging import find_belonging
from adaptive_transfer._people.copies import find_copies
from adaptive_transfer._people.places import Column
from adaptive_transfer._people.texts import find_alike, tokens_of

WORDS = ["".join(w) for w in np.random.default_rng(0).choice(list("aeioulmnrst"), (2000, 6))]


def together(sets):
    return np.triu(sets[:, None] == sets, 1)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("n_copied", [3, 400])
def test_sorted_windows_find_what_every_pair_does(seed, n_copied, monkeypatch):
    random = np.random.default_rng(seed)
    people = random.permutation(np.r_[np.arange(700), np.arange(n_copied).repeat(2)])
    X = random.normal(size=(700, 12))[people] + 0.02 * random.normal(size=(len(people), 12))

    def found(most):
        monkeypatch.setattr(search, "_ALL_PAIRS", most)
        pairs = find_copies(list(map(Column, X.T)), labels=None, n_jobs=None)
        return together(components(pairs, len(X)))

    fast = found(100)
    slow = found(len(X))
    assert (slow != together(people)).sum() <= 0.02 * slow.sum()
    assert (fast != slow).sum() <= 0.05 * slow.sum()


@pytest.mark.parametrize("seed", range(3))
def test_minhash_finds_what_every_pair_does(seed):
    random = np.random.default_rng(seed)
    words = random.choice(WORDS, (150, 20))[random.integers(150, size=300)]
    words[np.arange(300), random.integers(20, size=300)] = random.choice(WORDS, 300)
    sets = tokens_of(list(map(" ".join, words)))
    dense = sets.toarray()
    weights = np.log(300 / dense.sum(axis=0))
    shared = dense * weights @ dense.T
    similarities = shared / (np.add.outer(dense @ weights, dense @ weights) - shared)
    slow = together(components(np.argwhere(similarities >= 0.5).T, 300))
    assert slow.sum() > 100
    assert (together(find_alike(sets)) != slow).sum() <= 0.03 * slow.sum()


def test_blends_of_stock_sentences_form_no_large_set():
    random = np.random.default_rng(0)
    sentences = np.array([" ".join(each) for each in random.choice(WORDS, (21, 6))]).reshape(
        7, 3
    )
    notes = [". ".join(random.choice(options) for options in sentences) for _ in range(600)]
    assert np.bincount(find_belonging([as_table({"note": notes})]).people).max() < 10


def test_ids_of_two_kinds_do_not_join_everyone():
    random = np.random.default_rng(0)
    patient = np.arange(100).repeat(4)
    table = {"patient_id": 7 * patient, "doctor_id": random.integers(150, size=400)}
    table["age"] = random.integers(20, 90, 100)[patient]
    assert_array_equal(find_belonging([as_table(table)]).people, patient)


def test_a_patients_id_outranks_a_column_that_more_agrees_with():
    random = np.random.default_rng(0)
    patient = np.arange(40).repeat(6)
    town = random.integers(30, size=240)
    table = {"patient_id": patient, "town": np.array(WORDS)[town]}
    table |= {name: random.normal(size=30)[town] + random.normal(size=240) / 9 for name in "ab"}
    assert_array_equal(find_belonging([as_table(table)]).people, patient)


def test_threads_change_nothing():
    random = np.random.default_rng(0)
    X = random.normal(size=(500, 8)).repeat(3, axis=0) + 0.1 * random.normal(size=(1500, 8))
    one, two = (find_belonging([as_table(X)], n_jobs=n_jobs).people for n_jobs in (1, 2))
    assert_array_equal(one, two)


def test_sets_that_share_any_key_are_merged():
    assert merged(np.array([5, 5, -1, -1, 2]), np.array([0, 1, 1, 2, 3])).tolist() == [
        0,
        0,
        0,
        1,
        2,
    ]


def test_equal_weights_give_the_usual_quantiles():
    values = np.random.default_rng(0).normal(size=37)
    levels = np.linspace(0, 1, 9)
    found = weighted_quantiles(values, levels, np.full(37, 0.3))
    assert found == pytest.approx(np.quantile(values, levels))


def test_a_word_counts_once_in_a_text():
    assert tokens_of(["so so so", "so far"]).max() == 1
