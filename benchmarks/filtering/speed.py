"""How fast filters score and train, from raw text and without HTTP."""

import numpy as np
import scipy.sparse
from sklearn.ensemble import AdaBoostClassifier

from benchmarks.filtering.corpora import corpus_of, rows_of, train_filter
from benchmarks.filtering.peers import fasttext_line_by_regex, predict_fasttext, train_fasttext
from benchmarks.harness import median_seconds, print_table
from services.filtering.learning.boosting import Rule, boost
from services.filtering.learning.features import extract_features
from services.filtering.learning.restarts import draw_sample
from services.filtering.settings import ScoreRequest
from services.threads import core_count

BATCH = 256


def scoring(data):
    """Reuters test stories in batches, on one core."""
    scorer = train_filter(corpus_of(data, "reuters", "train"))
    model = train_fasttext(rows_of(data, "reuters", "train"), core_count())
    texts = corpus_of(data, "reuters", "test").texts
    batches = [texts[first : first + BATCH] for first in range(0, len(texts), BATCH)]
    requests = [ScoreRequest(documents=[{"text": text} for text in each]) for each in batches]
    contenders = {
        "termsift": lambda: [scorer.answer(request) for request in requests],
        "fastText, words by a regular expression": lambda: [
            predict_fasttext(model, batch, fasttext_line_by_regex) for batch in batches
        ],
        "fastText, words by a table for ASCII": lambda: [
            predict_fasttext(model, batch) for batch in batches
        ],
    }
    seconds = median_seconds(contenders, repeats=21)
    print_table(
        ["Scoring, one core", "Stories a second", "termsift is faster by"],
        (
            [name, len(texts) / each, f"{each / seconds['termsift']:.1f}x"]
            for name, each in seconds.items()
        ),
    )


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
