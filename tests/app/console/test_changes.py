"""What the console writes: files, verdicts, versions and jobs."""

import pytest
from playwright.sync_api import Error, expect

from tests.support.server import Server

MARKUP = "<img src=x onerror=alert(1)>"
DRAGGED_FILE = """() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(["three"], "b.txt"));
    return transfer;
}"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(data_dir=tmp_path_factory.mktemp("console"), workers=1) as server:
        yield server


def documents(server, name, **query):
    return server.api.ok("GET", f"/v1/datasets/{name}/documents", params=query)["documents"]


def test_markup_shows_as_text(visit, server, name):
    visitor = visit(server, f"upload?dataset={name}")
    page, topic = visitor.page, f"{MARKUP} a/b & c?"
    rows = [
        [f"{MARKUP} {word} {n}", each]
        for n in range(9)
        for word, each in [("x", topic), ("y", "z")]
    ]

    def shows_markup(place):
        expect(place).to_contain_text(MARKUP)
        expect(page.locator("main img")).to_have_count(0)

    visitor.choose_file(f"{MARKUP}.csv", [[MARKUP, "topic"], *rows, [MARKUP, ""]])
    shows_markup(page.locator("thead"))
    shows_markup(page.locator(".drop"))
    visitor.control("Import").click()
    visitor.control("Train a model").click()
    shows_markup(visitor.card("Documents"))
    visitor.control("Train").click()
    shows_markup(visitor.try_text(f"{MARKUP} x"))
    visitor.card("Topics").get_by_text(topic).click()
    visitor.card(topic).get_by_role("link", name="Label more documents").click()
    shows_markup(visitor.card(f"Is this relevant to {topic}?").locator(".sheet"))


def test_the_browser_refuses_to_parse_markup(visit, server):
    visitor = visit(server)
    visitor.settle()
    with pytest.raises(Error, match="TrustedHTML"):
        visitor.page.evaluate("document.body.innerHTML = '<b>'")
    visitor.faults = [fault for fault in visitor.faults if "TrustedHTML" not in fault]


def test_a_refused_file_can_be_mended_in_place(visit, server, name):
    visitor = visit(server, f"upload?dataset={name}")
    visitor.choose_file("a.csv", [["text", "label"], ["one", "x"], ["two", "y", "stray"]])
    expect(visitor.card("First rows")).to_contain_text("Line 3")
    visitor.field("Role of label").select_option("Only keep")
    visitor.control("Import").click()
    expect(visitor.page.get_by_role("alert")).to_contain_text("skip_bad_rows")
    visitor.field("Skip bad rows").check()
    visitor.control("Import").click()
    expect(visitor.card(f"Imported into {name}")).to_contain_text("Line 3")
    (document,) = documents(server, name)
    assert (document["topics"], document["metadata"]) == (None, {"label": "x"})

    visitor.page.reload()
    dropped = visitor.page.evaluate_handle(DRAGGED_FILE)
    visitor.page.locator(".drop").dispatch_event("drop", {"dataTransfer": dropped})
    expect(visitor.card("First rows")).to_contain_text("three")
    expect(visitor.card("Import")).to_contain_text("the file joins its 1 document.")


def test_skip_and_undo(visit, server, name):
    server.api.upload(name, [{"text": "red apples"}, {"text": "green pears"}])
    visitor = visit(server, f"datasets/{name}/label?topic=fruit")
    sheet = visitor.page.locator(".sheet")
    first = sheet.text_content()
    visitor.press("s")
    second = sheet.text_content()
    visitor.press("y")
    expect(sheet).to_contain_text("No document is left")
    assert [each["text"] for each in documents(server, name, judged=True)] == [second]
    ranked = visitor.download("Download, ranked")
    assert ranked.index(second) < ranked.index(first)
    visitor.press("u")
    expect(sheet).to_have_text(second)
    assert documents(server, name, judged=True) == []
    visitor.press("u")
    expect(sheet).to_have_text(first)

    visitor.field("Filter").press_sequentially("yn")
    visitor.open("")
    expect(visitor.card("Datasets")).to_be_visible()
    visitor.press("y")
    assert documents(server, name, judged=True) == []


def test_correcting_training_again_and_rolling_back(visit, server, name, tickets):
    slip = {"id": "slip", "text": "Refund me. I want a refund, my money back.", "topics": ["bug"]}
    server.api.upload(name, [*tickets, slip])
    server.api.result(f"/v1/filters/{name}/train", {"dataset": name})
    visitor = visit(server, f"filters/{name}?topic=refund")
    mistake = visitor.card("Most wrong").get_by_role("listitem").filter(has_text=slip["text"])
    mistake.get_by_role("button", name="Mark relevant").click()
    expect(mistake).to_contain_text("corrected to relevant")
    assert documents(server, name, id="slip")[0]["judgements"] == {"refund": True}

    visitor.control("Train again").click()
    visitor.control("Roll back").click()
    expect(visitor.control("Activate")).to_be_visible()
    assert server.api.ok("GET", f"/v1/filters/{name}")["version"] == 1

    visitor.page.on("dialog", lambda dialog: dialog.accept())
    visitor.control("Delete").click()
    expect(visitor.page.locator("h1")).to_have_text("Home")
    assert server.api.get(f"/v1/filters/{name}").status_code == 404


def test_home_follows_a_job_and_cancels_it(visit, server, name, tickets):
    server.api.upload(name, tickets)
    visitor = visit(server)
    visitor.settle()
    slow = {"dataset": name, "rounds": 10_000, "restarts": 100, "method": "i-adaboost"}
    job = server.api.ok("POST", f"/v1/filters/{name}/train", json=slow)
    expect(visitor.page.get_by_role("progressbar", name=f"Training filters/{name}")).to_be_visible()
    visitor.control("Cancel").click()
    expect(visitor.card("Running jobs")).to_have_count(0)
    assert server.api.ok("GET", f"/v1/jobs/{job['id']}")["state"] == "cancelled"


def test_a_dataset_is_paged_and_downloaded(visit, server, name):
    server.api.upload(name, [{"text": f"text {number}."} for number in range(12)])
    visitor = visit(server, f"datasets/{name}")
    visitor.control("Next").click()
    expect(visitor.card("Documents").get_by_role("rowheader")).to_have_text(
        ["text 10.", "text 11."]
    )
    assert "text 11." in visitor.download("Download")
