"""Fusing over HTTP, beside a scikit-learn stacker behind FastAPI."""

import os
from pathlib import Path

import numpy as np
import orjson
from fastapi import FastAPI, Request, Response
from sklearn.linear_model import LogisticRegression
from typing_extensions import TypedDict

from benchmarks import http
from benchmarks.fusion.peers import features
from benchmarks.fusion.tables import Table, read_table
from benchmarks.harness import print_table
from services.numerics.threads import core_count

TABLES = ("imdb-apis", "emocontext-models", "cifar10-cnns")
CALIBRATION = np.random.default_rng(0).permutation(5500)[:1000]


class Item(TypedDict):
    id: str
    outputs: dict[str, str | dict[str, float]]


class Result(TypedDict):
    id: str
    label: str
    probabilities: dict[str, float]


class Batch(TypedDict):
    items: list[Item]


class Answer(TypedDict):
    results: list[Result]


def stacker_app() -> FastAPI:
    """One prediction a batch. `/typed` validates as usual; `/bare` is orjson with no checks."""
    table = read_table(Path(os.environ["TABLE"]))
    inputs, classes = features(table), table.classes
    model = LogisticRegression(max_iter=1000).fit(inputs[CALIBRATION], table.labels[CALIBRATION])
    columns = {
        source: {name: at * len(classes) + y for y, name in enumerate(classes)}
        for at, source in enumerate(table.sources)
    }
    app = FastAPI()

    def encode(outputs: dict) -> list[float]:
        row = [0.0] * inputs.shape[1]
        for source, output in outputs.items():
            own = columns[source]
            if isinstance(output, dict):
                for name, probability in output.items():
                    row[own[name]] = probability
            else:
                row[own[output]] = 1.0
        return row

    def fuse(items: list[dict]) -> list[dict]:
        posteriors = model.predict_proba(np.array([encode(item["outputs"]) for item in items]))
        tops = posteriors.argmax(axis=1).tolist()
        return [
            {
                "id": item["id"],
                "label": classes[top],
                "probabilities": dict(zip(classes, posterior, strict=False)),
            }
            for item, top, posterior in zip(items, tops, posteriors.tolist(), strict=False)
        ]

    @app.post("/typed")
    async def typed(batch: Batch) -> Answer:
        return {"results": fuse(batch["items"])}

    @app.post("/bare")
    async def bare(request: Request) -> Response:
        results = fuse(orjson.loads(await request.body())["items"])
        return Response(orjson.dumps({"results": results}), media_type="application/json")

    return app


def _race(server, folder: Path, table: Table):
    path = f"/v1/fusions/{table.name}"
    server.api.ok("POST", f"{path}/items", json={"items": table.items(CALIBRATION, labelled=True)})
    server.api.result(f"{path}/train")
    environment = {"TABLE": str(folder), "OPENBLAS_NUM_THREADS": "1"}
    with http.peer(f"{__name__}:stacker_app", core_count(), **environment) as peer:
        urls = {
            "ours": f"{server.url}{path}/fuse",
            "typed": f"{peer}/typed",
            "bare": f"{peer}/bare",
        }
        for size in (1, 256):
            batches = (np.arange(8 * size) * 2 + 1).reshape(8, size)
            bodies = [{"items": table.items(rows)} for rows in batches]
            ours, *peers = http.requests_per_second(urls, bodies, seconds=1).values()
            yield [table.name, size, ours * size, *(f"{ours / theirs:.2f}" for theirs in peers)]


def serving(data: Path) -> None:
    folders = [data / "fusion" / name for name in TABLES]
    with http.termsift() as server:
        print_table(
            [
                "Table",
                "Batch",
                "termsift, items/s",
                "Times the typed stacker",
                "Times the bare one",
            ],
            (row for folder in folders for row in _race(server, folder, read_table(folder))),
        )
