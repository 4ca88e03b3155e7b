"""Classifiers: one label for each task, and what the tasks share."""

from app.api.models import VersionInQuery, model_router
from app.api.routing import NameInPath, TheStore
from services.kinds.classifiers import KIND
from services.models.inspection import inspect_model
from services.multitask.results import Classification, SharedSpace

router = model_router(
    KIND,
    result=Classification,
    training={"dataset": "demo", "tasks": ["intent", "urgency"]},
    scoring={"documents": [{"id": "a", "text": "Please cancel my order right now"}]},
    evaluation={"dataset": "demo"},
)


@router.get("/{name}/shared-space")
def get_shared_space(
    store: TheStore, name: NameInPath, version: VersionInQuery = None
) -> SharedSpace:
    """The character tri-grams that are strong for every task, and those of one task alone."""
    space: SharedSpace = inspect_model(store, KIND, name, version).details["shared_space"]
    return space
