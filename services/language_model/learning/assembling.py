"""Putting the parts of a language model into one artifact, whether trained or imported."""

from collections.abc import Sequence

from services.artifact import Arrays, Artifact, prefixed
from services.language_model.engine.histories import FIRST_WORD, histories
from services.language_model.engine.model import Model, layout_json
from services.language_model.learning.fitting import counted
from services.language_model.settings import LanguageModelSettings
from services.language_model.spelling import SPELLING, spelled
from services.numerics.arrays import Doubles
from services.text.tokens import TOKENS_VERSION
from services.text.vocabulary import words_to_array


def fit_spelling(words: Sequence[str]) -> Model:
    """Each word counts once: unknown words resemble the rare ones, not the common."""
    stream = spelled(words)
    return counted(SPELLING, histories(stream, 0, len(stream)), {}, expects_unknown=False)


def assembled(
    settings: LanguageModelSettings,
    words: list[str],
    models: dict[str, Model],
    topics: list[str],
    quantiles: Doubles,
) -> Artifact:
    arrays: Arrays = {"vocabulary": words_to_array(words), "quantiles": quantiles}
    for name, model in models.items():
        arrays |= prefixed(name, model.arrays)
    details = {
        "text_version": TOKENS_VERSION,
        "models": {name: layout_json(model.layout) for name, model in models.items()},
        "topics": topics,
    }
    metrics = {"vocabulary": len(words) - FIRST_WORD}
    return Artifact(settings.model_dump(mode="json"), metrics, details, arrays)
