"""Loading a server on loopback with wrk, and running a peer behind FastAPI."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import orjson

from tests.support.postgres import free_port
from tests.support.server import Server, eventually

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
    """The URL of the FastAPI app that `factory` ("module:function") makes, served by uvicorn."""
    port = free_port()
    command = [sys.executable, "-m", "uvicorn", factory, "--factory", f"--port={port}"]
    options = [f"--workers={workers}", "--no-access-log", "--log-level=error"]
    url = f"http://127.0.0.1:{port}"

    def is_up() -> bool:
        assert process.poll() is None, "the peer did not start"
        with suppress(httpx.TransportError):
            return bool(httpx.get(url, trust_env=False))
        return False

    with subprocess.Popen(command + options, env=os.environ | environment) as process:
        try:
            eventually(is_up)
            yield url
        finally:
            process.terminate()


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
