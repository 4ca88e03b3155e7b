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


def kenlm_commands(text, order):
    """They leave KenLM's fastest binary, the probing one, beside the text."""
    arpa, binary = text.with_suffix(".arpa"), text.with_suffix(".binary")
    options = ["-o", str(order), "-S", "1G", "-T", text.parent]
    return [["lmplz", *options, "--text", text, "--arpa", arpa], ["build_binary", arpa, binary]]


def run_all(commands):
    for command in commands:
        subprocess.run(command, check=True, capture_output=True)


def write_lines(folder, texts):
    path = Path(folder, "corpus.txt")
    path.write_text("".join(" ".join(text.split()) + "\n" for text in texts), encoding="utf-8")
    return path


def trained_kenlm(texts, order):
    """The model, and the size of its binary in bytes."""
    with tempfile.TemporaryDirectory() as folder:
        text = write_lines(folder, texts)
        run_all(kenlm_commands(text, order))
        binary = text.with_suffix(".binary")
        return kenlm.Model(str(binary)), binary.stat().st_size


def kenlm_perplexity(model, lines):
    tokens = sum(len(line.split()) + 1 for line in lines)
    return 10 ** (-math.fsum(map(model.score, lines)) / tokens)
