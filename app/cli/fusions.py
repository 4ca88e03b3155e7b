"""`train fusion`, `evaluate fusion` and `fuse`."""

import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import orjson
import typer

from app.cli.models import add_kind
from app.cli.options import NameArgument, StoreOptions, VersionOption, with_model_options
from app.cli.output import warn
from services.fusion.settings import FuseRequest, FusionSettings, Item
from services.items.options import ItemOptions

if TYPE_CHECKING:
    from services.artifact import Progress
    from services.kinds.fusions import ItemStream
    from services.store import Store

_ITEMS_A_BATCH = 2000


def register(commands: typer.Typer) -> None:
    add_kind("fusion", FusionSettings, ItemOptions, _read_items)
    commands.command("fuse")(with_model_options(fuse))


def fuse(
    name: NameArgument,
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    *,
    version: VersionOption = None,
    explain: Annotated[bool, typer.Option(help="Show what each source added.")] = False,
    file_options: ItemOptions,
    store_options: StoreOptions,
) -> None:
    """Fuse a table of outputs, and write a result for each item as JSON Lines."""
    from services.artifact import ignore_progress
    from services.kinds.fusions import KIND
    from services.models.catalog import find_versions
    from services.scoring.cache import load_tables

    store = store_options.open()
    version_id = find_versions(store, KIND, name).pick(version).id
    scorer = KIND.load(load_tables(store, KIND, version_id).tables)
    items = iter(_read_items(store, file, file_options).read(ignore_progress))
    while batch := list(islice(items, _ITEMS_A_BATCH)):
        for result in scorer.answer(FuseRequest.model_construct(items=batch, explain=explain)):
            sys.stdout.buffer.write(orjson.dumps(result, option=orjson.OPT_APPEND_NEWLINE))


def _read_items(store: "Store", path: Path, options: ItemOptions) -> "ItemStream":
    from services.items.tables import ItemFile
    from services.kinds.fusions import ItemStream

    file = ItemFile(store.config, path, options)
    told: set[str] = set()

    def read(progress: "Progress") -> Iterator[Item]:
        yield from file.items(progress)
        warnings = [each for each in file.report.remarks() if each not in told]
        told.update(warnings)
        warn(warnings)

    return ItemStream(store, read)
