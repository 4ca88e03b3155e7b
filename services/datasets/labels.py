"""How the labels of one document change.

A record's annotations hold `topics`, `judgements` and `labels`. Under `overruled` they hold, in
the same form, what corrections have replaced, so that an old file cannot bring it back.
"""

from typing import Any, NamedTuple

from services.documents import Document
from services.schema import Json

Slot = tuple[str, str]
"""One label that can be set on its own: the topics list, a judgement, or a task's class."""

TOPICS: Slot = ("topics", "")


class Merged(NamedTuple):
    annotations: Json
    changed: bool
    """Whether a label that was there has another value now."""
    outdated: bool
    """Whether a label was ignored because it has since been corrected."""


def annotations_of(document: Document) -> Json:
    annotations: Json = {}
    if document.topics is not None:
        annotations["topics"] = list(dict.fromkeys(document.topics))
    if document.judgements:
        annotations["judgements"] = document.judgements
    if document.labels:
        annotations["labels"] = document.labels
    return annotations


def merge(stored: Json, sent: Json) -> Merged:
    """Take the labels of an upload. What it leaves out stays."""
    current, overruled = slots_of(stored), slots_of(stored.get("overruled", {}))
    changed = outdated = False
    for slot, value in slots_of(sent).items():
        if _same(current.get(slot), value):
            continue
        if _same(overruled.get(slot), value):
            outdated = True
            continue
        changed |= slot in current
        current[slot] = value
    return Merged(_annotations(current, overruled), changed, outdated)


def correct(stored: Json, corrections: dict[Slot, Any]) -> Json:
    """Set labels, or with None remove them."""
    current, overruled = slots_of(stored), slots_of(stored.get("overruled", {}))
    for slot, value in corrections.items():
        if slot in current and not _same(current[slot], value):
            overruled.setdefault(slot, current[slot])
        if value is None:
            current.pop(slot, None)
        else:
            current[slot] = value
    return _annotations(current, overruled)


def slots_of(annotations: Json) -> dict[Slot, Any]:
    slots = {TOPICS: annotations["topics"]} if "topics" in annotations else {}
    for field in ("judgements", "labels"):
        slots |= {(field, key): value for key, value in annotations.get(field, {}).items()}
    return slots


def _annotations(current: dict[Slot, Any], overruled: dict[Slot, Any]) -> Json:
    return _nest(current) | ({"overruled": _nest(overruled)} if overruled else {})


def _nest(slots: dict[Slot, Any]) -> Json:
    nested: Json = {}
    for (field, key), value in slots.items():
        if field == "topics":
            nested[field] = list(dict.fromkeys(value))
        else:
            nested.setdefault(field, {})[key] = value
    return nested


def _same(one: Any, other: Any) -> bool:
    both_lists = isinstance(one, list) and isinstance(other, list)
    return set(one) == set(other) if both_lists else bool(one == other)
