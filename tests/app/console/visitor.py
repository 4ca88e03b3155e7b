"""Someone at the console, in a real browser."""

import csv
import io

from playwright.sync_api import expect

KEY = "a-key-that-is-long-enough-to-be-safe"
PATIENCE_MS = 120_000


class Visitor:
    """`faults` gathers console errors and outside requests. `refusals` are expected statuses."""

    def __init__(self, browser, url, refusals=(), **options):
        self.url, self.refusals, self.faults = url, refusals, []
        self.page = browser.new_context(**options).new_page()
        self.page.set_default_timeout(PATIENCE_MS)
        self.page.on("console", self._on_message)
        self.page.on("pageerror", lambda error: self.faults.append(error.stack))
        self.page.on("request", self._on_request)

    def _on_message(self, message):
        # Chromium itself logs every reply with an error status.
        is_expected = any(f"a status of {status}" in message.text for status in self.refusals)
        if message.type in ("error", "warning") and not is_expected:
            self.faults.append(f"{message.text} ({message.location['url']})")

    def _on_request(self, request):
        if not request.url.removeprefix("blob:").startswith((f"{self.url}/", "data:")):
            self.faults.append(request.url)

    def open(self, address):
        self.page.goto(f"{self.url}/#/{address}")

    def card(self, title):
        return self.page.get_by_role("article", name=title, exact=True)

    def control(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, name):
        return self.page.get_by_label(name, exact=True).and_(self.page.locator(":not(article)"))

    def figure(self, card, label):
        return self.card(card).locator(f"dt:text-is('{label}') + dd")

    def settle(self):
        expect(self.page.locator("h1")).to_be_visible()
        expect(self.page.locator(".stale, [aria-busy]")).to_have_count(0)

    def press(self, key):
        self.page.keyboard.press(key)
        self.settle()

    def tab_to(self, control):
        for _ in range(40):
            self.page.keyboard.press("Tab")
            if control.evaluate("node => node === document.activeElement"):
                return
        raise AssertionError(f"Tab does not reach {control}")

    def enter_key(self, key):
        self.field("API key").fill(key)
        self.page.keyboard.press("Enter")

    def choose_file(self, name, rows):
        text = io.StringIO()
        csv.writer(text).writerows(rows)
        file = {"name": name, "mimeType": "text/csv", "buffer": text.getvalue().encode()}
        self.page.locator("[type=file]").set_input_files(file)

    def download(self, button):
        with self.page.expect_download() as download:
            self.control(button).click()
        return download.value.path().read_text(encoding="utf-8")

    def try_text(self, text):
        """The shaded copy of the text."""
        self.field("Text to try").fill(text)
        shaded = self.page.locator(".shaded")
        expect(shaded).to_have_js_property("textContent", text)
        return shaded
