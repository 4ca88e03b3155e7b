"""A million items, imported and trained on through the server."""

import csv
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import http
from benchmarks.fusion.tables import Table, read_table
from benchmarks.harness import print_table
from benchmarks.memory import cost_of, megabytes

ITEMS = 1_000_000


def _write_table(table: Table, path: Path) -> None:
    """A wide table of probabilities, whose rows are drawn with replacement."""
    columns = [f"{source}:{name}" for source in table.sources for name in table.classes]
    rows = [
        [table.classes[label], *shares.ravel().tolist()]
        for label, shares in zip(table.labels, table.shares, strict=True)
    ]
    drawn = np.random.default_rng(0).integers(len(rows), size=ITEMS)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["item", "label", *columns])
        writer.writerows([item, *rows[row]] for item, row in enumerate(drawn))


def million(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, http.termsift() as server:
        path, api, route = Path(folder, "outputs.csv"), server.api, "/v1/fusions/large"
        _write_table(read_table(data / "fusion" / "imdb-apis"), path)
        pid = server.process.pid
        rows = [["Idle", "", megabytes(pid)]]
        with path.open("rb") as file:
            upload = partial(api.ok, "POST", f"{route}/files", files={"file": file})
            rows.append(["Import", *cost_of(upload, pid)])
        rows.append(["Train", *cost_of(partial(api.result, f"{route}/train"), pid)])
        assert api.ok("GET", route)["metrics"]["labelled"] == ITEMS
    print_table([f"{ITEMS:,} items", "Seconds", "Peak MB, all processes"], rows)
