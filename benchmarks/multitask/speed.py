"""Texts a second, on one thread."""

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from benchmarks.harness import median_seconds, print_table
from benchmarks.multitask import peers
from benchmarks.multitask.corpora import CORPORA, labels_of, read_corpus, texts_of, train_on
from benchmarks.multitask.torch_peer import PREDICTION_BATCH, TorchNetwork, bucket
from services.artifact import ignore_progress
from services.multitask.learning.layers import Network
from services.multitask.learning.networks import choose_wiring, network_arrays, read_symbols
from services.multitask.network.pooling import FIRST_SYMBOL
from services.multitask.network.scores import NetworkScores, compile_network
from services.multitask.settings import ClassifierSettings, ClassifyRequest
from services.multitask.tokens import read_in_chunks


def network(data):
    """The paper's duplication network: one epoch, and one pass to logits, from encoded texts."""
    torch.set_num_threads(1)
    header = ["Corpus", "Job", "`cnn`, texts/s", "PyTorch, texts/s", "Ratio"]
    with threadpool_limits(1):
        print_table(header, (row for name in CORPORA for row in _network_rows(data, name)))


def classifying(data):
    """From raw text to both labels. `auto` also builds its reply, with probabilities."""
    header = ["Corpus", "`auto`, texts/s", "LinearSVC", "Ratio", "fastText", "Ratio"]
    with threadpool_limits(1):
        print_table(header, (_classifying_row(data, name) for name in CORPORA))


def _network_rows(data, name):
    rows = read_corpus(data, name)
    numbered = [np.unique(task, return_inverse=True)[1] for task in labels_of(rows).T]
    labels = np.column_stack(numbered).astype(np.int32)
    class_counts = (labels.max(axis=0) + 1).tolist()
    wiring = choose_wiring(ClassifierSettings(method="cnn"), len(class_counts))
    keys, sequences = read_symbols(texts_of(rows), "characters")
    symbol_count = FIRST_SYMBOL + len(keys)
    ours = Network(wiring, {"characters": (sequences, symbol_count)}, class_counts, seed=0)
    theirs = TorchNetwork(wiring, symbol_count, class_counts)

    batches = bucket(sequences)
    training = {
        "ours": lambda: ours.fit(labels, 1, ignore_progress),
        "theirs": lambda: theirs.fit(batches, labels, 1),
    }
    yield [name, "Training", *_rates(training, len(rows))]

    arrays = network_arrays(ours) | {"characters_keys": keys}
    scores = NetworkScores(compile_network(arrays, wiring.units, sum(class_counts)), wiring.units)
    chunks = [scores.encode(tokens) for tokens in read_in_chunks(texts_of(rows))]
    large_batches = bucket(sequences, PREDICTION_BATCH)
    predicting = {
        "ours": lambda: [scores.logits(chunk) for chunk in chunks],
        "theirs": lambda: theirs.predict(large_batches),
    }
    yield [name, "Predicting", *_rates(predicting, len(rows))]


def _classifying_row(data, name):
    """Every other text is learned, and the rest are classified."""
    rows = read_corpus(data, name)
    training, texts = rows[::2], texts_of(rows[1::2])
    scorer = train_on(training)[1]
    request = ClassifyRequest(documents=rows[1::2])
    vectoriser = peers.vectoriser((1, 3) if name.startswith("Korean") else (2, 5))
    svms = peers.PerTaskSvms(vectoriser.fit_transform(texts_of(training)), labels_of(training))
    fasttext = peers.PerTaskFastText(texts_of(training), labels_of(training))
    contenders = {
        "ours": lambda: scorer.answer(request),
        "svms": lambda: svms.predict(vectoriser.transform(texts)),
        "fasttext": lambda: fasttext.predict(texts),
    }
    return [name, *_rates(contenders, len(texts))]


def _rates(contenders, texts):
    """The first contender's rate, then each other one's and how many times slower it is."""
    for contender in contenders.values():
        contender()
    ours, *others = median_seconds(contenders, repeats=7).values()
    cells = [(texts / seconds, f"{seconds / ours:.1f}") for seconds in others]
    return [texts / ours, *(cell for pair in cells for cell in pair)]
