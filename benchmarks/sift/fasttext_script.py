"""The script that a team would write around fastText, made as fast as we know how.

It starts with its model in memory, which forking shares. Each process reads its own range of bytes,
predicts in batches, and adds the topics to the row's bytes without writing the row anew.
"""

import multiprocessing
from functools import partial
from itertools import islice

import orjson

from benchmarks.filtering.peers import predict_fasttext
from services.numerics.threads import core_count

SHARD_BYTES = 16 * 2**20
BATCH_ROWS = 512

_worker = {}


def sift_with_fasttext(model, prepare, corpus, folder):
    folder.mkdir()
    starts = range(0, corpus.stat().st_size, SHARD_BYTES)
    forking = multiprocessing.get_context("fork")
    with forking.Pool(core_count(), _worker.update, [{"model": model}]) as pool:
        pool.map(partial(sift_shard, corpus, folder, prepare), starts, chunksize=1)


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


def sift_shard(corpus, folder, prepare, start):
    lines = lines_from(corpus, start)
    with (folder / f"{start:012}.jsonl").open("wb") as output:
        while batch := list(islice(lines, BATCH_ROWS)):
            texts = [orjson.loads(line)["text"] for line in batch]
            labels, probabilities = predict_fasttext(_worker["model"], texts, prepare)
            output.writelines(map(annotated, batch, labels, probabilities))


def annotated(line, labels, probabilities):
    topics = [
        {"topic": label.removeprefix("__label__"), "probability": probability}
        for label, probability in zip(labels, probabilities.tolist(), strict=True)
    ]
    return b'%b,"topics":%b}\n' % (line.rstrip()[:-1], orjson.dumps(topics))
