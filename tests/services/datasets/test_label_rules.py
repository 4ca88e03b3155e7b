import pytest

from services.corpus import IRRELEVANT, RELEVANT, UNJUDGED
from services.datasets import editing, reading
from services.datasets.editing import Correction, Judgement, TopicChange
from services.datasets.reading import DocumentQuery
from services.datasets.tally import Tally
from services.datasets.uploads import add_documents
from services.documents import Document
from services.errors import ConflictError, InvalidError, NotFoundError


@pytest.fixture
def dataset(store):
    class Dataset:
        def upload(self, *documents, **options):
            return add_documents(store, "d", map(Document.model_validate, documents), **options)

        def edit(self, *edits):
            return editing.correct_documents(store, "d", edits)

        def change(self, **change):
            return editing.change_topic(store, "d", TopicChange(**change))

        def documents(self, **query):
            return reading.list_documents(store, "d", DocumentQuery(**query))[0]

        def verdicts(self, topic):
            return reading.read_corpus(store, "d").verdicts(topic).tolist()

    dataset = Dataset()
    yield dataset
    recount = Tally({})
    for document in dataset.documents():
        recount.count(document.model_dump(exclude_none=True))
    described = reading.describe_dataset(store, "d")
    assert (described.topics, described.tasks) == (recount.topics, recount.tasks)
    assert described.unjudged == recount.unlabelled


WHEAT = {"id": "a", "text": "wheat rose", "topics": ["wheat"]}
NOTHING = {"id": "b", "text": "it rained", "topics": []}
UNSEEN = {"id": "c", "text": "corn fell"}


def test_an_unjudged_document_is_no_negative(dataset):
    receipt = dataset.upload(WHEAT, NOTHING, UNSEEN)
    assert (receipt.added, receipt.unjudged, receipt.new_topics) == (3, 1, ["wheat"])
    assert dataset.verdicts("wheat") == [RELEVANT, IRRELEVANT, UNJUDGED]


def test_only_its_own_verdicts_count_for_an_open_topic(dataset):
    dataset.upload(WHEAT, NOTHING, UNSEEN)
    dataset.edit(Judgement(id="c", topic="corn", relevant=True))
    assert dataset.verdicts("corn") == [UNJUDGED, UNJUDGED, RELEVANT]
    assert dataset.verdicts("wheat") == [RELEVANT, IRRELEVANT, UNJUDGED]


def test_a_judgement_overrides_topics_until_it_is_withdrawn(dataset):
    dataset.upload(WHEAT)
    dataset.edit(Judgement(id="a", topic="wheat", relevant=False))
    dataset.upload(WHEAT)
    assert dataset.verdicts("wheat") == [IRRELEVANT]
    dataset.edit(Judgement(id="a", topic="wheat", relevant=None))
    assert dataset.verdicts("wheat") == [RELEVANT]


def test_sending_an_id_again_updates_only_what_is_sent(dataset):
    dataset.upload(WHEAT | {"labels": {"tone": "calm"}, "source": "wire"})
    receipt = dataset.upload({"id": "a", "text": "", "labels": {"tone": " "}, "source": ""})
    assert (receipt.updated, receipt.unchanged) == (0, 1)
    receipt = dataset.upload(WHEAT | {"topics": ["grain"], "year": 1987})
    assert (receipt.updated, receipt.changed_labels, receipt.total) == (1, 1, 1)
    (document,) = dataset.documents()
    assert (document.text, document.topics) == ("wheat rose", ["grain"])
    assert (document.labels, document.metadata) == (
        {"tone": "calm"},
        {"source": "wire", "year": 1987},
    )


def test_corrections_outlast_the_same_upload(dataset):
    original = WHEAT | {"labels": {"tone": "calm"}, "judgements": {"corn": True}}
    dataset.upload(original)
    dataset.edit(
        Correction(id="a", topics=["grain"], labels={"tone": None}),
        Judgement(id="a", topic="corn", relevant=False),
    )
    receipt = dataset.upload(original)
    (document,) = dataset.documents()
    assert (document.topics, document.labels, document.judgements) == (
        ["grain"],
        {},
        {"corn": False},
    )
    assert "corrections stay" in receipt.warnings[0]
    dataset.upload(WHEAT | {"topics": ["rice"]})
    assert dataset.documents()[0].topics == ["rice"]
    dataset.edit(Correction(id="a", topics=["oats"]))
    for outdated in (["wheat"], ["rice"]):
        dataset.upload(WHEAT | {"topics": outdated})
        assert dataset.documents()[0].topics == ["oats"]


