import numpy as np
import pytest

from services.filtering.competition import Rivalry, compete
from services.linear.logistic import sigmoid
from tests.services.filtering.stories import answer, scorer_of, stories, trained


def test_the_kernel_matches_its_formula():
    random = np.random.default_rng(0)
    logits = random.normal(-4, 4, (50, 12))
    logits[0, :2] = 20, 500
    exclusion = random.random((12, 12)) * (1 - np.eye(12))
    rarity, masses, familiar = random.random(12), *random.uniform(5, 40, (2, 50, 1))
    parts = exclusion, rarity, [0.6, -1.5, 0.9, 0.7, -0.4, -0.3, 0.5, 1.3], [0.5, 1.5, 2.0]
    rivalry = Rivalry(*(np.array(part, dtype=np.float32) for part in parts))
    totals = np.hstack([np.ones((50, 3)), logits, familiar]).astype(np.float32)

    cut_short = totals.copy()
    texts = masses.ravel().astype(np.float32), np.ones(50, np.int64)
    compete(totals, 3, 15, *texts, rivalry, -np.inf)
    compete(cut_short, 3, 15, *texts, rivalry, -0.5)

    chances = sigmoid(logits)
    odds = np.exp(np.minimum(logits, 12))
    leading = (logits >= np.sort(logits)[:, [-6]]) & (logits > -6)
    threats = (chances * leading)[:, :, None] * exclusion
    rival_chances, rival_odds = threats.sum(axis=1), (odds * leading) @ exclusion
    revised = 0.6 * logits - 1.5 * threats.max(axis=1) + 0.5 * rarity + 1.3
    revised += 0.9 * rival_chances + 0.7 * np.log(chances / (chances + rival_chances))
    revised -= 0.4 * np.log(rival_odds + np.exp(-6)) + 0.3 * np.log(odds / (odds + rival_odds))
    change = np.minimum(revised - logits, 0.07 * masses)
    trust = np.clip(familiar / (masses + 2) - 0.5, 0, 1)
    expected = logits + (logits > -6) * (trust * change + (1 - trust) * np.minimum(change, -0.5))
    assert totals[:, 3:15] == pytest.approx(expected, abs=1e-4)
    assert (totals[:, :3] == 1).all()
    assert (np.maximum(cut_short, -0.5) == np.maximum(totals, -0.5)).all()
    assert (cut_short != totals).any()


def test_a_text_unlike_the_training_texts_is_never_lifted():
    every_one_has_a_topic = [story for story in stories(400, noise=0.1) if story["topics"]]
    scorer = scorer_of(trained(every_one_has_a_topic))
    familiar = [story["text"] for story in stories(40, seed=1) if not story["topics"]]
    strange = [text + "".join(f" strange{n}" for n in range(60)) for text in familiar]

    def lifts(texts):
        results = answer(scorer, texts, top_k=1, explain=True)
        return [result["topics"][0]["adjustment"] for result in results]

    assert max(lifts(familiar)) > 0 >= max(lifts(strange))


def test_topics_judged_on_different_documents_are_no_rivals():
    documents = [
        {"text": story["text"], "judgements": {f"half{n // 100}": story["topics"] == ["grain"]}}
        for n, story in enumerate(stories(200))
    ]
    assert not trained(documents).arrays["cohort0.exclusion"].any()
