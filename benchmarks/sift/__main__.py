"""`termsift sift` against a fastText script, on a gigabyte of JSON Lines."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from functools import partial
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson

from benchmarks.filtering.peers import fasttext_line, fasttext_line_by_regex, train_fasttext
from benchmarks.harness import print_table, read_rows, run
from benchmarks.memory import cost_of
from benchmarks.sift.fasttext_script import sift_with_fasttext
from tests.support.server import COMMAND, run_command

GIGABYTE = 10**9


def speed(data):
    """Each contender writes every row, with its topics, to files. sift pays for its start."""
    model = train_fasttext(read_rows(reuters(data, "train")), threads=2)
    with workspace(data) as folder:
        corpus, out = folder / "corpus.jsonl", folder / "out"
        rows = repeat_stories(data, corpus, GIGABYTE)
        script = partial(sift_with_fasttext, model, corpus=corpus, folder=out)
        contenders = [
            ("sift", 2, lambda: start_sift(folder).wait()),
            ("fastText, words by a byte table", 2, partial(script, fasttext_line)),
            ("fastText, words by a regex", 2, partial(script, fasttext_line_by_regex)),
            ("sift", 1, lambda: start_sift(folder).wait()),
        ]
        runs = []
        for name, cores, work in contenders:
            runs.append((name, cores, seconds_on(cores, work)))
            check_and_clear(out, rows)
    print_table(
        [f"1 GB, {rows:,} rows", "Cores", "Seconds", "Rows/s", "sift on 2 cores is faster by"],
        [(*run, rows / run[2], run[2] / runs[0][2]) for run in runs],
    )


def memory(data):
    """The peak of all of sift's processes together."""
    peaks = []
    with workspace(data) as folder:
        for size in (GIGABYTE // 10, GIGABYTE):
            rows = repeat_stories(data, folder / "corpus.jsonl", size)
            process = start_sift(folder)
            peaks.append((size // 10**6, rows, cost_of(process.wait, process.pid).peak_megabytes))
            check_and_clear(folder / "out", rows)
    print_table(["Input MB", "Rows", "Peak MB"], peaks)


def reuters(data, split):
    return data / "filtering" / "reuters" / f"{split}.jsonl.gz"


@contextmanager
def workspace(data):
    """A folder with a store that has the Reuters filter, its kernels compiled."""
    with TemporaryDirectory() as temporary:
        command = partial(run_command, data_dir=Path(temporary, "data"))
        command("train", "filter", "news", reuters(data, "train"))
        command("sift", "--filter", "news", input="Wheat prices rose.")
        yield Path(temporary)


def repeat_stories(data, path, size):
    """Write the test stories over and over, and count them."""
    stories, count = cycle(read_rows(reuters(data, "test"))), 0
    with path.open("wb") as file:
        while file.tell() < size:
            count += 1
            file.write(orjson.dumps({"id": count, "text": next(stories)["text"]}) + b"\n")
        os.fsync(file.fileno())
    return count


def start_sift(folder):
    arguments = ["corpus.jsonl", "--filter", "news", "-o", "out", "--data-dir", "data"]
    return subprocess.Popen([COMMAND, "sift", *arguments], cwd=folder)


def seconds_on(cores, work):
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    start = time.perf_counter()
    work()
    seconds = time.perf_counter() - start
    os.sched_setaffinity(0, allowed)
    return seconds


def check_and_clear(folder, rows):
    assert sum(path.read_bytes().count(b"\n") for path in folder.glob("*.jsonl")) == rows
    shutil.rmtree(folder)


if __name__ == "__main__":
    run({"speed": speed, "memory": memory}, __doc__)
