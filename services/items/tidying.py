"""Items in the one form in which they are kept, and merging two reports on one item."""

from collections.abc import Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from services.documents import is_blank
from services.errors import InvalidError
from services.fusion.lookup import Lookup
from services.fusion.settings import Item, check_probabilities
from services.schema import MAX_ID_LENGTH, Id, Label

_ID, _LABEL = TypeAdapter[str](Id), TypeAdapter[str](Label)


class Tidier:
    """Spells names one way, checks probabilities, and leaves out whatever is blank."""

    def __init__(self) -> None:
        self._names = Lookup(_name)

    def __call__(self, item: Mapping[str, Any]) -> Item:
        names = self._names
        outputs: dict[str, Any] = {}
        try:
            for source, output in (item.get("outputs") or {}).items():
                if output and type(output) is dict:
                    check_probabilities(source, output)
                    outputs[names[source]] = {names[name]: p for name, p in output.items()}
                elif output != {} and not is_blank(output):
                    outputs[names[source]] = names[output]
            tidy: Item = {"outputs": outputs}
            if not is_blank(item.get("label")):
                tidy["label"] = names[item["label"]]
        except TypeError:
            raise InvalidError(
                "A class must be text or a number, and a probability a number."
            ) from None
        if not is_blank(item.get("id")):
            tidy["id"] = _checked(_ID, item["id"], "An id")
        if not is_blank(item.get("text")):
            tidy["text"] = str(item["text"])
        return tidy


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
