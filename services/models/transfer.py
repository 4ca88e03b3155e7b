"""Moving a version between stores, as a file."""

from pathlib import Path

from services.artifact import Artifact, Tables, require
from services.config import MEGABYTE
from services.errors import InvalidError
from services.jobs.ledger import Run
from services.models.catalog import ModelVersion, find_versions
from services.models.kind import AnyKind
from services.models.publishing import publishing
from services.models.storage import read_artifact
from services.store import Store


def export_model(
    store: Store, kind: AnyKind, name: str, number: int | None, format: str, path: Path
) -> None:
    if format not in kind.export_formats:
        raise InvalidError(f"format: a {kind.name} exports as {' or '.join(kind.export_formats)}.")
    version = find_versions(store, kind, name).pick(number)
    kind.write_model(read_artifact(store, version.id), format, path)


def import_model(
    store: Store, kind: AnyKind, name: str, path: Path, activate: bool = True
) -> ModelVersion:
    """Add the model in a file as the next version."""
    run = Run()
    artifact = kind.read_model(path, store.config.max_upload_mb * MEGABYTE)
    tables = _checked_tables(kind, artifact)
    with publishing(store, kind, name) as publisher:
        return publisher.publish(artifact, run, activate=activate, tables=tables)


def _checked_tables(kind: AnyKind, artifact: Artifact) -> Tables:
    """`compile` checks what kernels rely on; JSON of the wrong shape shows in ordinary ways."""
    require(isinstance(artifact.settings.get("method"), str), "it names no method")
    try:
        tables = kind.compile(artifact)
        kind.load(tables)
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError):
        require(False, "its parts do not fit together")
    return tables
