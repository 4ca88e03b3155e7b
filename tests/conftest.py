import os
import uuid
from contextlib import ExitStack

import pytest
from hypothesis import settings

from services.config import Config
from services.store import open_store
from tests.support.postgres import Postgres, find_binaries
from tests.support.server import Server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

DATABASES = ["sqlite", "postgresql"]


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=4, help="SIGKILLs on each database")


@pytest.fixture(scope="session")
def postgres():
    if not find_binaries():
        assert not os.environ.get("CI"), "CI must have PostgreSQL"
        pytest.skip("PostgreSQL is not installed")
    with Postgres() as cluster:
        yield cluster


def _store_settings(request, folder):
    on_postgres = request.param == "postgresql"
    url = request.getfixturevalue("postgres").new_database() if on_postgres else None
    return {"data_dir": folder / "data", "database_url": url}


@pytest.fixture(params=DATABASES)
def store_settings(request, tmp_path):
    """Those of an empty store, once on each database."""
    return _store_settings(request, tmp_path)


@pytest.fixture
def store(store_settings):
    store = open_store(Config(**store_settings))
    yield store
    store.database.engine.dispose()


@pytest.fixture(scope="session", params=DATABASES)
def server(request, tmp_path_factory):
    """A server on each database, which tests share: keep apart by `name`."""
    with Server(**_store_settings(request, tmp_path_factory.mktemp("server"))) as server:
        yield server


@pytest.fixture
def api(server):
    return server.api


@pytest.fixture(scope="session")
def demo_server(tmp_path_factory):
    """As a newcomer starts it. Leave what is named `demo` as it is."""
    data_dir = tmp_path_factory.mktemp("demo") / "data"
    with Server("serve", "--demo", data_dir=data_dir, warm_up=True) as server:
        yield server


@pytest.fixture
def start_server(tmp_path):
    """For a test that needs other settings, or that harms its server."""
    with ExitStack() as stack:

        def start(*arguments, **settings):
            defaults = {"data_dir": tmp_path / "data", "workers": 1}
            return stack.enter_context(Server(*arguments, **defaults | settings))

        yield start


@pytest.fixture
def name():
    return f"n{uuid.uuid4().hex[:12]}"


@pytest.fixture(scope="session")
def tickets():
    """The demo's documents, as JSON."""
    from services.demo.tickets import demo_documents

    return [document.model_dump(exclude_defaults=True) for document in demo_documents()]


def pytest_make_parametrize_id(val, argname):
    """Packed bytes hold the time, and parallel runners must agree on each test's name."""
    return argname if isinstance(val, bytes) else None
