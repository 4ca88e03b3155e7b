import numpy as np
import orjson
import pytest

from services.errors import InvalidError
from services.fusion import panel
from tests.services.fusion.panels import error, fit, fuse_one, reports, simulate, without_labels

UNEQUAL = [0.9, 0.8, 0.75, 0.7, 0.55]
TEST = simulate(3000, UNEQUAL, classes=3, seed=1)


def with_source(items, name, output):
    return [item | {"outputs": item["outputs"] | {name: output(item)}} for item in items]


def with_copies(items, source, count):
    for copy in range(count):
        items = with_source(items, f"copy{copy}", lambda item: item["outputs"][source])
    return items


def test_fusing_beats_voting_and_the_best_source_and_says_so():
    artifact = fit(simulate(1500, UNEQUAL, classes=3))
    metrics = artifact.metrics
    assert metrics["error"] < min(metrics["majority"]["error"], metrics["best_source"]["error"])
    assert metrics["interval"][0] < metrics["error"] < metrics["interval"][1]
    assert metrics["error"] == pytest.approx(error(artifact, TEST), abs=0.02)
    assert (metrics["best_source"]["source"], metrics["beats_best_source"]) == ("s0", True)
    assert (metrics["estimated"], metrics["repeats"], artifact.warnings) == (False, [], [])
    weights = [report["weight"] for report in metrics["sources"]]
    assert weights == sorted(weights, reverse=True)
    assert sum(weights) == pytest.approx(1)


def test_the_report_holds_each_confusion_matrix():
    rows = [("a", "a"), ("a", "a"), ("a", "b"), ("b", "b"), ("b", None)]
    items = [{"label": label, "outputs": {"net": stated}} for label, stated in rows]
    artifact = fit(items)
    report = reports(artifact)["net"]
    assert "answered 1 of the labelled" in artifact.warnings[0]
    assert [sum(row.values()) for row in artifact.metrics["confusion"].values()] == [3, 2]
    assert report["confusion"] == {"a": {"a": 2, "b": 1}, "b": {"b": 1}}
    assert (report["answered"], report["accuracy"]) == (4, 0.75)


def test_a_fusion_that_does_not_help_says_so():
    artifact = fit(simulate(400, [0.99, 0.55, 0.55]), method="majority")
    assert artifact.metrics["beats_best_source"] is False
    assert "does not beat" in artifact.warnings[0]


@pytest.mark.parametrize("method", ["auto", "map", "approx-map"])
def test_held_out_error_is_not_flattered_by_many_useless_sources(method):
    errors = [fit(simulate(80, [0.5] * 30, seed=seed), method=method) for seed in range(8)]
    assert np.mean([artifact.metrics["error"] for artifact in errors]) > 0.43


def test_probabilities_add_to_what_classes_say():
    train, test = (simulate(1500, [0.75] * 3, soft=[0, 1], seed=seed) for seed in (0, 1))
    assert error(fit(train), test) < error(fit(train, method="map"), test) - 0.03


@pytest.mark.parametrize("labels", [0, 200])
def test_the_worst_source_six_times_counts_once(labels):
    items = simulate(1000, UNEQUAL, classes=3)
    items = items[:labels] + without_labels(items[labels:])
    repeated, test = with_copies(items, "s4", 5), with_copies(TEST, "s4", 5)
    artifact = fit(repeated)
    assert abs(error(artifact, test) - error(fit(items), TEST)) < 0.005
    assert artifact.metrics["repeats"] == [[*(f"copy{copy}" for copy in range(5)), "s4"]]
    assert error(fit(repeated, method="majority"), test) > 2 * error(artifact, test)


def test_a_reliably_wrong_source_is_inverted_on_labels_only():
    items = simulate(600, [0.8, 0.8, 0.8, 0.8, 0.05])
    artifact = fit(items)
    assert [name for name, report in reports(artifact).items() if report["inverted"]] == ["s4"]
    assert "inverted" in " ".join(artifact.warnings)
    assert fuse_one(artifact, {"s4": "c0"})["label"] == "c1"
    guessed = reports(fit(without_labels(items)))["s4"]
    assert (guessed["weight"], guessed["inverted"]) == (0, False)


