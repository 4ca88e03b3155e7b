"""The service against its own OpenAPI document."""

import re

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings, strategies
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.support.server import Server

CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its own, since the calls change what they find."""
    with Server("serve", "--demo", data_dir=tmp_path_factory.mktemp("fuzzed")) as server:
        yield server


@pytest.fixture(scope="module")
def document(server):
    return server.api.ok("GET", "/openapi.json")


def test_no_reply_is_a_crash_or_departs_from_the_document(server, subtests):
    schema = schemathesis.openapi.from_url(f"{server.url}/openapi.json")
    for operation in (result.ok() for result in schema.get_all_operations()):
        with subtests.test(operation.label):
            fuzz(server, operation)


def fuzz(server, operation):
    valid, invalid = (operation.as_strategy(mode) for mode in schemathesis.GenerationMode)

    @settings(max_examples=12, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(valid | invalid, strategies.booleans())
    def call(case, on_demo):
        # Random names would find nothing but 404s.
        if on_demo and "name" in (case.path_parameters or {}) and case.method != "DELETE":
            case.path_parameters["name"] = "demo"
        if isinstance(case.query, dict):
            case.query.pop("wait", None)
        response = case.call_and_validate(checks=CHECKS)
        if response.status_code == 202:
            server.api.post(f"/v1/jobs/{response.json()['id']}/cancel")

    call()


def test_every_json_body_has_an_example(document):
    for path, operations in document["paths"].items():
        for operation in operations.values():
            if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
                names = re.findall(r"#/components/schemas/([\w-]+)", str(body))
                schemas = [body, *(document["components"]["schemas"][name] for name in names)]
                assert "'examples'" in str(schemas), path


def test_the_api_page_needs_nothing_from_outside(server):
    page = server.api.get("/docs").text
    addresses = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert addresses
    for address in addresses:
        assert address.startswith((server.url, "/"))
        assert server.api.get(address).status_code == 200
