"""How well filters decide. The test splits serve only for the figures printed here."""

import numpy as np

from benchmarks.filtering.corpora import COHEN, corpus_of, figures, rows_of, train_filter, truth_of
from benchmarks.filtering.peers import TunedSvc, predict_fasttext, train_fasttext
from benchmarks.harness import as_corpus, print_table

OTHERS = ["ohsumed", "agnews-small", "cooking", "sms-spam", "nsmc", *COHEN]
UNRELATED = {
    "reuters": ["ohsumed", "cohen", "sms-spam"],
    "ohsumed": ["reuters", "agnews-small", "cooking", "sms-spam"],
    "agnews-small": ["ohsumed", "cooking", "sms-spam"],
    "cooking": ["ohsumed", "agnews-small", "sms-spam"],
    COHEN[2]: ["reuters", "cooking", "sms-spam"],
}
PAPER_RUNS = [
    ("adaboost", 1, 300),
    ("real-adaboost", 1, 300),
    ("i-adaboost", 6, 50),
    ("i-adaboost", 6, 300),
]
RESAMPLES = 1000


def reuters(data):
    """The default filter and its peers, with 95% intervals from resampling the test stories."""
    train, test = (corpus_of(data, "reuters", split) for split in ("train", "test"))
    known = truth_of(train, train.topics)
    fasttext = train_fasttext(rows_of(data, "reuters", "train"), threads=1)
    labels, _ = predict_fasttext(fasttext, test.texts)
    decisions = {
        "termsift": train_filter(train).accept(test.texts),
        "termsift, topics not competing": train_filter(train, compete=False).accept(test.texts),
        "LinearSVC, tuned for micro-F1": TunedSvc(train, known).accept(test.texts),
        "LinearSVC, C = 5, threshold -0.4": TunedSvc(
            train, known, costs=[5.0], thresholds=[-0.4], vectorisers=[{}]
        ).accept(test.texts),
        "fastText": np.array(
            [[f"__label__{topic}" in each for topic in train.topics] for each in labels]
        ),
    }
    truth = truth_of(test, train.topics)
    print_table(
        ["Reuters", "Micro-F1", "Macro-F1", "LF1"],
        ([name, *_with_intervals(accepted, truth)] for name, accepted in decisions.items()),
    )


def _with_intervals(accepted, truth):
    samples = np.random.default_rng(0).integers(len(truth), size=(RESAMPLES, len(truth)))
    resampled = [figures(accepted[sample], truth[sample]) for sample in samples]
    lows, highs = np.quantile(resampled, [0.025, 0.975], axis=0)
    cells = zip(figures(accepted, truth), lows, highs, (".3f", ".3f", ",.0f"), strict=True)
    return [f"{value:{form}} ({low:{form}} to {high:{form}})" for value, low, high, form in cells]


def corpora(data):
    """One set of defaults against a LinearSVC that is tuned for each corpus."""
    rows = []
    for name in OTHERS:
        decisions = _decide(corpus_of(data, name, "train"), corpus_of(data, name, "test"))
        rows.append([name, *_compare(*decisions), _lead(*decisions)])
    rows.append(["Mean", *np.mean([row[1:-1] for row in rows], axis=0).tolist(), ""])
    header = ["Corpus", "Micro-F1", "LinearSVC", "Macro-F1", "LinearSVC", "Lead in micro-F1"]
    print_table(header, rows)


def _lead(ours, theirs, truth):
    """A 95% interval, from resampling the same test texts for both."""
    samples = np.random.default_rng(0).integers(len(truth), size=(RESAMPLES, len(truth)))

    def micro_f1(accepted):
        hits, sizes = (accepted & truth).sum(axis=1), accepted.sum(axis=1) + truth.sum(axis=1)
        return 2 * hits[samples].sum(axis=1) / sizes[samples].sum(axis=1)

    low, high = np.quantile(micro_f1(ours) - micro_f1(theirs), [0.025, 0.975])
    return f"{low:+.3f} to {high:+.3f}"


def few_shot(data):
    """Micro-F1 from a few examples of each topic, as the mean of three draws."""

    def row(name):
        test = corpus_of(data, name, "test")
        cells = [name]
        for examples in (5, 10, 20):
            draws = (_draw(data, name, examples, seed) for seed in range(3))
            scores = [_compare(*_decide(train, test))[:2] for train in draws]
            cells += np.mean(scores, axis=0).tolist()
        return cells

    header = ["Corpus", "5 a topic", "LinearSVC", "10", "LinearSVC", "20", "LinearSVC"]
    print_table(header, map(row, ["reuters", "ohsumed", "agnews-small", "sms-spam", "nsmc"]))


def _draw(data, name, examples, seed):
    rows, corpus = rows_of(data, name, "train"), corpus_of(data, name, "train")
    random = np.random.default_rng(seed)
    ids = {
        corpus.ids[row]
        for topic in corpus.topics
        for row in random.permutation(corpus.listed[topic])[:examples]
    }
    return as_corpus(row for row in rows if row["id"] in ids)


def _decide(train, test):
    """What the filter accepts, what the peer accepts, and the truth."""
    peer = TunedSvc(train, truth_of(train, train.topics))
    ours = train_filter(train).accept(test.texts)
    return ours, peer.accept(test.texts), truth_of(test, train.topics)


def _compare(accepted, accepted_by_peer, truth):
    """Micro-F1 of the filter and of the peer, and then macro-F1 of both."""
    ours, theirs = figures(accepted, truth), figures(accepted_by_peer, truth)
    return ours[0], theirs[0], ours[1], theirs[1]


def off_topic(data):
    """The share of another corpus's test texts that a filter accepts for any topic."""

    def rows():
        for name, others in UNRELATED.items():
            train = corpus_of(data, name, "train")
            filters = [train_filter(train, compete=compete) for compete in (True, False)]
            for other in others:
                parts = COHEN if other == "cohen" else [other]
                texts = [text for part in parts for text in corpus_of(data, part, "test").texts]
                shares = [each.accept(texts).any(axis=1).mean() for each in filters]
                yield name, other, *(f"{share:.1%}" for share in shares)

    print_table(["Filter", "Texts", "Accepted", "Without competition"], rows())


def paper(data):
    """LF1 of the paper's three methods, with no round or threshold chosen on test data."""

    def row(name):
        train, test = corpus_of(data, name, "train"), corpus_of(data, name, "test")
        truth = truth_of(test, train.topics)
        runs = [*PAPER_RUNS, ("i-adaboost-plus", None, None)]
        filters = (
            train_filter(train, method=method, restarts=restarts, rounds=rounds, objective="lf1")
            for method, restarts, rounds in runs
        )
        return name, *(figures(each.accept(test.texts), truth)[2] for each in filters)

    names = [f"{method}, {restarts} x {rounds}" for method, restarts, rounds in PAPER_RUNS]
    corpora = ["reuters", "ohsumed", "agnews-small", "sms-spam", "nsmc"]
    print_table(["LF1", *names, "i-adaboost-plus"], map(row, corpora))
