"""What every benchmark shares: arguments, corpora, fair timing and tables."""

import argparse
import gzip
import json
import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from services.corpus import Corpus
from services.documents import Document
from services.processes.allocation import tune_allocation


def run(parts: Mapping[str, Callable[[Path], None]], description: str | None) -> None:
    """Run the parts named on the command line, or all of them, on the corpora in `--data`."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(parts)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"unknown parts: {', '.join(sorted(unknown))}")
    tune_allocation()  # As the product does. The peers in this process get the same.
    for name in arguments.parts or parts:
        print(f"\n## {name}\n", flush=True)
        parts[name](arguments.data)


def read_rows(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def as_corpus(rows: Iterable[dict[str, Any]]) -> Corpus:
    return Corpus.of(map(Document.model_validate, rows))


def median_seconds(
    contenders: Mapping[str, Callable[[], object]], repeats: int = 5
) -> dict[str, float]:
    """Time the contenders in turns, so that a noisy moment costs them all alike."""
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(repeats):
        for name, contender in contenders.items():
            start = time.perf_counter()
            contender()
            seconds[name].append(time.perf_counter() - start)
    return {name: statistics.median(times) for name, times in seconds.items()}


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, a row at a time as results come in."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)
    print()


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3f}"
    return f"{value:,}" if isinstance(value, int) else str(value)
