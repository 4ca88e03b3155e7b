"""How much memory the stages of a training will take, checked before they start."""

from collections.abc import Sequence

import numpy as np

from services.language_model.engine.model import Layout
from services.language_model.learning.holding_out import HeldOut
from services.language_model.learning.streams import Stream
from services.language_model.learning.topics import HIGHEST_TOPIC_ORDER
from services.language_model.memory import require_memory
from services.numerics.arrays import Indices
from services.numerics.threads import core_count

_BYTES_TO_READ = 16
_BYTES_TO_READ_AT_ONCE = 70
_BYTES_OF_HISTORY = 28
_BYTES_TO_SORT = 40
_BYTES_OF_COUNTS = 3
_BYTES_TO_FIT_GATE = 40


def require_room_to_read(texts: Sequence[str]) -> None:
    lengths = [0, *map(len, texts)]
    needed = _BYTES_TO_READ * sum(lengths) + _BYTES_TO_READ_AT_ONCE * max(lengths)
    require_memory(needed, "Train on less text, or on shorter documents")


def require_room_to_fit(
    stream: Stream, held_out: HeldOut, layout: Layout, topics: dict[str, Indices]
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
