import numpy as np
import pandas as pd
import pytest

from adaptive_transfer import audit


def draw_tickets(n_rows=1000, seed=0):
    """A rule that is wrong for 70% of the rows at one site, and for 10% elsewhere."""
    random = np.random.default_rng(seed)
    site, length = random.choice(list("abcd"), n_rows), random.normal(size=n_rows)
    truth = length + random.logistic(size=n_rows) > 1
    rule = truth ^ (random.random(n_rows) < np.where(site == "c", 0.7, 0.1))
    words = np.array(["calm", "urgent"])
    columns = {
        "site": site,
        "length": length,
        "rule": words[1 * rule],
        "human": words[1 * truth],
    }
    return pd.DataFrame(columns)


@pytest.fixture(scope="session")
def tickets():
    """With every true label. Tests must copy what they change."""
    return draw_tickets()


@pytest.fixture(scope="session")
def given(tickets):
    return tickets.assign(human=tickets.human.where(tickets.index < 160))


@pytest.fixture(scope="session")
def audited(given):
    return audit(given, label="human", cheap="rule", by="site", random_state=0)
