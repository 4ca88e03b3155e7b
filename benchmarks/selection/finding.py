"""Finding 95% of the relevant documents, and knowing when that is done."""

import math
import tempfile
from contextlib import chdir
from itertools import product

import numpy as np
import pandas as pd

from benchmarks.filtering.corpora import COHEN
from benchmarks.harness import print_table
from benchmarks.selection.pools import (
    STARTS,
    TOPICS,
    commonest_topics,
    distinct,
    read_split,
    truth_of,
    with_median,
)
from benchmarks.selection.reviewer import Reviewer, batch_size, draw_start, serving, upload_texts

RECALL = 0.95
REVIEW_STARTS = 10
COHEN_LABELS = ("included", "passed-abstract-screening")
BLIND = {
    "agnews-small": ["Business", "Sci/Tech", "Sports", "World"],
    "sms-spam": ["spam"],
    "nsmc": ["negative", "positive"],
    "ohsumed": ["C04", "C10", "C14", "C23"],
}
"""Topics of test splits on which no setting of the ranking was chosen."""
BLIND_POOL, BLIND_SHARE = 5000, 0.03


def find(data):
    """Labels for each relevant Reuters story; the median of the starts."""
    rows = distinct(read_split(data, "reuters", "train"))
    with serving() as api:
        race = _racing(api, "reuters", rows)

        def measure(topic):
            relevant = int(truth_of(rows, topic).sum())
            return [topic, relevant, *(np.median(race(topic, STARTS), axis=0) / relevant)]

        lines = map(measure, commonest_topics(rows, TOPICS))
        print_table(["Topic", "Relevant", "`find`", "ASReview"], with_median(lines))


def reviews(data):
    """Documents read in each whole review; the mean of the starts."""

    def measure():
        for review in COHEN:
            rows = distinct(read_split(data, review, "train", "test"))
            name = review.removeprefix("cohen/")
            race = _racing(api, name, rows)
            for label in COHEN_LABELS:
                read = race(label, REVIEW_STARTS)
                means = read.mean(axis=0).round().astype(int).tolist()
                wins = int((read[:, 0] < read[:, 1]).sum())
                yield [name, label, len(rows), int(truth_of(rows, label).sum()), *means, wins]

    header = ["Review", "Label", "Documents", "Relevant", "`find`", "ASReview", "Starts won"]
    with serving() as api:
        print_table(header, measure())


def blind(data):
    """Pools with at most 3% relevant. Documents read are the median of the starts."""

    def measure(corpus, topic):
        rows = _thinned(distinct(read_split(data, corpus, "test")), topic)
        truth = truth_of(rows, topic)
        read = np.median(_racing(api, "pool", rows)(topic, STARTS), axis=0).astype(int).tolist()
        advised = _follow_advice(api, "advised", truth, seed=0)
        api.ok("DELETE", "/v1/datasets/pool")
        return [f"{corpus}: {topic}", len(rows), int(truth.sum()), *read, *advised]

    lines = (measure(corpus, topic) for corpus, topics in BLIND.items() for topic in topics)
    advice = ["Recall when advised to stop", "Share read by then", "Estimated / true remaining"]
    with serving() as api:
        print_table(
            ["Pool", "Documents", "Relevant", "`find`", "ASReview", *advice], with_median(lines)
        )


def stopping(data):
    """Reviews that stop when first advised to. The advice is right if recall is then 95%."""
    groups = {
        "Reuters": ([("reuters", "train")], None),
        "Ohsumed": ([("ohsumed", "test")], None),
        "Cohen, included": ([(review, "train", "test") for review in COHEN], COHEN_LABELS[:1]),
        "Cohen, abstracts": ([(review, "train", "test") for review in COHEN], COHEN_LABELS[1:]),
    }

    def measure(group):
        pools, topics = groups[group]
        outcomes = []
        for pool in pools:
            rows = distinct(read_split(data, *pool))
            upload_texts(api, "pool", [row["text"] for row in rows])
            # Four reviews are few, so each gets several starts.
            runs = (
                product(topics, range(STARTS))
                if topics
                else product(commonest_topics(rows, TOPICS), [0])
            )
            for topic, seed in runs:
                outcomes.append(_follow_advice(api, f"{topic}-{seed}", truth_of(rows, topic), seed))
            api.ok("DELETE", "/v1/datasets/pool")
        recall, read, estimate = np.transpose(outcomes)
        right = f"{(recall >= RECALL).sum()} of {len(recall)}"
        return [group, right, recall.min(), *np.median([recall, read, estimate], axis=1)]

    header = ["Pool", "Right", "Least recall", "Recall", "Share read", "Estimated / true remaining"]
    with serving() as api:
        print_table(header, map(measure, groups))


def _thinned(rows, topic):
    """A random pool of bounded size, in which the topic is rare."""
    random, truth = np.random.default_rng(0), truth_of(rows, topic)
    others = random.permutation(np.flatnonzero(~truth))[: round(BLIND_POOL * (1 - BLIND_SHARE))]
    most = round(len(others) * BLIND_SHARE / (1 - BLIND_SHARE))
    relevant = random.permutation(np.flatnonzero(truth))[:most]
    return [rows[row] for row in random.permutation(np.append(others, relevant))]


def _default_asreview_model():
    """From the `asreview` package of the `peers` group, whose import leaves a file behind."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        from asreview import ActiveLearningCycle
        from asreview.models.models import get_ai_config
    return ActiveLearningCycle.from_meta(get_ai_config()["value"])


def _racing(api, dataset, rows):
    """From a topic and a number of starts, to the documents read: (starts, [ours, ASReview's])."""
    texts = [row["text"] for row in rows]
    upload_texts(api, dataset, texts)
    cycle = _default_asreview_model()
    features = cycle.transform(pd.DataFrame({"title": "", "abstract": texts}))

    def run(topic, seed):
        truth = truth_of(rows, topic)
        needed = math.ceil(RECALL * truth.sum())
        theirs = draw_start(truth, seed)
        ours = Reviewer(api, dataset, f"{topic}-{seed}", truth, theirs)
        while truth[ours.judged].sum() < needed:
            ours.judge(ours.ask("find")[0])
        while truth[theirs].sum() < needed:
            cycle.fit(features[theirs], truth[theirs].astype(int))
            others = np.setdiff1d(np.arange(len(truth)), theirs)
            theirs += others[cycle.rank(features[others])[: batch_size(len(theirs))]].tolist()
        return [np.searchsorted(truth[read].cumsum(), needed) + 1 for read in (ours.judged, theirs)]

    return lambda topic, starts: np.array([run(topic, seed) for seed in range(starts)])


def _follow_advice(api, topic, truth, seed):
    """Recall and the share read at the end, and the estimate's error when 80% had been found."""
    reviewer = Reviewer(api, "pool", topic, truth, draw_start(truth, seed))
    errors = []
    while True:
        offered, progress = reviewer.ask("find")
        recall = progress["found"] / truth.sum()
        if progress["remaining"] is not None and (recall >= 0.8 or progress["stop"]):
            errors.append((progress["remaining"] + 1) / (truth.sum() - progress["found"] + 1))
        if progress["stop"]:
            return recall, progress["judged"] / len(truth), errors[0]
        reviewer.judge(offered)
