"""The paper's four methods, for any number of classes."""

import numpy as np

from services.fusion.decoder import Decoder, decode
from services.fusion.learning.joint import fit_joint
from services.fusion.model import Fit, Fusion
from services.fusion.panel import Panel
from services.fusion.voting import majority_vote, soft_vote


def fit_majority(panel: Panel, sample: Panel) -> Fit:
    decoder = majority_vote(panel.prior, np.ones(len(panel.sources)))
    return Fit(Fusion.of(decoder, by_vote=True), decode(decoder, sample.outputs))


def fit_soft(panel: Panel, sample: Panel) -> Fit:
    decoder = soft_vote(panel.prior, np.ones(len(panel.sources)))
    return Fit(Fusion.of(decoder, by_vote=True), decode(decoder, sample.outputs))


def fit_approximate_map(panel: Panel, sample: Panel) -> Fit:
    """Equation 2: the prior times each source's add-one P(stated class | y)."""
    counts = panel.confusion + 1
    totals = counts.sum(axis=1, keepdims=True)
    decoder = Decoder.of_table(np.log(panel.prior), np.log(counts / totals))

    # Leaving an item out changes only the counts of its own class.
    outputs, items = sample.outputs, np.arange(len(sample))
    labels = outputs.spread(sample.labels)
    count, total = (
        counts[outputs.sources, outputs.stated, labels],
        totals[outputs.sources, 0, labels],
    )
    change = np.log((count - 1) / count * total / (total - 1))
    class_counts = panel.prior[sample.labels] * (len(panel.labelled) + len(panel.classes))
    held_out = decode(decoder, outputs)
    held_out[items, sample.labels] += np.bincount(outputs.spread(items), change, len(items))
    held_out[items, sample.labels] += np.log1p(-1 / class_counts)
    return Fit(Fusion.of(decoder), held_out)


def fit_map(panel: Panel, sample: Panel) -> Fit:
    """Equation 1. `approx-map` counts as one more item, so it settles ties and unseen patterns."""
    independent = fit_approximate_map(panel, sample)
    (decoder,) = independent.fusion.decoders
    joint, _ = fit_joint(sample, decode(decoder, sample.outputs), strengths=(1.0,))
    _, held_out = fit_joint(sample, independent.held_out, strengths=(1.0,))
    return Fit(Fusion.of(decoder, joint), held_out)
