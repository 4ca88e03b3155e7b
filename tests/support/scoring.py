"""Requests for the filter `shop`: one that the server scores itself, and one for a worker."""

SMALL = {"documents": [{"text": "I was charged twice for my order"}]}
LARGE = {"documents": SMALL["documents"] * 400}


def score(api, body=SMALL):
    return api.post("/v1/filters/shop/score", json=body)
