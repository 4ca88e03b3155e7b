"""Training a model's next version."""

from contextlib import suppress
from typing import Any

from services.artifact import Artifact, stage
from services.errors import NotFoundError
from services.jobs.ledger import Job, Run, record_job
from services.models.catalog import ModelVersion, describe_model, find_versions
from services.models.kind import AnyKind, kind_named
from services.models.publishing import publishing
from services.models.storage import read_artifact
from services.schema import Json
from services.store import Store

_SHARE_OF_LEARNING = 0.9


def record_training(store: Store, kind: AnyKind, name: str, given: Json, activate: bool) -> Job:
    kind.check_training(store, name, settings_for(store, kind, name, given))
    arguments = {"kind": kind.name, "name": name, "settings": given, "activate": activate}
    return record_job(store, "train", kind.path(name), arguments)


def settings_for(store: Store, kind: AnyKind, name: str, given: Json) -> Any:
    """The settings that were given, over those of the active version."""
    inherited: Json = {}
    with suppress(NotFoundError):
        inherited = describe_model(store, kind, name, None).settings
    lasting = kind.settings.model_fields.keys() - {kind.partial_setting}
    return kind.settings.model_validate(
        {key: value for key, value in inherited.items() if key in lasting} | given
    )


def train_model(
    store: Store,
    kind: AnyKind,
    name: str,
    given: Json,
    *,
    data: object = None,
    activate: bool = True,
    run: Run | None = None,
) -> ModelVersion:
    """Train on `data`, or else on what the settings name in the store."""
    run = run or Run()
    with publishing(store, kind, name) as publisher:
        settings = settings_for(store, kind, name, given)
        partial = bool(kind.partial_setting and getattr(settings, kind.partial_setting))
        artifact = kind.train(
            kind.training_data(store, name, settings) if data is None else data,
            settings,
            _active_artifact(store, kind, name) if partial else None,
            stage(run.progress, 0, _SHARE_OF_LEARNING),
        )
        return publisher.publish(artifact, run, activate=activate, partial=partial)


def training_task(
    store: Store, run: Run, *, kind: str, name: str, settings: Json, activate: bool
) -> None:
    train_model(store, kind_named(kind), name, settings, activate=activate, run=run)


def _active_artifact(store: Store, kind: AnyKind, name: str) -> Artifact | None:
    try:
        return read_artifact(store, find_versions(store, kind, name).pick(None).id)
    except NotFoundError:
        return None
