"""Which models and versions there are: listing, rollback and deletion."""

import time
from datetime import datetime
from typing import NamedTuple, Self

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from models_store import models, versions
from models_store.models import Model
from services.errors import ConflictError, NotFoundError, listed
from services.jobs.ledger import cancel_jobs_of
from services.models.kind import AnyKind
from services.paging import Page
from services.schema import Json
from services.store import Store


class ModelVersion(BaseModel):
    """One immutable version of a model."""

    name: str
    version: int
    active: bool
    method: str
    settings: Json
    metrics: Json = Field(description="Measured on data that was held out from training.")
    warnings: list[str]
    created_at: datetime

    @classmethod
    def of(cls, model: Model, version: versions.Version) -> Self:
        return cls.model_validate(
            version._asdict()
            | {
                "name": model.name,
                "version": version.number,
                "active": version.number == model.active_version,
                "method": version.settings["method"],
            }
        )


class VersionRef(NamedTuple):
    number: int
    id: str


class Versions(NamedTuple):
    """The versions of one model, as of one moment."""

    title: str
    active: int | None
    ids: dict[int, str]

    def pick(self, number: int | None) -> VersionRef:
        """The version asked for, or else the active one."""
        number = number or self.active
        if number is None:
            raise NotFoundError(f"The {self.title} has no active version. Activate or name one.")
        if number not in self.ids:
            known = listed(sorted(self.ids, reverse=True))
            raise NotFoundError(f"The {self.title} has no version {number}. It has: {known}.")
        return VersionRef(number, self.ids[number])


def find_versions(store: Store, kind: AnyKind, name: str) -> Versions:
    with store.database.reading() as connection:
        return _versions(connection, _trained(connection, kind, name))


def describe_model(store: Store, kind: AnyKind, name: str, number: int | None) -> ModelVersion:
    with store.database.reading() as connection:
        return _describe(connection, _trained(connection, kind, name), number)


def list_models(store: Store, kind: AnyKind, page: Page) -> tuple[list[ModelVersion], str | None]:
    with store.database.reading() as connection:
        found = models.list_models(connection, kind.name, page.cursor, page.limit + 1)
        described = (_describe(connection, model, None) for model in found)
        return page.cut(described, lambda model: model.name)


def list_versions(
    store: Store, kind: AnyKind, name: str, page: Page
) -> tuple[list[ModelVersion], str | None]:
    with store.database.reading() as connection:
        model = _trained(connection, kind, name)
        found = versions.list_versions(connection, model.id, page.number(0) + 1, page.limit + 1)
    return page.cut((ModelVersion.of(model, row) for row in found), lambda row: row.version)


def activate(store: Store, kind: AnyKind, name: str, number: int) -> ModelVersion:
    with store.database.writing() as connection:
        model = _held(connection, kind, name)
        described = _describe(connection, model._replace(active_version=number), number)
        now = time.time()
        models.change_model(
            connection, model.id, active_version=number, changed_at=now, replaced_at=now
        )
    return described


def delete_version(store: Store, kind: AnyKind, name: str, number: int) -> None:
    with store.database.writing() as connection:
        model = _held(connection, kind, name)
        known = _versions(connection, model)
        version = known.pick(number)
        if number == model.active_version or len(known.ids) == 1:
            raise ConflictError(
                f"Version {number} is the active or only one. Activate another, or delete the "
                f"whole {kind.name}."
            )
        _hide(connection, [version.id])


def delete_model(store: Store, kind: AnyKind, name: str) -> None:
    with store.database.writing() as connection:
        model = models.find_model(connection, kind.name, name)
        ids: list[str] = []
        if model and models.hold_model(connection, model.id):
            ids = list(versions.version_ids(connection, model.id).values())
            _hide(connection, ids)
            models.change_model(connection, model.id, name=None)
        cancelled = cancel_jobs_of(connection, kind.path(name))
    if not (kind.forget(store, name) or ids or cancelled):
        raise _missing(kind, name)


def _hide(connection: Connection, version_ids: list[str]) -> None:
    if dependants := versions.hide(connection, version_ids):
        kind, name, number = dependants[0]
        raise ConflictError(f"Version {number} of the {kind} {name!r} uses it. Delete that first.")


def _describe(connection: Connection, model: Model, number: int | None) -> ModelVersion:
    known = _versions(connection, model)
    version = known.pick(number or known.active or max(known.ids))
    (row,) = versions.list_versions(connection, model.id, version.number, 1)
    return ModelVersion.of(model, row)


def _versions(connection: Connection, model: Model) -> Versions:
    ids = versions.version_ids(connection, model.id)
    return Versions(f"{model.kind} {model.name!r}", model.active_version, ids)


def _trained(connection: Connection, kind: AnyKind, name: str) -> Model:
    model = models.find_model(connection, kind.name, name)
    if model is None or not model.last_version:
        raise _missing(kind, name)
    return model


def _held(connection: Connection, kind: AnyKind, name: str) -> Model:
    if model := models.hold_model(connection, _trained(connection, kind, name).id):
        return model
    raise _missing(kind, name)


def _missing(kind: AnyKind, name: str) -> NotFoundError:
    return NotFoundError(f"There is no trained {kind.name} {name!r}. Train or import it first.")
