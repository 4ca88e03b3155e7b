"""Support messages to an imaginary online shop."""

from importlib.resources import files

from services.corpus import Corpus
from services.datasets.uploads import add_documents
from services.documents import Document
from services.store import Store

DEMO = "demo"
"""The name of the demo's dataset, and of its model of each kind."""

SAMPLE_TEXTS = ["I was charged twice for my order.", "택배가 아직 도착하지 않았어요", ""]


def demo_documents() -> list[Document]:
    lines = files(__package__).joinpath("tickets.jsonl").read_bytes().splitlines()
    return list(map(Document.model_validate_json, lines))


def demo_corpus() -> Corpus:
    return Corpus.of(demo_documents())


def install_dataset(store: Store) -> None:
    add_documents(store, DEMO, demo_documents())
