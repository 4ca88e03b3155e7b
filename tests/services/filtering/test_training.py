import numpy as np
import orjson
import pytest

from services.artifact import ignore_progress
from services.errors import InvalidError, TooLargeError
from services.filtering import training
from services.filtering.evaluation import evaluate
from services.filtering.learning import features, restarts, stages
from services.filtering.settings import FilterSettings
from services.numerics import threads
from tests.services.filtering.stories import answer, corpus, report, scorer_of, stories, trained

METHODS = ["adaboost", "real-adaboost", "i-adaboost", "i-adaboost-plus"]
FRESH = stories(400, seed=1)
TEXTS = [story["text"] for story in FRESH]


def figures(artifact, documents=FRESH):
    return evaluate(scorer_of(artifact), corpus(documents), ignore_progress)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_learns_and_knows_how_well(method):
    artifact = trained(stories(400), method=method)
    assert figures(artifact)["micro_f1"] > 0.95
    assert artifact.metrics["micro_f1"] == pytest.approx(figures(artifact)["micro_f1"], abs=0.04)
    plain = {(row.condition, row.learner) for row in artifact.hypotheses} == {
        ("present", "boosted")
    }
    assert plain == (method != "i-adaboost-plus")


@pytest.mark.parametrize(("method", "runs"), [("real-adaboost", 1), ("i-adaboost", 2)])
def test_rounds_and_restarts_bound_the_hypotheses(method, runs):
    artifact = trained(stories(200), method=method, rounds=3, restarts=2, topics=["grain"])
    assert 0 < len(artifact.hypotheses) <= 3 * runs


def test_the_model_depends_on_the_seed_but_not_on_the_threads(story_filter, monkeypatch):
    for cores in (1, 3):
        monkeypatch.setattr(threads, "core_count", lambda cores=cores: cores)
        again = trained(stories(400, noise=0.03))
        assert (again.hypotheses, again.details) == (story_filter.hypotheses, story_filter.details)
        np.testing.assert_equal(again.arrays, story_filter.arrays)
    assert trained(stories(400, noise=0.03), seed=1).hypotheses != story_filter.hypotheses


@pytest.mark.parametrize("method", ["real-adaboost", "i-adaboost-plus"])
def test_repeated_texts_with_random_labels_do_not_flatter_the_figures(method):
    assert trained(stories(150, noise=1) * 4, method=method).metrics["micro_f1"] < 0.48


def test_probabilities_are_calibrated():
    scorer = scorer_of(trained(stories(2000, noise=0.4)))
    fresh = corpus(stories(2000, seed=1, noise=0.4))
    probabilities = scorer.probabilities(fresh.texts, ["grain"])[:, 0]
    for band in (probabilities < 0.5, probabilities >= 0.5):
        observed = (fresh.verdicts("grain")[band] > 0).mean()
        assert probabilities[band].mean() == pytest.approx(observed, abs=0.08)


def test_unjudged_documents_are_no_negatives():
    unjudged = [{"text": story["text"]} for story in FRESH if story["topics"] == ["grain"]]
    assert trained(stories(200) + unjudged).hypotheses == trained(stories(200)).hypotheses


def test_an_open_topic_counts_only_its_own_verdicts():
    documents = stories(200)
    for story in documents[:40]:
        story["judgements"] = {"farming": story["topics"] == ["grain"]}
    artifact = trained(documents)
    assert [report(artifact, "farming")[count] for count in ("positives", "negatives")] == [10, 30]
    assert answer(scorer_of(artifact), ["wheat barley"], topics=["farming"])[0]["topics"][0][
        "relevant"
    ]


def test_topics_that_cannot_be_learned_are_named_with_the_reason():
    documents = stories(40)
    documents[0]["judgements"] = {"all": True, "none": False}
    documents[1]["topics"] = ["once"]
    artifact = trained(documents)
    assert artifact.metrics["skipped"] == {
        "all": "no document is judged irrelevant",
        "none": "no document is judged relevant",
    }
    assert report(artifact, "once")["positives"] == 1
    assert all(f"'{topic}'" in " ".join(artifact.warnings) for topic in ("all", "none", "once"))


@pytest.mark.parametrize(
    ("documents", "settings", "message"),
    [
        ([], {}, "Label some"),
        ([{"text": "a"}], {}, "Label some"),
        ([{"text": "a", "topics": ["x"]}], {}, "no document is judged irrelevant"),
        (stories(8), {"topics": ["corn"]}, "no topic 'corn'"),
    ],
)
def test_a_training_that_cannot_start_says_what_is_lacking(documents, settings, message):
    with pytest.raises(InvalidError, match=message):
        trained(documents, **settings)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("texts", [("wheat", "oil"), ("same", "same"), ("?", "!")])
def test_two_documents_are_enough_for_finite_answers(method, texts):
    documents = [{"text": text, "topics": [name]} for text, name in zip(texts, "ab", strict=True)]
    artifact = trained(documents, method=method)
    results = answer(scorer_of(artifact), texts, top_k=2, explain=True)
    assert b"null" not in orjson.dumps([artifact.details, [each["topics"] for each in results]])
    if texts[0] == "wheat":
        assert [result["topics"][0]["topic"] for result in results] == ["a", "b"]


