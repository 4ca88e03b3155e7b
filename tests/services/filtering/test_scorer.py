import orjson
import pytest

from services.artifact import ignore_progress
from services.errors import InvalidError, TooLargeError
from services.filtering import explanation
from services.filtering.evaluation import evaluate
from services.filtering.settings import ScoreRequest
from services.linear.logistic import sigmoid
from tests.services.filtering.stories import TELLING, answer, corpus, stories

TEXTS = [story["text"] for story in stories(40, seed=1)]


def test_results_list_the_relevant_topics_by_default(story_scorer):
    request = ScoreRequest(documents=[{"id": 7, "text": "wheat harvest"}, {"text": "word1 word2"}])
    first, second = story_scorer.answer(request)
    assert (first["id"], first["known_terms"]) == ("7", 2)
    assert [(entry["topic"], entry["relevant"]) for entry in first["topics"]] == [("grain", True)]
    assert second == {"id": None, "known_terms": 2, "topics": []}


def test_top_k_topics_and_threshold(story_scorer):
    def listed(**options):
        entries = answer(story_scorer, ["wheat barley word3"], **options)[0]["topics"]
        assert entries == sorted(entries, key=lambda entry: -entry["probability"])
        return [(entry["topic"], entry["relevant"]) for entry in entries]

    assert len(listed(top_k=2)) == 2
    assert listed(top_k=99)[0] == ("grain", True)
    assert listed(topics=["정치", "grain", "정치"]) == [("grain", True), ("정치", False)]
    assert listed(topics=["정치", "grain"], top_k=1) == [("grain", True)]
    assert len(listed(threshold=0)) == len(TELLING)
    assert listed(threshold=1) == []
    with pytest.raises(InvalidError, match=r"no topic 'corn'.*'grain'"):
        listed(topics=["corn"])


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("小麦价格上涨 小麦の価格", "grain"),
        ("ราคาข้าวสาลีสูงขึ้น", "grain"),
        ("국회에서 선거가 끝났다", "정치"),
        ("गेहूँ की कीमतें runs", "health / fitness"),
        ("word1\0word2\u2009wheat\xa0barley \ud83d", "grain"),
    ],
)
def test_every_script_is_read(story_scorer, text, topic):
    assert story_scorer.accept([text])[0].tolist() == [topic == each for each in TELLING]


def test_spelling_and_spacing_that_read_alike_score_alike(story_scorer):
    texts = ["café wheat", "\n CAFÉ\r\nWheat ", "cafe\u0301 ｗｈｅａｔ"]
    first, *others = answer(story_scorer, texts, top_k=3)
    assert others == [first, first]


def test_texts_without_known_words_get_the_base_probability(story_scorer):
    empty, blank, unknown = answer(
        story_scorer, ["", "  ", "zzz"], top_k=3, threshold=0, explain=True
    )
    assert empty == blank
    assert not any(entry["relevant"] for entry in empty["topics"])
    assert answer(story_scorer, [""], threshold=0)[0]["topics"] == []
    assert unknown["known_terms"] == 0
    for entry in unknown["topics"]:
        assert entry["probability"] == pytest.approx(sigmoid(entry["bias"]))


def test_a_score_does_not_depend_on_the_batch(story_scorer):
    texts = [*TEXTS, "", ""] * 30
    alone = [answer(story_scorer, [text], top_k=3)[0] for text in texts[:42]]
    assert answer(story_scorer, texts, top_k=3) == alone * 30
    assert answer(story_scorer, []) == []


def test_explanations_add_up_to_the_probability(story_scorer):
    very_long = " ".join(story["text"] for story in stories(400))
    results = answer(story_scorer, [*TEXTS, very_long, "wheat " * 10_000], top_k=3, explain=True)
    assert orjson.loads(orjson.dumps(results))[0]["topics"][0]["terms"]
    for entry in (entry for result in results for entry in result["topics"]):
        contributions = [term["contribution"] for term in entry["terms"]]
        total = entry["bias"] + entry["adjustment"] + sum(contributions)
        assert entry["probability"] == pytest.approx(sigmoid(total), rel=1e-3)
        assert contributions == sorted(contributions, key=abs, reverse=True)


def test_spans_point_into_the_text_as_sent(story_scorer):
    text = "😀 ﬁne CAFE\u0301, ｃａｆé"
    [entry] = answer(story_scorer, [text], topics=["health / fitness"], explain=True)[0]["topics"]
    strongest = entry["terms"][0]
    assert strongest["term"] == "café"
    assert [text[start:end] for start, end in strongest["spans"]] == ["CAFE\u0301", "ｃａｆé"]


def test_evaluation_counts_only_verdicts(story_scorer):
    documents = [
        {"text": "wheat barley", "topics": ["grain"]},
        {"text": "wheat harvest", "topics": ["corn"]},
        {"text": "word1", "topics": ["grain"]},
        {"text": "word2", "topics": []},
        {"text": "wheat bushels"},
    ]
    figures = evaluate(story_scorer, corpus(documents), ignore_progress)
    expected = {"documents": 4, "micro_f1": 0.5, "lf1": 1, "error": 0.5, "unknown_topics": ["corn"]}
    assert figures.items() >= expected.items()
    with pytest.raises(InvalidError, match="No document is judged"):
        evaluate(story_scorer, corpus(documents[-1:]), ignore_progress)


def test_an_explanation_that_would_not_fit_is_refused(story_scorer, monkeypatch):
    monkeypatch.setattr(explanation, "MAX_MENTIONS", 5)
    assert answer(story_scorer, ["wheat barley"], top_k=1, explain=True)
    with pytest.raises(TooLargeError, match="fewer topics"):
        answer(story_scorer, ["wheat barley"], top_k=2, explain=True)
    with pytest.raises(TooLargeError):
        answer(story_scorer, ["wheat wheat wheat"], top_k=1, explain=True)


@pytest.mark.parametrize(
    ("options", "light"),
    [
        ({"top_k": 1000}, True),
        ({"explain": True, "top_k": 3}, True),
        ({"explain": True, "top_k": 1000}, False),
        ({"explain": True, "topics": list("abcdefghijk")}, False),
        ({"explain": True, "threshold": 0}, False),
    ],
)
def test_explaining_many_topics_is_left_to_a_worker(options, light):
    assert ScoreRequest(documents=[{"text": "wheat"}], **options).is_light() == light


def test_an_explanation_does_not_depend_on_the_batch(story_scorer):
    texts = [*TEXTS[:5], "", "ﬁne “wheat” wheat 국회에서 선거", "", "barley"]
    alone = [answer(story_scorer, [text], top_k=2, explain=True)[0] for text in texts]
    assert answer(story_scorer, texts, top_k=2, explain=True) == alone
