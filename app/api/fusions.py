"""Fusions: registering what the sources said, and fusing it."""

from typing import Annotated

from fastapi import Query, Request
from pydantic import Field, SkipValidation

from app.api.models import model_router
from app.api.offloading import in_child, turn, write
from app.api.routing import NameInPath, Paged, TheStore
from app.api.transfers import UploadedFile
from services.fusion.results import FusedItem
from services.fusion.settings import Item
from services.items import editing, reading
from services.items.editing import Deletion, FileRegistration, Items, Registration
from services.items.options import ItemOptions
from services.items.reading import ItemQuery, Totals
from services.kinds.fusions import KIND
from services.schema import Id, Label, Schema

_OUTPUTS = {"judge": "refund", "api": {"refund": 0.8, "other": 0.2}}
_ITEM = {"id": "a", "text": "I want my money back", "outputs": _OUTPUTS}

router = model_router(
    KIND,
    result=FusedItem,
    training={"method": "auto"},
    scoring={"items": [_ITEM], "explain": True},
    evaluation={"items": [_ITEM | {"label": "refund"}]},
)


class ItemList(Totals, Paged):
    items: list[Item]


class DeletionQuery(Schema):
    id: list[Id] = Field(default=[], description="Delete these items.")
    source: list[Label] = Field(
        default=[], description="Delete only these sources' outputs: on those items, or on all."
    )


@router.post("/{name}/items")
async def register_items(
    request: Request, store: TheStore, name: NameInPath, body: SkipValidation[Items]
) -> Registration:
    """Merge outputs and labels by id and source. Null erases nothing."""
    return await write(request, editing.register_json, store, name, await request.body())


@router.post("/{name}/files")
async def register_file(
    request: Request,
    store: TheStore,
    name: NameInPath,
    options: Annotated[ItemOptions, Query()],
    file: UploadedFile,
) -> FileRegistration:
    """The same from a wide table (`item,label,SOURCE,SOURCE:CLASS`) or a long one."""
    async with turn(request):
        return await in_child(
            request, editing.register_file, store, name, file.path, file.name, options
        )


@router.get("/{name}/items")
def list_items(store: TheStore, name: NameInPath, query: Annotated[ItemQuery, Query()]) -> ItemList:
    """In the order in which they were added, with the totals of all."""
    items, cursor = reading.list_items(store, name, query)
    return ItemList(**dict(reading.count_items(store, name)), items=items, next_cursor=cursor)


@router.delete("/{name}/items")
async def delete_items(
    request: Request, store: TheStore, name: NameInPath, query: Annotated[DeletionQuery, Query()]
) -> Deletion:
    """Delete items, or sources. Trained versions stay."""
    return await write(request, editing.delete_items, store, name, query.id, query.source)
