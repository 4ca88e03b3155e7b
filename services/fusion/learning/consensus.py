"""Channels learnt from agreement alone: Dawid and Skene's EM, with any known labels held fixed."""

from typing import NamedTuple

import numpy as np

from services.fusion.decoder import Decoder, decode
from services.fusion.learning.channels import Piece
from services.fusion.model import Fusion
from services.fusion.outputs import Outputs
from services.fusion.panel import UNLABELLED, Panel
from services.fusion.voting import soft_vote
from services.numerics.arrays import Doubles
from services.numerics.kernels import kernel
from services.numerics.softmax import softmax

_MOST_ROUNDS = 30
_SETTLED = 1e-3
_STRENGTH = 2.0


class Consensus(NamedTuple):
    fusion: Fusion
    beliefs: Doubles
    """Each item's posterior."""
    confusion: Doubles
    """Expected counts by source, stated class and true class."""


def is_identifiable(panel: Panel, shares: Doubles) -> bool:
    """EM needs three opinions, and collapses on rules that only ever name one class."""
    varied = np.count_nonzero(panel.statements, axis=1) > 1
    answers = panel.statements.sum(axis=1)
    return bool(shares[varied].sum() > 2.5 and answers[varied].sum() > answers.sum() / 2)


def find_consensus(panel: Panel, shares: Doubles) -> Consensus:
    """Start from a soft vote, and stay with it where EM cannot be trusted."""
    vote = soft_vote(panel.prior, shares)
    votes = decode(vote, panel.outputs)
    consensus = _believing(panel, Fusion.of(vote, by_vote=True), votes / votes.sum(axis=1)[:, None])
    for _ in range(_MOST_ROUNDS if is_identifiable(panel, shares) else 0):
        beliefs, confusion = consensus.beliefs, consensus.confusion
        prior = (beliefs.sum(axis=0) + 1) / (len(panel) + len(panel.classes))
        table = _log_channel(confusion, confusion.sum(axis=1, keepdims=True))
        # Only labels can show that a source is reliably wrong. Here it is ignored, not inverted.
        supports = table.diagonal(axis1=1, axis2=2) > np.log(np.exp(table) @ prior)
        decoder = Decoder.of_table(np.log(prior), (shares[:, None] * supports)[..., None] * table)
        consensus = _believing(panel, Fusion.of(decoder), softmax(decode(decoder, panel.outputs)))
        if np.abs(consensus.beliefs - beliefs).sum() < _SETTLED * len(panel):
            break
    return consensus


def consensus_piece(confusion: Doubles, sample: Panel) -> Piece:
    """Expected counts as evidence, less each labelled output's own count."""
    sources, stated = sample.outputs.sources, sample.outputs.stated
    own = np.eye(len(sample.classes))[sample.outputs.spread(sample.labels)]
    totals = confusion.sum(axis=1, keepdims=True)
    return Piece(
        _log_channel(confusion, totals)[:, :, None],
        np.zeros((len(confusion), 2)),
        _log_channel(confusion[sources, stated] - own, totals[sources, 0] - own),
    )


def _believing(panel: Panel, fusion: Fusion, beliefs: Doubles) -> Consensus:
    known = panel.labels != UNLABELLED
    beliefs[known] = np.eye(len(panel.classes))[panel.labels[known]]
    return Consensus(
        fusion, beliefs, expected_confusion(panel.outputs, beliefs, len(panel.sources))
    )


def _log_channel(counts: Doubles, totals: Doubles) -> Doubles:
    """log P(stated class | y), smoothed."""
    return np.asarray(np.log((counts + _STRENGTH / counts.shape[-1]) / (totals + _STRENGTH)))


@kernel
def expected_confusion(outputs: Outputs, beliefs: Doubles, source_count: int) -> Doubles:
    classes = beliefs.shape[1]
    confusion = np.zeros((source_count, classes, classes))
    for item in range(len(beliefs)):
        for output in range(outputs.starts[item], outputs.starts[item + 1]):
            for y in range(classes):
                confusion[outputs.sources[output], outputs.stated[output], y] += beliefs[item, y]
    return confusion
