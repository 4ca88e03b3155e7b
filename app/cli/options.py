"""Command options made from pydantic models, so that commands and routes take the same ones."""

import inspect
import json
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, Union, get_args, get_origin

import typer
from pydantic import BaseModel, Field, TypeAdapter
from pydantic.fields import FieldInfo

from services.errors import InvalidError
from services.schema import Name, Schema

if TYPE_CHECKING:
    from services.store import Store

Command = Callable[..., None]


def _checked_name(name: str) -> str:
    try:
        return TypeAdapter(Name).validate_python(name)
    except ValueError:
        raise typer.BadParameter(
            "use 1 to 64 of A-Z a-z 0-9 . _ -, first a letter or digit"
        ) from None


NameArgument = Annotated[str, typer.Argument(callback=_checked_name, show_default=False)]
VersionOption = Annotated[int | None, typer.Option(min=1, help="Default: the active one.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON in place of tables.")]


class StoreOptions(Schema):
    """Where the store is."""

    data_dir: Path | None = Field(default=None, description="Default: your user's data folder.")
    database_url: str | None = Field(
        default=None, description="A postgresql:// URL. Default: SQLite in the data directory."
    )

    def open(self) -> "Store":
        # Commands import what they need when they run, so that --help is instant.
        from services.config import Config
        from services.store import open_store

        return open_store(Config(**self.model_dump(exclude_none=True)))


def with_model_options(command: Command) -> Command:
    """Replace each parameter that is a pydantic model by one option for each of its fields.

    The command gets the model, in which only the options that were given are set.
    """
    parameters = inspect.signature(command).parameters.values()
    models = {
        parameter.name: parameter.annotation
        for parameter in parameters
        if inspect.isclass(parameter.annotation) and issubclass(parameter.annotation, BaseModel)
    }

    @wraps(command, assigned=("__name__", "__doc__"))
    def with_models(**values: Any) -> None:
        for parameter, model in models.items():
            given = {name: values.pop(name) for name in model.model_fields}
            values[parameter] = model.model_validate(
                {name: _parsed(name, value) for name, value in given.items() if value is not None}
            )
        command(**values)

    plain = [parameter for parameter in parameters if parameter.name not in models]
    options = [
        _option(name, field)
        for model in models.values()
        for name, field in model.model_fields.items()
    ]
    del with_models.__wrapped__
    with_models.__dict__["__signature__"] = inspect.Signature(plain + options)
    with_models.__annotations__ = {each.name: each.annotation for each in plain + options}
    return with_models


def _option(name: str, field: FieldInfo) -> inspect.Parameter:
    """Values stay strings here; the model converts and checks them."""
    members = _members(field.annotation)
    is_list = get_origin(members[0]) is list
    value_type: Any = bool if members == [bool] else list[str] if is_list else str
    choices = (
        get_args(members[0]) if len(members) == 1 and get_origin(members[0]) is Literal else ()
    )
    has_default = field.default not in (None, "", []) and field.default_factory is None
    sentences = [
        field.description,
        choices and f"One of: {', '.join(choices)}.",
        is_list and "Repeatable.",
        has_default and f"Default: {str(field.default).lower()}.",
    ]
    option = typer.Option(
        help=" ".join(str(sentence) for sentence in sentences if sentence),
        metavar=None if value_type is bool else name.rpartition("_")[2].upper(),
        show_default=False,
    )
    annotation = Annotated[value_type | None, option]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _members(annotation: Any) -> list[Any]:
    """The types that a field may have, apart from None."""
    if get_origin(annotation) is Annotated:
        return _members(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [member for each in get_args(annotation) for member in _members(each)]
    return [] if annotation is NoneType else [annotation]


def _parsed(name: str, value: object) -> object:
    if not (isinstance(value, str) and value.startswith('{"')):
        return value
    try:
        return json.loads(value)
    except ValueError as fault:
        raise InvalidError(f"--{name.replace('_', '-')} is not valid JSON: {fault}.") from None
