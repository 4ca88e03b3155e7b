import json

from prometheus_client.parser import text_string_to_metric_families


def test_metrics_and_the_log_tell_what_happened(start_server, tickets):
    server = start_server()
    api = server.api
    api.upload("shop", tickets)
    api.result("/v1/filters/shop/train", {"dataset": "shop"})
    documents = [{"text": "I was charged twice"}, {"text": ""}]
    for copies in (1, 500):
        api.ok("POST", "/v1/filters/shop/score", json={"documents": documents * copies})
    refused = api.get("/v1/datasets/none")

    families = text_string_to_metric_families(api.get("/metrics").text)
    samples = [sample for family in families for sample in family.samples]

    def value(name, **labels):
        return sum(
            sample.value
            for sample in samples
            if sample.name == f"termsift_{name}" and labels.items() <= sample.labels.items()
        )

    assert value("documents_scored_total", model="shop") == 1002
    assert value("documents_accepted_total", model="shop") == 501
    assert value("request_seconds_count", route="/v1/filters/{name}/score") == 2
    assert value("requests_total", route="/v1/datasets/{name}", status="404") == 1
    assert (value("jobs", state="succeeded"), value("queue_depth")) == (1, 1)
    lines = [json.loads(line) for line in server.log.splitlines() if line.startswith("{")]
    (line,) = [line for line in lines if line["request_id"] == refused.json()["request_id"]]
    assert (line["path"], line["status"]) == ("/v1/datasets/none", 404)
    assert "charged" not in server.log
