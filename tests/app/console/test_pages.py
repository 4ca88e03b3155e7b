"""Every page, on the demo."""

import re
import unicodedata

import pytest
from playwright.sync_api import expect

from tests.app.console.visitor import KEY

PAGES = {
    "": "Your models",
    "upload": "Drop a file here",
    "datasets/demo": "Commonest topics",
    "datasets/demo/label": "What are you looking for?",
    "datasets/demo/label?topic=bug&goal=find": "Found so far",
    "filters/demo": "Most wrong",
    "fusions/demo": "Confusions of the fusion",
    "language-models/demo": "Percentile",
    "classifiers/demo": "Shared space",
}


def test_every_page_opens_and_fits(visit, demo_server):
    check_every_page(visit(demo_server))


def test_every_page_on_a_dark_phone_with_a_key(visit, demo_server, start_server):
    server = start_server(data_dir=demo_server.settings["data_dir"], api_key=KEY)
    phone = {"color_scheme": "dark", "viewport": {"width": 360, "height": 740}}
    visitor = visit(server, refusals=[401], **phone)
    visitor.enter_key(KEY)
    check_every_page(visitor)


def check_every_page(visitor):
    width = visitor.page.viewport_size["width"]
    for address, landmark in PAGES.items():
        visitor.open(address)
        expect(visitor.page.locator("main")).to_contain_text(landmark)
        visitor.settle()
        expect(visitor.page.get_by_role("alert")).to_have_count(0)
        expect(visitor.page.locator("main")).not_to_contain_text(re.compile("undefined|NaN|null"))
        assert visitor.page.evaluate("document.documentElement.scrollWidth") <= width, address


def test_what_is_missing_says_so(visit, demo_server):
    visitor = visit(demo_server, "filters/nothing", refusals=[404])
    expect(visitor.page.get_by_role("alert")).to_contain_text("no trained filter 'nothing'")
    visitor.open("constructor")
    expect(visitor.page.locator("h1")).to_have_text("There is no such page")


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_highlights_are_right_after_emoji_and_in_hangul(visit, demo_server, form):
    visitor = visit(demo_server, "filters/demo")
    refund = unicodedata.normalize(form, "환불")
    shaded = visitor.try_text(f"👨‍👩‍👧 𝒳 🙂 {refund} 🙂 refund 🙂")
    assert "".join(shaded.locator("mark.for").all_text_contents()) == f"{refund}refund"


def test_a_language_model_shades_the_surprising_words(visit, demo_server):
    visitor = visit(demo_server, "language-models/demo")
    shaded = visitor.try_text("🙂 I cannot log in to my Zqxjkvw")

    def depth(word):
        mark = shaded.get_by_text(word, exact=True)
        return float(mark.evaluate("node => node.style.getPropertyValue('--share')"))

    assert depth("Zqxjkvw") > 2 * depth("cannot")
    expect(visitor.figure("Try it", "Percentile")).to_have_text(re.compile(r"^\d+$"))


def test_a_classifier_answers_and_shows_its_confusions(visit, demo_server):
    visitor = visit(demo_server, "classifiers/demo")
    visitor.field("Text to try").fill("Please cancel my order.")
    expect(visitor.card("Try it").get_by_role("heading", name="intent request")).to_be_visible()
    metrics = demo_server.api.ok("GET", "/v1/classifiers/demo")["metrics"]
    cell = visitor.card("urgency").get_by_title("high, taken for low")
    expect(cell).to_have_text(str(metrics["tasks"]["urgency"]["confusion"]["high"]["low"]))


def test_a_fusion_follows_its_sources(visit, demo_server):
    trial = visit(demo_server, "fusions/demo").card("Try it")
    expect(trial.get_by_role("heading", name="Fused answer other")).to_be_visible()
    for source in trial.get_by_role("combobox").all():
        source.select_option("refund")
    expect(trial.get_by_role("heading", name="Fused answer refund")).to_be_visible()


def test_the_keyboard_reaches_a_topic(visit, demo_server):
    visitor = visit(demo_server)
    visitor.settle()
    visitor.tab_to(visitor.page.locator("[href='#/filters/demo']"))
    visitor.page.keyboard.press("Enter")
    visitor.tab_to(visitor.card("Topics").get_by_role("radio", name="billing"))
    visitor.press("ArrowDown")
    expect(visitor.card("shipping").locator(".bars")).to_contain_text("parcel")
    visitor.page.reload()
    expect(visitor.card("shipping").locator("canvas")).to_be_visible()
