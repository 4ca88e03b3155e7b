"""What the routers share."""

from collections.abc import Callable, Coroutine, Iterable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, Field
from starlette.datastructures import MutableHeaders

from app.api.problems import RESPONSES
from services.errors import InvalidError, listed
from services.limits import parse_request
from services.paging import Page
from services.processes.runtime import Runtime
from services.schema import NAME_PATTERN
from services.store import Store


async def _runtime(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime


async def _store(request: Request) -> Store:
    return (await _runtime(request)).store


TheRuntime = Annotated[Runtime, Depends(_runtime)]
TheStore = Annotated[Store, Depends(_store)]
NameInPath = Annotated[str, Path(pattern=NAME_PATTERN, examples=["demo"])]
PageInQuery = Annotated[Page, Query()]


class Paged(BaseModel):
    """The base of every list."""

    next_cursor: str | None = Field(description="Pass it as `cursor`; null on the last page.")


def new_router(prefix: str, tag: str) -> APIRouter:
    return APIRouter(prefix=prefix, tags=[tag], route_class=_JsonRoute, responses=RESPONSES)


class _JsonRequest(Request):
    async def json(self) -> Any:
        return parse_request((await _store(self)).config, await self.body())


class _JsonRoute(APIRoute):
    """Reads any body but an upload as JSON, within the limits, so that plain `curl -d` works.

    It also refuses an unknown query: `DELETE /dataset?id=1` must not delete the dataset.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        known = {name for field in self.dependant.query_params for name in _names_in(field)}

        async def handle_as_json(request: Request) -> Response:
            if unknown := request.query_params.keys() - known:
                raise InvalidError(
                    f"This route has no query option {listed(sorted(unknown))}. It has "
                    f"{listed(sorted(known), most=30) or 'none'}."
                )
            headers = MutableHeaders(scope=request.scope)
            if not headers.get("content-type", "").startswith("multipart/form-data"):
                headers["content-type"] = "application/json"
            return await handle(_JsonRequest(request.scope, request.receive))

        return handle_as_json


def _names_in(query: Any) -> Iterable[str]:
    """One option, or a model of them."""
    return getattr(query.field_info.annotation, "model_fields", [query.alias])
