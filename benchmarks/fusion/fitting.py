"""The time to fit 1,000 items, beside scikit-learn's cross-validated logistic regression."""

import warnings
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegressionCV
from threadpoolctl import threadpool_limits

from benchmarks.fusion.quality import fit
from benchmarks.fusion.tables import Table, read_tables
from benchmarks.harness import median_seconds, print_table


def flatten(outputs: dict) -> dict[str, float]:
    """An item's outputs as the features of a stacker."""
    return {
        f"{source}:{name}": share
        for source, output in outputs.items()
        for name, share in (output.items() if isinstance(output, dict) else [(output, 1.0)])
    }


def _race(table: Table) -> list[object]:
    rows = np.random.default_rng(0).permutation(len(table.labels))[:1000]
    items = table.items(rows, labelled=True)

    def stack() -> None:
        inputs = DictVectorizer(sparse=False).fit_transform(flatten(i["outputs"]) for i in items)
        LogisticRegressionCV().fit(inputs, [item["label"] for item in items])

    fit(items)
    ours, theirs = median_seconds({"ours": lambda: fit(items), "theirs": stack}, 3).values()
    return [table.name, len(items), ours, theirs, f"{theirs / ours:.1f}"]


def fitting(data: Path) -> None:
    """Ours includes the report and the fits for missing sources. Both get one thread."""
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        print_table(
            ["Table", "Items", "termsift, s", "LogisticRegressionCV, s", "Times as fast"],
            map(_race, read_tables(data)),
        )
