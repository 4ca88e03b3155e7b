import pytest

from tests.support.server import eventually, run_command

BATCH = {"documents": [{"text": "hello"}]}


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "localhost.example:8000"},
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
    ],
)
def test_without_a_key_other_sites_are_refused(demo_server, headers):
    api = demo_server.api
    assert api.get("/v1/datasets", headers=headers).status_code == 403
    assert api.post("/v1/filters/demo/score", json=BATCH, headers=headers).status_code == 403
    assert api.get("/v1/datasets", headers={"Origin": demo_server.url}).status_code == 200


def test_without_a_key_it_will_not_listen_beyond_loopback(tmp_path):
    done = run_command("serve", "--host", "0.0.0.0", check=False, data_dir=tmp_path)
    assert done.returncode == 1
    assert "termsift keys create" in done.stderr


def test_keys_are_made_limited_and_revoked_while_it_serves(start_server, store_settings):
    server = start_server(**store_settings)
    api = server.api
    admin = server.command("keys", "create", "boss", "--role", "admin").stdout.strip()
    scorer = server.command("keys", "create", "shop").stdout.strip()

    def statuses(key):
        scoring = api.post("/v1/filters/none/score", json=BATCH, headers=bearer(key))
        others = [api.get(path, headers=bearer(key)) for path in ("/v1/datasets", "/metrics")]
        return [response.status_code for response in (scoring, *others)]

    eventually(lambda: statuses(scorer) == [404, 403, 403], seconds=10)
    assert statuses(admin) == [404, 200, 200]
    assert statuses("wrong") == [401, 401, 401]
    for path in ("/health/live", "/health/ready", "/docs", "/openapi.json"):
        assert api.get(path).status_code == 200
    for name in ("boss", "shop"):
        server.command("keys", "revoke", name)
    eventually(lambda: statuses(scorer) == statuses(admin) == [401, 401, 401], seconds=10)
    assert api.get("/v1/datasets").status_code == 401
    stored = b"".join(
        path.read_bytes() for path in server.settings["data_dir"].glob("*.db*") if path.is_file()
    )
    assert admin not in server.log + server.command("keys", "list").stdout
    assert admin.encode() not in stored


def test_a_key_from_the_environment_is_an_admin_key(start_server):
    api = start_server(api_key="from the environment").api
    assert api.get("/v1/datasets", headers={"Host": "termsift.example"}).status_code == 200
    assert api.get("/v1/datasets", headers={"Authorization": ""}).status_code == 401
