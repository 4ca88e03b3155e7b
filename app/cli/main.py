"""The `termsift` command."""

import os
import sys
from importlib import import_module

import typer

from app.cli import keys, models, service, sift
from app.cli.options import Command, with_model_options
from app.cli.output import say
from services.kinds import MODULES

_COMMANDS: dict[str, Command] = {
    "serve": service.serve,
    "worker": service.worker,
    "sift": sift.sift,
    "export": models.export_model,
    "import": models.import_model,
    "backup": service.backup,
    "restore": service.restore,
    "compile": service.compile_kernels,
}


def main() -> None:
    # The cores are shared out by our own threads and processes. Threads inside BLAS would fight
    # them, and would make a model depend on the machine.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    try:
        _build()()
    except Exception as error:
        from services.failures import explain, trace

        known = explain(error) or (error if isinstance(error, OSError) else None)
        say(f"Error: {known}" if known else f"Internal error:\n{trace(error)}", "red")
        sys.exit(1)


def _build() -> typer.Typer:
    commands = typer.Typer(
        help="Readable document filters, classifier fusion and perplexity. "
        "Every setting of the service is also a TERMSIFT_* environment variable.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"max_content_width": 100},
        pretty_exceptions_enable=False,
    )
    for name, command in _COMMANDS.items():
        commands.command(name)(with_model_options(command))
    for module in MODULES:
        import_module(f"app.cli.{module}").register(commands)
    commands.add_typer(models.train, name="train")
    commands.add_typer(models.evaluate, name="evaluate")
    commands.add_typer(keys.commands, name="keys")
    return commands
