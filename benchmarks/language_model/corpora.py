"""The texts of the language model benchmarks."""

import gzip
from collections import Counter

import treebank

from benchmarks.harness import read_rows

RARE = "<rare>"


def wikitext(data, split):
    with gzip.open(data / f"language/wikitext2/{split}.txt.gz", "rt", encoding="utf-8") as file:
        return file.read().splitlines()


def texts_of(data, corpus, split):
    return [row["text"] for row in read_rows(data / "filtering" / corpus / f"{split}.jsonl.gz")]


def protocol_corpora(data):
    """Training and test sentences in which `<unk>`, and words seen under twice, are one word."""
    corpora = {
        "WikiText-2": [wikitext(data, split) for split in ("train", "test")],
        "Penn Treebank": [treebank.penn[split].splitlines() for split in ("train", "test")],
    }
    for name, splits in corpora.items():
        counts = Counter(word for line in splits[0] for word in line.split())
        known = {word for word, count in counts.items() if count > 1} - {"<unk>"}
        yield name, *([_closed(line, known) for line in split if line.strip()] for split in splits)


def large_corpus(data, tokens):
    """Lines of all the English corpora; past their end, the same again with the words reversed."""
    texts = wikitext(data, "train") + treebank.penn["train"].splitlines()
    for corpus in ("reuters", "ohsumed", "agnews-small", "cooking"):
        texts += texts_of(data, corpus, "train") + texts_of(data, corpus, "test")
    sentences = [words for text in texts if (words := text.replace("<unk>", RARE).split())]
    lines = []
    for words in sentences + [words[::-1] for words in sentences]:
        lines.append(" ".join(words))
        tokens -= len(words) + 1
        if tokens <= 0:
            return lines
    raise ValueError("The corpora are too small.")


def _closed(line, known):
    return " ".join(word if word in known else RARE for word in line.split())
