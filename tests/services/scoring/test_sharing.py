import asyncio

import pytest

from services.demo.tickets import demo_corpus
from services.errors import InvalidError
from services.models.kind import kind_named
from services.scoring.sharing import SharedCalls


def scorer_of(kind):
    return kind.load(kind.compile(next(iter(kind.examples()))))


def together(scorer, requests, cancelled=()):
    async def ask():
        shared = SharedCalls()
        futures = [shared.answer("v1", scorer, request) for request in requests]
        for position in cancelled:
            futures[position].cancel()
        return await asyncio.gather(*futures, return_exceptions=True)

    return asyncio.run(ask())


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("filter", {"top_k": 2}),
        ("language-model", {"per_token": True}),
        ("classifier", {"top_k": 2}),
    ],
)
def test_company_changes_no_answer(name, options):
    kind = kind_named(name)
    scorer, texts = scorer_of(kind), ["", *demo_corpus().texts[:60]]
    documents = [{"id": str(number), "text": text} for number, text in enumerate(texts)]
    requests = [
        kind.request(documents=documents[first : first + first % 3], **options if first % 2 else {})
        for first in range(len(texts))
    ]
    requests.append(kind.request(documents=documents[:1]))
    assert together(scorer, requests) == [scorer.answer(request) for request in requests]


def test_one_requests_fault_or_departure_harms_no_other():
    kind = kind_named("filter")
    scorer, documents = scorer_of(kind), [{"text": "charged twice"}]
    good, bad = (
        kind.request(documents=documents),
        kind.request(documents=documents, topics=["none"]),
    )
    _, refused, answered = together(scorer, [good, bad, good], cancelled=[0])
    assert isinstance(refused, InvalidError)
    assert answered == scorer.answer(good)
