"""How the labels of one document change.

A record's annotations hold `topics`, `judgements` and `labels`. Under `overruled` they hold, in
the same form, a list of the values that corrections have replaced, so that an old file cannot
bring one back.
"""

from collections.abc import Container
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


def merge(stored: Json, sent: Json, exhaustive: Container[str]) -> Merged:
    """Take the labels of an upload. What it leaves out stays."""
    current, overruled = _slots(stored), _slots(stored.get("overruled", {}))
    changed = outdated = False
    for slot, value in _slots(sent).items():
        if _same(current.get(slot), value):
            continue
        if any(_same(old, value) for old in overruled.get(slot, ())):
            outdated = True
            continue
        field, topic = slot
        if slot in current:
            changed = True
        elif field == "judgements" and topic in exhaustive and "topics" in stored:
            changed |= value != (topic in stored["topics"])
        current[slot] = value
    return Merged(_annotations(current, overruled), changed, outdated)


def presume(sent: Json, stored: Json, presumed: Json) -> Json:
    """An upload's labels, with the presumed ones where neither it nor the store has any."""
    known = _slots(stored)
    unknown = {slot: value for slot, value in _slots(presumed).items() if slot not in known}
    return _nest(unknown | _slots(sent))


def correct(stored: Json, corrections: dict[Slot, Any]) -> Json:
    """Set labels, or with None remove them."""
    current, overruled = _slots(stored), _slots(stored.get("overruled", {}))
    for slot, value in corrections.items():
        if slot in current and not _same(current[slot], value):
            others = [old for old in overruled.get(slot, ()) if not _same(old, current[slot])]
            overruled[slot] = [*others, current[slot]]
        if value is None:
            current.pop(slot, None)
        else:
            current[slot] = list(dict.fromkeys(value)) if slot == TOPICS else value
    return _annotations(current, overruled)


def _slots(annotations: Json) -> dict[Slot, Any]:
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
            nested[field] = value
        else:
            nested.setdefault(field, {})[key] = value
    return nested


def _same(one: Any, other: Any) -> bool:
    both_lists = isinstance(one, list) and isinstance(other, list)
    return set(one) == set(other) if both_lists else bool(one == other)
