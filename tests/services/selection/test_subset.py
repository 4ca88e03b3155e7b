import numpy as np
import pytest

from services.artifact import ignore_progress
from services.selection.settings import SelectRequest
from services.selection.subset import choose_subset
from tests.services.selection.piles import make_pile

STRATEGIES = ["auto", "criticality", "max-error", "random"]
TEXTS, SUBJECTS = make_pile([0.05, 0.25, 0.3, 0.4], 1500)


def for_topic(classes=SUBJECTS == 0, **settings):
    request = SelectRequest(topic="rare", into="few", **settings)
    return choose_subset(TEXTS, classes.astype(np.int64), request, ignore_progress)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_set_grows_two_steps_past_the_first_that_is_good_enough(strategy):
    subset = for_topic(strategy=strategy, keep=0.9)
    good = [step.f1 >= 0.9 * subset.full_f1 for step in subset.curve]
    assert good.index(True) == len(good) - 3
    assert len(set(subset.rows)) == subset.curve[-1].documents < len(TEXTS)


def test_auto_needs_far_fewer_than_random():
    assert len(for_topic().rows) < len(for_topic(strategy="random").rows) / 3


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("size", [4, 100, 9999])
def test_a_given_size_is_met_with_every_class(strategy, size):
    request = SelectRequest(task="subject", into="few", strategy=strategy, size=size)
    rows = choose_subset(TEXTS[:300], SUBJECTS[:300], request, ignore_progress).rows
    assert (len(set(rows)), set(SUBJECTS[rows])) == (min(size, 300), {0, 1, 2, 3})


def test_the_curve_is_held_out():
    noise = np.random.default_rng(1).random(len(TEXTS)) < 0.3
    subset = for_topic(noise, size=len(TEXTS), strategy="max-error")
    assert max(subset.full_f1, *(step.f1 for step in subset.curve)) < 0.5


def test_the_seed_decides():
    first, again, other = (for_topic(size=60, seed=seed).rows.tolist() for seed in (1, 1, 2))
    assert first == again != other
