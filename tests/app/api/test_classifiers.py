import pytest

from tests.services.multitask.calls import calls

DOCUMENTS = {"documents": [{"id": "a", "text": "armed robbery", "extra": 1}, {"text": ""}]}


@pytest.fixture
def path(api, name):
    api.upload(name, calls())
    api.result(f"/v1/classifiers/{name}/train", {"dataset": name, "tasks": ["type", "risk"]})
    return f"/v1/classifiers/{name}"


def classify(api, path, **options):
    return api.ok("POST", f"{path}/classify", json=DOCUMENTS | options)


def test_train_and_classify(api, path, name):
    answer = classify(api, path)
    robbery, blank = answer.pop("results")
    assert answer == {"model": name, "version": 1}
    assert robbery == {
        "id": "a",
        "labels": {
            "type": {"label": "theft", "probability": pytest.approx(1, abs=0.2)},
            "risk": {"label": "high", "probability": pytest.approx(1, abs=0.2)},
        },
    }
    assert (blank["id"], list(blank["labels"])) == (None, ["type", "risk"])
    metrics = api.ok("GET", path)["metrics"]
    assert metrics["tasks"]["type"]["confusion"]["소음"] == {"소음": 30}


def test_each_version_has_its_own_shared_space(api, path):
    model = api.result(f"{path}/train", {"method": "cnn", "layout": "single"})
    assert (model["method"], model["settings"]["tasks"]) == ("cnn", ["type", "risk"])
    assert classify(api, path)["results"][0]["labels"]["type"]["label"] == "theft"
    first, second = (api.ok("GET", f"{path}/shared-space", params=p) for p in ({"version": 1}, {}))
    assert (first["layout"], second["layout"]) == ("duplication", "single")
    assert first["shared"]["count"] + first["tasks"]["risk"]["count"] == first["per_task"]
    assert api.get(f"{path}/shared-space", params={"version": 3}).status_code == 404


def test_an_evaluation_counts_the_documents_seen_in_training(api, path, name):
    unseen = {"text": "my wallet is missing", "labels": {"type": "theft"}}
    api.upload(f"{name}-test", [*calls(9), unseen])
    result = api.result(f"{path}/evaluate", {"dataset": f"{name}-test"})
    assert (result["documents"], result["documents_in_training"]) == (10, 9)
    assert result["all_labels_right"] == 1


@pytest.mark.parametrize("method", ["auto", "cnn"])
def test_an_exported_classifier_answers_the_same(api, name, method):
    path = f"/v1/classifiers/{name}"
    api.upload(name, calls(20))
    api.result(f"{path}/train", {"dataset": name, "method": method})
    api.ok("POST", f"{path}-copy/import", files={"file": api.get(f"{path}/export").content})
    original, copy = (classify(api, each, top_k=3)["results"] for each in (path, f"{path}-copy"))
    assert copy == original


def test_mistakes_name_their_remedy(api, path):
    job = api.job(f"{path}/train", {"tasks": ["colour"]})
    assert job["state"] == "failed"
    assert "Choose among 'risk', 'type'" in str(job["error"])
    refused = api.post(f"{path}/train", json={"layout": "stacked"})
    assert refused.status_code == 422
    assert "input-shared" in refused.json()["detail"]


def test_the_demo_has_a_classifier(demo_server):
    body = {"documents": [{"text": "How do I change my password?"}]}
    (result,) = demo_server.api.ok("POST", "/v1/classifiers/demo/classify", json=body)["results"]
    assert {task: answer["label"] for task, answer in result["labels"].items()} == {
        "intent": "question",
        "urgency": "low",
    }
