import pytest
from sqlalchemy import text

from services.config import Config
from services.store import open_store

SECRET = "private words"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"documents": [], "colour": 1}', "colour"),
        (f'{{"documents": [{{"text": ["{SECRET}"]}}]}}', "documents.0.text"),
        (f'{{"documents": [{{"text": "{SECRET}"', "not valid JSON"),
        ('{"documents": [{"text": "cut \\ud83d"}]}', "surrogate"),
        ('{"documents": [{"text": "a", "weight": NaN}]}', "NaN"),
        pytest.param('{"documents": ' + "[" * 100_000, "nesting", id="deep"),
    ],
)
@pytest.mark.parametrize("route", ["datasets/demo/documents", "filters/demo/score"])
def test_a_bad_body_is_a_422_that_names_the_cause(demo_server, route, content, cause):
    response = demo_server.api.post(f"/v1/{route}", content=content)
    assert response.headers["content-type"] == "application/problem+json"
    assert response.status_code == response.json()["status"] == 422
    assert cause in response.json()["detail"]
    assert SECRET not in response.text + demo_server.log


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/v1/nothing", 404),
        ("PUT", "/v1/jobs", 405),
        ("GET", "/v1/jobs/unknown", 404),
        ("GET", "/v1/datasets?colour=1", 422),
        ("GET", "/v1/datasets/demo/documents?cursor=x", 422),
        ("POST", "/v1/filters/-bad/score", 422),
        ("POST", "/v1/filters/demo%0A/score", 422),
        ("POST", "/v1/filters/demo/score?version=1", 422),
        ("POST", "/v1/filters/unknown/score", 404),
    ],
)
def test_every_refusal_is_a_problem(demo_server, method, path, status):
    response = demo_server.api.request(method, path, json={"documents": []})
    assert (response.status_code, response.json()["status"]) == (status, status)


def test_a_crash_reveals_nothing_and_can_be_found_in_the_log(start_server):
    server = start_server()
    server.api.upload("data", [{"text": "fine"}])
    with open_store(Config(**server.settings)).database.writing() as connection:
        connection.execute(text("UPDATE records SET annotations = :bad"), {"bad": f'"{SECRET}"'})
    response = server.api.get("/v1/datasets/data/documents")
    assert response.status_code == 500
    assert "AttributeError" not in response.text
    (line,) = [line for line in server.log.splitlines() if "AttributeError" in line]
    assert response.json()["request_id"] == response.headers["x-request-id"]
    assert response.json()["request_id"] in line
    assert SECRET not in server.log
