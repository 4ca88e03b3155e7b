"""One spelling for what reads alike, and the way back to the text as it was sent."""

import unicodedata
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

_SOFT_HYPHEN = "\xad"


def normalise(text: str) -> str:
    """NFKC and case folding."""
    return unicodedata.normalize("NFKC", text.replace(_SOFT_HYPHEN, "")).casefold()


def original_spans(text: str, spans: NDArray[np.int64]) -> NDArray[np.int64]:
    """Carry (start, end) rows from `normalise(text)` back to `text`."""
    if text.isascii() or _keeps_positions(text):
        return spans
    bounds = np.array([*_cluster_starts(text), len(text)])
    clusters = map(text.__getitem__, map(slice, bounds[:-1].tolist(), bounds[1:].tolist()))
    normal_ends = np.cumsum([len(normalise(cluster)) for cluster in clusters])
    first = np.searchsorted(normal_ends, spans[:, 0], side="right")
    last = np.searchsorted(normal_ends, spans[:, 1], side="left")
    return bounds.take(np.column_stack([first, last + 1]), mode="clip")


def _keeps_positions(text: str) -> bool:
    unchanged = _SOFT_HYPHEN not in text and unicodedata.is_normalized("NFKC", text)
    return unchanged and len(text.casefold()) == len(text)


def _cluster_starts(text: str) -> Iterator[int]:
    """Where the text can be cut so that its pieces normalise as they do in the whole."""
    start = 0
    yield start
    for position, character in enumerate(text[1:], 1):
        if character.isascii() or not _attaches(character, text[start:position]):
            start = position
            yield start


def _attaches(character: str, cluster: str) -> bool:
    alone = normalise(character)
    if not alone or unicodedata.combining(unicodedata.normalize("NFKD", character)[0]):
        return True
    return normalise(cluster + character) != normalise(cluster) + alone
