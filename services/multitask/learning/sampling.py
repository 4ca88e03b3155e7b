"""Choosing a vocabulary from a sample of the texts, in bounded memory."""

from collections.abc import Sequence

import numpy as np

from services.multitask.tokens import MOST_CHARACTERS, Tokens, Unit, read_tokens
from services.text.hashing import Keys

SAMPLED_CHARACTERS = 2_000_000


def read_sample(texts: Sequence[str]) -> dict[Unit, Tokens]:
    """Evenly spaced texts, few enough to choose a vocabulary from in bounded memory."""
    characters = sum(min(len(text), MOST_CHARACTERS) for text in texts)
    return read_tokens(texts[:: 1 + characters // SAMPLED_CHARACTERS])


def common_keys(keys: Keys, most: int, least_count: int = 1) -> Keys:
    """The commonest keys, first to last, that occur at least so often."""
    distinct, counts = np.unique(keys, return_counts=True)
    order = np.argsort(-counts, kind="stable")[:most]
    return distinct[order[counts[order] >= least_count]]
