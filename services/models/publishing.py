"""Turning an artifact into a model's next version, all at once or not at all."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from models_store import models, versions
from models_store.database import Database
from models_store.models import Model
from models_store.tables import new_id
from services.artifact import Artifact, Tables
from services.errors import ConflictError
from services.jobs.ledger import Run
from services.models.catalog import ModelVersion
from services.models.kind import AnyKind
from services.models.storage import write_hidden
from services.scoring.cache import save_tables
from services.store import Store


@dataclass(frozen=True)
class Publisher:
    """Whoever has the turn to add a version to a model."""

    store: Store
    kind: AnyKind
    model_id: str
    locked: Database

    def publish(
        self,
        artifact: Artifact,
        run: Run,
        *,
        activate: bool,
        partial: bool = False,
        tables: Tables | None = None,
    ) -> ModelVersion:
        version_id = new_id()
        with ThreadPoolExecutor(1) as thread:
            writing = thread.submit(write_hidden, self.locked, version_id, self.model_id, artifact)
            # Compiling proves that the version can score, and spares its first request the wait.
            save_tables(self.store, self.kind, version_id, tables or self.kind.compile(artifact))
            writing.result()
        with self.locked.writing() as connection:
            model = models.hold_model(connection, self.model_id)
            if model is None or not versions.bind(connection, version_id, artifact.bound):
                raise ConflictError(
                    f"The {self.kind.name}, or a model that it uses, was deleted meanwhile."
                )
            model = model._replace(last_version=model.last_version + 1)
            if activate:
                model = _activated(model, run.requested_at, partial)
            models.change_model(connection, model.id, **model._asdict())
            versions.publish(connection, version_id, model.last_version, time.time())
            (row,) = versions.list_versions(connection, model.id, model.last_version, 1)
            published = ModelVersion.of(model, row)
            run.succeed(connection, published.model_dump(mode="json"))
        return published


@contextmanager
def publishing(store: Store, kind: AnyKind, name: str) -> Iterator[Publisher]:
    """Wait for the turn, so that each training builds on what the one before it left."""
    model = models.ensure_model(store.database, kind.name, name)
    with versions.writing_versions(store.database, model.id) as locked:
        yield Publisher(store, kind, model.id, locked)


def _activated(model: Model, requested_at: float, partial: bool) -> Model:
    """The model with its last version active, unless a later request has overtaken that.

    Partial trainings add to each other, so one does not overtake another.
    """
    if requested_at < (model.replaced_at if partial else model.changed_at):
        return model
    return model._replace(
        active_version=model.last_version,
        changed_at=max(model.changed_at, requested_at),
        replaced_at=model.replaced_at if partial else requested_at,
    )