def test_a_judgement_that_contradicts_the_topics_counts_as_a_change(dataset):
    dataset.upload(WHEAT, NOTHING)
    verdict = {"judgements": {"wheat": False}}
    assert dataset.upload(WHEAT | verdict, NOTHING | verdict).changed_labels == 1


def test_another_text_under_a_known_id_needs_replace(dataset):
    dataset.upload(WHEAT)
    with pytest.raises(ConflictError, match="replace=true"):
        dataset.upload(UNSEEN, WHEAT | {"text": "other"})
    assert [document.id for document in dataset.documents()] == ["a"]
    dataset.upload({"id": "a", "text": "other"}, replace=True)
    assert [(each.text, each.topics) for each in dataset.documents()] == [("other", ["wheat"])]


def test_an_id_twice_refuses_the_whole_upload(dataset):
    dataset.upload(NOTHING)
    with pytest.raises(InvalidError, match="twice"):
        dataset.upload(WHEAT, UNSEEN, WHEAT)
    assert len(dataset.documents()) == 1


def test_repeated_rows_are_kept_and_a_second_upload_adds_nothing(dataset):
    rows = [{"text": "same"}, {"text": "same"}, {"text": "other"}]
    assert dataset.upload(*rows).added == 3
    assert dataset.upload(*rows).added == 0


def test_numbers_and_booleans_are_read_as_text(dataset):
    dataset.upload({"id": 7.0, "text": "x", "topics": [1, 1.0, True, " spam "]})
    assert [(each.id, each.topics) for each in dataset.documents()] == [
        ("7", ["1", "true", "spam"])
    ]


def test_warnings_name_topics_that_change_what_older_documents_mean(dataset):
    dataset.upload(WHEAT)
    warnings = dataset.upload(UNSEEN | {"topics": ["Wheat"]}).warnings
    assert "irrelevant to 'Wheat'" in warnings[0]
    assert "letter case" in warnings[1]


def test_an_unknown_id_refuses_every_judgement(dataset):
    dataset.upload(WHEAT)
    with pytest.raises(NotFoundError, match="'z'"):
        dataset.edit(*(Judgement(id=key, topic="corn", relevant=True) for key in "az"))
    assert dataset.documents()[0].judgements == {}


def test_merging_keeps_what_was_relevant_to_either_topic(dataset):
    corn = UNSEEN | {"topics": ["corn"], "judgements": {"wheat": False}}
    dataset.upload(WHEAT, NOTHING, corn)
    assert dataset.change(topic="wheat", rename_to="corn").topics == {"corn": 2}
    dataset.upload(WHEAT, NOTHING, corn)
    assert dataset.verdicts("corn") == [RELEVANT, IRRELEVANT, RELEVANT]


def test_opening_a_topic_frees_the_documents_that_never_named_it(dataset):
    dataset.upload(WHEAT, NOTHING)
    assert dataset.change(topic="wheat", open=True).open_topics == ["wheat"]
    assert dataset.verdicts("wheat") == [RELEVANT, UNJUDGED]


def test_listing_by_topic_and_by_being_judged(dataset, store):
    dataset.upload(WHEAT, NOTHING, UNSEEN)

    def ids(**query):
        return "".join(document.id for document in dataset.documents(**query))

    assert [ids(topic="wheat"), ids(judged=True), ids(judged=False)] == ["a", "ab", "c"]
    assert [ids(topic="wheat", judged=False), ids(topic="new", judged=False)] == ["c", "abc"]
    assert ids(id=["c", "a", "z"]) == "ac"
    assert editing.delete_documents(store, "d", ["a"]).total == 2
    assert ids() == "bc"
