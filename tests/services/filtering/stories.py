"""Generated stories on a few topics, and filters trained on them."""

import numpy as np

from services.artifact import ignore_progress
from services.corpus import Corpus
from services.documents import Document
from services.filtering.scorer import Scorer
from services.filtering.settings import FilterSettings, ScoreRequest
from services.filtering.tables import compile_tables
from services.filtering.training import train

TELLING = {
    "grain": ["wheat", "harvest", "barley", "bushels", "小麦", "ข้าวสาลี"],
    "health / fitness": ["running", "muscle", "diet", "café", "गेहूँ", "yoga"],
    "정치": ["국회", "선거", "대통령", "여당", "밀", "election"],
}
FILLER = [f"word{number}" for number in range(150)]


def stories(count, seed=0, noise=0.0):
    """A quarter have no topic. `noise` is the share whose label is drawn at random."""
    random = np.random.default_rng(seed)
    choices = [[topic] for topic in TELLING] + [[]]
    documents = []
    for number in range(count):
        topics = choices[number % len(choices)]
        words = random.choice(FILLER, random.integers(5, 40)).tolist()
        words += random.choice(TELLING[topics[0]], 3).tolist() if topics else []
        text = " ".join(random.permutation(words))
        if random.random() < noise:
            topics = choices[random.integers(len(choices))]
        documents.append({"id": f"s{number}", "text": text, "topics": topics})
    return documents


def corpus(documents, picked=()):
    return Corpus.of(map(Document.model_validate, documents), picked)


def trained(documents, previous=None, **settings):
    return train(corpus(documents), FilterSettings(**settings), previous, ignore_progress)


def scorer_of(artifact):
    return Scorer(compile_tables(artifact))


def answer(scorer, texts, **options):
    return scorer.answer(ScoreRequest(documents=[{"text": text} for text in texts], **options))


def report(artifact, topic):
    return next(each for each in artifact.details["topics"] if each["topic"] == topic)
