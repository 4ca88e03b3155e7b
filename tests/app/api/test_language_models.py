import json

import psutil
import pytest

from tests.services.language_model.examples import sentences

TEXTS = [*sentences(3, seed=1), "xqzv jjkw qqpf", ""]


def perplexities(api, name, texts=TEXTS, **options):
    body = {"documents": [{"id": number, "text": text} for number, text in enumerate(texts)]}
    return api.ok("POST", f"/v1/language-models/{name}/perplexity", json=body | options)["results"]


def train(api, name, **settings):
    api.upload(name, [{"text": text} for text in sentences(400)])
    return api.result(f"/v1/language-models/{name}/train", {"dataset": name, **settings})


def test_a_model_is_trained_asked_and_evaluated(api, name):
    model = train(api, name)
    assert (model["method"], model["metrics"]["documents"]) == ("ensemble", 400)
    *fluent, odd, empty = perplexities(api, name, per_token=True)
    assert [result["id"] for result in fluent] == ["0", "1", "2"]
    assert odd["percentile"] > max(result["percentile"] for result in fluent)
    assert (odd["unknown_tokens"], len(odd["token_log_probabilities"])) == (3, 4)
    assert empty["perplexity"] is None
    report = api.result(f"/v1/language-models/{name}/evaluate", {"dataset": name})
    assert report["documents_in_training"] == 400
    assert report["perplexity"] < model["metrics"]["perplexity"]


@pytest.mark.parametrize(("method", "form"), [("ensemble", "termsift"), ("kneser-ney", "arpa")])
def test_an_exported_model_imports_and_scores_the_same(api, name, method, form):
    train(api, name, method=method)
    file = api.get(f"/v1/language-models/{name}/export", params={"format": form}).content
    api.ok("POST", f"/v1/language-models/{name}/import", files={"file": ("model", file)})
    first, second = (
        [result["log_probability"] for result in perplexities(api, name, sentences(5), version=n)]
        for n in (1, 2)
    )
    assert second == pytest.approx(first)


def test_what_has_no_arpa_form_is_refused(api, name):
    train(api, name)
    export = api.get(f"/v1/language-models/{name}/export", params={"format": "arpa"})
    assert (export.status_code, "kneser-ney" in export.json()["detail"]) == (422, True)
    cut = b"\\data\\\nngram 1=3\n\n\\1-grams:\n-1 a\n"
    upload = api.post(f"/v1/language-models/{name}/import", files={"file": ("cut.arpa", cut)})
    assert (upload.status_code, "ends too early" in upload.json()["detail"]) == (422, True)


def test_topics_are_ranked(api, name, tickets):
    api.upload(name, tickets)
    api.result(f"/v1/language-models/{name}/train", {"dataset": name, "by_topic": True})
    (result,) = perplexities(api, name, ["Where is my parcel? The courier has not delivered it."])
    assert result["topics"][0]["topic"] == "shipping"


def test_a_corpus_too_large_for_the_machine_fails_its_job_and_nothing_else(api, name):
    train(api, name, method="kneser-ney")
    # Each topic counts its documents anew, so a little text is enough to outgrow any memory.
    topics = [f"topic {number}" for number in range(5000)]
    text = "a " * (psutil.virtual_memory().total // len(topics) // 50)
    api.upload(name, [{"text": text, "topics": topics}])
    job = api.job(f"/v1/language-models/{name}/train", {"by_topic": True})
    assert job["state"] == "failed"
    assert "GB more memory" in job["error"]
    assert "leave out `by_topic`" in job["error"]
    assert api.get("/health/ready").is_success
    assert perplexities(api, name)[0]["perplexity"] > 1


def test_the_demo_tells_a_ticket_from_gibberish(demo_server):
    ticket, gibberish = perplexities(demo_server.api, "demo", ["I was charged twice.", TEXTS[3]])
    assert ticket["percentile"] < 90 < gibberish["percentile"]


def test_the_commands_train_on_plain_text_evaluate_and_sift(server, name, tmp_path):
    corpus, fresh = tmp_path / "corpus.txt", tmp_path / "fresh.txt"
    corpus.write_text("\n".join(sentences(400)))
    fresh.write_text("\n".join(TEXTS))
    server.command("train", "language-model", name, corpus, "--method", "kneser-ney", "--order", 3)
    report = json.loads(server.command("evaluate", "language-model", name, fresh, "--json").stdout)
    assert report["tokens"] == sum(result["tokens"] for result in perplexities(server.api, name))
    kept = server.command("sift", fresh, "--language-model", name, "--max-percentile", 99.9).stdout
    assert [json.loads(line)["text"] for line in kept.splitlines()] == TEXTS[:3]
