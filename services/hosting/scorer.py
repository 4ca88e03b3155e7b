"""Fusing items that were looked up in the store, or that hosted sources have yet to read."""

from collections.abc import Sequence

from services.artifact import Tables, within
from services.documents import is_blank
from services.fusion.outputs import Outputs
from services.fusion.scorer import Scorer
from services.fusion.settings import Item
from services.hosting.hosts import HOST_KINDS, Host, with_hosted_outputs
from services.items.reading import Registered, is_reference, unknown_ids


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
