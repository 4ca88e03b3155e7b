import json
import random
from typing import get_args

import numpy as np
import pytest

from services.corpus import fingerprints
from services.errors import InvalidError, TooLargeError
from services.multitask import training
from services.multitask.held_out import held_out_probabilities
from services.multitask.settings import MAX_CLASSES, ClassifierSettings, Layout
from services.numerics import threads
from tests.services.multitask.calls import (
    CUES,
    FILLERS,
    calls,
    classify,
    corpus_of,
    train_on,
    trained,
)


def noise(count, tasks):
    """Texts that say nothing of their labels."""
    chance = random.Random(0)
    return [
        {
            "text": " ".join(chance.sample(FILLERS, 6)),
            "labels": {task: chance.choice("ab") for task in tasks},
        }
        for _ in range(count)
    ]


def test_it_learns_both_tasks():
    assert trained().metrics["all_labels_right"] > 0.95
    assert trained().metrics["baseline_all_labels_right"] == 0.25
    assert trained().warnings == []
    json.dumps([trained().metrics, trained().details, trained().settings], allow_nan=False)


@pytest.mark.parametrize("layout", get_args(Layout))
def test_every_layout_of_the_papers_network_learns(layout):
    artifact = train_on(calls(), method="cnn", layout=layout, epochs=40)
    assert artifact.metrics["mean_macro_f1"] > 0.9
    assert classify(artifact, "thick smoke here")[0]["type"]["label"] == "fire / smoke"


def test_labels_agree_even_on_mixed_evidence():
    cues = [cue for own in CUES.values() for cue in own]
    answers = classify(trained(), *(f"{one} {other}" for one in cues for other in cues))
    assert {(labels["type"]["label"], labels["risk"]["label"]) for labels in answers} == set(CUES)


def test_the_number_of_threads_does_not_change_the_model(monkeypatch):
    expected = trained().arrays
    monkeypatch.setattr(threads, "core_count", lambda: 1)
    np.testing.assert_equal(train_on(calls()).arrays, expected)
    assert (train_on(calls(), seed=1).arrays["output_weights"] != expected["output_weights"]).any()


def test_copies_do_not_flatter_the_held_out_figures():
    artifact = train_on(noise(100, ["task"]) * 4)
    assert artifact.metrics["all_labels_right"] < 0.65


def test_probabilities_are_modest_when_there_is_nothing_to_learn():
    rows = noise(700, ["task"])
    answers = classify(train_on(rows[:600]), *(row["text"] for row in rows[600:]))
    assert np.mean([labels["task"]["probability"] for labels in answers]) < 0.58


def test_tasks_need_never_be_labelled_together():
    rows = calls(240)
    for number, row in enumerate(rows):
        del row["labels"]["type" if number // 4 % 2 else "risk"]
    artifact = train_on([*rows, {"text": "nobody labelled this"}])
    assert artifact.metrics["documents"] == 240
    assert [task["documents"] for task in artifact.metrics["tasks"].values()] == [120, 120]
    (labels,) = classify(artifact, "armed robbery near the station")
    assert (labels["type"]["label"], labels["risk"]["label"]) == ("theft", "high")


def test_a_class_with_one_example_is_learned_and_named():
    flood = {"text": "the cellar is flooded", "labels": {"type": "flood", "risk": "low"}}
    artifact = train_on([*calls(), flood])
    assert "'flood'" in artifact.warnings[0]
    assert classify(artifact, "our cellar flooded")[0]["type"]["label"] == "flood"


@pytest.mark.parametrize("method", ["auto", "cnn"])
@pytest.mark.parametrize("texts", [("yes", "no"), ("same", "same"), ("\x00", "?")])
def test_two_documents_are_enough(method, texts):
    rows = [
        {"text": text, "labels": {"task": name}} for text, name in zip(texts, "ab", strict=True)
    ]
    answers = classify(train_on(rows, method=method, epochs=None), *texts)
    assert all(0 < labels["task"]["probability"] <= 1 for labels in answers)
    if texts[0] == "yes":
        assert [labels["task"]["label"] for labels in answers] == ["a", "b"]


def test_eight_tasks():
    rows = calls()
    for row in rows:
        row["labels"] |= {word: str(word in row["text"]) for word in FILLERS[:6]}
    artifact = train_on(rows)
    assert artifact.metrics["mean_macro_f1"] > 0.9
    space = artifact.details["shared_space"]
    for own in space["tasks"].values():
        assert own["count"] + own["partly_shared"] + space["shared"]["count"] == space["per_task"]


def test_a_cue_deep_in_a_long_text_counts():
    rows = [row | {"text": "blah " * 1500 + row["text"]} for row in calls(60)]
    assert train_on(rows, epochs=2).metrics["all_labels_right"] > 0.9


def test_a_task_with_one_class_is_skipped():
    rows = [row | {"labels": row["labels"] | {"city": "Seoul"}} for row in calls(20)]
    artifact = train_on(rows, tasks=["type", "city"])
    assert artifact.details["tasks"] == ["type"]
    assert "'city'" in artifact.warnings[0]


@pytest.mark.parametrize(
    ("rows", "tasks", "error", "message"),
    [
        ([], None, InvalidError, "No document has a class"),
        ([{"text": "a", "topics": ["b"]}], None, InvalidError, "label_columns"),
        (calls(8), ["colour"], InvalidError, "'colour'. Choose among 'risk', 'type'"),
        (calls(1), None, InvalidError, "only one class"),
        (noise(30, "abcdefghi"), None, TooLargeError, "at most 8"),
        (
            [{"text": "a", "labels": {"id": n}} for n in range(MAX_CLASSES + 1)],
            None,
            TooLargeError,
            "Merge classes",
        ),
    ],
)
def test_what_cannot_be_learned_is_explained(rows, tasks, error, message):
    with pytest.raises(error, match=message):
        train_on(rows, tasks=tasks)


def test_progress_reaches_the_end():
    shares = []
    training.train(corpus_of(calls(20)), ClassifierSettings(epochs=1), None, shares.append)
    assert 0 < min(shares) < max(shares) == 1


def test_held_out_probabilities_are_kept_up_to_a_bound(monkeypatch):
    monkeypatch.setattr(training, "MOST_HELD_OUT", 5 * 100)
    rows = calls()
    texts = [rows[2]["text"].upper(), "never seen", rows[110]["text"]]
    kept, *others = held_out_probabilities(train_on(rows), "type", fingerprints(texts))
    assert kept.sum() == pytest.approx(1)
    assert kept[0] > 0.8
    assert np.isnan(others).all()
