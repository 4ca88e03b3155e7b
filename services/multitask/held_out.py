"""What a classifier said of its training texts while they were held out, for fusions to weigh."""

import numpy as np
from numpy.typing import NDArray

from services.artifact import Artifact
from services.multitask.labels import task_columns, tasks_in
from services.numerics.arrays import Doubles


def held_out_probabilities(
    artifact: Artifact, task: str, fingerprints: NDArray[np.uint64]
) -> Doubles:
    """As `Scorer.probabilities`, from learners that had not seen the text; NaN for other texts."""
    kept = artifact.arrays["held_out"][:, task_columns(tasks_in(artifact.details), task)]
    row_of = {
        key: row for row, key in enumerate(artifact.arrays["fingerprints"][: len(kept)].tolist())
    }
    rows = np.array([row_of.get(key, -1) for key in fingerprints.tolist()], dtype=np.int64)
    probabilities = np.full((len(rows), kept.shape[1]), np.nan)
    # Half precision rounds the smallest to zero, which would claim certainty.
    probabilities[rows >= 0] = np.maximum(
        kept[rows[rows >= 0]], np.finfo(np.float16).smallest_subnormal
    )
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    return probabilities
