"""Every command, under its name."""

from importlib import import_module

import typer

from app.cli import keys, models, service, sift
from app.cli.options import Command, with_model_options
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


def all_commands() -> typer.Typer:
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
