"""Measuring a stored version on other data."""

import numpy as np

from services.artifact import Progress
from services.jobs.ledger import Job, Run, record_job
from services.models.catalog import find_versions
from services.models.kind import AnyKind, Evaluation, kind_named
from services.models.storage import read_artifact
from services.schema import Json
from services.scoring.cache import load_tables
from services.store import Store


def record_evaluation(store: Store, kind: AnyKind, name: str, evaluation: Evaluation) -> Job:
    version = find_versions(store, kind, name).pick(evaluation.version)
    kind.check_evaluation(store, evaluation)
    wanted = evaluation.model_dump(mode="json") | {"version": version.number}
    arguments = {"kind": kind.name, "name": name, "evaluation": wanted}
    return record_job(store, "evaluate", kind.path(name), arguments)


def evaluate_model(
    store: Store, kind: AnyKind, name: str, number: int | None, data: object, progress: Progress
) -> Json:
    version = find_versions(store, kind, name).pick(number)
    scorer = kind.load(load_tables(store, kind, version.id).tables)
    arrays = read_artifact(store, version.id, only={"fingerprints"}).arrays
    overlap = kind.overlap(data, arrays.get("fingerprints", np.empty(0, dtype=np.uint64)))
    metrics = kind.evaluate(scorer, data, progress)
    return {"model": name, "version": version.number} | overlap | metrics


def evaluation_task(store: Store, run: Run, *, kind: str, name: str, evaluation: Json) -> None:
    of_kind = kind_named(kind)
    wanted = of_kind.evaluation.model_validate(evaluation)
    data = of_kind.evaluation_data(store, name, wanted)
    result = evaluate_model(store, of_kind, name, wanted.version, data, run.progress)
    with store.database.writing() as connection:
        run.succeed(connection, result)
