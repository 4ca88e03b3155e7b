"""Binding a fusion to its hosts. It carries a copy of each, and so stands alone."""

from collections.abc import Mapping
from dataclasses import replace

from services.artifact import Artifact, prefixed
from services.fusion.settings import Binding
from services.hosting.hosts import HOST_KINDS, Host
from services.models.archive import as_tensors
from services.models.catalog import find_versions
from services.models.kind import kind_named
from services.models.storage import read_artifact
from services.scoring.cache import load_tables
from services.store import Store


def pin(store: Store, bindings: Mapping[str, Binding]) -> dict[str, tuple[Binding, str]]:
    """Each source's binding with its version fixed, and the id of that version."""
    pinned = {}
    for source, binding in bindings.items():
        kind, name, _ = binding.target
        version = find_versions(store, kind_named(kind), name).pick(binding.version)
        pinned[source] = binding.model_copy(update={"version": version.number}), version.id
    return pinned


class BoundHosts:
    """The stored versions that a training builds on."""

    def __init__(self, store: Store, bindings: Mapping[str, Binding]) -> None:
        self._pinned = pin(store, bindings)
        ids = dict.fromkeys(version_id for _, version_id in self._pinned.values())
        self._artifacts = {version_id: read_artifact(store, version_id) for version_id in ids}
        self.hosts: dict[str, Host] = {}
        for source, (binding, version_id) in self._pinned.items():
            kind, _, subject = binding.target
            scorer = HOST_KINDS[kind].load(load_tables(store, kind_named(kind), version_id).tables)
            self.hosts[source] = Host(
                HOST_KINDS[kind], scorer, subject, self._artifacts[version_id]
            )

    def embed(self, artifact: Artifact) -> Artifact:
        ids, arrays = list(self._artifacts), dict(artifact.arrays)
        for number, host in enumerate(self._artifacts.values()):
            arrays |= prefixed(f"host{number}", as_tensors(host))
        pinned = self._pinned.items()
        hosted = {source: binding.model_dump(exclude_none=True) for source, (binding, _) in pinned}
        places = {source: ids.index(version_id) for source, (_, version_id) in pinned}
        return replace(
            artifact,
            settings=artifact.settings | {"hosted": hosted},
            details=artifact.details | {"hosts": places},
            arrays=arrays,
            bound=ids,
        )
