"""Fusions with hosted sources. Each carries a copy of its hosts, and so stands alone."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from services.artifact import Artifact, Tables, prefixed, require, within
from services.documents import is_blank
from services.fusion import tables
from services.fusion.outputs import Outputs
from services.fusion.scorer import Scorer
from services.fusion.settings import Binding, Item
from services.hosting.hosts import HOST_KINDS, Host
from services.items.reading import Registered, is_reference, unknown_ids
from services.models.archive import as_tensors, from_tensors
from services.models.catalog import find_versions
from services.models.kind import kind_named
from services.models.storage import read_artifact
from services.scoring.cache import load_tables
from services.store import Store

_ITEMS_A_STEP = 5000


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


def compile_tables(artifact: Artifact) -> Tables:
    header, arrays = tables.compile_tables(artifact)
    hosts, compiled = {}, {}
    for source, number in artifact.details.get("hosts", {}).items():
        require(source in header["sources"], "a hosted source is not among its sources")
        kind, _, subject = Binding.model_validate(artifact.settings["hosted"][source]).target
        if (kind, number) not in compiled:
            host = from_tensors(within(f"host{number}", artifact.arrays))
            compiled[kind, number] = HOST_KINDS[kind].compile(host)
            arrays |= prefixed(f"host{number}", compiled[kind, number].arrays)
        hosts[source] = kind, subject, number, compiled[kind, number].header
    require(len({number for _, number in compiled}) == len(compiled), "a host is of two kinds")
    return Tables(header | {"hosts": hosts}, arrays)


class HostingScorer(Scorer):
    def __init__(self, tables: Tables) -> None:
        super().__init__(tables)
        self._known = frozenset(self.sources)
        self._hosts = {}
        for source, (kind, subject, number, header) in tables.header["hosts"].items():
            scorer = HOST_KINDS[kind].load(Tables(header, within(f"host{number}", tables.arrays)))
            self._hosts[source] = Host(HOST_KINDS[kind], scorer, subject)

    def read(self, items: Sequence[Item]) -> Outputs:
        ready = [
            item if type(item.get("outputs")) is dict else self._after_look_up(item)
            for item in items
        ]
        return super().read([*with_hosted_outputs(ready, self._hosts)] if self._hosts else ready)

    def _after_look_up(self, item: Item) -> Item:
        """A reference that is still one was not found, and only a host can make up for that."""
        if is_reference(item) and (not self._hosts or is_blank(item.get("text"))):
            raise unknown_ids([str(item["id"])])
        outputs = item.get("outputs")
        if not isinstance(outputs, Registered):
            return item
        known = {name: outputs[name] for name in outputs if name in self._known}
        return {**item, "outputs": known}


def with_hosted_outputs(items: Iterable[Item], hosts: Mapping[str, Host]) -> Iterator[Item]:
    """Have each host answer for the items that have a text."""
    items = iter(items)
    while step := [item.copy() for item in islice(items, _ITEMS_A_STEP)]:
        readable = [item for item in step if not is_blank(item.get("text"))]
        texts = [str(item["text"]) for item in readable]
        for source, host in hosts.items() if texts else ():
            for item, output in zip(readable, host.outputs(texts), strict=True):
                item["outputs"] = (item.get("outputs") or {}) | {source: output}
        yield from step
