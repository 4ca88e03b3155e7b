"""`train filter` and `evaluate filter`."""

import typer

from app.cli.models import add_kind
from services.filtering.settings import FilterSettings


def register(_commands: typer.Typer) -> None:
    add_kind("filter", FilterSettings)
