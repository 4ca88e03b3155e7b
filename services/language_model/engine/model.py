"""A model of one stream of symbols, in the form that is kept.

An artifact holds up to three: of the words, of the spelling of unknown words, and of the topics.
"""

from typing import Any, Literal, NamedTuple

from pydantic import TypeAdapter, ValidationError

from services.artifact import Arrays, Artifact, checked_array, require, within
from services.language_model.engine.histories import MAX_ORDER, TOPIC
from services.language_model.engine.members import WORDS, Chain, clusterings_of
from services.language_model.engine.trees import Nodes, Unsigned

Mixing = Literal["interpolation", "back-off", "uniform", "gate"]

_MAX_CHAINS = 64


class Layout(NamedTuple):
    mixing: Mixing
    symbols: int
    chains: list[Chain]
    """The first predicts words, and its roots are the unigram."""
    hyperedges: list[Chain]
    """Those of the Gibbs member, if there is one."""

    @property
    def clusterings(self) -> list[int]:
        return clusterings_of(self.chains + self.hyperedges)

    @property
    def members(self) -> int:
        """The unigram, every level of every chain, and the Gibbs member."""
        return 1 + sum(len(chain.features) for chain in self.chains) + bool(self.hyperedges)


class Model(NamedTuple):
    layout: Layout
    arrays: Arrays

    def tree(self, chain: int) -> list[Nodes]:
        """The counts of a chain, checked to be a tree."""
        tree: list[Nodes] = []
        length = None
        features = self.layout.chains[chain].features
        for depth in range(len(features) + 1):
            holds_words = chain == 0 and (depth == 0 or features[depth - 1].back != TOPIC)
            below = self.layout.symbols if holds_words else None
            symbols = self.unsigned(f"chain{chain}.symbols{depth}", length, below=below)
            counts = self.unsigned(f"chain{chain}.counts{depth}", len(symbols))
            require(counts.all() and (depth or len(counts)), "it lacks counts")
            tree.append(Nodes(symbols, counts))
            length = int(tree[-1].children(depth).sum())
        return tree

    def unsigned(self, name: str, *shape: int | None, below: int | None = None) -> Unsigned:
        """A checked array of whole numbers, which are kept in the smallest type that holds them."""
        width = self.arrays[name].itemsize if name in self.arrays else 1
        return checked_array(self.arrays, name, f"u{min(width, 4)}", *shape, below=below)


_LAYOUT = TypeAdapter(Layout)


def tree_arrays(chain: int, tree: list[Nodes]) -> Arrays:
    return {
        f"chain{chain}.{name}{depth}": array
        for depth, nodes in enumerate(tree)
        for name, array in nodes._asdict().items()
    }


def layout_json(layout: Layout) -> dict[str, Any]:
    return dict(zip(Layout._fields, _LAYOUT.dump_python(layout, mode="json"), strict=True))


def read_layout(fields: object) -> Layout:
    try:
        layout = _LAYOUT.validate_python(fields)
    except ValidationError:
        layout = Layout("gate", 0, [], [])
    chains = layout.chains + layout.hyperedges
    require(layout.chains and len(chains) <= _MAX_CHAINS, "its members cannot be read")
    require(layout.chains[0].predicts == WORDS, "its first member predicts no words")
    for chain in chains:
        require(len(chain.features) < MAX_ORDER + 1, "a member is too long")
        for back, clustering in chain.features:
            require(0 < back < MAX_ORDER or (back, clustering) == (TOPIC, WORDS), "a bad feature")
    require(all(0 <= size <= 2**12 for size in layout.clusterings), "it has too many classes")
    return layout


def model_in(artifact: Artifact, name: str) -> Model:
    return Model(read_layout(artifact.details["models"][name]), within(name, artifact.arrays))
