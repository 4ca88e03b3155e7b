"""`termsift keys`."""

from datetime import UTC, datetime
from typing import Annotated, Literal

import typer

from app.cli.options import NameArgument, StoreOptions, with_model_options
from app.cli.output import say

commands = typer.Typer(help="Make, list and revoke API keys.", no_args_is_help=True)


@commands.command()
@with_model_options
def create(
    name: NameArgument,
    *,
    role: Annotated[
        Literal["score", "admin"], typer.Option(help="A score key only scores.")
    ] = "score",
    store_options: StoreOptions,
) -> None:
    """Print a new key. From now on, the service answers only calls with a key."""
    from services.keys import create_key

    print(create_key(store_options.open(), name, role))
    say(f"This {role} key is not shown again. Send it as `Authorization: Bearer KEY`.")


@commands.command("list")
@with_model_options
def list_all(*, store_options: StoreOptions) -> None:
    """List the keys, by name."""
    from app.cli.reports import print_rows
    from services.keys import list_keys

    print_rows(
        [
            {
                "name": key.name,
                "role": key.role,
                "created": datetime.fromtimestamp(key.created_at, UTC).date(),
                "revoked": key.revoked_at is not None,
            }
            for key in list_keys(store_options.open())
        ]
    )


@commands.command()
@with_model_options
def revoke(name: NameArgument, *, store_options: StoreOptions) -> None:
    """Make a key stop working, on every server within a second."""
    from services.keys import revoke_key

    revoke_key(store_options.open(), name)
    say(f"Revoked the key {name!r}.")
