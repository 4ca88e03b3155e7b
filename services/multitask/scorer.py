"""Classifying texts."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from services.artifact import Tables
from services.multitask.blending import Blend, Frequencies, JointModel
from services.multitask.decoding import choose_labels, marginalise
from services.multitask.labels import (
    Labels,
    class_starts,
    commonest_classes,
    task_columns,
    tasks_in,
)
from services.multitask.linear.scores import linear_scores
from services.multitask.network.scores import NetworkScores, Scores
from services.multitask.results import Classification
from services.multitask.settings import ClassifyRequest
from services.multitask.tokens import read_in_chunks
from services.numerics.arrays import Doubles, Indices


class Scorer:
    """One version of a classifier, ready to answer."""

    def __init__(self, tables: Tables) -> None:
        header, arrays = tables
        self.tasks = tasks_in(header)
        self._starts = class_starts(self.tasks)
        self._classes = [name for classes in self.tasks.values() for name in classes]
        self._learners: list[Scores] = [NetworkScores(arrays, header["channels"])]
        if header["method"] == "auto":
            self._learners.append(partial(linear_scores, arrays))
        blend = Blend(*map(arrays.__getitem__, Blend._fields))
        frequencies = Frequencies(*map(arrays.__getitem__, Frequencies._fields))
        self._model = JointModel(blend, frequencies, self._starts, header["leaning"])

        counts, firsts = frequencies.class_counts, self._starts[:-1]
        self.commonest = commonest_classes(counts, self._starts)
        self._base_rates = counts / np.add.reduceat(counts, firsts).repeat(np.diff(self._starts))
        seen = frequencies.combinations
        self._usual_columns = seen[0] if len(seen) else self.commonest + firsts

    def answer(self, request: ClassifyRequest) -> list[Classification]:
        results: list[Classification] = []
        documents = iter(request.documents)
        for chosen, probabilities in self._decode(request.texts()):
            sureness = probabilities[np.arange(len(chosen))[:, None], chosen]
            chunk: list[Classification] = [
                {"id": next(documents).get("id"), "labels": {}} for _ in range(len(chosen))
            ]
            by_task = zip(self.tasks, chosen.T.tolist(), sureness.T.tolist(), strict=True)
            for task, columns, shares in by_task:
                for result, column, share in zip(chunk, columns, shares, strict=True):
                    result["labels"][task] = {"label": self._classes[column], "probability": share}
            if request.top_k:
                self._add_top(chunk, probabilities, request.top_k)
            results += chunk
        return results

    def labels(self, texts: Sequence[str]) -> Labels:
        columns = np.concatenate([chosen for chosen, _ in self._decode(texts)])
        return (columns - self._starts[:-1]).astype(np.int32)

    def probabilities(self, texts: Sequence[str], task: str) -> tuple[list[str], Doubles]:
        """A task's classes, and each text's probability of each."""
        columns = task_columns(self.tasks, task)
        chunks = [probabilities[:, columns].copy() for _, probabilities in self._decode(texts)]
        return self.tasks[task], np.concatenate(chunks)

    def _decode(self, texts: Sequence[str]) -> Iterator[tuple[Indices, Doubles]]:
        """For each chunk of texts, the chosen columns and every column's probability."""
        for tokens in read_in_chunks(texts):
            scores = self._model.scores([learner(tokens) for learner in self._learners])
            chosen = choose_labels(scores, self._starts, self._model.seen)
            probabilities = marginalise(scores, self._starts, self._model.seen)[0]
            starts = tokens["words"].starts
            if np.count_nonzero(blank := starts[1:] == starts[:-1]):
                chosen[blank], probabilities[blank] = self._usual_columns, self._base_rates
            yield chosen, probabilities

    def _add_top(self, results: list[Classification], probabilities: Doubles, count: int) -> None:
        for task, classes in self.tasks.items():
            own = probabilities[:, task_columns(self.tasks, task)]
            order = np.argsort(-own, kind="stable")[:, :count]
            ranked = zip(order.tolist(), np.take_along_axis(own, order, 1).tolist(), strict=True)
            for result, (labels, shares) in zip(results, ranked, strict=True):
                result["labels"][task]["top"] = [
                    {"label": classes[label], "probability": share}
                    for label, share in zip(labels, shares, strict=True)
                ]
