import gzip
import json

import pytest

TABLE = "id,text,topics,source\n007,wheat rose,wheat,wire\n8,밀 가격,정치,\n9,it rained,,paper\n"


def documents(api, name, **query):
    return api.ok("GET", f"/v1/datasets/{name}/documents", params=query)["documents"]


def upload(api, name, content, file_name="table.csv", **options):
    files = {"file": (file_name, content)}
    return api.post(f"/v1/datasets/{name}/files", files=files, params=options)


@pytest.mark.parametrize(
    "content", [TABLE.encode(), gzip.compress(TABLE.encode("utf-16"))], ids=["plain", "gzip"]
)
def test_a_file_becomes_documents(api, name, content):
    receipt = upload(api, name, content).json()
    assert (receipt["added"], receipt["unjudged"], receipt["file"]["delimiter"]) == (3, 1, ",")
    assert api.ok("GET", f"/v1/datasets/{name}")["topics"] == {"wheat": 1, "정치": 1}
    (first,) = documents(api, name, topic="wheat")
    assert (first["id"], first["metadata"]) == ("007", {"source": "wire"})


def test_a_bad_row_refuses_the_whole_file_with_its_line(api, name):
    response = upload(api, name, TABLE + "8,again,,\n")
    assert (response.status_code, response.json()["detail"][:7]) == (422, "Line 5:")
    assert api.get(f"/v1/datasets/{name}").status_code == 404


def test_a_blank_that_means_no_replaces_no_label(api, name):
    api.upload(name, [{"id": "1", "text": "a", "topics": ["x"], "judgements": {"keep": True}}])
    upload(
        api,
        name,
        "id,text,topics,keep\n1,a,,\n2,b,,\n",
        blank="negative",
        topic_columns="keep",
        topics_column="topics",
    )
    labels = [(each["topics"], each["judgements"]) for each in documents(api, name)]
    assert labels == [(["x"], {"keep": True}), ([], {"keep": False})]


def test_a_mistaken_query_deletes_nothing(api, name):
    api.upload(name, [{"id": "1", "text": "a"}])
    assert api.delete(f"/v1/datasets/{name}", params={"id": "1"}).status_code == 422
    assert len(documents(api, name)) == 1


def test_a_preview_stores_nothing(api, name):
    preview = upload(api, name, "body,kind\nhello,greeting\n", preview=True).json()
    assert preview["rows"] == [{"body": "hello", "kind": "greeting"}]
    assert api.get(f"/v1/datasets/{name}").status_code == 404


def test_an_import_can_run_as_a_job(api, name):
    response = upload(api, name, TABLE, background=True)
    assert response.status_code == 202
    job = api.ok("GET", response.headers["location"], params={"wait": 600})
    assert (job["state"], job["result"]["added"]) == ("succeeded", 3)
    assert len(documents(api, name)) == 3


def test_options_in_the_form_are_not_ignored(api, name):
    files, form = {"file": TABLE}, {"text_column": "source"}
    response = api.post(f"/v1/datasets/{name}/files", files=files, data=form)
    assert "query string" in response.json()["detail"]


@pytest.mark.parametrize("format", ["jsonl", "csv", "xlsx"])
def test_an_export_imports_again_unchanged(api, name, format):
    api.upload(
        name,
        [
            {"id": "a", "text": "=1+1", "topics": ["health / fitness"], "labels": {"tone": "calm"}},
            {"id": "b", "text": "none", "topics": [], "source": "wire", "hash": 2**100 + 1},
            {"id": "c", "text": "open", "judgements": {"정치": False}},
        ],
    )
    export = api.get(f"/v1/datasets/{name}/export", params={"format": format})
    assert upload(api, f"{name}-copy", export.content, f"export.{format}").status_code == 200
    assert documents(api, f"{name}-copy") == documents(api, name)


def test_an_export_can_carry_a_filters_scores(api, name, tickets):
    api.upload(name, tickets)
    api.result(f"/v1/filters/{name}/train", {"dataset": name})
    export = api.get(f"/v1/datasets/{name}/export", params={"filter": name})
    row = json.loads(export.content.splitlines()[0])["metadata"]
    body = {"documents": tickets[:1], "topics": ["bug"]}
    (scored,) = api.ok("POST", f"/v1/filters/{name}/score", json=body)["results"][0]["topics"]
    assert row["score:bug"] == pytest.approx(scored["probability"], abs=1e-4)


def test_pages_cover_every_document_once_in_order(api, name):
    api.upload(name, [{"id": number, "text": f"nul \0 {number}"} for number in range(7)])
    found, cursor = [], ""
    while cursor is not None:
        query = {"limit": 3, "cursor": cursor}
        page = api.ok("GET", f"/v1/datasets/{name}/documents", params=query)
        found += [document["text"] for document in page["documents"]]
        cursor = page["next_cursor"]
    assert found == [f"nul \0 {number}" for number in range(7)]


def test_judging_correcting_renaming_and_deleting(api, name):
    path = f"/v1/datasets/{name}"
    api.upload(name, [{"id": "a", "text": "one", "topics": ["x"]}, {"id": "b", "text": "two"}])
    judgement = {"id": "b", "topic": "health / fitness", "relevant": True}
    api.ok("POST", f"{path}/judgements", json={"judgements": [judgement]})
    api.ok("PATCH", f"{path}/documents", json={"documents": [{"id": "a", "topics": ["y"]}]})
    renamed = api.ok("PATCH", f"{path}/topics", json={"topic": "y", "rename_to": "정치"})
    assert renamed["topics"] == {"health / fitness": 1, "정치": 1}
    assert api.ok("DELETE", f"{path}/documents", params={"id": "a"}) == {"deleted": 1, "total": 1}
    assert api.delete(f"{path}/documents").status_code == 422
    api.ok("DELETE", path)
    assert api.upload(name, [{"text": "anew"}])["total"] == 1


def test_json_is_read_whatever_its_content_type(api, name):
    headers = {"content-type": "application/x-www-form-urlencoded"}
    content = json.dumps({"documents": [{"text": "as curl -d sends it"}]})
    assert api.ok("POST", f"/v1/datasets/{name}/documents", content=content, headers=headers)[
        "added"
    ]
