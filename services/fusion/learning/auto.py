"""The default method: weighted channels, and on top of them whatever held-out items confirm."""

from dataclasses import dataclass

import numpy as np

from services.artifact import Progress
from services.fusion.decoder import Decoder
from services.fusion.learning.channels import Piece, channel_pieces
from services.fusion.learning.consensus import consensus_piece, find_consensus, is_identifiable
from services.fusion.learning.evidence import Evidence
from services.fusion.learning.joint import fit_joint
from services.fusion.learning.stacker import Stacking, blend, fit_stacker, stacker_logits
from services.fusion.learning.weights import Weighing, approach_weights, weigh, weight_prior
from services.fusion.model import COMPLETE, SEVERAL_MISSING, Fit, Fusion
from services.fusion.panel import UNLABELLED, Panel
from services.fusion.patterns import Joint
from services.numerics.arrays import Doubles, Flags, Ids
from services.numerics.folds import FOLDS, assign_folds
from services.numerics.softmax import log_likelihood

_FEW_LABELS_A_SOURCE = 40
_LABELS_TO_STACK = 40
_LABELS_FOR_JOINT = 200
_MOST_STACKED_CLASSES = 32
_STACKER_PARTS = (0.2, 0.4, 0.6, 0.8, 1.0)
_JOINT_STRENGTHS = (1.0, 4.0, 16.0, 64.0, 256.0)
_WORTHWHILE = 2.0  # nats, on held-out items
_REGULAR = 0.9
_MOST_STAND_INS = 16
_STAND_IN_CELLS = 8_000_000


@dataclass
class _Stages:
    """What has been fitted, and can be fitted again with some outputs silenced."""

    sample: Panel
    prior: Doubles
    shares: Doubles
    pieces: list[Piece]
    edges: Doubles
    evidence: Evidence
    weighing: Weighing
    stacker_part: float = 0.0
    stacker: Doubles | None = None

    def decoder(self, parameters: Doubles) -> Decoder:
        """The sum of the pieces, each source's by its weights."""
        classes = len(self.prior)
        weights = parameters[classes:].reshape(-1, len(self.pieces)).T
        weighted = list(zip(weights, self.pieces, strict=True))
        table = np.asarray(sum(w[:, None, None, None] * piece.table for w, piece in weighted))
        sharpness, linear = np.transpose(sum(w[:, None] * piece.slopes for w, piece in weighted))
        mixing = linear[:, None, None] * np.eye(classes if table.shape[2] > 1 else 0, classes)
        bias = self.evidence.log_prior + parameters[:classes]
        return Decoder(bias, table, self.edges, sharpness.copy(), mixing)

    def stacking(self, kept: Flags | None = None) -> Stacking:
        outputs = self.sample.outputs if kept is None else self.sample.outputs.of_outputs(kept)
        return Stacking.of(outputs, self.sample.labels, self.prior, self.shares)

    def refit(self, kept: Flags) -> Decoder:
        outputs = self.sample.outputs.of_outputs(kept)
        evidence = self.evidence._replace(
            starts=outputs.starts, sources=outputs.sources, values=self.evidence.values[kept]
        )
        prior = weight_prior(evidence, self.shares, self.weighing.spread)
        quadratic = approach_weights(evidence, prior, self.weighing.parameters)
        decoder = self.decoder(quadratic.least_point())
        if self.stacker is None:
            return decoder
        stacking, items = self.stacking(kept), np.arange(len(self.sample), dtype=np.int32)
        stacker = fit_stacker(stacking, items, self.stacker)
        return blend(decoder, stacking, stacker, self.stacker_part)


