import math

import pytest
from sqlalchemy import text

from services.config import Config
from services.store import open_store

PATH = "/v1/filters/shop"


@pytest.fixture(scope="module")
def api(server, tickets):
    names = {"bug": "health / fitness", "refund": "정치"}
    renamed = [
        ticket | {"topics": [names.get(topic, topic) for topic in ticket["topics"]]}
        for ticket in tickets
        if "topics" in ticket
    ]
    server.api.upload("shop", renamed)
    server.api.result(f"{PATH}/train", {"dataset": "shop"})
    return server.api


def score(api, *texts, **options):
    documents = [{"text": text, "other": "field"} for text in texts]
    return api.ok("POST", f"{PATH}/score", json={"documents": documents} | options)["results"]


def test_a_batch_gives_the_same_results_as_single_calls(api):
    texts = ["I was charged twice", "", "택배가 아직 도착하지 않았어요", "   ", "a\0b"]
    singles = [score(api, text, top_k=2)[0] for text in texts]
    assert score(api, *texts * 200, top_k=2) == singles * 200
    assert singles[2]["topics"][0]["topic"] == "shipping"
    assert score(api, "")[0] == {"id": None, "known_terms": 0, "topics": []}


def test_an_explanation_adds_up_and_points_into_the_text(api):
    sent = "😀 My card was ＣＨＡＲＧＥＤ twice"
    (topic,) = score(api, sent, topics=["billing"], explain=True)[0]["topics"]
    logit = topic["bias"] + topic["adjustment"] + sum(t["contribution"] for t in topic["terms"])
    assert topic["probability"] == pytest.approx(1 / (1 + math.exp(-logit)), abs=1e-5)
    marked = {sent[start:end] for term in topic["terms"] for start, end in term["spans"]}
    assert "ＣＨＡＲＧＥＤ" in marked


@pytest.mark.parametrize("topic", ["health / fitness", "정치"])
def test_any_topic_works_on_every_route(api, topic):
    assert topic in [row["topic"] for row in api.ok("GET", f"{PATH}/topics")["topics"]]
    assert score(api, "text", topics=[topic])[0]["topics"][0]["topic"] == topic
    assert api.ok("GET", f"{PATH}/curve", params={"topic": topic})["points"]
    assert "mistakes" in api.ok("GET", f"{PATH}/mistakes", params={"topic": topic})
    four = api.ok("GET", f"{PATH}/terms", params={"topic": topic, "limit": 4})["terms"]
    first = api.ok("GET", f"{PATH}/terms", params={"topic": topic, "limit": 2})
    query = {"topic": topic, "limit": 2, "cursor": first["next_cursor"]}
    assert first["terms"] + api.ok("GET", f"{PATH}/terms", params=query)["terms"] == four


def test_an_unknown_topic_is_named(api):
    response = api.post(f"{PATH}/score", json={"documents": [], "topics": ["wheat"]})
    assert response.status_code == 422
    assert "wheat" in response.json()["detail"]


def test_hypotheses_are_rows_that_an_analyst_can_query(api, server):
    store = open_store(Config(**server.settings))
    query = text(
        "SELECT h.term FROM hypotheses h JOIN versions v ON v.id = h.version_id "
        "JOIN models m ON m.id = v.model_id AND m.active_version = v.number "
        "WHERE m.name = 'shop' AND h.topic = 'shipping' AND h.confidence > 0"
    )
    with store.database.reading() as connection:
        assert "parcel" in connection.scalars(query).all()
