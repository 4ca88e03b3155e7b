"""Generated text with a grammar to learn, and models trained on it."""

import random
from functools import cache

from services.artifact import ignore_progress
from services.corpus import Corpus
from services.documents import Document
from services.language_model.scorer import Scorer
from services.language_model.settings import LanguageModelSettings, PerplexityRequest
from services.language_model.tables import compile_tables
from services.language_model.training import train

METHODS = ["kneser-ney", "hypergraph", "ensemble", "ensemble-large"]
_SYLLABLES = ["ba", "den", "fi", "gor", "lu", "mar", "no", "pel", "ri", "sat"]
_NOUNS = [a + b + c for a in _SYLLABLES for b in _SYLLABLES for c in ("", "ton", "ry", "ma")]
_VERBS = [a + b + "s" for a in _SYLLABLES for b in _SYLLABLES]


def sentences(count, seed=0):
    chance = random.Random(seed)

    def pick(words):
        return words[int(len(words) * chance.random() ** 4)]

    def phrase():
        tail = f" {pick(['of', 'near', 'with'])} {phrase()}" if chance.random() < 0.3 else ""
        return f"{pick(['the', 'that', 'every'])} {pick(_NOUNS)}{tail}"

    return [f"{phrase()} {pick(_VERBS)} {phrase()} ." for _ in range(count)]


def corpus_of(documents):
    return Corpus.of(Document(text=one) if isinstance(one, str) else one for one in documents)


def trained(documents, **settings):
    return train(corpus_of(documents), LanguageModelSettings(**settings), None, ignore_progress)


@cache
def grammar_model(method, **settings):
    return trained(sentences(1500), method=method, **settings)


def scorer_of(artifact):
    return Scorer(compile_tables(artifact))


def results_of(artifact, texts, **options):
    request = PerplexityRequest(documents=[{"text": text} for text in texts], **options)
    return scorer_of(artifact).answer(request)


def column_of(artifact, texts, field="log_probability"):
    return [result[field] for result in results_of(artifact, texts)]
