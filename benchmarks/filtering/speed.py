"""How fast filters score and train, from raw text and without HTTP."""

from functools import partial

import numpy as np
import scipy.sparse
from sklearn.ensemble import AdaBoostClassifier

from benchmarks.filtering.corpora import corpus_of, rows_of, train_filter
from benchmarks.filtering.peers import (
    fasttext_line,
    fasttext_line_by_regex,
    predict_fasttext,
    train_fasttext,
)
from benchmarks.harness import median_seconds, print_table
from services.filtering.learning.boosting import Rule, boost
from services.filtering.learning.features import extract_features
from services.filtering.learning.restarts import draw_sample
from services.filtering.settings import ScoreRequest
from services.numerics.threads import core_count

BATCH = 256
_TYPESET = str.maketrans("'\"", "’”")
_PEER_OPTIONS = {
    "cooking": {"epoch": 25, "lr": 0.5},
    "nsmc": {"epoch": 5, "lr": 0.3, "minn": 1, "maxn": 3},
}
"""Cooking has the settings of fastText's tutorial, and Korean needs subwords."""


def scoring(data):
    """Test texts in batches, on one core."""
    news = corpus_of(data, "reuters", "test").texts
    medical = corpus_of(data, "ohsumed", "test").texts
    typeset = [text.translate(_TYPESET) for text in news]
    books = [" ".join(medical[first : first + 1000]) for first in (0, 1000, 2000)]
    cases = {
        "reuters": {"Reuters": news, "The same, with curly quotes": typeset},
        "ohsumed": {"OHSUMED": medical, "Texts of 1 MB": books},
        "sms-spam": {"SMS": corpus_of(data, "sms-spam", "test").texts},
        "cooking": {"Titles, 736 topics": corpus_of(data, "cooking", "test").texts},
        "nsmc": {"Short Korean": corpus_of(data, "nsmc", "test").texts},
    }
    header = ["Texts", "A second", "Times fastText with a regex", "With a byte table"]
    print_table(header, (row for case in cases.items() for row in _score(data, *case)))


def _score(data, name, texts_by_title):
    scorer = train_filter(corpus_of(data, name, "train"))
    # On several threads fastText can end in a NaN.
    model = train_fasttext(rows_of(data, name, "train"), 1, **_PEER_OPTIONS.get(name, {}))
    for title, texts in texts_by_title.items():
        batches = [texts[first : first + BATCH] for first in range(0, len(texts), BATCH)]
        requests = [ScoreRequest(documents=[{"text": text} for text in each]) for each in batches]
        contenders = {"termsift": partial(_each, scorer.answer, requests)}
        for cleaner in (fasttext_line_by_regex, fasttext_line):
            predict = partial(predict_fasttext, model, prepare=cleaner)
            contenders[cleaner] = partial(_each, predict, batches)
        ours, *theirs = median_seconds(contenders, repeats=21).values()
        yield [title, round(len(texts) / ours), *(f"{each / ours:.2f}" for each in theirs)]


def _each(function, inputs):
    for each in inputs:
        function(each)


def training(data):
    """From the Reuters documents to a model that can score, on all cores."""
    corpus, rows = corpus_of(data, "reuters", "train"), rows_of(data, "reuters", "train")
    contenders = {
        "termsift": lambda: train_filter(corpus),
        "fastText": lambda: train_fasttext(rows, core_count()),
    }
    seconds = median_seconds(contenders, repeats=3)
    print_table(
        [f"Training, {core_count()} cores", "Seconds", "termsift is faster by"],
        ([name, each, f"{each / seconds['termsift']:.1f}x"] for name, each in seconds.items()),
    )


def rounds(data):
    """Boosting three Reuters topics on the same word-presence matrix, on one core."""
    corpus = corpus_of(data, "reuters", "train")
    rows = extract_features(corpus.texts, "english", words_only=True).stumps
    matrix = scipy.sparse.csr_array(
        (rows.values, rows.columns.astype(np.int32), rows.starts.astype(np.int32))
    ).tocsc()
    topics = [corpus.verdicts(topic) for topic in ("acq", "crude", "wheat")]
    rule = Rule(rounds=100, discrete=False, balanced=False, slack=0.0)

    def ours():
        sample = draw_sample(rows, np.ones(rows.height))
        return [boost(sample, signs, rule) for signs in topics]

    def theirs():
        return [AdaBoostClassifier(n_estimators=rule.rounds).fit(matrix, each) for each in topics]

    seconds = median_seconds({"real-adaboost": ours, "scikit-learn AdaBoost": theirs}, repeats=3)
    print_table(
        ["Boosting", "Rounds a second", "termsift is faster by"],
        (
            [
                name,
                round(len(topics) * rule.rounds / each),
                f"{each / seconds['real-adaboost']:.0f}x",
            ]
            for name, each in seconds.items()
        ),
    )
