"""The paper's five layouts, as wirings of one network.

A *tower* is one set of filters of every width. A layout says how many towers there are, and
which of them each task's output layer reads.
"""

from typing import NamedTuple

import numpy as np

from services.multitask.settings import Layout
from services.multitask.tokens import Unit
from services.numerics.arrays import Ids, Indices

EMBEDDING_SIZE = 50


class Channel(NamedTuple):
    """An embedding of characters or of words, and the filters over it."""

    unit: Unit
    widths: tuple[int, ...]
    filters: int
    """Of each width."""
    token_dropout: float

    @property
    def filter_widths(self) -> Ids:
        return np.repeat(self.widths, self.filters).astype(np.int32)


class Wiring(NamedTuple):
    """A network's shape. Its *features* are the channels' pooled filters, or its hidden units."""

    channels: list[Channel]
    hidden_units: int
    reads: Indices
    """(tasks, inputs): the feature behind each input of each task's output layer."""

    @property
    def units(self) -> list[Unit]:
        return [channel.unit for channel in self.channels]


def wire(layout: Layout, tower: list[Channel], task_count: int) -> Wiring:
    """Lay out copies of a tower."""
    tasks = range(task_count)
    if layout == "single":  # Nothing is shared, not even an embedding.
        size = sum(len(channel.filter_widths) for channel in tower)
        return Wiring(tower * task_count, 0, np.arange(size * task_count).reshape(-1, size))

    tower_count = task_count + (layout == "input-shared")
    channels = [channel._replace(filters=channel.filters * tower_count) for channel in tower]
    features = np.arange(sum(len(channel.filter_widths) for channel in channels))
    towers = features.reshape(-1, tower_count).T
    match layout:
        case "concatenation":
            reads = [features for _ in tasks]
        case "duplication":
            reads = [np.concatenate([towers[task], features]) for task in tasks]
        case "input-shared":
            reads = [np.concatenate([towers[task], towers[-1]]) for task in tasks]
        case "fully-connected":
            return Wiring(channels, len(features), np.array([features for _ in tasks]))
    return Wiring(channels, 0, np.array(reads))
