"""fastText behind FastAPI, with nothing in the way."""

import os

import fasttext
import orjson
from fastapi import FastAPI, Request, Response

from benchmarks.filtering.peers import predict_fasttext


def create_app():
    model, app = fasttext.load_model(os.environ["MODEL"]), FastAPI()

    @app.post("/score")
    async def score(request: Request):
        documents = orjson.loads(await request.body())["documents"]
        labels, probabilities = predict_fasttext(model, [each["text"] for each in documents])
        results = [
            {"id": document["id"], "topics": topics, "probabilities": shares.tolist()}
            for document, topics, shares in zip(documents, labels, probabilities, strict=True)
        ]
        return Response(orjson.dumps({"results": results}), media_type="application/json")

    return app
