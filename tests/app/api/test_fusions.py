import random

import pytest

from tests.services.fusion.panels import simulate

ITEMS = simulate(300, [0.85, 0.8, 0.7], soft=[1])


@pytest.fixture
def path(name):
    return f"/v1/fusions/{name}"


def register(api, path, items):
    return api.ok("POST", f"{path}/items", json={"items": items})


def fuse(api, path, *items, **options):
    return api.ok("POST", f"{path}/fuse", json={"items": items, **options})["results"]


def test_from_registering_to_deleting(api, path):
    assert api.post(f"{path}/train").status_code == 404
    register(api, path, [{"id": item["id"], "outputs": item["outputs"]} for item in ITEMS])
    assert api.result(f"{path}/train")["metrics"]["estimated"]
    labels = "item,label\n" + "".join(f"{item['id']},{item['label']}\n" for item in ITEMS)
    receipt = api.ok("POST", f"{path}/files", files={"file": ("labels.csv", labels)})
    assert (receipt["updated"], receipt["labelled"]) == (300, 300)
    metrics = api.result(f"{path}/train", {"method": "auto"})["metrics"]
    assert metrics["error"] < metrics["best_source"]["error"]

    page = api.ok("GET", f"{path}/items", params={"limit": 200})
    rest = api.ok("GET", f"{path}/items", params={"cursor": page["next_cursor"]})
    assert page["items"] + rest["items"] == ITEMS

    # A source that came after the training does not spoil what was registered.
    register(api, path, [{"id": "0", "outputs": {"late": "c0"}}])
    by_id, given, silent = fuse(api, path, {"id": "0"}, ITEMS[0], {"id": "0", "outputs": {}})
    assert (by_id, silent["label"]) == (given, None)
    assert len(fuse(api, path, *ITEMS, explain=True)) == 300
    measured = api.result(f"{path}/evaluate", {"items": [{"id": "0"}, ITEMS[1] | {"id": "new"}]})
    assert (measured["items"], measured["items_in_training"]) == (2, 1)

    assert api.ok("DELETE", f"{path}/items", params={"source": "late"})["deleted"] == 1
    assert api.ok("DELETE", f"{path}/items", params={"id": ["0", "1"]})["total"] == 298
    for unknown in ({"id": "0"}, {"id": "0", "text": "No hosted source reads this."}):
        assert api.post(f"{path}/fuse", json={"items": [unknown]}).status_code == 404
    api.ok("DELETE", path)
    assert api.get(f"{path}/items").status_code == 404


def test_bad_outputs_are_refused_by_name(api, path):
    register(api, path, ITEMS)
    api.result(f"{path}/train", {"method": "soft"})
    for route, outputs, named in [
        ("fuse", {"stranger": "c0"}, "stranger"),
        ("fuse", {"s0": "bird"}, "bird"),
        ("fuse", {"s1": {"c0": 2.3, "c1": -1.1}}, "s1"),
        ("fuse", {"s1": [0.2, 0.8]}, "s1"),
        ("fuse", {"s1": {"c0": None, "c1": "1"}}, "s1"),
        ("fuse", {"s0": "c0", "s0 ": "c1"}, "s0"),
        ("fuse", ["c0"], "outputs"),
        ("items", {"s1": [0.2, 0.8]}, "s1"),
        ("evaluate", {"s1": {"c0": "high"}}, "s1"),
        ("items", {"s1": {"c0": -0.1, "c1": 1.1}}, "s1"),
    ]:
        response = api.post(f"{path}/{route}", json={"items": [{"id": "x", "outputs": outputs}]})
        assert (response.status_code, named in response.json()["detail"]) == (422, True)
    register(api, path, [{"id": "0", "outputs": {"api": "POSITIVE"}}])
    assert "class_map" in str(api.job(f"{path}/train")["error"])
    api.result(f"{path}/train", {"class_map": {"api": {"POSITIVE": "c1"}}})
    assert fuse(api, path, {"outputs": {"api": "POSITIVE"}})[0]["label"] == "c1"


@pytest.mark.parametrize("kind", ["filter", "classifier"])
def test_a_hosted_source_is_filled_in_pinned_and_carried_along(api, name, path, tickets, kind):
    judged = [ticket for ticket in tickets if "topics" in ticket]
    labels = ["refund" if "refund" in ticket["topics"] else "other" for ticket in judged]
    pairs = list(zip(judged, labels, strict=True))
    api.upload(name, [ticket | {"labels": {"wish": label}} for ticket, label in pairs])
    host = f"/v1/{kind}s/{name}"
    api.result(f"{host}/train", {"dataset": name})
    register(api, path, [{"id": t["id"], "text": t["text"], "label": y} for t, y in pairs])
    binding = {kind: name} | ({"topic": "refund"} if kind == "filter" else {"task": "wish"})
    trained = api.result(f"{path}/train", {"hosted": {"ours": binding}})
    assert trained["settings"]["hosted"] == {"ours": binding | {"version": 1}}

    probes = [{"text": "Please refund me, I want my money back"}, {"text": "I cannot log in"}, {}]
    results = fuse(api, path, *probes)
    assert [result["label"] for result in results] == ["refund", "other", None]
    assert fuse(api, path, probes[0] | {"id": "new"}) == [results[0] | {"id": "new"}]
    for blank in (None, " "):
        unknown = {"items": [{"id": "new", "text": blank}]}
        assert api.post(f"{path}/fuse", json=unknown).status_code == 404
    api.result(f"{host}/train", {"seed": 1})
    assert api.delete(f"{host}/versions/1").status_code == api.delete(host).status_code == 409
    exported = api.get(f"{path}/export").content
    api.ok("DELETE", path)
    api.ok("DELETE", host)
    api.ok("POST", f"{path}/import", files={"file": exported})
    assert fuse(api, path, *probes) == results


def test_what_a_filter_has_memorised_does_not_inflate_its_weight(api, name, path, tickets):
    noise = random.Random(0)
    pairs = [(ticket["text"], noise.choice(["lucky", "other"])) for ticket in tickets]
    api.upload(name, [{"text": text, "topics": [label]} for text, label in pairs])
    api.result(f"/v1/filters/{name}/train", {"dataset": name})
    judge = [label if noise.random() < 0.8 else "other" for _, label in pairs]
    register(
        api,
        path,
        [
            {"text": text, "label": label, "outputs": {"judge": said}}
            for (text, label), said in zip(pairs, judge, strict=True)
        ],
    )
    hosted = {"ours": {"filter": name, "topic": "lucky"}}
    outside, ours = api.result(f"{path}/train", {"hosted": hosted})["metrics"]["sources"]
    assert ours["accuracy"] < 0.6
    assert ours["weight"] < outside["weight"] / 4


def test_the_demo_fuses_its_filter_with_outside_sources(demo_server):
    item = {"text": "I want my money back", "outputs": {"judge": "refund"}}
    (result,) = fuse(demo_server.api, "/v1/fusions/demo", item, explain=True)
    assert result["label"] == "refund"
    assert {source["source"] for source in result["sources"]} == {"filter", "judge"}
