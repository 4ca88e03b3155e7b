"""Tables of classifier outputs, and the protocol that splits them."""

import csv
import gzip
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

SIZES = (50, 200, 1000)
REPEATS = 10


@dataclass(frozen=True)
class Table:
    name: str
    sources: list[str]
    classes: list[str]
    labels: np.ndarray
    """The true class of each item."""
    shares: np.ndarray
    """(items, sources, classes): probabilities, a one-hot vote, or zeros for silence."""
    has_probabilities: bool

    @property
    def votes(self) -> np.ndarray:
        answered = self.shares.any(axis=2, keepdims=True)
        return np.eye(len(self.classes))[self.shares.argmax(axis=2)] * answered

    def only(self, sources: Sequence[str]) -> "Table":
        columns = [self.sources.index(source) for source in sources]
        return replace(self, sources=list(sources), shares=self.shares[:, columns])

    def items(self, rows: np.ndarray, labelled: bool = False) -> list[dict]:
        """Rows as a user would send them."""
        return [
            {"id": str(row), "outputs": self._outputs[row]}
            | ({"label": self.classes[self.labels[row]]} if labelled else {})
            for row in rows
        ]

    @cached_property
    def _outputs(self) -> list[dict]:
        return list(map(self._as_outputs, self.shares))

    def _as_outputs(self, shares: np.ndarray) -> dict:
        return {
            self.sources[source]: dict(zip(self.classes, shares[source].tolist(), strict=True))
            if self.has_probabilities
            else self.classes[shares[source].argmax()]
            for source in np.flatnonzero(shares.any(axis=1))
        }


def read_table(folder: Path) -> Table:
    """A folder's probabilities where it has them, else its votes."""
    header, cells = _read_csv(folder / "outputs.csv.gz")
    classes, labels = np.unique(cells[:, 1], return_inverse=True)
    sources = header[2:]
    shares = (cells[:, 2:, None] == classes).astype(float)
    if has_probabilities := (folder / "probabilities.csv.gz").exists():
        header, cells = _read_csv(folder / "probabilities.csv.gz")
        columns = [[header.index(f"{source}:{name}") for name in classes] for source in sources]
        shares = cells[:, columns].astype(float)
    return Table(folder.name, sources, classes.tolist(), labels, shares, has_probabilities)


def read_tables(data: Path) -> Iterator[Table]:
    return map(read_table, sorted((data / "fusion").iterdir()))


def _read_csv(path: Path) -> tuple[list[str], np.ndarray]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        header, *rows = csv.reader(lines)
    return header, np.array(rows)


def sizes(table: Table) -> list[int]:
    half = len(table.labels) // 2
    return [*(size for size in SIZES if size < half), half]


def splits(table: Table, size: int, seed: int = 1000) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The calibration rows and the test rows of each repeat."""
    for repeat in range(REPEATS):
        order = np.random.default_rng(seed + repeat).permutation(len(table.labels))
        yield order[:size], order[len(order) // 2 :]
