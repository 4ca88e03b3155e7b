"""From a panel of outputs to a fusion and its report."""

import numpy as np

from services.artifact import Artifact, Progress
from services.errors import InvalidError, listed
from services.fusion.comparison import compare
from services.fusion.learning.auto import fit_auto
from services.fusion.learning.baselines import fit_approximate_map, fit_majority, fit_map, fit_soft
from services.fusion.learning.consensus import find_consensus
from services.fusion.learning.repeats import find_originals, shares_of
from services.fusion.learning.sources import describe_sources, repeating_groups
from services.fusion.model import COMPLETE, Fit
from services.fusion.panel import Panel
from services.fusion.results import FusionMetrics
from services.fusion.settings import FusionSettings

_ENOUGH_LABELS = 10
_BASELINES = {
    "map": fit_map,
    "approx-map": fit_approximate_map,
    "majority": fit_majority,
    "soft": fit_soft,
}


def train(
    panel: Panel, settings: FusionSettings, previous: Artifact | None, progress: Progress
) -> Artifact:
    labelled = int(np.count_nonzero(panel.labelled.outputs.lengths))
    needs_labels = settings.method in ("map", "approx-map")
    if needs_labels and not labelled:
        raise InvalidError(
            f"{settings.method!r} needs items with both outputs and a `label`. Add labels, or use "
            "'auto', which works without."
        )
    estimated = not needs_labels and labelled < min(_ENOUGH_LABELS, len(panel) / 2)
    sample = (panel if estimated else panel.labelled).sample(settings.seed)
    originals = find_originals(panel.sample(settings.seed))
    shares = shares_of(originals)
    progress(0.1)

    consensus = find_consensus(sample, shares) if estimated else None
    if settings.method != "auto":
        fit = _BASELINES[settings.method](panel, sample)
    elif consensus:
        fit = Fit(consensus.fusion, consensus.beliefs)
    else:
        fit = fit_auto(panel, sample, shares, settings.seed, progress)

    beliefs = consensus.beliefs if consensus else None
    truth = np.eye(len(panel.classes))[sample.labels] if beliefs is None else beliefs
    prior = panel.prior if beliefs is None else beliefs.mean(axis=0)
    metrics: FusionMetrics = {
        **compare(sample, fit.held_out, truth, prior, estimated),
        "items": len(panel),
        "labelled": len(panel.labelled),
        "classes": panel.classes,
        "repeats": repeating_groups(originals, panel.sources),
        "sources": describe_sources(panel, sample, fit.fusion.decoders[COMPLETE], beliefs),
    }
    return Artifact(
        settings=settings.model_dump(mode="json"),
        metrics=dict(metrics),
        details={"sources": panel.sources, "classes": panel.classes, "by_vote": fit.fusion.by_vote},
        arrays=fit.fusion.to_arrays() | {"prior": prior},
        warnings=_warnings(panel, metrics, settings, fit.fusion.by_vote),
    )


def _warnings(
    panel: Panel, metrics: FusionMetrics, settings: FusionSettings, by_vote: bool
) -> list[str]:
    warnings = []
    if unknown := settings.class_map.keys() - panel.sources:
        warnings.append(f"`class_map` names {listed(sorted(unknown))}, which no item has.")
    if metrics["estimated"]:
        warnings.append(
            f"With fewer than {_ENOUGH_LABELS} labels, all figures are estimates from the sources' "
            "agreement, and mistakes that they share go unseen. Label 50 items to measure them."
        )
    elif unlabelled := [
        name for y, name in enumerate(panel.classes) if not panel.confusion[:, :, y].any()
    ]:
        warnings.append(
            f"No item is labelled {listed(unlabelled)}. Label some or, if these are other "
            "spellings of a class, translate them with `class_map`."
        )
    if unanswered := np.count_nonzero(panel.labelled.outputs.lengths == 0):
        warnings.append(
            f"No source has answered {unanswered:,} of the labelled items. In the error rates, "
            "those get the most frequent class."
        )
    if by_vote and settings.method == "auto":
        warnings.append(
            "The sources simply vote: to weigh them without labels takes at least three that "
            "differ, each naming more than one class."
        )
    if metrics["beats_best_source"] is False:
        warnings.append(metrics["verdict"])
    if inverted := [report["source"] for report in metrics["sources"] if report["inverted"]]:
        warnings.append(f"Reliably wrong on the labelled items, so inverted: {listed(inverted)}.")
    warnings += [f"These repeat each other: {listed(group)}." for group in metrics["repeats"][:10]]
    return warnings
