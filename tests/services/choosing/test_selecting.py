import pytest

from services.choosing.selecting import record_selection, select
from services.datasets.reading import describe_dataset, read_corpus
from services.datasets.uploads import add_documents
from services.demo.tickets import demo_documents
from services.documents import Document
from services.errors import ConflictError, NotFoundError
from services.jobs.ledger import Run, cancel_job
from services.selection.settings import SelectRequest

REQUEST = SelectRequest(topic="bug", into="few", size=20, strategy="random")


def test_a_dataset_that_appears_during_the_job_is_left_alone(store):
    add_documents(store, "all", demo_documents())
    run = Run(lambda _share: add_documents(store, "few", [Document(text="mine")]))
    with pytest.raises(ConflictError, match="exists"):
        select(store, "all", REQUEST, run)
    assert read_corpus(store, "few").texts == ["mine"]


def test_a_cancelled_job_writes_nothing(store):
    add_documents(store, "all", demo_documents())
    job = cancel_job(store, record_selection(store, "all", REQUEST).id)
    with pytest.raises(ConflictError, match="ended"):
        select(store, "all", REQUEST, Run(job_id=job.id))
    with pytest.raises(NotFoundError):
        describe_dataset(store, "few")


def test_verdicts_survive_when_no_chosen_list_names_the_topic(store):
    documents = [Document(text=f"calm {number}", topics=[]) for number in range(9)]
    documents += [Document(text=f"crash {number}", judgements={"bug": True}) for number in range(9)]
    add_documents(store, "all", [*documents, Document(text="", topics=["bug"])])
    select(store, "all", REQUEST, Run())
    corpus = read_corpus(store, "few")
    assert (corpus.verdicts("bug").tolist(), corpus.picked) == ([-1] * 9 + [1] * 9, {"bug"})
