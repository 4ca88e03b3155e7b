from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from services.errors import InvalidError
from services.fusion.evaluation import evaluate
from services.fusion.scorer import Scorer
from services.fusion.tables import compile_tables
from tests.services.fusion.panels import error, fit, fuse, fuse_one, simulate

METHODS = ["auto", "map", "approx-map", "majority", "soft"]
ITEMS = simulate(300, [0.85, 0.8, 0.7], classes=3, soft=[1])


@pytest.mark.parametrize("method", METHODS)
def test_an_explanation_adds_up_to_the_posterior(method):
    probes = simulate(60, [0.85, 0.8, 0.7], classes=3, soft=[0], coverage=0.6, seed=1) + ITEMS[:20]
    results = fuse(fit(ITEMS, method=method), probes, explain=True)
    for probe, result in zip(probes, results, strict=True):
        parts = [result["bias"], result["adjustment"]]
        parts += [source["contribution"] for source in result["sources"]]
        total = np.sum([list(part.values()) for part in parts], axis=0)
        expected = total / total.sum() if method in ("majority", "soft") else softmax(total)
        probabilities = result["probabilities"]
        assert list(probabilities.values()) == pytest.approx(expected)
        assert [source["source"] for source in result["sources"]] == list(probe["outputs"])
        assert (result["id"], result["sources_used"]) == (probe["id"], len(probe["outputs"]))
        top = max(probabilities, key=probabilities.get)
        assert result["label"] == (top if probe["outputs"] else None)


@pytest.mark.parametrize("method", METHODS)
def test_silence_gives_the_prior(method):
    items = [{"label": y, "outputs": {"net": y}} for y in "aaab"]
    assert fuse_one(fit(items, method=method), {"net": None}) == {
        "id": None,
        "label": None,
        "probabilities": pytest.approx({"a": 4 / 6, "b": 2 / 6}),
        "sources_used": 0,
    }


def test_votes_are_shares():
    outputs = {"s0": "c0", "s1": {"c1": 0.6, "c2": 0.4}}
    for method, shares in {"majority": [0.5, 0.5, 0], "soft": [0.5, 0.3, 0.2]}.items():
        probabilities = fuse_one(fit(ITEMS, method=method), outputs)["probabilities"]
        assert list(probabilities.values()) == pytest.approx(shares, abs=1e-5)


@pytest.mark.parametrize(("labels", "winner"), [("abb", "b"), ("ba", "a")])
def test_a_tie_goes_to_the_more_frequent_class_and_then_to_the_first(labels, winner):
    items = [{"label": y, "outputs": {"x": y, "y": y}} for y in labels]
    assert fuse_one(fit(items, method="majority"), {"x": "b", "y": "a"})["label"] == winner


def test_a_source_may_switch_between_classes_and_probabilities():
    artifact = fit(ITEMS)
    assert fuse_one(artifact, {"s1": "c2"})["label"] == "c2"
    assert fuse_one(artifact, {"s0": {"c0": 0.0, "c1": 1.0}})["label"] == "c1"


def test_spellings_are_translated_and_unknown_names_refused():
    artifact = fit(ITEMS, class_map={"s0": {"1": "c1"}})
    assert fuse_one(artifact, {"s0 ": 1.0}) == fuse_one(artifact, {"s0": "c1"})
    for outputs, name in [({"new": "c0"}, "new"), ({"s2": 1}, "1"), ({"s1": {"c9": 1}}, "c9")]:
        with pytest.raises(InvalidError, match=f"'{name}'"):
            fuse_one(artifact, outputs)


@pytest.mark.parametrize("silence", [None, "", {}])
def test_a_source_that_never_answered_may_be_silent_again(silence):
    artifact = fit(ITEMS, method="soft")
    assert fuse_one(artifact, {"s0": "c1", "mute": silence}) == fuse_one(artifact, {"s0": "c1"})


def test_evaluation_measures_the_labelled_items():
    artifact, test = fit(ITEMS), simulate(200, [0.85, 0.8, 0.7], classes=3, seed=1)
    scorer = Scorer(compile_tables(artifact))
    figures = evaluate(scorer, [*test, {"outputs": {"s0": "c0"}}])
    assert (figures["items"], figures["error"]) == (200, pytest.approx(error(artifact, test)))
    assert figures["majority"]["error"] == error(fit(ITEMS, method="majority"), test)
    alone = np.mean([item["outputs"]["s0"] != item["label"] for item in test])
    assert figures["best_source"]["error"] == pytest.approx(alone)
    with pytest.raises(InvalidError, match="label"):
        evaluate(scorer, [{"outputs": {"s0": "c0"}}])


@pytest.mark.parametrize("damage", [lambda a: a[1:], lambda a: a + 10**7, lambda a: a[..., None]])
def test_a_damaged_model_is_refused(damage):
    artifact = fit(ITEMS, method="map")
    for name, array in artifact.arrays.items():
        if array.size:
            with pytest.raises(InvalidError, match="damaged"):
                compile_tables(replace(artifact, arrays=artifact.arrays | {name: damage(array)}))
    with pytest.raises(InvalidError, match="damaged"):
        compile_tables(replace(artifact, details={}))
