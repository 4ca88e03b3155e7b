import numpy as np
import psutil
import pytest

from services.artifact import ignore_progress
from services.documents import Document
from services.errors import InvalidError, TooLargeError
from services.language_model import memory, scorer
from services.language_model.evaluation import evaluate
from services.language_model.learning.holding_out import hold_out
from services.language_model.learning.streams import read_stream
from services.numerics import threads
from tests.services.language_model.examples import (
    METHODS,
    column_of,
    corpus_of,
    grammar_model,
    results_of,
    scorer_of,
    sentences,
    trained,
)

THREE = ["The cat sat on the mat.", "A dog ran in the park.", "The dog sat in the sun."]
LABELLED = [
    *(Document(text=f"wheat harvest rose by {n} tonnes", topics=["곡물"]) for n in range(5)),
    *(Document(text=f"the bank cut its rate {n} times", topics=["money / fx"]) for n in range(50)),
    Document(text="nobody has judged this"),
]


def evaluated(artifact, documents):
    return evaluate(scorer_of(artifact), corpus_of(documents), ignore_progress)


def test_the_ensembles_predict_new_text_better_than_kneser_ney():
    fresh = sentences(500, seed=1)
    found = {method: evaluated(grammar_model(method), fresh)["perplexity"] for method in METHODS}
    assert max(found["ensemble"], found["ensemble-large"]) < 0.93 * found["kneser-ney"]
    assert grammar_model("ensemble").metrics["perplexity"] == pytest.approx(found["ensemble"], 0.15)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("texts", [THREE, ["word"], 2 * sentences(100)], ids=["3", "1", "doubled"])
def test_small_and_doubled_corpora_train_and_say_so(method, texts):
    model = trained(texts, method=method)
    assert "fallback discounts" in model.warnings[0]
    seen, odd = column_of(model, [texts[0], "xqzv jjkw"], "perplexity")
    assert 1 <= seen < odd < np.inf


def test_without_held_out_text_there_is_no_percentile():
    model = trained(["word", "word"])
    assert "`percentile` is null" in model.warnings[-1]
    assert column_of(model, ["word"], "percentile") == [None]


def test_one_long_document_trains_like_its_sentences():
    model = trained([" ".join(sentences(1500))])
    assert model.metrics["perplexity"] == grammar_model("ensemble").metrics["perplexity"]


def test_copies_are_held_out_together():
    stream = read_stream(2 * sentences(600), "standard")
    first, second = hold_out(stream, seed=0).tokens.reshape(2, -1)
    assert (first == second).all()
    assert 0.05 < first.mean() < 0.15


def test_the_number_of_threads_does_not_change_the_model(monkeypatch):
    models = []
    for cores in (1, 3):
        monkeypatch.setattr(threads, "core_count", lambda cores=cores: cores)
        models.append(trained(sentences(200), method="ensemble-large"))
    np.testing.assert_equal(models[0].arrays, models[1].arrays)


def test_one_topic_can_be_learned_alone():
    model = trained(LABELLED, topic="곡물")
    assert len(model.arrays["fingerprints"]) == model.metrics["documents"] == 5
    assert column_of(model, ["wheat", "bank"], "unknown_tokens") == [0, 1]


def test_topics_are_ranked_whatever_the_size_of_their_vocabularies():
    model = trained(LABELLED, by_topic=True)
    grain, money, empty = results_of(model, ["the wheat harvest", "the bank cut its zzz", ""])
    assert [fit["topic"] for fit in grain["topics"]] == ["곡물", "money / fx"]
    assert [fit["topic"] for fit in money["topics"]] == ["money / fx", "곡물"]
    assert grain["topics"][0]["perplexity"] < grain["topics"][1]["perplexity"]
    assert empty["topics"] == []
    wrong = Document(text="wheat harvest", topics=["money / fx"])
    assert evaluated(model, [*LABELLED[3:6], wrong, LABELLED[-1]])["topic_accuracy"] == 0.75


@pytest.mark.parametrize(
    ("documents", "settings", "message"),
    [
        ([], {}, "no words"),
        (["\x00"], {}, "no words"),
        (THREE, {"by_topic": True}, "No document has a topic"),
        (LABELLED, {"topic": "sport"}, "'money / fx'"),
    ],
)
def test_what_is_lacking_is_named(documents, settings, message):
    with pytest.raises(InvalidError, match=message):
        trained(documents, **settings)


@pytest.mark.parametrize(("free", "remedy"), [(10**4, "shorter"), (10**6, "`kneser-ney`")])
def test_a_corpus_too_large_for_the_memory_is_refused(monkeypatch, free, remedy):
    monkeypatch.setattr(memory, "available_memory", lambda: free)
    with pytest.raises(TooLargeError, match=remedy):
        trained(sentences(1000))


def test_tables_too_large_for_the_memory_are_refused(monkeypatch):
    model = grammar_model("ensemble")
    monkeypatch.setattr(memory, "available_memory", lambda: 10**5)
    with pytest.raises(TooLargeError, match="more memory"):
        scorer_of(model)


def test_the_limit_of_a_container_counts(tmp_path):
    (tmp_path / "memory.stat").write_text("anon 300\nfile 500\n")
    (tmp_path / "memory.max").write_text("1000\n")
    assert memory.available_memory(tmp_path) == 700
    (tmp_path / "memory.max").write_text("max\n")
    assert 10**6 < memory.available_memory(tmp_path) <= psutil.virtual_memory().total


def test_a_topic_without_words_is_not_ranked():
    wordless = Document(text="\0", topics=["void"])
    assert "void" not in trained([*LABELLED, wordless], by_topic=True).details["topics"]
    with pytest.raises(InvalidError, match="by_topic"):
        trained([Document(text="wheat"), wordless], by_topic=True)


def test_topics_fit_a_text_alike_however_many_are_scored_at_once(monkeypatch):
    model, texts = trained(LABELLED, by_topic=True), ["wheat rose. unheard rate", "the bank"]
    together = results_of(model, texts, per_token=True)
    monkeypatch.setattr(scorer, "_SCORES_AT_ONCE", 0)
    assert [results_of(model, [text], per_token=True)[0] for text in texts] == together
    (blank,) = results_of(model, [" "], per_token=True)
    assert blank["topics"] == blank["token_log_probabilities"] == []
