"""Items in the one form in which they are kept, and merging two reports on one item."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from services.documents import is_blank
from services.errors import InvalidError
from services.fusion.lookup import Lookup
from services.fusion.settings import Item, are_probabilities, faulty_output
from services.schema import MAX_ID_LENGTH, Id, Label, as_label

_ID, _LABEL = TypeAdapter[str](Id), TypeAdapter[str](Label)


class Tidier:
    """Spells names one way, checks probabilities, and leaves out whatever is blank."""

    def __init__(self, read_class: Callable[[Any], Any] = as_label) -> None:
        self._names = Lookup(_name)
        self._classes = Lookup(lambda value: "" if is_blank(value) else _name(read_class(value)))

    def __call__(self, item: Mapping[str, Any]) -> Item:
        names, classes = self._names, self._classes
        outputs: dict[str, Any] = {}
        for source, output in (item.get("outputs") or {}).items():
            try:
                if type(output) is str:
                    if name := classes[output]:
                        outputs[names[source]] = name
                elif output and type(output) is dict:
                    if not are_probabilities(sum(output.values()), min(output.values())):
                        raise faulty_output(source)
                    outputs[names[source]] = {
                        classes[name] or names[name]: float(share) for name, share in output.items()
                    }
                elif output not in (None, {}):
                    outputs[names[source]] = classes[output]
            except (TypeError, OverflowError):
                raise faulty_output(source) from None
        tidy: Item = {"outputs": outputs}
        label = item.get("label")
        if name := _name(label) if isinstance(label, dict | list) else classes[label]:
            tidy["label"] = name
        if not is_blank(key := item.get("id")):
            is_plain = type(key) is str and key.isascii() and len(key) <= MAX_ID_LENGTH
            tidy["id"] = key if is_plain else _checked(_ID, key, "An id")
        if not is_blank(text := item.get("text")):
            tidy["text"] = str(text)
        return tidy


def tidied(items: Iterable[Item]) -> Iterator[Item]:
    """Tidy a request's items, and say which one is at fault."""
    tidy = Tidier()
    for position, item in enumerate(items):
        try:
            yield tidy(item)
        except InvalidError as fault:
            raise InvalidError(f"items.{position}: {fault}") from None


def merged(earlier: Item, later: Item) -> Item:
    """Of tidy items, so that silence erases nothing."""
    return earlier | later | {"outputs": (earlier["outputs"] or {}) | (later["outputs"] or {})}


def _name(value: object) -> str:
    return _checked(_LABEL, value, "A source or class")


def _checked(adapter: TypeAdapter[str], value: object, what: str) -> str:
    try:
        return adapter.validate_python(value)
    except ValidationError:
        raise InvalidError(f"{what} must be text of 1 to {MAX_ID_LENGTH} characters.") from None
