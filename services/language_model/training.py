"""From a corpus to the artifact of a language model."""

import numpy as np

from services.artifact import Artifact, Progress, stage
from services.corpus import RELEVANT, Corpus, fingerprints
from services.errors import InvalidError, listed
from services.language_model.engine import members
from services.language_model.engine.histories import FIRST_WORD
from services.language_model.engine.model import Layout, Model
from services.language_model.engine.smoothing import FALLBACK_DISCOUNTS, estimated_discounts
from services.language_model.learning.assembling import assembled, fit_spelling
from services.language_model.learning.fitting import Fitter
from services.language_model.learning.holding_out import HeldOut, hold_out
from services.language_model.learning.room import require_room_to_fit, require_room_to_read
from services.language_model.learning.streams import read_stream
from services.language_model.learning.topics import fit_topics, rows_by_topic
from services.language_model.learning.trial import Trial, try_model
from services.language_model.settings import LanguageModelSettings
from services.numerics.arrays import Indices

_FEW_PASSAGES = 20


def train(
    data: Corpus, settings: LanguageModelSettings, previous: Artifact | None, progress: Progress
) -> Artifact:
    rows = _chosen_rows(data, settings.topic)
    texts = [data.texts[row] for row in rows.tolist()]
    require_room_to_read(texts)
    stream = read_stream(texts, settings.tokenizer)
    if not len(stream.ids):
        raise InvalidError("The documents hold no words to learn from. Add some with text.")
    topics = rows_by_topic(data, rows, stream) if settings.by_topic else {}
    if settings.by_topic and not topics:
        raise InvalidError("No document has a topic. Label some, or leave out `by_topic`.")
    layout = _layout(settings, len(stream.words))
    held_out = hold_out(stream, settings.seed)
    require_room_to_fit(stream, held_out, layout, topics)
    progress(0.05)

    is_seen = np.bincount(stream.ids[~held_out.tokens], minlength=layout.symbols) > 0
    models = {}
    if settings.spelling:
        seen = np.flatnonzero(is_seen[FIRST_WORD:]) + FIRST_WORD
        models["spelling"] = fit_spelling([stream.words[word] for word in seen.tolist()])
    # KenLM keeps next to nothing for new words, and on its own terms we give its numbers.
    as_kenlm = (settings.method, settings.tokenizer) == ("kneser-ney", "whitespace")
    fitter = Fitter(layout, expects_unknown=not as_kenlm, seed=settings.seed)
    trial = Trial({}, np.zeros(0))
    if held_out.tokens.any():
        speller = models.get("spelling")
        trial = try_model(fitter, speller, stream, held_out, is_seen, stage(progress, 0.05, 0.6))
    models["words"] = fitter.fit(stream.ids, stage(progress, 0.65, 1))
    if topics:
        models["topics"] = fit_topics(stream, topics, settings.order)

    artifact = assembled(settings, stream.words, models, list(topics), trial.quantiles)
    artifact.arrays["fingerprints"] = fingerprints(texts)
    artifact.metrics.update(trial.metrics, documents=len(texts), tokens=len(stream.ids))
    artifact.warnings.extend(_warnings(models["words"], held_out))
    return artifact


def _chosen_rows(corpus: Corpus, topic: str | None) -> Indices:
    if topic is None:
        return np.arange(len(corpus))
    rows = np.flatnonzero(corpus.verdicts(topic) == RELEVANT)
    if not len(rows):
        raise InvalidError(
            f"No document is relevant to the topic {topic!r}. Leave out `topic`, or name one that "
            f"the documents have: {listed(corpus.topics) or 'there are none'}."
        )
    return rows


def _layout(settings: LanguageModelSettings, words: int) -> Layout:
    match settings.method:
        case "kneser-ney":
            return Layout("interpolation", words, [members.n_gram(settings.order)], [])
        case "hypergraph":
            return Layout("uniform", words, members.hypergraph(), [])
        case "ensemble":
            return Layout("gate", words, members.ensemble(settings.order), [])
        case "ensemble-large":
            chains = members.large_ensemble(settings.order)
            return Layout("gate", words, chains, members.gibbs_hyperedges())


def _warnings(model: Model, held_out: HeldOut) -> list[str]:
    warnings = []
    levels = enumerate(model.tree(0), 1)
    if orders := [order for order, nodes in levels if not estimated_discounts(nodes.counts)]:
        warnings.append(
            f"The text is too small or too repetitive to estimate discounts for n-grams of order "
            f"{listed(orders)}, so the fallback discounts {FALLBACK_DISCOUNTS} are used."
        )
    passages = len(held_out.offsets) - 1
    if not passages:
        warnings.append("Nothing could be held out, so `percentile` is null. Add more text.")
    elif passages < _FEW_PASSAGES:
        warnings.append(
            f"The held-out passages are few ({passages}), so the metrics and `percentile` are "
            "rough. Add more text."
        )
    return warnings
