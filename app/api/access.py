"""Who may call what."""

from functools import lru_cache, partial
from ipaddress import ip_address
from urllib.parse import urlsplit

from services.errors import ForbiddenError, UnauthenticatedError
from services.keys import read_keyring
from services.recent import Recent
from services.store import Store

Headers = dict[bytes, bytes]

_OPEN_PATHS = ("/", "/docs", "/openapi.json")
_OPEN_FOLDERS = ("/health/", "/console/", "/swagger/")


def is_open(path: str) -> bool:
    """The health routes and static pages hold no data."""
    return path in _OPEN_PATHS or path.startswith(_OPEN_FOLDERS)


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Access:
    def __init__(self, store: Store) -> None:
        self._keyring = Recent(partial(read_keyring, store))
        self._on_loopback = is_loopback(store.config.host)

    async def check(self, headers: Headers, *, only_scores: bool) -> None:
        keyring = await self._keyring.get()
        if self._on_loopback and not keyring.required:
            _refuse_other_sites(headers.get(b"host", b"localhost"), headers.get(b"origin"))
            return
        scheme, _, secret = headers.get(b"authorization", b"").partition(b" ")
        role = keyring.role_of(secret.strip()) if scheme.lower() == b"bearer" else None
        if role is None:
            raise UnauthenticatedError(
                "Send a working key as `Authorization: Bearer KEY`. "
                "`termsift keys create` makes one."
            )
        if role != "admin" and not only_scores:
            raise ForbiddenError("This key only scores. Use an admin key.")


@lru_cache(maxsize=16)
def _refuse_other_sites(host: bytes, origin: bytes | None) -> None:
    """A web page can reach loopback through a visitor's browser, but not hide its origin."""
    try:
        is_local = is_loopback(urlsplit(f"//{host.decode()}").hostname or "")
    except ValueError:
        is_local = False
    if not is_local or origin not in (None, b"http://" + host):
        raise ForbiddenError(
            "Without a key, the service answers only calls to localhost that come from no other "
            "site. To call it otherwise, make a key with `termsift keys create`."
        )
