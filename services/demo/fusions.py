"""Four opinions on whether a ticket asks for a refund."""

import random
import re
from collections.abc import Iterator

from services.demo.tickets import DEMO, demo_documents
from services.fusion.settings import Item

DEMO_SETTINGS = {"hosted": {"filter": {"filter": DEMO, "topic": "refund"}}}

_KEYWORDS = re.compile(r"refund|money back|환불", re.IGNORECASE)


def demo_items() -> Iterator[Item]:
    """`keywords` is a real rule. `judge` and `api` are simulated: the labels, with noise."""
    noise = random.Random(0)
    for document in demo_documents():
        if document.topics is None:
            continue
        label, wrong = ("refund", "other") if "refund" in document.topics else ("other", "refund")
        sureness = round(noise.betavariate(3, 1.5), 3)
        yield {
            "id": document.id,
            "text": document.text,
            "label": label,
            "outputs": {
                "keywords": "refund" if _KEYWORDS.search(document.text) else None,
                "judge": label if noise.random() < 0.85 else wrong,
                "api": {label: sureness, wrong: round(1 - sureness, 3)},
            },
        }
