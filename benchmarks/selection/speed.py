"""The wait after a judgement, on 100,000 documents."""

import statistics
import time

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from benchmarks.harness import print_table
from benchmarks.selection.pools import read_split, truth_of
from benchmarks.selection.reviewer import Reviewer, draw_start, serving, upload_texts

DOCUMENTS = 100_000
TOPIC = "grain"
ROUNDS = 25


def speed(data):
    """termsift answers over HTTP from its store. The peer has its features ready in memory."""
    texts, truth = _make_pool(read_split(data, "reuters", "train", "test"))
    features = TfidfVectorizer(sublinear_tf=True, min_df=2).fit_transform(texts)

    def refit(judged):
        svm = LinearSVC(class_weight="balanced").fit(features[judged], truth[judged])
        return np.argpartition(-svm.decision_function(features), 10)[:10]

    def race(goal):
        reviewer = Reviewer(api, "pool", goal, truth, draw_start(truth, 0))
        for judged in (50, 1000):
            while len(reviewer.judged) < judged:
                reviewer.judge(reviewer.ask(goal)[0])
            ours, theirs = [], []
            for _ in range(ROUNDS):
                reviewer.judge(reviewer.ask(goal)[0][:1])
                ours.append(_milliseconds(reviewer.ask, goal, 10))
                theirs.append(_milliseconds(refit, reviewer.judged))
            medians = [statistics.median(times) for times in (ours, theirs)]
            yield [goal, judged, *(f"{each:.1f}" for each in (*medians, medians[1] / medians[0]))]

    with serving() as api:
        upload_texts(api, "pool", texts)
        first = _milliseconds(Reviewer(api, "pool", "first", truth, [0]).ask, "find")
        print(f"The first call, which indexes the pool, took {first / 1000:.1f} s.\n")
        header = ["Goal", "Judged", "`next`, ms", "LinearSVC, ms", "Times as fast"]
        print_table(header, (line for goal in ("train", "find") for line in race(goal)))


def _make_pool(rows):
    """Stories drawn again and again, each time without another tenth of their words."""
    random = np.random.default_rng(0)
    stories = [np.array(row["text"].split(), dtype=object) for row in rows]
    drawn = random.integers(len(rows), size=DOCUMENTS)
    texts = [" ".join(stories[row][random.random(len(stories[row])) > 0.1]) for row in drawn]
    return texts, truth_of(rows, TOPIC)[drawn]


def _milliseconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return 1000 * (time.perf_counter() - start)
