import numpy as np
import pytest

from services.errors import InvalidError, TooLargeError
from services.fusion import panel as panel_module
from services.fusion.lookup import Lookup
from services.fusion.outputs import NO_VECTOR
from tests.services.fusion.panels import panel_of, simulate


def test_outputs_are_packed_in_the_order_of_their_names():
    panel = panel_of(
        [
            {"label": "dog", "outputs": {"vit": {"dog": 0.2, "cat": 0.81}, "mute": None}},
            {"outputs": {"net": " fox", "vit": {"dog": 0.6}}},
            {"outputs": {"net": "", "vit": {}}},
        ],
        classes=["fox", "dog", "cat"],
    )
    assert (panel.sources, panel.classes) == (["mute", "net", "vit"], ["cat", "dog", "fox"])
    assert panel.labels.tolist() == [1, -1, -1]
    starts, sources, stated, vectors, probabilities = panel.outputs
    assert (starts.tolist(), sources.tolist()) == ([0, 1, 3, 3], [2, 1, 2])
    assert (stated.tolist(), vectors.tolist()) == ([0, 2, 1], [0, NO_VECTOR, 1])
    assert probabilities == pytest.approx(np.array([[81 / 101, 20 / 101, 0], [0.2, 0.6, 0.2]]))


def test_the_top_few_classes_leave_the_rest_to_the_others():
    panel = panel_of([{"outputs": {"api": {"c": 0.6, "a": 0.3}}}], classes=list("abcd"))
    assert panel.outputs.probabilities[0] == pytest.approx([0.3, 0.05, 0.6, 0.05])


def test_numbers_and_booleans_are_read_as_their_text():
    panel = panel_of([{"outputs": {"a": value, "b": "1"}} for value in (1, True, 1.0, False)])
    assert [panel.classes[y] for y in panel.outputs.stated[::2]] == ["1", "true", "1", "false"]


@pytest.mark.parametrize(
    "output",
    [
        {"a": -0.2, "b": 1.2},
        {"a": float("nan"), "b": 0.5},
        {"a": 0.5, "b": float("nan")},
        {"a": 3.1, "b": 0.4},
        {"a": 0.3, "b": 0.1},
        {"a": 80.0},
        {"a": None, "b": 1},
        [0.5, 0.5],
    ],
)
def test_what_is_no_distribution_is_refused(output):
    with pytest.raises(InvalidError, match="'net'"):
        panel_of([{"outputs": {"net": output}}], classes=["a", "b"])


def test_a_source_with_its_own_spelling_needs_a_class_map():
    items = [{"label": y, "outputs": {"a": y, "api": y.upper()}} for y in ("pos", "neg")]
    with pytest.raises(InvalidError, match=r"'api'.*class_map"):
        panel_of(items)
    with pytest.raises(InvalidError, match=r"'POS'.*class_map"):
        panel_of(items, classes=["pos", "neg"])
    panel = panel_of(items, class_map={"api": {"POS": "pos", "NEG": "neg"}})
    assert panel.outputs.stated.tolist() == [1, 1, 0, 0]


def test_too_little_and_too_much_are_refused():
    with pytest.raises(InvalidError, match="No item has an output"):
        panel_of([{"label": "a"}])
    with pytest.raises(InvalidError, match="only one class"):
        panel_of([{"outputs": {"net": "a"}}])
    with pytest.raises(TooLargeError, match="scores"):
        panel_of({"outputs": {"score": at / 2000}} for at in range(2000))


def test_a_sample_is_bounded_and_keeps_what_it_must(monkeypatch):
    monkeypatch.setattr(panel_module, "SAMPLE_CELLS", 800)
    panel = panel_of(simulate(1000, [0.8] * 3))
    assert 70 < len(panel.sample(0)) < 130
    assert np.count_nonzero(panel.sample(0, panel.labels == 1).labels) == panel.labels.sum()


def test_a_full_lookup_still_answers():
    lookup = Lookup(int)
    assert [lookup[str(at)] for at in range(5000)] == list(range(5000))
    assert len(lookup) == Lookup.CAPACITY
