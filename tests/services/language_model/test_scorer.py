import math
import random
from dataclasses import replace

import numpy as np
import pytest

from services.errors import InvalidError
from services.language_model.settings import PerplexityRequest
from services.language_model.tables import compile_tables
from tests.services.language_model.examples import (
    METHODS,
    column_of,
    grammar_model,
    results_of,
    scorer_of,
    sentences,
    trained,
)


@pytest.fixture
def model():
    return grammar_model("ensemble")


def test_the_fields_agree_with_each_other(model):
    text = "the baba babas the café ."
    (result,) = results_of(model, [text], per_token=True)
    listing = result["token_log_probabilities"]
    assert [entry["token"] for entry in listing] == [*text.split(), "</s>"]
    total = sum(entry["log_probability"] for entry in listing)
    assert (result["tokens"], result["unknown_tokens"]) == (7, 1)
    assert result["log_probability"] == pytest.approx(total)
    assert result["perplexity"] == pytest.approx(math.exp(-total / 7))
    assert result["bits_per_byte"] == pytest.approx(-total / math.log(2) / len(text.encode()))


def test_spans_point_into_the_text_as_sent(model):
    texts = ["first", "", " ﬁne CAFE\u0301. Ｏk"]
    listing = results_of(model, texts, per_token=True)[2]["token_log_probabilities"]
    pieces = [entry["span"] and texts[2][slice(*entry["span"])] for entry in listing]
    assert pieces == ["ﬁne", "CAFE\u0301", ".", None, "Ｏk", None]


@pytest.mark.parametrize("text", ["", " \n\u3000", "\x00"])
def test_a_text_without_tokens_has_no_perplexity(model, text):
    nothing = dict.fromkeys(["id", "perplexity", "bits_per_byte", "percentile"])
    counts = {"log_probability": 0, "tokens": 0, "unknown_tokens": 0}
    assert results_of(model, [text]) == [nothing | counts]


@pytest.mark.parametrize("method", METHODS)
def test_a_result_does_not_depend_on_its_batch(method):
    scorer, texts = scorer_of(grammar_model(method)), [*sentences(4, seed=2), "", "new"] * 900
    documents = [{"id": str(number), "text": text} for number, text in enumerate(texts)]
    together = scorer.answer(PerplexityRequest(documents=documents))
    assert [result["id"] for result in together] == [document["id"] for document in documents]
    for place in (0, 4, 5, 2001, 5399):
        assert scorer.answer(PerplexityRequest(documents=[documents[place]])) == [together[place]]
    assert scorer.answer(PerplexityRequest(documents=[])) == []


def test_spacing_wrapping_and_case_change_nothing(model):
    texts = ["the baba babas", "\n the  baba\r\nbabas\u00a0", "THE\u2009ｂａｂａ\x00Babas"]
    first, *others = results_of(model, texts)
    assert others == [first, first]


def test_odd_text_ranks_above_fluent_text(model):
    fluent = sentences(200, seed=3)
    assert 35 < np.median(column_of(model, fluent, "percentile")) < 65
    chance = random.Random(0)
    shuffled = [" ".join(chance.sample(words, len(words))) for words in map(str.split, fluent)]
    assert np.median(column_of(model, shuffled, "percentile")) > 98
    odd = ["xkcq vvzw jjqp zzkx", "밀 가격이 올랐다", "Der Zug hatte Verspätung."]
    assert min(column_of(model, odd, "percentile")) > 99
    assert min(column_of(model, odd, "perplexity")) > max(column_of(model, fluent, "perplexity"))


def test_an_unknown_word_is_judged_by_its_spelling(model):
    likely, unlikely = column_of(model, ["the badenlu", "the xqzwvkj"])
    assert likely > unlikely + 10
    plain = grammar_model("kneser-ney", spelling=False)
    assert len(set(column_of(plain, ["the badenlu", "the xqzwvkj"]))) == 1


def test_one_endless_word_has_a_finite_perplexity(model):
    assert math.isfinite(*column_of(model, ["qz" * 50_000], "perplexity"))


@pytest.mark.parametrize(
    ("known", "fresh"),
    [
        (["밀 가격이 올랐다.", "쌀 수출은 줄었다.", "금 가격은 내렸다."], "쌀 가격이 줄었다."),
        (["小麦价格上涨。", "大米出口下降。", "黄金价格下降。"], "大米价格上涨。"),
        (["ราคาข้าวสูงขึ้น", "ราคาทองลดลง", "ส่งออกข้าวลดลง"], "ราคาทองสูงขึ้น"),
    ],
)
def test_unspaced_scripts_work_by_default(known, fresh):
    forward, backward = results_of(trained(known), [fresh, fresh[::-1]])
    assert forward["unknown_tokens"] == 0
    assert forward["perplexity"] < backward["perplexity"] / 2


def damaged_copies(artifact):
    for name, array in artifact.arrays.items():
        if name != "fingerprints" and not name.startswith(("words.chain1", "words.chain2")):
            yield replace(artifact, arrays=artifact.arrays | {name: array.astype(np.int64)})
    for name in ("words.chain0.counts1", "words.chain0.symbols0", "words.classes70"):
        yield replace(artifact, arrays=artifact.arrays | {name: artifact.arrays[name] + 100})
    layout = artifact.details["models"]["words"]
    for change in ({"symbols": 5}, {"chains": []}, {"chains": [[[[9, 0]], 0, 1]]}, {"mixing": 1}):
        yield replace(artifact, details=artifact.details | {"models": {"words": layout | change}})
    for change in ({"text_version": 99}, {"topics": ["a"]}, {"models": None}):
        yield replace(artifact, details=artifact.details | change)


def test_a_damaged_model_is_refused():
    for artifact in damaged_copies(trained(sentences(20))):
        with pytest.raises(InvalidError, match="damaged"):
            compile_tables(artifact)
