import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from services.artifact import ignore_progress
from services.errors import InvalidError
from services.multitask.evaluation import evaluate
from services.multitask.labels import UNLABELLED
from services.multitask.metrics import report
from tests.services.multitask.calls import calls, corpus_of, scorer_of, trained


def evaluated(rows):
    return evaluate(scorer_of(trained()), corpus_of(rows), ignore_progress)


def test_figures_equal_scikit_learns():
    chance = np.random.default_rng(0)
    given, predicted = chance.integers(4, size=(80, 1)), chance.integers(1, 5, size=(80, 1))
    task = report({"task": list("abcdef")}, given, predicted, [2])["tasks"]["task"]
    for figures, answers in [(task, predicted), (task["baseline"], np.full_like(given, 2))]:
        expected = precision_recall_fscore_support(given, answers, average="macro", zero_division=0)
        computed = [figures[f"macro_{name}"] for name in ("precision", "recall", "f1")]
        assert computed == pytest.approx(expected[:3])
        assert figures["accuracy"] == np.mean(given == answers)
    matrix = [
        [task["confusion"].get(row, {}).get(column, 0) for column in "abcde"] for row in "abcde"
    ]
    assert matrix == confusion_matrix(given, predicted).tolist()


def test_a_missing_label_is_never_wrong():
    given = np.array([[0, 0], [0, 1], [1, UNLABELLED], [UNLABELLED, 1]])
    predicted = np.array([[0, 0], [0, 0], [1, 0], [0, 1]])
    findings = report({"one": ["a", "b"], "two": ["c", "d"]}, given, predicted, [0, 0])
    assert (findings["all_labels_right"], findings["baseline_all_labels_right"]) == (0.75, 0.25)


def test_a_class_never_learned_is_missed_and_named():
    flood = {"text": "thick smoke", "labels": {"type": "flood"}}
    findings = evaluated([*calls(19, seed=1), flood, {"text": "unlabelled"}])
    assert (findings["documents"], findings["all_labels_right"]) == (20, 0.95)
    assert findings["tasks"]["type"]["confusion"]["flood"] == {"fire / smoke": 1}
    assert "'flood'" in findings["warnings"][0]


def test_only_the_tasks_that_have_labels_are_reported():
    assert list(evaluated([{"text": "a", "labels": {"risk": "low"}}])["tasks"]) == ["risk"]
    with pytest.raises(InvalidError, match="'risk', 'type'"):
        evaluated([{"text": "a", "labels": {"colour": "red"}}])
