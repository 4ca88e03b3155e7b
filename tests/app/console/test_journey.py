"""From an empty server and a spreadsheet to an explained score."""

import json
import re
import subprocess

import pytest
from playwright.sync_api import expect

from tests.app.console.visitor import KEY
from tests.support.server import environment

JUDGEMENTS = 16


@pytest.mark.parametrize("key", [None, KEY], ids=["open", "with a key"])
def test_a_newcomer_gets_an_explained_filter(start_server, visit, tickets, key):
    server = start_server(api_key=key)
    visitor = visit(server, refusals=[401] if key else [])
    page = visitor.page
    if key:
        visitor.enter_key("not-the-key")
        expect(page.get_by_role("alert")).to_contain_text("unknown")
        visitor.enter_key(key)

    page.get_by_role("link", name="Upload a spreadsheet").click()
    texts = [ticket["text"] for ticket in tickets]
    visitor.choose_file("My tickets.csv", [["No.", "Message"], *enumerate(texts)])
    expect(visitor.card("First rows")).to_contain_text(texts[0])
    expect(visitor.field("Role of Message")).to_have_value("text_column")
    visitor.field("Role of No.").select_option("Id")
    visitor.control("Import").click()
    expect(visitor.figure("Imported into My-tickets", "Added")).to_have_text(str(len(texts)))

    visitor.control("Label documents").click()
    page.locator("[name=topic]").fill("parcels")
    page.locator("[name=query]").fill("parcel delivery")
    visitor.control("Start").click()
    verdicts = {}
    for _ in range(JUDGEMENTS):
        text = page.locator(".sheet").text_content()
        verdicts[str(texts.index(text))] = relevant = bool(re.search("parcel|deliver", text, re.I))
        visitor.press("y" if relevant else "n")
    expect(visitor.figure("Found so far", "Found")).to_have_text(str(sum(verdicts.values())))
    stored = server.api.ok("GET", "/v1/datasets/My-tickets/documents?judged=true")["documents"]
    assert {each["id"]: each["judgements"]["parcels"] for each in stored} == verdicts

    visitor.control("Train").click()
    shaded = visitor.try_text("Where is my parcel? The delivery is late.")
    expect(shaded.locator("mark.for", has_text="parcel")).to_be_visible()
    expect(visitor.card("Try it")).to_contain_text("Relevant to parcels.")

    text = "It's $HOME's `parcel`"
    visitor.try_text(text)
    command = page.locator("pre code").text_content()
    assert KEY not in command
    variables = environment(api_key=key) | {"no_proxy": "*"}
    (result,) = json.loads(subprocess.check_output(command, shell=True, env=variables))["results"]
    spans = {term["term"]: term["spans"] for term in result["topics"][0]["terms"]}
    assert spans["parcel"] == [[text.index("parcel"), len(text) - 1]]
