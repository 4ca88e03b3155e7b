"""Catching a job in the middle."""

from contextlib import contextmanager, suppress

from sqlalchemy.exc import OperationalError

from services.config import Config
from services.models.kind import kind_named
from services.models.publishing import publishing
from services.store import open_store
from tests.support.server import eventually


@contextmanager
def held_up_training(server):
    """The id of a training of the filter `shop`, which is running but cannot get on."""
    store = open_store(Config(**server.settings))
    # The block may restart the database, which takes the lock away.
    with suppress(OperationalError), publishing(store, kind_named("filter"), "shop"):
        job = server.api.ok("POST", "/v1/filters/shop/train")["id"]
        eventually(lambda: server.api.ok("GET", f"/v1/jobs/{job}")["state"] == "running")
        yield job
