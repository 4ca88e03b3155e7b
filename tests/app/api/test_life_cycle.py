"""The routes that all kinds share, shown on filters."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.server import eventually

DOCUMENTS = {"documents": [{"id": "a", "text": "I was charged twice for my order"}], "top_k": 5}
ENDLESS = {"method": "i-adaboost", "rounds": 10_000, "restarts": 100}


@pytest.fixture
def path(api, name, tickets):
    api.upload(name, tickets)
    api.result(f"/v1/filters/{name}/train", {"dataset": name})
    return f"/v1/filters/{name}"


def score(api, path, **options):
    return api.ok("POST", f"{path}/score", json=DOCUMENTS | options)


def topics(api, path):
    return {row["topic"]: row for row in api.ok("GET", f"{path}/topics")["topics"]}


def test_training_answers_202_and_its_job_can_be_awaited(api, name, tickets):
    api.upload(name, tickets)
    response = api.post(f"/v1/filters/{name}/train", json={"dataset": name})
    assert response.status_code == 202
    job = api.ok("GET", response.headers["location"], params={"wait": 600})
    assert (job["state"], job["progress"], job["error"]) == ("succeeded", 1, None)
    assert job["result"] == api.ok("GET", f"/v1/filters/{name}")
    assert job == api.ok("GET", "/v1/jobs", params={"limit": 1})["jobs"][0]
    assert score(api, f"/v1/filters/{name}")["results"][0]["topics"][0]["topic"] == "billing"


def test_a_retraining_inherits_every_setting_but_topics(api, path, name):
    api.result(f"{path}/train", {"objective": "lf1", "seed": 3, "topics": ["bug"]})
    settings = api.result(f"{path}/train", {"seed": 4})["settings"]
    assert [settings[key] for key in ("dataset", "objective", "seed", "topics")] == [
        name,
        "lf1",
        4,
        None,
    ]


def test_versions_roll_back_and_stay_as_they_were(api, path):
    first = score(api, path)
    api.result(f"{path}/train", {"method": "real-adaboost"})
    assert not api.result(f"{path}/train", {"activate": False})["active"]
    assert score(api, path)["version"] == 2
    assert score(api, path, version=1) == first
    api.ok("PUT", f"{path}/active", json={"version": 1})
    assert score(api, path) == first
    assert api.delete(f"{path}/versions/1").status_code == 409
    api.ok("DELETE", f"{path}/versions/3")
    assert api.post(f"{path}/score", json=DOCUMENTS | {"version": 3}).status_code == 404
    assert api.put(f"{path}/active", json={"version": 3}).status_code == 404
    api.result(f"{path}/train")
    page = api.ok("GET", f"{path}/versions", params={"limit": 2})
    rest = api.ok("GET", f"{path}/versions", params={"cursor": page["next_cursor"]})
    assert [row["version"] for row in page["versions"] + rest["versions"]] == [1, 2, 4]
    assert rest["next_cursor"] is None


def test_a_rollback_overtakes_an_earlier_training_and_cancelling_kills_a_job(api, path):
    blocking = api.ok("POST", f"{path}/train", json=ENDLESS)
    waiting = api.ok("POST", f"{path}/train")
    eventually(lambda: api.ok("GET", f"/v1/jobs/{blocking['id']}")["state"] == "running")
    api.ok("PUT", f"{path}/active", json={"version": 1})
    assert api.ok("POST", f"/v1/jobs/{blocking['id']}/cancel")["state"] == "cancelled"
    result = api.ok("GET", f"/v1/jobs/{waiting['id']}", params={"wait": 600})["result"]
    assert (result["version"], result["active"]) == (2, False)
    assert score(api, path)["version"] == 1


def test_the_jobs_of_a_model_run_in_the_order_asked_for(api, path):
    jobs = [api.ok("POST", f"{path}/train")["id"] for _ in range(8)]
    results = [api.ok("GET", f"/v1/jobs/{job}", params={"wait": 600})["result"] for job in jobs]
    assert [result["version"] for result in results] == list(range(2, 10))


def test_two_partial_trainings_at_once_both_end_up_in_the_filter(api, path):
    bodies = [{"topics": [topic], "method": "real-adaboost"} for topic in ("bug", "refund")]
    with ThreadPoolExecutor() as threads:
        list(threads.map(api.result, [f"{path}/train"] * 2, bodies))
    methods = {topic: row["method"] for topic, row in topics(api, path).items()}
    assert methods["bug"] == methods["refund"] == "real-adaboost"
    assert methods["billing"] == "i-adaboost-plus"


def test_no_request_fails_while_versions_change(api, path):
    batch = {"documents": DOCUMENTS["documents"] * 300}
    done, seen = threading.Event(), {}

    def keep_scoring(options):
        while not done.wait(0.01):
            answer = score(api, path, **options)
            assert seen.setdefault(answer["version"], answer["results"][0]) == answer["results"][-1]

    with ThreadPoolExecutor() as threads:
        callers = [threads.submit(keep_scoring, options) for options in ({}, batch)]
        try:
            for seed in (1, 2):
                api.result(f"{path}/train", {"seed": seed})
            eventually(lambda: 3 in seen or any(caller.done() for caller in callers))
        finally:
            done.set()
    for caller in callers:
        caller.result()
    assert seen[1] != seen[3]


def test_a_new_model_under_an_old_name_never_serves_the_old_one(api, path, name):
    score(api, path)
    api.ok("DELETE", path)
    assert api.post(f"{path}/score", json=DOCUMENTS).status_code == 404
    assert api.delete(path).status_code == 404
    api.result(f"{path}/train", {"dataset": name, "topics": ["bug"]})
    answer = score(api, path)
    assert (answer["version"], [row["topic"] for row in answer["results"][0]["topics"]]) == (
        1,
        ["bug"],
    )


def test_evaluation_says_how_much_of_the_data_was_trained_on(api, path, name, tickets):
    judged = [ticket for ticket in tickets if ticket.get("topics")][:20]
    api.upload(f"{name}-test", [*judged, {"text": "Never seen before", "topics": []}])
    result = api.result(f"{path}/evaluate", {"dataset": f"{name}-test"})
    assert (result["version"], result["documents"], result["documents_in_training"]) == (1, 21, 20)


def test_an_exported_model_scores_the_same_after_import(api, path, name):
    file = api.get(f"{path}/export").content
    api.ok("DELETE", f"/v1/datasets/{name}")
    imported = api.ok("POST", f"{path}-copy/import", files={"file": file})
    assert imported["metrics"] == api.ok("GET", path)["metrics"]
    original, copy = (score(api, each, explain=True) for each in (path, f"{path}-copy"))
    assert original["results"] == copy["results"]
    flipped = file[:-9] + bytes([file[-9] ^ 1]) + file[-8:]
    for damaged in (b"", file[: len(file) // 2], flipped, b"text,topics\n"):
        assert api.post(f"{path}-bad/import", files={"file": damaged}).status_code == 422
    assert api.get(f"{path}-bad").status_code == 404


def test_a_job_that_cannot_train_says_what_is_lacking(api, name):
    api.upload(name, [{"text": "nobody has judged this"}])
    job = api.job(f"/v1/filters/{name}/train", {"dataset": name})
    assert job["state"] == "failed"
    assert "Label some" in job["error"]
    assert api.get(f"/v1/filters/{name}").status_code == 404


def test_what_is_missing_is_refused_before_a_job_starts(api, name):
    assert api.post(f"/v1/filters/{name}/train", json={"dataset": name}).status_code == 404
    assert api.post(f"/v1/filters/{name}/train", json={}).status_code == 422
    assert api.post(f"/v1/filters/{name}/evaluate", json={"dataset": name}).status_code == 404