@pytest.mark.parametrize(("figure", "target"), [("recall", 0.95), ("precision", 0.8)])
def test_a_target_holds_on_new_documents(figure, target):
    artifact = trained(stories(2000, noise=0.2), objective={figure: target})
    assert all(each["objective_met"] for each in artifact.details["topics"])
    assert figures(artifact, stories(2000, seed=1, noise=0.2))[figure] > target - 0.03


def test_a_target_out_of_reach_is_reported():
    artifact = trained(stories(400, noise=1), objective={"precision": 0.99}, seed=1)
    assert not all(each["objective_met"] for each in artifact.details["topics"])
    assert "No threshold meets" in artifact.warnings[-1]


def test_training_one_topic_carries_the_others_over(story_filter):
    documents = stories(200, seed=2)
    partial = trained(documents, story_filter, topics=["grain"], objective="lf1")
    kept = ["health / fitness", "정치"]
    assert [row for row in partial.hypotheses if row.topic in kept] == [
        row for row in story_filter.hypotheses if row.topic in kept
    ]
    assert [each["outdated"] for each in partial.details["topics"]] == [False, True, True]
    assert partial.metrics["outdated"]
    assert not report(story_filter, "정치")["outdated"]
    assert report(partial, "grain")["threshold"] == 0.4
    alone = scorer_of(trained(documents, topics=["grain"])).probabilities(TEXTS, ["grain"])
    assert scorer_of(partial).probabilities(TEXTS, ["grain"]) == pytest.approx(alone, abs=1e-3)
    assert figures(partial)["micro_f1"] > 0.95

    replaced = trained(documents, partial, topics=kept, method="real-adaboost")
    assert replaced.details["cohorts"] == [["grain"], kept]
    assert figures(replaced)["micro_f1"] > 0.9
    with pytest.raises(InvalidError, match="language"):
        trained(documents, partial, topics=["grain"], language="german")


def test_a_new_topic_changes_nothing_for_the_old_ones(story_filter, story_scorer):
    documents = [{"text": s["text"], "judgements": {"new": not s["topics"]}} for s in FRESH]
    grown = trained(documents, story_filter, topics=["new"])
    assert not grown.metrics["outdated"]
    before = story_scorer.probabilities(TEXTS, story_scorer.topics)
    assert scorer_of(grown).probabilities(TEXTS, story_scorer.topics) == pytest.approx(
        before, abs=1e-3
    )


def test_progress_rises_and_picked_topics_are_marked():
    shares = []
    artifact = training.train(corpus(stories(40), ["grain"]), FilterSettings(), None, shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert [each["picked"] for each in artifact.details["topics"]] == [True, False, False]
    assert [each["threshold"] == 0.5 for each in artifact.details["topics"]] == [True, False, False]


def test_too_many_topics_do_not_compete(monkeypatch):
    monkeypatch.setattr(stages, "MAX_RIVALS", 2)
    assert trained(stories(40)).arrays.keys() == trained(stories(40), compete=False).arrays.keys()


def test_a_topics_name_makes_up_for_few_examples():
    documents = stories(300)
    for number, story in enumerate(documents[:120]):
        story["topics"] = [f"name{number // 2}"]
        story["text"] += f" name{number // 2}"
    names = [row for row in trained(documents).hypotheses if row.learner == "name"]
    assert len(names) == 60
    assert all(row.term == row.topic and row.confidence > 0 for row in names)


def test_past_its_bounds_a_training_keeps_what_is_commonest_and_strongest(monkeypatch):
    monkeypatch.setattr(features, "MAX_WORDS", 170)
    monkeypatch.setattr(features, "MAX_PAIRS", 10)
    monkeypatch.setattr(stages, "MAX_WEIGHTS", 90)
    artifact = trained(stories(400))
    assert len(artifact.arrays["cohort0.text_counts"]) == 180
    assert sum(row.learner == "linear" for row in artifact.hypotheses) <= 90
    assert artifact.metrics["micro_f1"] > 0.5
    monkeypatch.setattr(training, "MAX_VERDICTS", 100)
    with pytest.raises(TooLargeError, match="some topics at a time"):
        trained(stories(40))


def test_a_large_corpus_is_sampled_for_boosting_but_its_rare_classes_are_not(monkeypatch):
    monkeypatch.setattr(restarts, "TEXTS_A_RESTART", 150)
    verdicts = np.full((2, 1000), -1, dtype=np.int8)
    verdicts[0, :400] = verdicts[1, -20:] = 1
    chances = restarts.sampling_chances(verdicts)
    assert 130 < chances.sum() <= 150
    assert (chances[-20:] == 1).all()
    assert (restarts.sampling_chances(verdicts[:, -150:]) == 1).all()
    assert figures(trained(stories(600)))["micro_f1"] > 0.9
