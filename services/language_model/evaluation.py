"""How well a language model predicts a corpus."""

import numpy as np

from services.artifact import Progress
from services.corpus import RELEVANT, Corpus
from services.errors import InvalidError
from services.language_model.measures import summary
from services.language_model.scorer import Scorer
from services.schema import Json
from services.text.batches import batches


def evaluate(scorer: Scorer, data: Corpus, progress: Progress) -> Json:
    """The figures of all the texts taken as one, and how often the best topic is a right one."""
    log_probability = 0.0
    tokens = unknown_tokens = size = 0
    best_topics: list[int] = []
    for batch in batches(data.texts):
        reading = scorer.read(data.texts[batch])
        log_probability += float(reading.scores(scorer.predictors["words"]).sum())
        tokens += len(reading.ids)
        unknown_tokens += len(reading.unknown)
        size += int(reading.tokens.sizes.sum())
        if scorer.topics:
            best_topics += scorer.topic_log_probabilities(reading).argmax(axis=1).tolist()
        progress(batch.stop / len(data))
    if not tokens:
        raise InvalidError("The documents hold no words to evaluate on. Add some with text.")

    report = summary(log_probability, tokens, unknown_tokens, size)
    report |= {"documents": len(data), "tokens": tokens, "unknown_tokens": unknown_tokens}
    if scorer.topics:
        is_right = np.column_stack([data.verdicts(topic) == RELEVANT for topic in scorer.topics])
        hits = is_right[np.arange(len(data)), best_topics][is_right.any(axis=1)]
        report["topic_accuracy"] = float(hits.mean()) if len(hits) else None
    return report
