import numpy as np
import pytest
from pydantic import TypeAdapter

from services.corpus import fingerprints
from services.errors import NotFoundError
from services.filtering import reports
from services.filtering.results import TermReport, TopicReport
from tests.services.filtering.stories import corpus, report, stories, trained

TRAINED_ON = corpus(stories(400, noise=0.03))


def test_topics_have_figures_inside_their_intervals(story_filter):
    for topic in TypeAdapter(list[TopicReport]).validate_python(
        reports.topics(story_filter.details)
    ):
        for name, (low, high) in topic["intervals"].items():
            assert low - 1e-9 <= topic[name] <= high + 1e-9
            assert low < high


def test_terms_are_words_that_a_person_knows_strongest_first(story_filter):
    terms = TypeAdapter(list[TermReport]).validate_python(reports.terms(story_filter, "grain"))
    assert {"wheat", "harvest", "barley", "bushels"} <= {term["term"] for term in terms[:8]}
    assert terms == sorted(terms, key=lambda term: -term["strength"])
    assert {part["learner"] for part in terms[0]["parts"]} == {"boosted", "linear"}
    assert any(" " in term["term"] for term in terms)


def test_the_curve_and_the_mistakes_agree_with_the_held_out_probabilities(story_filter):
    probabilities = reports.held_out_probabilities(story_filter, "grain", TRAINED_ON.fingerprints)
    relevant = TRAINED_ON.verdicts("grain") > 0
    points = reports.curve(story_filter, "grain")
    assert len(points) > 50
    for point in points:
        accepted = probabilities >= point["threshold"]
        assert point["precision"] == pytest.approx(relevant[accepted].mean())
        assert point["recall"] == pytest.approx(accepted[relevant].mean())
    wrong = (probabilities >= report(story_filter, "grain")["threshold"]) != relevant
    assert wrong.mean() == report(story_filter, "grain")["error"]
    mistakes = reports.mistakes(story_filter, "grain")
    assert {each["id"] for each in mistakes} == set(np.array(TRAINED_ON.ids)[wrong])


def test_a_wrong_label_is_the_first_mistake():
    documents = stories(200)
    documents[8]["topics"] = []
    assert reports.mistakes(trained(documents), "grain")[0]["id"] == "s8"


def test_texts_that_were_not_trained_on_have_no_held_out_probability(story_filter):
    asked = fingerprints(["new", TRAINED_ON.texts[0].upper()])
    probabilities = reports.held_out_probabilities(story_filter, "grain", asked)
    assert np.isnan(probabilities).tolist() == [True, False]


@pytest.mark.parametrize("view", [reports.terms, reports.curve, reports.mistakes])
def test_an_unknown_topic_is_not_found(story_filter, view):
    with pytest.raises(NotFoundError, match="'grain'"):
        view(story_filter, "corn")
