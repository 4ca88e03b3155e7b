import pytest
from sqlalchemy import func, select

from models_store import tables
from services.demo.tickets import demo_corpus
from services.errors import ConflictError, NotFoundError
from services.jobs.ledger import Run, cancel_job, find_job, record_job
from services.models import catalog
from services.models.kind import kind_named
from services.models.training import train_model
from services.processes.housekeeping import sweep

FILTERS = kind_named("filter")


def train(store, run=None, **settings):
    return train_model(store, FILTERS, "shop", settings, data=demo_corpus(), run=run)


def rows(store):
    counted = (tables.models, tables.versions, tables.hypotheses, tables.chunks)
    with store.database.reading() as connection:
        return [connection.scalar(select(func.count()).select_from(table)) for table in counted]


def test_a_later_request_overtakes_an_earlier_one_unless_both_are_partial(store):
    early, partial_early = Run(), Run()
    assert train(store).active
    assert not train(store, early).active
    assert not train(store, partial_early, topics=["bug"]).active
    early, partial_early = Run(), Run()
    assert train(store, topics=["bug"]).active
    assert train(store, partial_early, topics=["refund"]).active
    assert not train(store, early).active


def test_a_job_publishes_once_and_not_at_all_if_cancelled(store):
    twice, cancelled = (record_job(store, "train", "filters/shop", {}).id for _ in range(2))
    train(store, Run(job_id=twice))
    published = rows(store)
    cancel_job(store, cancelled)
    for job_id in (twice, cancelled):
        with pytest.raises(ConflictError):
            train(store, Run(job_id=job_id))
    assert find_job(store, twice).result["version"] == 1
    assert list(catalog.find_versions(store, FILTERS, "shop").ids) == [1]
    sweep(store)
    assert rows(store) == published


def test_a_model_deleted_during_its_training_stays_deleted_and_is_swept(store):
    train(store)

    def delete_once(_share, once=iter([True])):  # noqa: B008
        if next(once, False):
            catalog.delete_model(store, FILTERS, "shop")

    with pytest.raises(ConflictError, match="deleted"):
        train(store, Run(delete_once))
    with pytest.raises(NotFoundError):
        catalog.find_versions(store, FILTERS, "shop")
    sweep(store)
    assert rows(store) == [0, 0, 0, 0]
