"""From a kept model to the tables of its predictor, checking all that a kernel will trust."""

from heapq import nlargest

import numpy as np

from services.artifact import Arrays, Tables, checked_array, prefixed, require
from services.language_model.engine.backoff import backoff_tables
from services.language_model.engine.gate import HIDDEN_UNITS, input_count
from services.language_model.engine.gibbs import CLUSTERING, grouping_of
from services.language_model.engine.hash_table import table_of
from services.language_model.engine.histories import FIRST_WORD
from services.language_model.engine.levels import Lexicon, joined
from services.language_model.engine.members import Chain
from services.language_model.engine.model import Model, layout_json
from services.language_model.engine.smoothing import LevelTables, level_tables, unigram
from services.language_model.engine.trees import Nodes
from services.language_model.memory import require_memory
from services.numerics.arrays import Floats, Ids
from services.numerics.threads import core_count, thread_map

_EMISSION_PRIOR = 0.3
_LARGEST_WEIGHT = 1e4
_BYTES_PER_NODE = 18
_BYTES_PER_PRUNED_NODE = 9
_BYTES_TO_BUILD = 25


def compile_model(model: Model) -> Tables:
    layout = model.layout
    require(layout.symbols >= FIRST_WORD, "it has no vocabulary")
    if layout.mixing == "uniform":
        require(all(len(chain.features) == 2 for chain in layout.chains), "a hyperedge is cut")
    if layout.mixing == "back-off":
        probabilities, levels = backoff_tables(model)
        arrays = prefixed("levels", joined(levels))
    else:
        probabilities, arrays = _smoothed(model)
    lexicon = Lexicon(probabilities, *_classes_and_emissions(model))
    arrays |= prefixed("lexicon", lexicon._asdict())
    if layout.mixing == "gate":
        arrays |= _gate(model)
    if layout.hyperedges:
        require(CLUSTERING in layout.clusterings, "its Gibbs member has no classes")
        arrays |= _gibbs(model, lexicon.classes[layout.clusterings.index(CLUSTERING)])
    return Tables(layout_json(layout), arrays)


def _smoothed(model: Model) -> tuple[Floats, Arrays]:
    layout = model.layout
    modified = layout.mixing != "uniform"  # The paper has one discount for all counts.
    trees = [model.tree(chain) for chain in range(len(layout.chains))]
    _require_room(trees, layout.chains)

    def build(place: tuple[int, int]) -> LevelTables:
        chain, depth = place
        return level_tables(trees[chain][: depth + 1], layout.chains[chain].min_total, modified)

    # The largest take the most memory to build, so they go before the others fill any.
    places = [(chain, depth) for chain, tree in enumerate(trees) for depth in range(1, len(tree))]
    by_size = sorted(places, key=lambda place: -len(trees[place[0]][place[1]].counts))
    built = dict(zip(by_size, thread_map(build, by_size), strict=True))
    arrays = prefixed("levels", joined(map(built.pop, places)))
    unknown_count = int(model.unsigned("unknown_count", 1)[0])
    return unigram(trees[0][0], layout.symbols, unknown_count, modified), arrays


def _require_room(trees: list[list[Nodes]], chains: list[Chain]) -> None:
    sizes = [[len(nodes.counts) for nodes in tree] for tree in trees]
    built_at_once = nlargest(core_count(), (size for levels in sizes for size in levels))
    needed = _BYTES_TO_BUILD * sum(built_at_once)
    for chain, levels in zip(chains, sizes, strict=True):
        needed += sum(levels) * (
            _BYTES_PER_NODE if chain.min_total == 1 else _BYTES_PER_PRUNED_NODE
        )
    require_memory(needed)


def _classes_and_emissions(model: Model) -> tuple[Ids, Floats]:
    words, sizes = model.layout.symbols, model.layout.clusterings[1:]
    kept = [model.unsigned(f"classes{size}", words, below=size + 1) for size in sizes]
    classes = np.array([np.arange(words), *kept], np.int32)
    counts = (model.unsigned("word_counts", words) if sizes else np.zeros(words)) + _EMISSION_PRIOR
    emissions = [counts / np.bincount(row, counts)[row] for row in classes]
    return classes, np.array(emissions, np.float32)


def _gate(model: Model) -> Arrays:
    members = model.layout.members
    shapes = {
        "gate.hidden": (HIDDEN_UNITS, input_count(members) + 1),
        "gate.output": (members, HIDDEN_UNITS + 1),
    }
    layers = {name: checked_array(model.arrays, name, "f4", *shapes[name]) for name in shapes}
    require(
        all(abs(layer).max() < _LARGEST_WEIGHT for layer in layers.values()), "its gate is wild"
    )
    return layers


def _gibbs(model: Model, classes: Ids) -> Arrays:
    keys = checked_array(model.arrays, "gibbs.hyperedges", np.uint64, None)
    weights = checked_array(model.arrays, "gibbs.weights", np.float16, 2, None)
    require(weights.shape[1] >= len(classes), "its Gibbs member has too few weights")
    return {
        "gibbs.weights": weights.astype(np.float32),
        **prefixed("grouping", grouping_of(classes)._asdict()),
        **prefixed("frequent", table_of(keys, np.ones(len(keys)))._asdict()),
    }
