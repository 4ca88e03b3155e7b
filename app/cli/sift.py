"""`termsift sift`."""

import signal
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.options import StoreOptions
from app.cli.output import progress_bar, say, warn
from services.bulk.options import InputOptions, Selection
from services.errors import InvalidError

if TYPE_CHECKING:
    from services.bulk.run import Summary

ModelOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Its active version, or NAME@VERSION.")
]


def sift(
    inputs: Annotated[
        list[str] | None,
        typer.Argument(help="Files, folders, globs or URLs. Default: standard input."),
    ] = None,
    *,
    filter: ModelOption = None,
    language_model: ModelOption = None,
    classifier: ModelOption = None,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="DIR", help="Write shards here; a rerun resumes."),
    ] = None,
    rejects: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="Without -o, a file for the rows that cannot be scored."),
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(min=1, max=1024, help="Local processes. Default: one for each core."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    selection: Selection,
    input_options: InputOptions,
    store_options: StoreOptions,
) -> None:
    """Stream rows through models, and write them as JSON Lines with a `termsift` field added."""
    from services.bulk.places import public
    from services.bulk.plan import Plan
    from services.bulk.sources import STANDARD_INPUT, find_sources, refuse_if_input
    from services.bulk.workers import start_workers

    if not inputs and sys.stdin.isatty():
        raise InvalidError("Name the files to sift, or pipe rows in.")
    if output and rejects:
        raise InvalidError("With -o, rejected rows go into that folder. Leave out --rejects.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sources = find_sources(inputs or [STANDARD_INPUT])
    refuse_if_input(sys.stdout.fileno(), sources)
    if rejects:
        refuse_if_input(rejects, sources)
    given = {"filter": filter, "language-model": language_model, "classifier": classifier}
    names = {kind: name for kind, name in given.items() if name is not None}
    with ExitStack() as stack:
        pool = stack.enter_context(start_workers(list(names), sources, workers, scheduler))
        # The workers import these meanwhile.
        from services.bulk import run
        from services.bulk.stored import stored_models

        store = store_options.open()
        models = stack.enter_context(stored_models(store, names))
        plan = Plan(models, selection, input_options, store.config.max_text_characters)
        rejects_file = stack.enter_context(rejects.open("wb")) if rejects else None
        # A bar would be torn by rows on the same screen.
        has_bar = output or not sys.stdout.isatty()
        progress = stack.enter_context(progress_bar("Sifting")) if has_bar else lambda share: None
        destination = output or run.Streams(sys.stdout.buffer, rejects_file)
        summary = run.sift(plan, sources, destination, pool, progress)
    _report(summary, f"{public(output).rstrip('/')}/rejects" if output else rejects)


def _report(summary: "Summary", rejects: str | Path | None) -> None:
    tally = summary.tally
    say(f"Kept {tally.kept:,} of {tally.rows:,} rows.")
    for fate, counts in (("dropped", tally.dropped), ("rejected", tally.rejected)):
        for reason, count in counts.most_common():
            say(f"  {count:,} {fate}: {reason}")
    if summary.shards_skipped:
        say(f"{summary.shards_skipped:,} of {summary.shards:,} shards were already finished.")
    warn(summary.warnings)
    if tally.rejected:
        where = f"are in {rejects}" if rejects else "can be saved with --rejects FILE"
        say(f"The rejected rows {where}.", "yellow")
