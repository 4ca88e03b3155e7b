"""`train classifier` and `evaluate classifier`."""

import typer

from app.cli.models import add_kind
from services.multitask.settings import ClassifierSettings


def register(_commands: typer.Typer) -> None:
    add_kind("classifier", ClassifierSettings)
