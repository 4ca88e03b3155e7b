"""`train language-model` and `evaluate language-model`."""

import typer

from app.cli.models import add_kind
from services.language_model.settings import LanguageModelSettings


def register(_commands: typer.Typer) -> None:
    add_kind("language-model", LanguageModelSettings)
