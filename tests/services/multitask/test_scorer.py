from dataclasses import replace

import numpy as np
import orjson
import pytest

from services.errors import InvalidError
from services.multitask.settings import ClassifyRequest
from services.multitask.tables import compile_tables
from tests.services.multitask.calls import calls, classify, scorer_of, train_on, trained


def test_each_input_gets_its_own_result_whatever_the_batch():
    texts = ["thick smoke", "", "wallet missing", "thick smoke", "시끄러워요"]
    documents = [{"id": number, "text": text} for number, text in enumerate(texts * 200)]
    results = scorer_of(trained()).answer(ClassifyRequest(documents=documents))
    assert [result["id"] for result in results] == list(map(str, range(1000)))
    alone = [classify(trained(), text)[0] for text in texts]
    assert [result["labels"] for result in results] == alone * 200
    assert classify(trained()) == []


@pytest.mark.parametrize(
    "variant",
    ["\n thick smoke café \r\n", "thick\u00a0smoke\x00CAFE\u0301", "ｔｈｉｃｋ\u3000 smoke\ncafé"],
)
def test_spacing_case_and_composition_change_nothing(variant):
    assert classify(trained(), variant) == classify(trained(), "thick smoke café")


@pytest.mark.parametrize("text", ["", "   ", "\x00"])
def test_a_blank_text_gets_the_base_rates(text):
    (labels,) = classify(trained(), text)
    rates = {"theft": 0.5, "fire / smoke": 0.25, "소음": 0.25}
    assert labels["type"]["probability"] == rates[labels["type"]["label"]]
    assert labels["risk"]["probability"] == 0.5


@pytest.mark.parametrize(
    "text",
    ["zzyzx", "\ud83d", "smoke " * 100_000, "닭" * 30_000, "\ufdfa" * 9000, "?" * 30_000],
    ids=len,
)
def test_any_text_gets_probabilities(text):
    classes, probabilities = scorer_of(trained()).probabilities([text], "type")
    assert classes == ["fire / smoke", "theft", "소음"]
    assert probabilities.min() >= 0
    assert probabilities.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("wheat", "oil", "question"),
    [
        ("小麦价格上涨", "石油产量下降", "今年的小麦"),
        ("ข้าวสาลีแพง", "น้ำมันลดลง", "ซื้อข้าวสาลี"),
        ("밀값이 올랐다", "석유가 줄었다", "밀값은"),
    ],
)
def test_scripts_without_word_breaks(wheat, oil, question):
    rows = [
        {"text": f"{text}{number}", "labels": {"good": name}}
        for number in range(6)
        for text, name in [(wheat, "wheat"), (oil, "oil")]
    ]
    assert classify(train_on(rows), question)[0]["good"]["label"] == "wheat"


def test_top_k_ranks_the_classes():
    (labels,) = classify(trained(), "thick smoke", top_k=10)
    top = labels["type"].pop("top")
    shares = [entry["probability"] for entry in top]
    assert top[0] == labels["type"]
    assert shares == sorted(shares, reverse=True)
    assert (len(shares), sum(shares)) == (3, pytest.approx(1))


def test_an_unknown_task_is_named():
    with pytest.raises(InvalidError, match="'colour'"):
        scorer_of(trained()).probabilities(["a"], "colour")


def damaged_arrays(array):
    yield array[:-1]
    yield array.astype(np.complex64)
    for value in (-1, 0, 2**31 - 1) if array.dtype.kind != "f" else (0, np.nan, 6e4):
        yield np.full(array.shape, value).astype(array.dtype)


def test_a_damaged_array_is_refused_or_harmless():
    artifact = train_on(calls(20), layout="fully-connected")
    request = ClassifyRequest(documents=calls(4))
    for name, array in artifact.arrays.items():
        refused = 0
        for damaged in damaged_arrays(array):
            try:
                scorer = scorer_of(replace(artifact, arrays=artifact.arrays | {name: damaged}))
            except InvalidError:
                refused += 1
            else:
                assert b'"probability":null' not in orjson.dumps(scorer.answer(request)), name
        assert refused, name


@pytest.mark.parametrize(
    "change",
    [
        {"tokens_version": 99},
        {"tasks": ["same", "same"]},
        {"classes": [["a", "b"]]},
        {"classes": [["a", "b"], ["c", "d"]]},
        {"channels": ["syllables"]},
        {"channels": ["words"]},
        {"leaning": "much"},
        {"shared_space": {}},
    ],
)
def test_damaged_details_are_refused(change):
    with pytest.raises(InvalidError):
        compile_tables(replace(trained(), details=trained().details | change))
