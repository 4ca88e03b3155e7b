"""A filter's figures on labelled documents."""

import numpy as np

from services.artifact import Progress
from services.corpus import Corpus
from services.errors import InvalidError, listed
from services.filtering.figures import count_decisions, measure, summarise
from services.filtering.scorer import Scorer
from services.schema import Json
from services.text.batches import batches


def evaluate(scorer: Scorer, data: Corpus, progress: Progress) -> Json:
    """Only verdicts count: a document that is unjudged for a topic is no negative."""
    known, labelled = set(scorer.topics), set(data.topics)
    if not known & labelled:
        raise InvalidError(
            "No document is judged for any of the filter's topics "
            f"({listed(sorted(known))}). Evaluate on documents that have them."
        )
    accepted = np.empty((len(scorer.topics), len(data)), dtype=np.bool_)
    for batch in batches(data.texts):
        accepted[:, batch] = scorer.accept(data.texts[batch]).T
        progress(batch.stop / len(data))
    figures = {}
    judged = np.zeros(len(data), dtype=np.bool_)
    for topic, decisions in zip(scorer.topics, accepted, strict=True):
        if topic in labelled:
            signs = data.verdicts(topic)
            figures[topic] = measure(*count_decisions(decisions, signs))
            judged |= signs != 0
    return summarise(list(figures.values())) | {
        "documents": int(judged.sum()),
        "topics": [{"topic": topic, **figures[topic]} for topic in sorted(figures)],
        "unjudged_topics": sorted(known - labelled),
        "unknown_topics": sorted(labelled - known),
    }
