"""The `termsift` command, and servers started with it."""

import os
import re
import subprocess
import sysconfig
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

COMMAND = Path(sysconfig.get_path("scripts"), "termsift")
PATIENCE = 600
"""Seconds, enough for a slow machine that still has kernels to compile."""


def environment(**settings):
    """The environment in which termsift has these settings and no others."""
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("TERMSIFT_")}
    given = {
        f"TERMSIFT_{key.upper()}": str(value)
        for key, value in settings.items()
        if value is not None
    }
    return inherited | given


def run_command(*arguments, check=True, input=None, **settings):
    done = subprocess.run(
        [COMMAND, *map(str, arguments)],
        env=environment(**settings),
        input=input,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert done.returncode == 0 or not check, done.stderr
    return done


def eventually(condition, seconds=PATIENCE):
    """Wait until `condition()` is truthy, and return that."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return value


class Client(httpx.Client):
    def ok(self, method, path, **options):
        """The JSON of a call that must succeed."""
        response = self.request(method, path, **options)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def job(self, path, body=None):
        """Start a job, and return it once it has ended."""
        return self.ok("POST", path, json=body, params={"wait": PATIENCE})

    def result(self, path, body=None):
        """The result of a job that must succeed."""
        job = self.job(path, body)
        assert job["state"] == "succeeded", job
        return job["result"]

    def upload(self, dataset, documents):
        return self.ok("POST", f"/v1/datasets/{dataset}/documents", json={"documents": documents})


class Server:
    """`with Server(data_dir=...) as server`. Keywords are settings, and arguments the command."""

    def __init__(self, *arguments, program=COMMAND, **settings):
        self._command = [program, *(arguments or ["serve"])]
        self.settings = {"port": 0, "warm_up": False} | settings

    def __enter__(self):
        return self.launch().wait_until_ready()

    def __exit__(self, *_exception):
        self.stop()

    def launch(self):
        self._log = tempfile.NamedTemporaryFile("ab")  # noqa: SIM115
        self.process = subprocess.Popen(
            self._command, env=environment(**self.settings), stderr=self._log
        )
        return self

    def wait_until_ready(self):
        def announcement():
            assert self.process.poll() is None, self.log
            return re.search(r"termsift is (ready at (\S+)|running jobs)", self.log)

        try:
            self.url = eventually(announcement)[2]
        except BaseException:
            self.process.kill()
            raise
        key = self.settings.get("api_key")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.api = Client(
            base_url=self.url or "", headers=headers, timeout=PATIENCE, trust_env=False
        )
        return self

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(90)
        finally:
            self.process.kill()

    def command(self, *arguments, **options):
        """Run a command on this server's store."""
        return run_command(*arguments, **self.settings | options)

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def scoring_workers(self):
        return self._children_with(lower_priority=False)

    def job_children(self):
        return self._children_with(lower_priority=True)

    def _children_with(self, lower_priority):
        own, found = psutil.Process(self.process.pid).nice(), []
        for child in self.children():
            with suppress(psutil.NoSuchProcess):
                found += [child] if (child.nice() > own) == lower_priority else []
        return found
