"""The commands that every kind of model has."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from pydantic import BaseModel

from app.cli.options import (
    JsonOption,
    NameArgument,
    StoreOptions,
    VersionOption,
    with_model_options,
)
from app.cli.output import print_json, progress_bar, say, warn
from services.drafts import new_file
from services.errors import InvalidError
from services.files.options import DocumentOptions
from services.schema import Settings

if TYPE_CHECKING:
    from services.store import Store

Reader = Callable[["Store", Path, Any], object]
"""Turns a file, with its options, into what a kind learns from."""

KindArgument = Annotated[str, typer.Argument(help="Such as filter or language-model.")]

train = typer.Typer(help="Train a model's next version.", no_args_is_help=True)
evaluate = typer.Typer(help="Measure a model on a labelled file.", no_args_is_help=True)


def read_documents(store: "Store", file: Path, options: DocumentOptions) -> object:
    from services.datasets.imports import read_file

    with progress_bar("Reading") as progress:
        corpus, warnings = read_file(store.config, file, options, progress)
    warn(warnings)
    return corpus


def add_kind(
    kind_name: str,
    settings_model: type[Settings],
    options_model: type[BaseModel] = DocumentOptions,
    read: Reader = read_documents,
) -> None:
    """Add `train KIND` and `evaluate KIND`."""
    settings_type: Any = settings_model
    options_type: Any = options_model

    @train.command(kind_name, help=f"Train a {kind_name} on a file, or on what the store holds.")
    @with_model_options
    def train_kind(
        name: NameArgument,
        file: Annotated[Path | None, typer.Argument(exists=True)] = None,
        *,
        activate: Annotated[bool, typer.Option(help="Make it the active version.")] = True,
        as_json: JsonOption = False,
        training: settings_type,
        file_options: options_type,
        store_options: StoreOptions,
    ) -> None:
        from app.cli.reports import print_report
        from services.jobs.ledger import Run
        from services.models.kind import kind_named
        from services.models.training import train_model

        given = training.model_dump(mode="json", exclude_unset=True)
        if file and "dataset" in settings_model.model_fields and given.setdefault("dataset"):
            raise InvalidError("Give a file or --dataset, not both.")
        store, kind = store_options.open(), kind_named(kind_name)
        data = read(store, file, file_options) if file else None
        with progress_bar("Training") as progress:
            run = Run(progress)
            model = train_model(store, kind, name, given, data=data, activate=activate, run=run)
        if as_json:
            print_json(model.model_dump(mode="json"))
        else:
            say(f"Trained version {model.version} of the {kind_name} {name!r}. Held out:")
            print_report(model.metrics)
            warn(model.warnings)

    @evaluate.command(kind_name, help=f"Measure a {kind_name} on a file. Nothing is stored.")
    @with_model_options
    def evaluate_kind(
        name: NameArgument,
        file: Annotated[Path, typer.Argument(exists=True)],
        *,
        version: VersionOption = None,
        as_json: JsonOption = False,
        file_options: options_type,
        store_options: StoreOptions,
    ) -> None:
        from app.cli.reports import print_report
        from services.models.evaluation import evaluate_model
        from services.models.kind import kind_named

        store, kind = store_options.open(), kind_named(kind_name)
        data = read(store, file, file_options)
        with progress_bar("Evaluating") as progress:
            result = evaluate_model(store, kind, name, version, data, progress)
        (print_json if as_json else print_report)(result)


def export_model(
    kind: KindArgument,
    name: NameArgument,
    file: Annotated[Path, typer.Argument(dir_okay=False)],
    *,
    version: VersionOption = None,
    format: Annotated[str, typer.Option(help="A language model may also be arpa.")] = "termsift",
    store_options: StoreOptions,
) -> None:
    """Write a model to a file."""
    from services.models import transfer
    from services.models.kind import kind_named

    with new_file(file) as draft:
        transfer.export_model(store_options.open(), kind_named(kind), name, version, format, draft)
    say(f"Wrote {file}.")


def import_model(
    kind: KindArgument,
    name: NameArgument,
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    *,
    activate: Annotated[bool, typer.Option(help="Make it the active version.")] = True,
    store_options: StoreOptions,
) -> None:
    """Add the model in a file as the next version."""
    from services.models import transfer
    from services.models.kind import kind_named

    model = transfer.import_model(store_options.open(), kind_named(kind), name, file, activate)
    say(f"Imported version {model.version} of the {kind} {name!r}.")
