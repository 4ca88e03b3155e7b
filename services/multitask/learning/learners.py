"""Running a method's learners: once without each fold, and once on everything."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress, product
from typing import NamedTuple

import numpy as np

from services.artifact import Arrays, Progress
from services.multitask.labels import Labels
from services.multitask.learning.networks import learn_network
from services.multitask.learning.schedule import choose_epochs
from services.multitask.learning.svms import learn_linear
from services.multitask.linear.scores import compile_linear, linear_scores
from services.multitask.network.scores import NetworkScores, Scores, compile_network
from services.multitask.network.wiring import Wiring
from services.multitask.settings import ClassifierSettings
from services.multitask.tokens import read_in_chunks
from services.numerics.arrays import Flags, Floats, Indices
from services.numerics.threads import thread_map


class Learner(NamedTuple):
    learn: Callable[[Sequence[str], Labels, Sequence[int], Progress], Arrays]
    load: Callable[[Arrays], Scores]


def learn_on_folds(
    texts: Sequence[str],
    labels: Labels,
    starts: Indices,
    held: Sequence[Flags],
    wiring: Wiring,
    settings: ClassifierSettings,
    progress: Progress,
) -> tuple[Arrays, list[Floats]]:
    """What was learned from all texts, and each learner's held-out scores for every text."""
    learners = _learners(settings, wiring, len(texts), int(starts[-1]))
    by_learner = [np.empty((len(texts), starts[-1]), dtype=np.float32) for _ in learners]
    nothing = np.zeros(len(texts), dtype=np.bool_)
    jobs = list(product(range(len(learners)), [nothing, *held]))
    shares_done = [0.0] * len(jobs)

    def run(job: int) -> Arrays:
        def note(share: float) -> None:
            shares_done[job] = share
            progress(sum(shares_done) / len(jobs))

        learner, left_out = jobs[job]
        kept = list(compress(texts, ~left_out))
        arrays: Arrays = learners[learner].learn(
            kept, labels[~left_out], np.diff(starts).tolist(), note
        )
        note(1)
        if left_out is nothing:
            return arrays
        chunks = read_in_chunks(list(compress(texts, left_out)))
        scores = learners[learner].load(arrays)
        by_learner[learner][left_out] = np.concatenate([scores(tokens) for tokens in chunks])
        return {}

    learned = thread_map(run, range(len(jobs)))
    return {name: array for arrays in learned for name, array in arrays.items()}, by_learner


def _learners(
    settings: ClassifierSettings, wiring: Wiring, text_count: int, columns: int
) -> list[Learner]:
    epochs = settings.epochs or choose_epochs(text_count)
    network = Learner(
        partial(learn_network, wiring=wiring, epochs=epochs, seed=settings.seed),
        lambda arrays: NetworkScores(compile_network(arrays, wiring.units, columns), wiring.units),
    )
    linear = Learner(
        learn_linear, lambda arrays: partial(linear_scores, compile_linear(arrays, columns))
    )
    return [network, linear] if settings.method == "auto" else [network]
