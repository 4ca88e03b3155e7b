"""Loading a server on loopback with wrk, and running a peer behind FastAPI."""

import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import orjson

from tests.support.postgres import free_port
from tests.support.server import Server

_SCRIPT = """
local requests, turn = {}, 0
init = function(arguments)
  for body in io.lines(arguments[1]) do
    local headers = {["Content-Type"] = "application/json"}
    table.insert(requests, wrk.format("POST", nil, headers, body))
  end
end
request = function()
  turn = turn % #requests + 1
  return requests[turn]
end
"""


@contextmanager
def termsift(**settings: object) -> Iterator[Server]:
    """A warm server with default settings, on an empty store."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(data_dir=folder, warm_up=True, **settings) as server,
    ):
        yield server


@contextmanager
def peer(factory: str, workers: int, **environment: str) -> Iterator[str]:
    """The URL of the FastAPI app that `factory` ("module:function") makes, served by uvicorn.

    Each worker has a socket of its own, among which the kernel deals the connections. From one
    shared socket, the first worker to wake often takes them all.
    """
    port = free_port()
    with ExitStack() as stack:
        for _ in range(workers):
            with socket.create_server(("127.0.0.1", port), reuse_port=True) as listener:
                listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                options = [f"--fd={listener.fileno()}", "--no-access-log", "--log-level=error"]
                command = [sys.executable, "-m", "uvicorn", factory, "--factory", *options]
                process = subprocess.Popen(
                    command, env=os.environ | environment, pass_fds=[listener.fileno()]
                )
            stack.enter_context(process)
            stack.callback(process.terminate)
        url = f"http://127.0.0.1:{port}"
        for _ in range(8 * workers):  # Each call waits for the worker that it is dealt to.
            httpx.get(url, trust_env=False, timeout=120)
        yield url


def requests_per_second(
    urls: Mapping[str, str], bodies: Sequence[object], seconds: int = 3, repeats: int = 3
) -> dict[str, float]:
    """The median rate of each URL, in turns, over 16 connections that cycle through the bodies."""
    with tempfile.TemporaryDirectory() as folder:
        script, lines = Path(folder, "post.lua"), Path(folder, "bodies")
        script.write_text(_SCRIPT)
        lines.write_bytes(b"\n".join(map(orjson.dumps, bodies)))
        for url in urls.values():
            _wrk(url, script, lines, seconds=1)  # Every worker has loaded its model after this.
        rates = [
            {name: _wrk(url, script, lines, seconds) for name, url in urls.items()}
            for _ in range(repeats)
        ]
    return {name: statistics.median(turn[name] for turn in rates) for name in urls}


def _wrk(url: str, script: Path, bodies: Path, seconds: int) -> float:
    command = ["wrk", "-t1", "-c16", f"-d{seconds}s", "--timeout=30s", "-s", script, url]
    report = subprocess.run([*command, "--", bodies], check=True, capture_output=True, text=True)
    assert "Non-2xx" not in report.stdout, report.stdout
    return float(re.search(r"Requests/sec:\s*([\d.]+)", report.stdout)[1])
