"""Training termsift and KenLM from the same lines."""

import math
import subprocess
import tempfile
from pathlib import Path

import kenlm

from benchmarks.harness import as_corpus
from services.artifact import ignore_progress
from services.language_model.scorer import Scorer
from services.language_model.settings import LanguageModelSettings, PerplexityRequest
from services.language_model.tables import compile_tables
from services.language_model.training import train


def corpus_of(texts):
    return as_corpus({"text": text} for text in texts)


def request_for(texts):
    return PerplexityRequest(documents=[{"text": text} for text in texts])


def trained_tables(corpus, **settings):
    return compile_tables(train(corpus, LanguageModelSettings(**settings), None, ignore_progress))


def trained_scorer(corpus, **settings):
    return Scorer(trained_tables(corpus, **settings))


def build_kenlm(text: Path, order: int) -> Path:
    """KenLM's fastest binary, the probing one, beside the text."""
    arpa, binary = text.with_suffix(".arpa"), text.with_suffix(".binary")
    estimate = ["lmplz", "-o", str(order), "-S", "2G", "-T", text.parent]
    subprocess.run([*estimate, "--text", text, "--arpa", arpa], check=True, capture_output=True)
    subprocess.run(["build_binary", arpa, binary], check=True, capture_output=True)
    return binary


def trained_kenlm(texts, order):
    """The model, and the size of its binary in bytes."""
    with tempfile.TemporaryDirectory() as folder:
        text = Path(folder, "corpus.txt")
        text.write_text("".join(" ".join(line.split()) + "\n" for line in texts), encoding="utf-8")
        binary = build_kenlm(text, order)
        return kenlm.Model(str(binary)), binary.stat().st_size


def kenlm_perplexity(model, lines):
    tokens = sum(len(line.split()) + 1 for line in lines)
    return 10 ** (-math.fsum(map(model.score, lines)) / tokens)
