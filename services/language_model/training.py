"""From a corpus to the artifact of a language model."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.artifact import Artifact, Progress
from services.corpus import RELEVANT, Corpus, fingerprints
from services.errors import InvalidError, listed
from services.language_model import members
from services.language_model.assembling import assembled, fit_spelling
from services.language_model.compiling import compile_model
from services.language_model.fitting import Fitter
from services.language_model.histories import FIRST_WORD, UNKNOWN
from services.language_model.holding_out import HeldOut, hold_out
from services.language_model.measures import bits_per_byte, summary, sums
from services.language_model.memory import require_memory
from services.language_model.model import Layout, Model
from services.language_model.predictor import Predictor
from services.language_model.settings import LanguageModelSettings
from services.language_model.smoothing import FALLBACK_DISCOUNTS, estimated_discounts
from services.language_model.spelling import spelling_log_probabilities
from services.language_model.streams import Stream, read_stream
from services.language_model.topics import HIGHEST_TOPIC_ORDER, Rows, fit_topics, rows_by_topic
from services.schema import Json
from services.threads import core_count

_MOST_QUANTILES = 1001
_FEW_PASSAGES = 20
_BYTES_TO_READ = 16
_BYTES_TO_READ_AT_ONCE = 70
_BYTES_OF_HISTORY = 28
_BYTES_TO_SORT = 40
_BYTES_OF_COUNTS = 3
_BYTES_TO_FIT_GATE = 40


class Trial(NamedTuple):
    """How the model fared on held-out text."""

    metrics: Json
    quantiles: NDArray[np.float64]
    """Evenly spaced, of the passages' bits per byte."""


def train(
    data: Corpus, settings: LanguageModelSettings, previous: Artifact | None, progress: Progress
) -> Artifact:
    rows = _chosen_rows(data, settings.topic)
    texts = [data.texts[row] for row in rows.tolist()]
    stream = _read(texts, settings)
    topics = rows_by_topic(data, rows, stream) if settings.by_topic else {}
    if settings.by_topic and not topics:
        raise InvalidError("No document has a topic. Label some, or leave out `by_topic`.")
    layout = _layout(settings, len(stream.words))
    held_out = hold_out(stream, settings.seed)
    _require_room(stream, held_out, layout, topics)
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
        trial = _try(fitter, speller, stream, held_out, is_seen, _part(progress, 0.05, 0.6))
    models["words"] = fitter.fit(stream.ids, _part(progress, 0.65, 1))
    if topics:
        models["topics"] = fit_topics(stream, topics, settings.order)

    artifact = assembled(settings, stream.words, models, list(topics), trial.quantiles)
    artifact.arrays["fingerprints"] = fingerprints(texts)
    artifact.metrics.update(trial.metrics, documents=len(texts), tokens=len(stream.ids))
    artifact.warnings.extend(_warnings(models["words"], held_out))
    return artifact


def _chosen_rows(corpus: Corpus, topic: str | None) -> Rows:
    if topic is None:
        return np.arange(len(corpus))
    rows = np.flatnonzero(corpus.verdicts(topic) == RELEVANT)
    if not len(rows):
        raise InvalidError(
            f"No document is relevant to the topic {topic!r}. Leave out `topic`, or name one that "
            f"the documents have: {listed(corpus.topics) or 'there are none'}."
        )
    return rows


def _read(texts: list[str], settings: LanguageModelSettings) -> Stream:
    lengths = [0, *map(len, texts)]
    needed = _BYTES_TO_READ * sum(lengths) + _BYTES_TO_READ_AT_ONCE * max(lengths)
    require_memory(needed, "Train on less text, or on shorter documents")
    stream = read_stream(texts, settings.tokenizer)
    if not len(stream.ids):
        raise InvalidError("The documents hold no words to learn from. Add some with text.")
    return stream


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


def _require_room(
    stream: Stream, held_out: HeldOut, layout: Layout, topics: dict[str, Rows]
) -> None:
    """To count and to fit the gate. The tables are checked later, when their size is known."""
    needed = len(stream.ids) * _bytes_to_count(len(layout.chains), layout.members)
    if layout.mixing == "gate":
        needed += int(held_out.offsets[-1]) * _BYTES_TO_FIT_GATE * layout.members
    require_memory(needed)
    lengths = np.diff(stream.offsets)
    tokens = sum(int(lengths[rows].sum()) for rows in topics.values())
    needed = tokens * _bytes_to_count(chains=1, members=HIGHEST_TOPIC_ORDER + 1)
    require_memory(needed, "Train on less text or fewer topics, or leave out `by_topic`")


def _bytes_to_count(chains: int, members: int) -> int:
    """For each token."""
    sorting = _BYTES_TO_SORT * min(core_count(), chains)
    return _BYTES_OF_HISTORY + sorting + _BYTES_OF_COUNTS * members


def _try(
    fitter: Fitter,
    spelling: Model | None,
    stream: Stream,
    held_out: HeldOut,
    is_seen: NDArray[np.bool_],
    progress: Progress,
) -> Trial:
    ids = stream.ids[held_out.tokens]
    is_known = is_seen[ids]
    # A word that recurs is new here only through the split: the finished model will know it.
    is_typical = is_known | (np.bincount(stream.ids)[ids] == 1)
    as_read = np.where(is_known, ids, np.int32(UNKNOWN))
    scores = fitter.rehearse(stream.ids[~held_out.tokens], as_read, is_typical, progress)
    unknown = [stream.words[word] for word in ids[~is_known].tolist()]
    if spelling and unknown:
        scores[~is_known] += spelling_log_probabilities(Predictor(compile_model(spelling)), unknown)

    sizes = sums(stream.sizes[held_out.tokens], held_out.offsets)
    bits = bits_per_byte(sums(scores, held_out.offsets), sizes)
    quantiles = np.quantile(bits, np.linspace(0, 1, min(len(bits), _MOST_QUANTILES)))
    metrics = summary(scores.sum(), len(ids), len(unknown), sizes.sum())
    return Trial(metrics | {"held_out_tokens": len(ids)}, quantiles)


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


def _part(progress: Progress, start: float, end: float) -> Progress:
    return lambda share: progress(start + share * (end - start))
