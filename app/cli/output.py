"""What commands print. Results go to standard output, and everything else to standard error."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import orjson
import typer

if TYPE_CHECKING:
    from services.artifact import Progress


def say(message: str, colour: str | None = None) -> None:
    # Named as a file, standard error is looked up anew, and so goes above a progress bar.
    typer.secho(printable(message), file=sys.stderr, fg=colour)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"Warning: {warning}", "yellow")


@contextmanager
def progress_bar(title: str) -> Iterator["Progress"]:
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    from rich.console import Console
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=1)
        yield lambda share: bar.update(task, completed=share)


def print_json(value: object) -> None:
    typer.echo(orjson.dumps(value, option=orjson.OPT_INDENT_2))  # As bytes: UTF-8 in any locale.


def printable(text: str) -> str:
    """A name that holds an escape sequence must not drive the terminal."""
    return "".join(
        mark if mark.isprintable() or mark == "\n" else repr(mark)[1:-1] for mark in text
    )