def fit_auto(panel: Panel, sample: Panel, shares: Doubles, seed: int, progress: Progress) -> Fit:
    """Fit on `sample`, which holds the labelled items of `panel` or a random part of them."""
    fold_of = assign_folds(np.arange(len(sample), dtype=np.uint64), seed, sample.labels.astype(int))
    folds = [np.flatnonzero(fold_of == fold).astype(np.int32) for fold in range(FOLDS)]
    pieces, edges = channel_pieces(panel, sample)
    few_labels = panel.confusion.sum() < _FEW_LABELS_A_SOURCE * len(panel.sources)
    if few_labels and len(panel.labelled) < len(panel) and is_identifiable(panel, shares):
        consensus = find_consensus(panel.sample(seed, panel.labels != UNLABELLED), shares)
        pieces.append(consensus_piece(consensus.confusion, sample))
    values = np.stack([piece.held_out for piece in pieces], axis=1)
    starts, sources = sample.outputs.starts, sample.outputs.sources
    evidence = Evidence(starts, sources, values, sample.labels, np.log(panel.prior))
    weighing = weigh(evidence, shares, folds)
    stages = _Stages(sample, panel.prior, shares, pieces, edges, evidence, weighing)
    decoder, held_out = stages.decoder(weighing.parameters), weighing.held_out
    joint = Joint.empty(len(panel.classes))
    progress(0.4)

    def is_worthwhile(logits: Doubles) -> bool:
        gain = log_likelihood(logits, sample.labels) - log_likelihood(held_out, sample.labels)
        return gain > _WORTHWHILE

    if len(sample) >= _LABELS_TO_STACK and len(panel.classes) <= _MOST_STACKED_CLASSES:
        stacker, stacked = _cross_fit_stacker(stages.stacking(), folds)
        blends = {part: part * stacked + (1 - part) * held_out for part in _STACKER_PARTS}
        part = max(blends, key=lambda part: log_likelihood(blends[part], sample.labels))
        if is_worthwhile(blends[part]):
            stages.stacker, stages.stacker_part = stacker, part
            decoder, held_out = blend(decoder, stages.stacking(), stacker, part), blends[part]
    if len(sample) >= _LABELS_FOR_JOINT:
        candidate, adjusted = fit_joint(sample, held_out, _JOINT_STRENGTHS)
        if is_worthwhile(adjusted):
            joint, held_out = candidate, adjusted
    progress(0.7)
    stand_ins, others = _fit_stand_ins(stages, decoder, seed)
    return Fit(Fusion([decoder, *others], stand_ins, joint, by_vote=False), held_out)


def _cross_fit_stacker(stacking: Stacking, folds: list[Ids]) -> tuple[Doubles, Doubles]:
    """The stacker of all items, and each item's logits by that of the other folds."""
    items = np.arange(len(stacking.labels), dtype=np.int32)
    nothing = np.zeros(len(stacking.penalties))
    held_out = np.empty((len(items), len(stacking.log_prior)))
    fits = []
    for fold in folds:
        # A warm start would leak the fold's labels through whatever has not converged.
        fits.append(fit_stacker(stacking, np.delete(items, fold), nothing))
        held_out[fold] = stacker_logits(stacking, fold, fits[-1])
    return fit_stacker(stacking, items, np.mean(fits, axis=0)), held_out


def _fit_stand_ins(stages: _Stages, complete: Decoder, seed: int) -> tuple[Ids, list[Decoder]]:
    """Decoders for items that lack sources which nearly always answer.

    The heaviest sources each get a fit without them. One more fit, with outputs dropped at random,
    serves the other cases.
    """
    sources, count = stages.sample.outputs.sources, len(stages.shares)
    regular = np.bincount(sources, minlength=count) >= _REGULAR * len(stages.sample)
    stand_ins = np.where(regular, SEVERAL_MISSING, COMPLETE).astype(np.int32)
    if not regular.any():
        return stand_ins, []
    dropped = regular[sources] & (np.random.default_rng(seed).random(len(sources)) < 0.5)
    decoders = [stages.refit(~dropped)]
    weights = stages.weighing.parameters[len(stages.prior) :].reshape(count, -1).sum(axis=1)
    room = min(_MOST_STAND_INS, _STAND_IN_CELLS // complete.table.size)
    for source in sorted(np.flatnonzero(regular), key=lambda source: -weights[source])[:room]:
        decoders.append(stages.refit(sources != source))
        stand_ins[source] = len(decoders)
    return stand_ins, decoders
