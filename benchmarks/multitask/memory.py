"""What a whole `auto` training costs, held-out metrics included."""

import random
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.harness import print_table
from benchmarks.multitask.corpora import read_corpus, train_on

SIZES = [("HWU64", 10_000), ("Korean hate speech", 10_000), ("HWU64", 100_000)]


def training(data):
    """Each training has a process of its own and every core. It needs Linux."""
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as processes:
        rows = (processes.submit(_measure, data, *size).result() for size in SIZES)
        print_table(["Corpus", "Texts", "Seconds", "Peak memory, MB"], rows)


def _measure(data, name, size):
    rows = _enlarge(read_corpus(data, name), size)
    train_on(rows[:100])  # Compiling is not part of a training.
    start = time.perf_counter()
    train_on(rows)
    seconds = time.perf_counter() - start
    # getrusage would report the parent's peak, if that is higher.
    status = Path("/proc/self/status").read_text().split()
    return [name, size, f"{seconds:.1f}", int(status[status.index("VmHWM:") + 1]) // 1024]


def _enlarge(rows, size):
    """Make up the number with new texts: real ones with their words shuffled."""
    chance = random.Random(0)
    added = []
    for row in chance.choices(rows, k=size - len(rows)):
        words = row["text"].split()
        added.append({"text": " ".join(chance.sample(words, len(words))), "labels": row["labels"]})
    return rows + added
