"""What training and scoring cost."""

import gc
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.harness import as_corpus, median_seconds, print_table, read_rows
from benchmarks.language_model.contenders import (
    corpus_of,
    kenlm_commands,
    request_for,
    run_all,
    trained_kenlm,
    trained_scorer,
    trained_tables,
    write_lines,
)
from benchmarks.language_model.corpora import large_corpus, protocol_corpora, texts_of
from benchmarks.memory import cost_of
from services.language_model.scorer import Scorer
from services.scoring.table_file import map_table_file, write_table_file
from tests.support.server import COMMAND

BATCH = 1000
MODELS = [("kneser-ney", "whitespace"), ("kneser-ney", "standard"), ("ensemble", "whitespace")]


def scoring(data):
    """One core, from raw sentences to their results, with the tables mapped as a worker's are."""
    for name, train, test in protocol_corpora(data):
        print(f"{name}\n")
        header = ["Model of order 5", "Million words/s", "Times KenLM", "Tables, MB"]
        with tempfile.TemporaryDirectory() as folder:
            print_table(header, _scoring_rows(train, test, Path(folder)))


def _scoring_rows(train, test, folder):
    peer, size = trained_kenlm(train, 5)
    contenders, sizes = {"KenLM": lambda: list(map(peer.score, test))}, {"KenLM": size}
    requests = [request_for(test[start : start + BATCH]) for start in range(0, len(test), BATCH)]
    for method, tokenizer in MODELS:
        name, path = f"`{method}`, `{tokenizer}`", folder / f"{method}-{tokenizer}"
        write_table_file(trained_tables(corpus_of(train), method=method, tokenizer=tokenizer), path)
        contenders[name] = partial(_answer_all, Scorer(map_table_file(path).tables), requests)
        sizes[name] = path.stat().st_size
    seconds = median_seconds(contenders, repeats=15)
    words = sum(len(line.split()) + 1 for line in test)
    for name, spent in seconds.items():
        yield name, words / spent / 1e6, seconds["KenLM"] / spent, sizes[name] // 10**6


def _answer_all(scorer, requests):
    for request in requests:
        scorer.answer(request)


def options(data):
    """What `per_token` and `by_topic` cost, on one core, for a `kneser-ney` model of Reuters."""
    corpus = as_corpus(read_rows(data / "filtering/reuters/train.jsonl.gz"))
    plain, by_topic = (
        trained_scorer(corpus, method="kneser-ney", by_topic=each) for each in (False, True)
    )
    request = request_for(texts_of(data, "reuters", "test")[:BATCH])
    contenders = {
        "Neither": partial(plain.answer, request),
        "`per_token`": partial(plain.answer, request.model_copy(update={"per_token": True})),
        f"`by_topic`, {len(by_topic.topics)} topics": partial(by_topic.answer, request),
    }
    gc.disable()  # As in a scoring worker.
    rows = [(name, BATCH / spent) for name, spent in median_seconds(contenders).items()]
    gc.enable()
    print_table(["Option", "Stories a second"], rows)


def training(data):
    """Whole commands, from a file of 5 million tokens to a stored 5-gram, on every core."""
    with tempfile.TemporaryDirectory() as folder:
        text = write_lines(folder, large_corpus(data, 5_000_000))
        contenders = {
            "`lmplz` and `build_binary`": partial(run_all, kenlm_commands(text, 5)),
            "`kneser-ney`": partial(run_all, [_train_command(text, "kneser-ney")]),
        }
        seconds = median_seconds(contenders, repeats=3)
    peer, _ = seconds.values()
    rows = [(name, spent, peer / spent) for name, spent in seconds.items()]
    print_table(["Model", "Seconds", "Times KenLM"], rows)


def memory(data):
    """The peak of whole commands that train on 10 million tokens."""
    with tempfile.TemporaryDirectory() as folder:
        text = write_lines(folder, large_corpus(data, 10_000_000))
        rows = [("KenLM, told to sort in 1 GB", max(map(_peak_megabytes, kenlm_commands(text, 5))))]
        for method in ("kneser-ney", "ensemble"):
            rows.append((f"`{method}`", _peak_megabytes(_train_command(text, method))))
    print_table(["Model", "Peak memory, MB"], rows)


def _train_command(text, method):
    options = ["--method", method, "--tokenizer", "whitespace", "--data-dir", text.parent / "store"]
    return [COMMAND, "train", "language-model", "large", text, *options]


def _peak_megabytes(command):
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    cost = cost_of(process.wait, process.pid)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return cost.peak_megabytes
