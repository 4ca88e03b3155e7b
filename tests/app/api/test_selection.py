import csv
import io
import subprocess
import sys

import pytest

PILE = [
    {"id": "wheat", "text": "Wheat prices rose", "source": "wire"},
    {"id": "copy", "text": "wheat  prices ROSE"},
    {"id": "harvest", "text": "The wheat harvest is late", "source": "paper"},
    {"id": "rain", "text": "It rained all day"},
    {"id": "match", "text": "The match was called off"},
    {"id": "blank", "text": " "},
]


def ask(api, name, **body):
    return api.ok("POST", f"/v1/datasets/{name}/next", json={"topic": "grain"} | body)


def offered(api, name, **body):
    return [document["id"] for document in ask(api, name, **body)["documents"]]


def judge(api, name, topic="grain", **verdicts):
    judgements = [{"id": id, "topic": topic, "relevant": each} for id, each in verdicts.items()]
    api.ok("POST", f"/v1/datasets/{name}/judgements", json={"judgements": judgements})


@pytest.mark.parametrize("goal", ["train", "find"])
def test_each_text_is_offered_until_it_or_a_copy_is_judged(api, name, goal):
    api.upload(name, PILE)
    assert sorted(offered(api, name, goal=goal)) == ["harvest", "match", "rain", "wheat"]
    assert sorted(offered(api, name, goal=goal, exclude=["copy", "rain", "?"])) == [
        "harvest",
        "match",
    ]
    judge(api, name, copy=True, rain=False, match=False)
    assert offered(api, name, goal=goal) == ["harvest"]
    judge(api, name, harvest=True)
    reply = ask(api, name, goal=goal)
    assert reply["documents"] == []
    assert reply["progress"] | {"judged": 4, "found": 2, "stop": True} == reply["progress"]
    judge(api, name, rain=None)
    assert offered(api, name, goal=goal) == ["rain"]


def test_a_query_starts_the_search_unless_nothing_matches(api, name):
    api.upload(name, PILE)
    (first,) = ask(api, name, query="harvesting", count=1)["documents"]
    assert (first["id"], first["metadata"]) == ("harvest", {"source": "paper"})
    reply = ask(api, name, query="zebra")
    assert (reply["basis"], len(reply["warnings"])) == ("centres", 1)


def test_changes_to_the_texts_are_followed(api, name):
    api.upload(name, [PILE[-1]])
    assert offered(api, name) == []
    api.upload(name, PILE[2:4])
    assert sorted(offered(api, name)) == ["harvest", "rain"]
    judge(api, name, rain=False)
    assert offered(api, name) == ["harvest"]
    api.ok("DELETE", f"/v1/datasets/{name}/documents", params={"id": ["rain", "harvest"]})
    api.upload(name, [{"id": "rain", "text": "Another text, and nobody has judged it"}])
    assert offered(api, name) == ["rain"]
    api.ok("DELETE", f"/v1/datasets/{name}")
    api.upload(name, PILE[:1])
    assert offered(api, name) == ["wheat"]


def test_lists_of_topics_count_only_while_they_name_the_topic(api, name):
    api.upload(name, [document | {"topics": ["news"]} for document in PILE[2:5]])
    assert len(offered(api, name)) == 3
    api.upload(name, [PILE[2] | {"topics": ["grain"]}])
    assert offered(api, name) == []
    api.ok("PATCH", f"/v1/datasets/{name}/topics", json={"topic": "grain", "open": True})
    assert sorted(offered(api, name)) == ["match", "rain"]
    assert "'news'" in ask(api, name, topic="News")["warnings"][0]


def test_a_judgement_made_through_another_server_counts(store_settings, start_server):
    one, other = (start_server(**store_settings).api for _ in range(2))
    one.upload("pile", PILE[2:4])
    assert len(offered(one, "pile")) == 2
    judge(other, "pile", rain=False)
    assert offered(one, "pile") == ["harvest"]


def test_a_filter_knows_that_its_labels_were_picked(api, name, tickets):
    api.upload(name, [*tickets, *PILE])
    ask(api, name, topic="bug")
    api.result(f"/v1/filters/{name}/train", {"dataset": name, "topics": ["bug", "refund"]})
    topics = api.ok("GET", f"/v1/filters/{name}/topics")["topics"]
    assert {each["topic"]: each["picked"] for each in topics} == {"bug": True, "refund": False}


def test_the_pool_is_exported_ranked_with_verdicts_and_columns(api, name):
    api.upload(name, PILE)
    path, query = f"/v1/datasets/{name}/export", {"rank": "grain", "format": "csv"}
    assert api.get(path, params=query).status_code == 422
    assert api.get(path, params={"rank": "grain", "query": "rain"}).text.startswith('{"id":"rain"')
    judge(api, name, wheat=True, rain=False)
    table = api.get(path, params=query).content.decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(table)))
    assert [(row["id"], row["verdict:grain"], row["source"]) for row in rows] == [
        ("wheat", "relevant", "wire"),
        ("copy", "unjudged", ""),
        ("harvest", "unjudged", "paper"),
        ("match", "unjudged", ""),
        ("blank", "unjudged", ""),
        ("rain", "irrelevant", ""),
    ]


@pytest.mark.parametrize("subject", [{"topic": "shipping"}, {"task": "intent"}])
def test_select_writes_whole_documents_into_a_new_dataset(api, name, tickets, subject):
    api.upload(name, [ticket | {"source": "desk"} for ticket in tickets])
    body = subject | {"into": f"{name}-few", "keep": 0.9}
    result = api.result(f"/v1/datasets/{name}/select", body)
    before, after = (
        api.get(f"/v1/datasets/{each}/export").text.splitlines() for each in (name, body["into"])
    )
    assert set(after) < set(before)
    assert result["curve"][-1] == {"documents": len(after), "f1": result["f1"]}
    assert result["curve"][-3]["f1"] >= 0.9 * result["full_f1"]
    assert len(after) < result["candidates"] < len(before)


def test_select_says_what_is_wrong(api, name):
    api.upload(name, [PILE[0] | {"topics": ["grain"]}, PILE[3] | {"topics": []}])
    path, body = f"/v1/datasets/{name}/select", {"topic": "grain", "into": f"{name}-few"}
    changes = [{"into": name}, {"topic": "corn"}, {"task": "tone"}, {"topic": None}]
    assert [api.post(path, json=body | each).status_code for each in changes] == [
        409,
        404,
        422,
        422,
    ]
    assert "Label more" in api.job(path, body)["error"]


def test_the_api_starts_without_scikit_learn():
    code = "import sys, app.api.application; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
