"""Stored versions for the routes that report on them."""

from functools import lru_cache

from services.artifact import Artifact
from services.models.catalog import find_versions
from services.models.kind import AnyKind
from services.models.storage import read_artifact
from services.store import Store

# People look at one model, or compare two, through many calls. Versions never change.
_recent_artifact = lru_cache(maxsize=2)(read_artifact)


def inspect_model(store: Store, kind: AnyKind, name: str, number: int | None) -> Artifact:
    return _recent_artifact(store, find_versions(store, kind, name).pick(number).id)
