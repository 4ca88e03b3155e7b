"""fastText behind FastAPI, with nothing in the way."""

import os

import fasttext
import orjson
from fastapi import FastAPI, Request, Response

from benchmarks.filtering.peers import fasttext_line, fasttext_line_by_regex, predict_fasttext
from services.processes.allocation import tune_allocation

CLEANERS = {"regex": fasttext_line_by_regex, "table": fasttext_line}


def create_app():
    tune_allocation()
    model, app = fasttext.load_model(os.environ["MODEL"]), FastAPI()
    clean = CLEANERS[os.environ["CLEANER"]]

    @app.post("/score")
    async def score(request: Request):
        documents = orjson.loads(await request.body())["documents"]
        labels, probabilities = predict_fasttext(model, [each["text"] for each in documents], clean)
        results = [
            {"id": document["id"], "topics": topics, "probabilities": shares.tolist()}
            for document, topics, shares in zip(documents, labels, probabilities, strict=True)
        ]
        return Response(orjson.dumps({"results": results}), media_type="application/json")

    return app