def test_the_joint_table_learns_what_no_sum_can():
    items = [
        item | {"label": f"c{int(item['outputs']['s0'] == item['outputs']['s1'])}"}
        for item in simulate(400, [0.5, 0.5])
    ]
    assert error(fit(items), items) == error(fit(items, method="map"), items) == 0


def test_without_labels_figures_are_estimates():
    artifact = fit(without_labels(simulate(2000, UNEQUAL, classes=3)))
    assert (artifact.metrics["estimated"], artifact.metrics["interval"]) == (True, None)
    assert "estimates" in artifact.warnings[0]
    assert artifact.metrics["beats_best_source"] is None
    assert artifact.metrics["verdict"].startswith("Only labels can show")
    assert artifact.metrics["error"] == pytest.approx(error(artifact, TEST), abs=0.02)
    assert error(artifact, TEST) < error(fit(TEST, method="majority"), TEST)
    accuracies = [report["accuracy"] for report in artifact.metrics["sources"]]
    assert accuracies == pytest.approx(UNEQUAL, abs=0.04)
    with pytest.raises(InvalidError, match="label"):
        fit(without_labels(TEST), method="map")


def test_unlabelled_rules_that_name_one_class_each_vote():
    items = without_labels(simulate(300, [0.8] * 6))
    for item in items:
        said = item["outputs"].items()
        item["outputs"] = {rule: y for rule, y in said if int(rule[1]) % 2 == int(y[1])}
    artifact = fit(items)
    assert "simply vote" in " ".join(artifact.warnings)
    assert fuse_one(artifact, {"s0": "c0", "s1": "c1", "s3": "c1"})["label"] == "c1"


@pytest.mark.parametrize("missing", [["s0"], ["s0", "s1"]])
def test_missing_sources_cost_no_more_than_a_fit_without_them(missing):
    def lacking(items):
        return [item | {"outputs": item["outputs"] | dict.fromkeys(missing)} for item in items]

    # Beside s0, its noisy echo is worth nothing. Without s0 it is the best there is.
    def with_echo(items):
        return with_source(
            items, "echo", lambda i: i["outputs"]["s0" if int(i["id"]) % 5 else "s4"]
        )

    train, test = with_echo(simulate(1500, UNEQUAL, classes=3)), lacking(with_echo(TEST))
    assert error(fit(train), test) < error(fit(lacking(train)), test) + 0.015


@pytest.mark.parametrize("method", ["auto", "map"])
def test_two_hundred_sparse_sources(method):
    accuracies = np.random.default_rng(0).uniform(0.3, 0.95, 200)
    train, test = (simulate(3000, accuracies, 4, coverage=0.025, seed=seed) for seed in (0, 1))
    artifact = fit(train, method=method)
    assert error(artifact, test) < error(fit(train, method="majority"), test) - 0.02
    assert sum(array.nbytes for array in artifact.arrays.values()) < 500_000


def test_a_fit_on_a_sample_is_about_as_good(monkeypatch):
    items = simulate(3000, UNEQUAL, classes=3)
    whole = error(fit(items), TEST)
    monkeypatch.setattr(panel, "SAMPLE_CELLS", 10_000)
    assert error(fit(items), TEST) == pytest.approx(whole, abs=0.01)


@pytest.mark.parametrize("seed", range(40))
def test_any_small_panel_trains_repeatably_to_finite_figures(seed):
    random = np.random.default_rng(seed)
    classes = int(random.choice([2, 3, 40]))
    accuracies = random.choice([0, 0.5, 1], random.integers(1, 6))
    items = simulate(random.choice([1, 4, 12, 60]), accuracies, classes, [1], 0.9, seed)
    items.append({"label": "c0", "outputs": {"s0": "c1"}})
    items += without_labels(items) * random.choice([0, 3])
    method = str(random.choice(["auto", "auto", "map", "approx-map", "majority", "soft"]))
    settings = {"method": method, "classes": [f"c{y}" for y in range(classes)]}
    artifact = fit(items, **settings)
    # NaN would come back as null.
    assert orjson.loads(orjson.dumps(artifact.metrics)) == fit(items, **settings).metrics
    assert sum(fuse_one(artifact, items[0]["outputs"])["probabilities"].values()) == pytest.approx(
        1
    )
