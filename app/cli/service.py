"""Running the service, and looking after its store."""

import signal
import sys
from pathlib import Path
from typing import Annotated

import typer
from pydantic import Field

from app.cli.options import StoreOptions
from app.cli.output import say


class ServerOptions(StoreOptions):
    host: str | None = Field(default=None, description="Default: 127.0.0.1. Others need a key.")
    port: int | None = Field(default=None, description="Default: 8000.")
    workers: int | None = Field(
        default=None, description="Scoring processes. Default: one a core, up to 8."
    )


def serve(
    *,
    demo: Annotated[bool, typer.Option("--demo", help="Load and train the examples.")] = False,
    server_options: ServerOptions,
) -> None:
    """Serve the API and the console, and run jobs."""
    from app.api.server import serve as run_server
    from services.processes.logs import start_logging
    from services.scoring.warming import is_compiled

    store = server_options.open()
    start_logging(store.config.log_level)
    _stop_on_signals()
    if store.config.warm_up and not is_compiled():
        say("Compiling for this machine. This takes a minute or so, and happens once.")

    def announce(address: str) -> None:
        say(f"termsift is ready at {address} (data in {store.config.data_dir})", "green")

    run_server(store, demo=demo, announce=announce)


def worker(*, store_options: StoreOptions) -> None:
    """Run jobs, without serving."""
    from services.processes.logs import start_logging
    from services.processes.runtime import working

    store = store_options.open()
    start_logging(store.config.log_level)
    _stop_on_signals()
    with working(store):
        say("termsift is running jobs", "green")
        while True:
            signal.pause()


def compile_kernels() -> None:
    """Compile for this machine now, so that the first start is quick."""
    from services.scoring.warming import warm_training

    warm_training()


def backup(file: Path, *, store_options: StoreOptions) -> None:
    """Copy the store, even while it is in use, into one SQLite file."""
    from services.backup import back_up

    back_up(store_options.open(), file)
    say(f"Wrote {file}.")


def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    *,
    store_options: StoreOptions,
) -> None:
    """Fill an empty store, SQLite or PostgreSQL, from a backup."""
    from services.backup import restore as restore_store

    restore_store(store_options.open(), file)
    say(f"Restored {file}.")


def _stop_on_signals() -> None:
    """Unwind, so that the children are ended. uvicorn first finishes the requests in flight."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(0))
