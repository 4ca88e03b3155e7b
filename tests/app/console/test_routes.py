import pytest


@pytest.mark.parametrize(
    ("path", "media_type"), [("/", "text/html"), ("/console/main.js", "text/javascript")]
)
def test_files_come_with_a_strict_policy(demo_server, path, media_type):
    headers = demo_server.api.get(path).headers
    assert headers["content-type"].startswith(media_type)
    assert "default-src 'none'" in headers["content-security-policy"]
    assert "unsafe" not in headers["content-security-policy"]


def test_an_unchanged_file_is_not_sent_again(demo_server):
    headers = {"If-None-Match": demo_server.api.get("/console/main.js").headers["etag"]}
    assert demo_server.api.get("/console/main.js", headers=headers).status_code == 304


@pytest.mark.parametrize("path", ["nothing.js", "", "pages", "%2e%2e/routes.py", "%00", "a" * 300])
def test_nothing_else_is_served(demo_server, path):
    assert demo_server.api.get(f"/console/{path}").status_code == 404
