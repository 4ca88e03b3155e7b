"""A reviewer who knows every answer, and works through the HTTP routes."""

import tempfile
from contextlib import contextmanager

import numpy as np

from tests.support.server import Server

_DOCUMENTS_A_CALL = 10_000


@contextmanager
def serving():
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(data_dir=folder, workers=1, warm_up=False) as server,
    ):
        yield server.api


def upload_texts(api, dataset, texts):
    """Without labels. A document's id is its row."""
    documents = [{"id": row, "text": text} for row, text in enumerate(texts)]
    for first in range(0, len(documents), _DOCUMENTS_A_CALL):
        api.upload(dataset, documents[first : first + _DOCUMENTS_A_CALL])


def draw_start(truth, seed):
    """One relevant row and one irrelevant one."""
    random = np.random.default_rng(seed)
    return [int(random.choice(np.flatnonzero(truth == verdict))) for verdict in (True, False)]


def batch_size(judged):
    return min(max(5, judged // 10), 1000)


class Reviewer:
    def __init__(self, api, dataset, topic, truth, start):
        self._api, self._path = api, f"/v1/datasets/{dataset}"
        self._topic, self._truth = topic, truth
        self.judged = []
        self.judge(start)

    def judge(self, rows):
        verdicts = [
            {"id": row, "topic": self._topic, "relevant": bool(self._truth[row])} for row in rows
        ]
        self._api.ok("POST", f"{self._path}/judgements", json={"judgements": verdicts})
        self.judged += rows

    def ask(self, goal, count=None):
        """The rows that `next` offers, and its account of the progress."""
        body = {"topic": self._topic, "goal": goal, "count": count or batch_size(len(self.judged))}
        reply = self._api.ok("POST", f"{self._path}/next", json=body)
        return [int(document["id"]) for document in reply["documents"]], reply["progress"]
