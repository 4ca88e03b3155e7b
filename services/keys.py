"""API keys. They are long and random, so a plain hash is enough to keep them."""

import hashlib
import secrets
import time
from typing import Literal, NamedTuple

from models_store import keys
from models_store.keys import Key
from services.errors import ConflictError, NotFoundError
from services.store import Store

Role = Literal["score", "admin"]


class Keyring(NamedTuple):
    roles: dict[str, str]
    """The role of each key that works, by digest."""
    required: bool
    """Revoking the last key does not open the service again."""

    def role_of(self, secret: bytes) -> str | None:
        return self.roles.get(_digest(secret))


def read_keyring(store: Store) -> Keyring:
    stored = list_keys(store)
    roles = {key.digest: key.role for key in stored if key.revoked_at is None}
    if store.config.api_key:
        roles[_digest(store.config.api_key.get_secret_value().strip().encode())] = "admin"
    return Keyring(roles, required=bool(stored or roles))


def create_key(store: Store, name: str, role: Role) -> str:
    secret = f"ts_{secrets.token_urlsafe(32)}"
    with store.database.writing() as connection:
        if any(key.name == name and not key.revoked_at for key in keys.list_keys(connection)):
            raise ConflictError(f"There is a key {name!r}. Revoke it, or choose another name.")
        keys.add_key(connection, Key(_digest(secret.encode()), name, role, time.time()))
    return secret


def list_keys(store: Store) -> list[Key]:
    with store.database.reading() as connection:
        return keys.list_keys(connection)


def revoke_key(store: Store, name: str) -> None:
    with store.database.writing() as connection:
        if not keys.revoke_key(connection, name, time.time()):
            raise NotFoundError(f"No working key is named {name!r}. See `termsift keys list`.")


def _digest(secret: bytes) -> str:
    return hashlib.sha256(secret).hexdigest()
