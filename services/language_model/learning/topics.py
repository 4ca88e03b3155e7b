"""A model of each topic, all over the one vocabulary so that their perplexities compare.

What a topic has not seen falls back on a unigram that all topics share.
"""

import numpy as np

from services.corpus import RELEVANT, Corpus
from services.language_model.engine.histories import TOPIC, histories
from services.language_model.engine.members import topic_n_gram
from services.language_model.engine.model import Layout, Model
from services.language_model.learning.fitting import counted
from services.language_model.learning.streams import Stream
from services.numerics.arrays import Indices

HIGHEST_TOPIC_ORDER = 3


def rows_by_topic(corpus: Corpus, among: Indices, stream: Stream) -> dict[str, Indices]:
    """The topics that have relevant documents with words, and their places in `among`."""
    has_words = np.diff(stream.offsets) > 0
    found = {
        topic: np.flatnonzero(has_words & (corpus.verdicts(topic)[among] == RELEVANT))
        for topic in corpus.topics
    }
    return {topic: rows for topic, rows in found.items() if len(rows)}


def fit_topics(stream: Stream, topics: dict[str, Indices], order: int) -> Model:
    documents = np.split(stream.ids, stream.offsets[1:-1])
    parts = [np.concatenate([documents[row] for row in rows]) for rows in topics.values()]
    ids = np.concatenate(parts)
    history = histories(ids, 0, len(ids))
    history[TOPIC] = np.repeat(np.arange(1, len(parts) + 1), [len(part) for part in parts])
    chain = topic_n_gram(min(order, HIGHEST_TOPIC_ORDER))
    return counted(Layout("interpolation", len(stream.words), [chain], []), history, {})
