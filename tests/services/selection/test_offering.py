import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.selection import offering
from services.selection.learner import learn
from services.selection.offering import offer
from services.selection.pool import build_pool
from services.selection.stopping import REJECTED_TO_STOP, review
from tests.services.selection.piles import make_pile

TEXTS, SUBJECTS = make_pile([0.06, 0.24, 0.3, 0.4], 1500)
TRUTH = np.where(SUBJECTS == 0, 1, -1).astype(np.int8)
NOBODY = np.zeros(len(TEXTS), np.bool_)


@pytest.fixture(scope="module")
def pool():
    return build_pool(TEXTS, "none")


def rounds(pool, goal, query=None, truth=TRUTH):
    """The verdicts before each round of ten, and what it offers."""
    verdicts = np.zeros(pool.size, np.int8)
    while len((chosen := offer(pool, verdicts, NOBODY, query, goal, 10)).rows):
        yield verdicts, chosen
        verdicts[chosen.rows] = truth[chosen.rows]


def after(count, pool, goal):
    return next(each for each, _ in rounds(pool, goal) if np.count_nonzero(each) >= count)


def test_from_nothing_every_subject_is_soon_seen(pool):
    first = offer(pool, np.zeros(pool.size, np.int8), NOBODY, None, "train", len(pool.centres))
    assert (first.basis, first.rows.tolist()) == ("centres", pool.centres.tolist())
    assert set(SUBJECTS[first.rows]) == {0, 1, 2, 3}


@pytest.mark.parametrize("goal", ["train", "find"])
def test_a_query_leads_to_its_matches(pool, goal):
    _, first = next(rounds(pool, goal, pool.index.read("s0w1 s0w2")))
    assert (first.basis, TRUTH[first.rows].min()) == ("query", 1)


def test_one_relevant_text_leads_to_others(pool):
    verdicts = (np.arange(pool.size) == TRUTH.argmax()).astype(np.int8)
    assert TRUTH[offer(pool, verdicts, NOBODY, None, "find", 5).rows].sum() >= 3


def test_train_teaches_more_than_as_many_random_labels(pool):
    def errors(verdicts):
        return np.sum(learn(pool, verdicts, None, "train").svm.margins(pool.index.rows) * TRUTH < 0)

    at_random = TRUTH * (np.arange(pool.size) < 80)
    assert errors(after(80, pool, "train")) < errors(at_random) / 3


def test_train_passes_over_near_copies():
    story = " ".join(f"word{number}" for number in range(40))
    texts = [f"{story} copy{number}" for number in range(6)] + ["one", "two", "three", "yes", "no"]
    verdicts = np.array([0] * 9 + [1, -1], np.int8)
    pool, nobody = build_pool(texts, "none"), NOBODY[: len(texts)]
    assert np.sum(offer(pool, verdicts, nobody, None, "train", 3).rows < 6) < 3


def test_find_advises_to_stop_once_nearly_all_are_found(pool):
    for verdicts, chosen in rounds(pool, "find", pool.index.read("s0w1")):
        if (progress := review(verdicts, chosen.remaining)).stop:
            break
    assert progress.found >= 0.95 * np.sum(TRUTH == 1)
    assert REJECTED_TO_STOP <= progress.judged - progress.found < pool.size / 2
    assert progress.remaining <= 3


def test_the_estimate_of_what_remains_is_nearer_the_truth_than_the_cautious_one(pool):
    ours, cautious = [], []
    for verdicts, chosen in rounds(pool, "find", pool.index.read("s0w1")):
        progress = review(verdicts, chosen.remaining)
        if progress.stop:
            break
        if progress.remaining is not None:
            left = np.sum(TRUTH == 1) - progress.found
            ours.append((progress.remaining + 1) / (left + 1))
            cautious.append((chosen.remaining.high + 1) / (left + 1))
    assert np.abs(np.log(ours)).mean() < min(np.log(2.5), np.abs(np.log(cautious)).mean() / 1.5)


def test_verdicts_that_words_cannot_predict_give_no_early_stop(pool):
    noise = np.random.default_rng(1).choice(np.array([1, -1], np.int8), pool.size, p=[0.1, 0.9])
    for verdicts, chosen in rounds(pool, "find", truth=noise):
        assert np.all(np.diff(chosen.probabilities) <= 0)
        if review(verdicts, chosen.remaining).stop:
            assert np.sum(verdicts == 1) >= 0.9 * np.sum(noise == 1)


@pytest.mark.parametrize("goal", ["train", "find"])
def test_a_shortlist_gives_what_scoring_everything_gives(pool, goal, monkeypatch):
    arguments = pool, after(60, pool, goal), np.arange(pool.size) % 7 == 0, None, goal, 10
    exact = offer(*arguments)
    for name, value in {"SCORED_EXACTLY": 500, "SHORTLIST": 300, "SAMPLE": 300}.items():
        monkeypatch.setattr(offering, name, value)
    quick = offer(*arguments)
    assert len(set(quick.rows) & set(exact.rows)) >= 9
    if goal == "find":
        assert quick.remaining.high == pytest.approx(exact.remaining.high, rel=0.25)


@given(
    st.lists(
        st.tuples(st.text("ab 밀\0", max_size=6), st.integers(-1, 1), st.booleans()), max_size=7
    ),
    st.sampled_from(["train", "find"]),
    st.integers(1, 9),
)
def test_whatever_the_pool_only_open_texts_are_offered_and_each_once(entries, goal, count):
    pool = build_pool([text for text, _, _ in entries], "english")
    verdicts = np.array([verdict for _, verdict, _ in entries], np.int8)
    excluded = np.array([skipped for _, _, skipped in entries], np.bool_)
    chosen = offer(pool, verdicts, excluded, None, goal, count)
    allowed = set(np.flatnonzero((verdicts == 0) & ~excluded))
    assert len(set(chosen.rows) & allowed) == len(chosen.rows) == min(count, len(allowed))
    assert np.all((chosen.probabilities >= 0) & (chosen.probabilities <= 1))
