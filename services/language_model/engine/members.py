"""What each method is made of."""

from typing import NamedTuple

from services.language_model.engine.histories import TOPIC

WORDS = 0
"""The clustering in which every word is a class of its own."""


class Feature(NamedTuple):
    """A vertex of a hyperedge: the word some places back, or its class among so many."""

    back: int
    clustering: int = WORDS


class Chain(NamedTuple):
    """Level j predicts from the first j features, which must reach ever further back."""

    features: tuple[Feature, ...]
    predicts: int = WORDS
    """The clustering of what is predicted; a class is shared out among its words by frequency."""
    min_total: int = 1
    """Contexts with a smaller total count are taken as unseen."""


def n_gram(order: int) -> Chain:
    return Chain(tuple(Feature(back) for back in range(1, order)))


def topic_n_gram(order: int) -> Chain:
    """Every topic's n-gram model at once: the topic is the last feature to be given up."""
    return Chain((Feature(TOPIC), *n_gram(order).features))


def hypergraph() -> list[Chain]:
    """Hyperedges of order 3, each vertex a word or its class. The trigram comes first."""
    clusterings = WORDS, 70, 200
    return [Chain((Feature(1, a), Feature(2, b))) for a in clusterings for b in clusterings]


def ensemble(order: int) -> list[Chain]:
    return [
        n_gram(order),
        _of_classes(70, 4),
        _of_classes(200, 3),
        _of_classes(600, 2),
        _of_words(2),
        _of_words(3),
        _of_words(1, 3),
        _of_words((1, 70), 2),
        _of_words((1, 200), (2, 200)),
    ]


def large_ensemble(order: int) -> list[Chain]:
    chains = [
        *ensemble(order),
        _of_classes(40, 5),
        _of_classes(100, 4),
        _of_classes(140, 3),
        _of_classes(300, 3),
        _of_classes(400, 2),
        _of_words(4),
        _of_words(5),
        _of_words(2, 3),
        _of_words(1, 4),
        _of_words(1, (2, 40), (3, 40)),
        _of_words(1, (2, 140)),
        _of_words((1, 40), (2, 40), (3, 40)),
        _of_words((1, 100), (2, 100), (3, 100)),
        _of_words((1, 300), 2),
        _of_words((1, 600), (2, 400)),
        _of_words((1, 140), 3),
    ]
    return [chain._replace(min_total=min(chain.min_total, 2)) for chain in chains]


def gibbs_hyperedges() -> list[Chain]:
    """The types of hyperedge in the Gibbs member; it reads only their features."""
    return [
        _of_words(),
        *(_of_words(back) for back in range(1, 6)),
        _of_words(1, 2),
        _of_words(1, 3),
        _of_words(2, 3),
        _of_words(1, 2, 3),
        _of_words((1, 70)),
        _of_words((1, 600)),
        _of_words((2, 200)),
        _of_words((3, 200)),
        _of_words((4, 100)),
        _of_words(1, (2, 70)),
        _of_words((1, 70), 2),
        _of_words((1, 100), (2, 100)),
        _of_words((1, 300), (2, 300)),
        _of_words((1, 70), (3, 70)),
        _of_words((1, 40), (2, 40), (3, 40)),
    ]


def clusterings_of(chains: list[Chain]) -> list[int]:
    """The clusterings that the chains read, WORDS first."""
    read = {feature.clustering for chain in chains for feature in chain.features}
    return sorted({WORDS} | read | {chain.predicts for chain in chains})


_MIN_TOTAL = 4  # Rarer contexts fill much of the tables, and the gate hardly listens to them.


def _of_classes(clustering: int, reach: int) -> Chain:
    features = tuple(Feature(back, clustering) for back in range(1, reach + 1))
    return Chain(features, clustering, _MIN_TOTAL)


def _of_words(*features: int | tuple[int, int]) -> Chain:
    """A number is the word so many places back; a pair adds the clustering it is seen through."""
    pairs = (feature if isinstance(feature, tuple) else (feature, WORDS) for feature in features)
    return Chain(tuple(Feature(*pair) for pair in pairs), WORDS, _MIN_TOTAL)
