"""Each law, over every pair of outcome, interface and trait."""

from itertools import islice

import pytest
from laws import laws
from laws.cases import cover, every_job, pairs_of, simulate
from laws.interfaces import INTERFACES

JOBS = cover(every_job(INTERFACES))
TRIALS = [laws.Trial(job, simulate(0), seed) for seed, job in enumerate(JOBS)]

# A finding is a test at the 5% level, so one job may have one by chance.
BY_CHANCE = {laws.no_difference_no_finding: 1}


def test_the_jobs_meet_every_pair():
    def met(jobs):
        return set().union(*map(pairs_of, jobs))

    assert met(JOBS) == met(every_job(INTERFACES))


@pytest.mark.parametrize("law", laws.LAWS)
def test_a_law_holds(law):
    allowed = BY_CHANCE.get(law, 0)
    faults = (f"{trial.job}: {fault}" for trial in TRIALS if (fault := law(trial)))
    first = list(islice(faults, allowed + 1))
    assert len(first) <= allowed, "\n".join(first)
