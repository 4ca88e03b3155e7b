"""A real PostgreSQL of our own, from the binaries that Debian installs."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg


def find_binaries():
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return found and Path(found).parent


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgres:
    PASSWORD = "never-in-a-log"

    def __init__(self):
        self._binaries = find_binaries()
        self._folder = Path(tempfile.mkdtemp(prefix="termsift-postgres-"))
        self._user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        self._port = free_port()

    def __enter__(self):
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--username=termsift", "--auth=trust", "--encoding=UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_exception):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-p {self._port} -h 127.0.0.1 -k '' -c max_connections=300"
        self._run("pg_ctl", "start", "--wait", "--log=log", f"--options={options}")

    def stop(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    def new_database(self, disk=None):
        """The URL of an empty database, whose tables lie on `disk` if that is given."""
        name = f"store_{uuid.uuid4().hex}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            if disk:
                (disk / name).mkdir()
                shutil.chown(disk / name, self._user or os.geteuid())
                connection.execute(f"CREATE TABLESPACE {name} LOCATION '{disk / name}'")
            connection.execute(f"CREATE DATABASE {name} TABLESPACE {name if disk else 'DEFAULT'}")
        return self._url(name)

    def _url(self, database):
        return f"postgresql://termsift:{self.PASSWORD}@127.0.0.1:{self._port}/{database}"

    def _run(self, program, *arguments):
        command = [self._binaries / program, *arguments, "--pgdata=data"]
        subprocess.run(
            command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL
        )
