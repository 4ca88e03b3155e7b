"""Test error on every table, by the number of labelled items."""

from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.fusion.peers import PEERS, dawid_skene, majority, soft_voting
from benchmarks.fusion.tables import Table, read_table, read_tables, sizes, splits
from benchmarks.harness import print_table
from services.artifact import ignore_progress
from services.fusion.panel import Panel
from services.fusion.scorer import Scorer
from services.fusion.settings import FusionSettings
from services.fusion.tables import compile_tables
from services.fusion.training import train

PAPER_TRIPLES = {
    "Strong sources": ["resnet-110", "preresnet-110", "densenet-bc-190"],
    "Unequal sources": ["weak-cnn", "resnet-110", "densenet-bc-190"],
}


def fit(items: list[dict], **fields) -> Scorer:
    settings = FusionSettings(**fields)
    artifact = train(Panel.of(items, settings), settings, None, ignore_progress)
    return Scorer(compile_tables(artifact))


def termsift(table: Table, calibration: np.ndarray, test: np.ndarray, method="auto") -> np.ndarray:
    """The test items are registered too, without their labels."""
    unlabelled = table.items(test)
    items = table.items(calibration, labelled=True) + unlabelled
    scorer = fit(items, method=method, classes=table.classes)
    return scorer.posteriors(scorer.read(unlabelled)).argmax(axis=1)


def mean_error(method, table: Table, size: int) -> float:
    """In percent, over the repeats."""
    errors = [method(table, *split) != table.labels[split[1]] for split in splits(table, size)]
    return 100 * float(np.mean(errors))


def errors(data: Path) -> None:
    peers = PEERS | {"approx-map": partial(termsift, method="approx-map")}
    methods = [termsift, *peers.values()]
    results = {
        table.name: {
            size: [mean_error(each, table, size) for each in methods] for size in sizes(table)
        }
        for table in read_tables(data)
    }
    rows = [(name, size, row) for name, by_size in results.items() for size, row in by_size.items()]
    print_table(
        ["Table", "Labels", "auto", *peers],
        ([name, size, *(f"{error:.2f}" for error in row)] for name, size, row in rows),
    )
    by_table = [np.array(list(by_size.values())) for by_size in results.values()]
    removed = np.array([(1 - each[:, :1] / each[:, 1:]).mean(axis=0) for each in by_table])
    print_table(
        ["Errors removed, against", "Mean", "Median table"],
        (
            [peer, f"{column.mean():.1%}", f"{np.median(column):.1%}"]
            for peer, column in zip(peers, removed.T, strict=True)
        ),
    )
    losses = sorted(((row[0] - min(row[1:]), name, size) for name, size, row in rows), reverse=True)
    print_table(
        ["Furthest behind the best peer", "Labels", "Points"],
        ([name, size, f"{loss:.2f}"] for loss, name, size in losses[:3]),
    )


def unlabelled(data: Path) -> None:
    methods = {
        "auto": termsift,
        "majority": majority,
        "soft": soft_voting,
        "Dawid-Skene": dawid_skene,
    }
    print_table(
        ["Table, no labels", *methods],
        (
            [table.name, *(f"{mean_error(each, table, 0):.2f}" for each in methods.values())]
            for table in read_tables(data)
        ),
    )


def paper(data: Path) -> None:
    """The paper's two tables, in accuracy, with half the items to calibrate and half to test."""
    whole = read_table(data / "fusion" / "cifar10-cat-dog")
    half = len(whole.labels) // 2
    methods = ["majority", "soft", "approx-map", "map", "auto"]

    def accuracy(table: Table, method: str) -> str:
        return f"{100 - mean_error(partial(termsift, method=method), table, half):.2f}"

    print_table(
        ["Experiment", "Each source", *methods],
        (
            [
                name,
                ", ".join(f"{each} {accuracy(whole.only([each]), 'majority')}" for each in triple),
                *(accuracy(whole.only(triple), method) for method in methods),
            ]
            for name, triple in PAPER_TRIPLES.items()
        ),
    )
