"""Listening."""

import socket
from collections.abc import Callable
from types import FrameType

import uvicorn

from app.api.access import is_loopback
from app.api.application import create_app
from app.api.connections import GatheringProtocol
from services.demo.install import install_demo
from services.errors import InvalidError
from services.keys import read_keyring
from services.processes.runtime import Runtime, serving
from services.store import Store

_SECONDS_TO_FINISH = 60


class _Server(uvicorn.Server):
    def __init__(self, runtime: Runtime, announce: Callable[[], None]) -> None:
        super().__init__(
            uvicorn.Config(
                create_app(runtime),
                http=GatheringProtocol,
                lifespan="off",
                ws="none",
                log_config=None,
                access_log=False,
                proxy_headers=False,
                server_header=False,
                timeout_graceful_shutdown=_SECONDS_TO_FINISH,
            )
        )
        self._runtime = runtime
        self._announce = announce

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._announce()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._runtime.stopping.set()
        super().handle_exit(sig, frame)


def serve(store: Store, *, demo: bool, announce: Callable[[str], None]) -> None:
    """Serve until told to stop, announcing the address once scoring is warm."""
    config = store.config
    if not is_loopback(config.host) and not read_keyring(store).roles:
        raise InvalidError(
            f"Listening on {config.host} needs an API key. Make one with "
            "`termsift keys create NAME --role admin`, or set TERMSIFT_API_KEY."
        )
    with _bind(config.host, config.port) as listener, serving(store) as runtime:
        if demo:
            runtime.background.call_now(install_demo, store)
        host = f"[{config.host}]" if ":" in config.host else config.host
        address = f"http://{host}:{listener.getsockname()[1]}"
        _Server(runtime, lambda: announce(address)).run([listener])


def _bind(host: str, port: int) -> socket.socket:
    """Take the port first, so that a clash shows before the wait for the workers."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise InvalidError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --host or --port."
        ) from None
    return listener
