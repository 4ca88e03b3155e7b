"""Loading and training the demo."""

from services.demo.tickets import DEMO
from services.errors import NotFoundError
from services.models.catalog import find_versions
from services.models.kind import all_kinds
from services.store import Store


def install_demo(store: Store) -> None:
    """Train each demo model that is missing. A kind may build on those before it."""
    with store.database.locked(DEMO):
        for kind in all_kinds():
            try:
                find_versions(store, kind, DEMO)
            except NotFoundError:
                kind.install_demo(store)
