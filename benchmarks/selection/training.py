"""How few labels make a good filter: chosen before they are known, and afterwards."""

import json
from dataclasses import replace
from itertools import tee

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC

from benchmarks.filtering.corpora import train_filter
from benchmarks.harness import as_corpus, print_table
from benchmarks.selection.pools import (
    STARTS,
    TOPICS,
    commonest_topics,
    read_split,
    truth_of,
    with_median,
)
from benchmarks.selection.reviewer import Reviewer, batch_size, draw_start, serving, upload_texts
from services.errors import InvalidError

STRATEGIES = ("auto", "max-error", "criticality", "random")


class Reuters:
    """Test F1 after training on some rows: by a plain SVM, and by a termsift filter."""

    def __init__(self, data):
        self.rows, self._test = (read_split(data, "reuters", split) for split in ("train", "test"))
        self.topics = commonest_topics(self.rows, TOPICS)
        self.everything = list(range(len(self.rows)))
        self._test_texts = [row["text"] for row in self._test]
        vectorizer = TfidfVectorizer(sublinear_tf=True, min_df=2)
        self.features = vectorizer.fit_transform(row["text"] for row in self.rows)
        self._test_features = vectorizer.transform(self._test_texts)

    def fit_svm(self, topic, chosen):
        truth = truth_of([self.rows[row] for row in chosen], topic)
        return LinearSVC(class_weight="balanced", random_state=0).fit(self.features[chosen], truth)

    def svm_f1(self, topic, chosen):
        accepted = self.fit_svm(topic, chosen).predict(self._test_features)
        return f1_score(truth_of(self._test, topic), accepted)

    def filter_f1(self, topic, chosen):
        """`next` and `select` mark their topic as picked, which changes its threshold."""
        picked = frozenset([topic] if len(chosen) < len(self.rows) else [])
        documents = (
            {
                "text": self.rows[row]["text"],
                "judgements": {topic: topic in self.rows[row]["topics"]},
            }
            for row in chosen
        )
        try:
            scorer = train_filter(replace(as_corpus(documents), picked=picked))
        except InvalidError:  # Too few labels of one kind.
            return 0.0
        return f1_score(truth_of(self._test, topic), scorer.accept(self._test_texts)[:, 0])


def train(data):
    """Labels until test F1 first reaches 95% of that with all labels; the median of the starts."""
    reuters = Reuters(data)
    judges = (reuters.svm_f1, reuters.filter_f1)

    def measure(topic):
        truth = truth_of(reuters.rows, topic)
        by_svm, by_filter = (_counter(judge, topic, reuters.everything) for judge in judges)
        counts = []
        for seed in range(STARTS):
            start = draw_start(truth, seed)
            reviewer = Reviewer(api, "pool", f"{topic}-{seed}", truth, start)
            ours = tee(_by_termsift(reviewer))
            counts.append(
                [
                    by_svm(ours[0]),
                    by_svm(_by_uncertainty(reuters, topic, start)),
                    by_svm(_at_random(reuters, start, seed)),
                    by_filter(ours[1]),
                ]
            )
        return [int(count) for count in np.median(counts, axis=0)]

    with serving() as api:
        upload_texts(api, "pool", [row["text"] for row in reuters.rows])
        header = ["Topic", "`train`", "Uncertainty", "Random", "`train`, judged by a filter"]
        print_table(header, with_median([topic, *measure(topic)] for topic in reuters.topics))


def select(data):
    """The share of the documents that `select` keeps, and of the test F1 that they keep."""
    reuters = Reuters(data)

    def measure(topic):
        chosen = {strategy: _selected(api, topic, strategy) for strategy in STRATEGIES}
        full = reuters.svm_f1(topic, reuters.everything)
        cells = []
        for rows in chosen.values():
            cells += [len(rows) / len(reuters.rows), reuters.svm_f1(topic, rows) / full]
        kept, full = (
            reuters.filter_f1(topic, rows) for rows in (chosen["auto"], reuters.everything)
        )
        return [topic, *cells, kept / full]

    with serving() as api:
        api.upload("labelled", [row | {"id": place} for place, row in enumerate(reuters.rows)])
        columns = [f"`{strategy}`: {what}" for strategy in STRATEGIES for what in ("data", "F1")]
        header = ["Topic", *columns, "`auto`: F1 of a filter"]
        print_table(header, with_median(map(measure, reuters.topics)))


def _counter(judge, topic, everything):
    enough = 0.95 * judge(topic, everything)
    return lambda rounds: next(
        (len(chosen) for chosen in rounds if judge(topic, chosen) >= enough), len(everything)
    )


def _by_termsift(reviewer):
    while offered := reviewer.ask("train")[0]:
        reviewer.judge(offered)
        yield reviewer.judged.copy()


def _by_uncertainty(reuters, topic, chosen):
    while len(others := np.setdiff1d(reuters.everything, chosen)):
        margins = reuters.fit_svm(topic, chosen).decision_function(reuters.features)[others]
        chosen = [*chosen, *others[np.argsort(np.abs(margins))[: batch_size(len(chosen))]]]
        yield chosen


def _at_random(reuters, start, seed):
    order = [*start, *np.random.default_rng(seed).permutation(np.delete(reuters.everything, start))]
    size = len(start)
    while size < len(order):
        size += batch_size(size)
        yield order[:size]


def _selected(api, topic, strategy):
    body = {"topic": topic, "strategy": strategy, "into": "smaller"}
    api.result("/v1/datasets/labelled/select", body)
    lines = api.get("/v1/datasets/smaller/export").iter_lines()
    rows = [int(json.loads(line)["id"]) for line in lines]
    api.ok("DELETE", "/v1/datasets/smaller")
    return rows
