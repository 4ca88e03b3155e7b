"""`termsift sift` against a fastText script, on a gigabyte of JSON Lines."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson
import psutil

from benchmarks.filtering.peers import train_fasttext
from benchmarks.harness import print_table, read_rows, run
from tests.support.server import COMMAND, run_command

GIGABYTE = 10**9


def speed(data):
    """Whole commands, from start to exit, each writing every row with its topics to files."""
    reuters = data / "filtering" / "reuters"
    two_cores = sorted(os.sched_getaffinity(0))[:2]
    with TemporaryDirectory() as temporary:
        store, peer, full, tenth, out = (
            Path(temporary, name) for name in ("data", "peer.bin", "full", "tenth", "out")
        )
        run_command("train", "filter", "news", reuters / "train.jsonl.gz", data_dir=store)
        train_fasttext(read_rows(reuters / "train.jsonl.gz"), threads=2).save_model(str(peer))
        stories = read_rows(reuters / "test.jsonl.gz")
        rows = {
            full: repeat(stories, full, GIGABYTE),
            tenth: repeat(stories, tenth, GIGABYTE // 10),
        }
        sift = [COMMAND, "sift", "--data-dir", store, "--filter", "news", "-o", out]
        script = [sys.executable, "-m", "benchmarks.sift.fasttext_script", peer, out]
        run_command("sift", "--filter", "news", input="Compile the kernels.", data_dir=store)

        def measure(title, command, corpus, cores):
            seconds, megabytes = watch([*command, corpus], cores)
            assert sum(map(count_lines, out.glob("*.jsonl"))) == rows[corpus]
            shutil.rmtree(out)
            return title, len(cores), rows[corpus], seconds, rows[corpus] / seconds, megabytes

        runs = [
            measure("sift, 1 GB", sift, full, two_cores),
            measure("fastText, words by a byte table", [*script, "fasttext_line"], full, two_cores),
            measure("sift, 1 GB", sift, full, two_cores[:1]),
            measure(
                "fastText, words by a regex", [*script, "fasttext_line_by_regex"], full, two_cores
            ),
            measure("sift, 0.1 GB", sift, tenth, two_cores),
        ]
    print_table(
        ["Run", "Cores", "Rows", "Seconds", "Rows/s", "Peak MB", "sift on 2 cores is faster by"],
        [(*row, runs[0][4] / row[4]) for row in runs],
    )


def repeat(stories, path, size):
    """Write the stories over and over, and count them."""
    with path.open("wb") as file:
        for count, story in enumerate(cycle(stories)):
            if file.tell() >= size:
                os.fsync(file.fileno())
                return count
            row = {"id": count, "text": story["text"]}
            file.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
    return 0


def count_lines(path):
    return path.read_bytes().count(b"\n")


def watch(command, cores):
    """Seconds, and the peak memory of all the command's processes, with shared pages once."""
    start, peak = time.perf_counter(), 0
    pinned = ["taskset", "--cpu-list", ",".join(map(str, cores)), *command]
    with subprocess.Popen(pinned, stderr=subprocess.DEVNULL) as process:
        while process.returncode is None:
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                family = [parent, *parent.children()]
                peak = max(peak, sum(member.memory_full_info().pss for member in family))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.5)
    assert process.returncode == 0, command
    return time.perf_counter() - start, peak // 10**6


run({"speed": speed}, __doc__)
