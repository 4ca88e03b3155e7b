"""An n-gram model as an ARPA file, which KenLM, SRILM and speech toolkits read."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from services.artifact import Artifact
from services.errors import InvalidError
from services.language_model.arpa.marks import (
    END,
    NEVER,
    STANDARD_TOKENS,
    START,
    UNKNOWN_MARK,
    escaped,
)
from services.language_model.engine.backoff import sections_of
from services.language_model.engine.compiling import compile_model
from services.language_model.engine.histories import BOUNDARY, FIRST_WORD, TOPIC
from services.language_model.engine.levels import Evidence
from services.language_model.engine.mixing import backed_off, interpolated
from services.language_model.engine.model import Model, model_in
from services.language_model.engine.predictor import Predictor
from services.language_model.engine.trees import Unsigned
from services.numerics.arrays import Doubles, Ids
from services.text.vocabulary import words_from_array

_LINES_AT_ONCE = 2**14


def write_arpa(artifact: Artifact, path: Path) -> None:
    model = model_in(artifact, "words")
    if model.layout.mixing not in ("interpolation", "back-off"):
        raise InvalidError(
            "Only a `kneser-ney` model can be written as ARPA. Train one, or export this model "
            "in termsift's own format."
        )
    words = words_from_array(artifact.arrays, "vocabulary")[FIRST_WORD:]
    spellings = np.array([END, UNKNOWN_MARK, *map(escaped, words)], dtype=object)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        if artifact.settings["tokenizer"] == "standard":
            file.write(f"{STANDARD_TOKENS}\n")
        file.writelines(_pieces(model, spellings))


def _pieces(model: Model, words: NDArray[np.object_]) -> Iterator[str]:
    predictor, orders = Predictor(compile_model(model)), _ngrams(model)
    yield "\\data\\\n"
    for order, ngrams in enumerate(orders, 1):
        yield f"ngram {order}={len(ngrams) + (order == 1)}\n"
    for order, ngrams in enumerate(orders, 1):
        yield f"\n\\{order}-grams:\n"
        is_top = order == len(orders)
        if order == 1:
            backoff = "" if is_top else f"\t{_backoffs(predictor, ngrams[:1])[0]:.7g}"
            yield f"{NEVER:g}\t{START}{backoff}\n"
        for start in range(0, len(ngrams), _LINES_AT_ONCE):
            yield _lines(predictor, ngrams[start : start + _LINES_AT_ONCE], words, is_top)
    yield "\n\\end\\\n"


def _ngrams(model: Model) -> list[Unsigned]:
    """For each order, a row for each n-gram. Every word is a unigram, BOUNDARY first."""
    orders: list[Unsigned] = [np.arange(model.layout.symbols, dtype=np.uint32)[:, None]]
    if model.layout.mixing == "back-off":
        return orders + [section.ngrams for section in sections_of(model)[1:]]
    tree = model.tree(0)
    ngrams = tree[0].symbols[:, None]
    for depth, nodes in enumerate(tree[1:]):
        shorter = np.repeat(ngrams, tree[depth].children(depth).astype(np.intp), axis=0)
        ngrams = np.column_stack([nodes.symbols, shorter])
        orders.append(ngrams)
    return orders


def _lines(predictor: Predictor, ngrams: Unsigned, words: NDArray[np.object_], is_top: bool) -> str:
    order = ngrams.shape[1]
    spelled = words[ngrams]
    if order > 1:
        spelled[ngrams[:, 0] == BOUNDARY, 0] = START
    evidence = Evidence(*(rows[:order] for rows in predictor.evidence(_history(ngrams, 0))))
    mix = backed_off if predictor.layout.mixing == "back-off" else interpolated
    columns = [np.log10(mix(evidence)).clip(max=0).tolist(), *spelled.T.tolist()]
    line = "%.7g\t" + " ".join(["%s"] * order)
    if not is_top:
        columns.append(
            np.where(ngrams[:, -1] == BOUNDARY, 0, _backoffs(predictor, ngrams)).tolist()
        )
        line += "\t%.7g"
    return "".join(map(f"{line}\n".__mod__, zip(*columns, strict=True)))


def _backoffs(predictor: Predictor, contexts: Unsigned) -> Doubles:
    rests = predictor.evidence(_history(contexts, 1)).rests[contexts.shape[1]]
    return np.log10(rests, dtype=np.float64)


def _history(ngrams: Unsigned, back: int) -> Ids:
    """Histories in which the last word of each n-gram lies so many places back."""
    history = np.zeros((TOPIC + 1, len(ngrams)), np.int32)
    history[back : back + ngrams.shape[1]] = ngrams.T[::-1]
    return history
