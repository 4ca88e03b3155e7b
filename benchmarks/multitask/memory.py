"""What a whole `auto` training costs, held-out metrics included."""

import random
from functools import partial

from benchmarks import http
from benchmarks.harness import print_table
from benchmarks.memory import cost_of, megabytes
from benchmarks.multitask.corpora import read_corpus

SIZES = [("HWU64", 10_000), ("Korean hate speech", 10_000), ("HWU64", 100_000)]
_UPLOAD = 10_000


def training(data):
    """On a server, from the request to the active version."""
    header = ["Corpus", "Texts", "Seconds", "Peak MB, all processes", "Idle MB"]
    print_table(header, (_measure(data, *size) for size in SIZES))


def _measure(data, name, size):
    rows = _enlarge(read_corpus(data, name), size)
    with http.termsift() as server:
        for first in range(0, size, _UPLOAD):
            server.api.upload("texts", rows[first : first + _UPLOAD])
        idle = megabytes(server.process.pid)
        train = partial(server.api.result, "/v1/classifiers/texts/train", {"dataset": "texts"})
        seconds, peak = cost_of(train, server.process.pid)
    return [name, size, f"{seconds:.1f}", peak, idle]


def _enlarge(rows, size):
    """Make up the number with new texts: real ones with their words shuffled."""
    chance = random.Random(0)
    added = []
    for number, row in enumerate(chance.choices(rows, k=size - len(rows))):
        words = row["text"].split()
        chance.shuffle(words)
        added.append(row | {"id": f"added-{number}", "text": " ".join(words)})
    return rows + added
