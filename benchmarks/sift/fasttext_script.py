"""The script that a team would write around fastText, made as fast as we know how.

The model is loaded once and shared by forking. Each process reads its own range of bytes, predicts
in batches, and adds the topics to the row's bytes without writing the row anew.
"""

import multiprocessing
import sys
from functools import partial
from itertools import islice
from pathlib import Path

import fasttext
import orjson

from benchmarks.filtering import peers
from services.threads import core_count

SHARD_BYTES = 16 * 2**20
BATCH_ROWS = 512


def lines_from(corpus, start):
    with corpus.open("rb", buffering=2**20) as file:
        position = start
        if start:
            file.seek(start - 1)
            position += len(file.readline()) - 1
        for line in file:
            if position >= start + SHARD_BYTES:
                return
            position += len(line)
            yield line


def sift_shard(corpus, folder, start):
    lines = lines_from(corpus, start)
    with (folder / f"{start:012}.jsonl").open("wb") as output:
        while batch := list(islice(lines, BATCH_ROWS)):
            texts = [orjson.loads(line)["text"] for line in batch]
            labels, probabilities = peers.predict_fasttext(model, texts, prepare)
            output.writelines(map(annotated, batch, labels, probabilities))


def annotated(line, labels, probabilities):
    topics = [
        {"topic": label.removeprefix("__label__"), "probability": probability}
        for label, probability in zip(labels, probabilities.tolist(), strict=True)
    ]
    return b'%b,"topics":%b}\n' % (line.rstrip()[:-1], orjson.dumps(topics))


if __name__ == "__main__":
    model = fasttext.load_model(sys.argv[1])
    folder, prepare, corpus = Path(sys.argv[2]), getattr(peers, sys.argv[3]), Path(sys.argv[4])
    folder.mkdir()
    with multiprocessing.get_context("fork").Pool(core_count()) as pool:
        starts = range(0, corpus.stat().st_size, SHARD_BYTES)
        pool.map(partial(sift_shard, corpus, folder), starts, chunksize=1)
