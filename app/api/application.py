"""Putting the API together."""

from importlib import import_module
from importlib.metadata import version
from typing import Any, NoReturn
from weakref import WeakValueDictionary

from anyio import CapacityLimiter
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from fastapi_swagger import patch_fastapi
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from app.api import datasets, documents, health, jobs, selection
from app.api.gateway import Gateway
from app.api.metrics import Metrics
from app.api.problems import Problem
from app.console import routes as console
from services.kinds import MODULES
from services.processes.runtime import Runtime

_CHILDREN_AT_ONCE = 4


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        document["components"]["schemas"]["Problem"] = Problem.model_json_schema()
        document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"key": []}, {}]
        return document


def create_app(runtime: Runtime) -> ASGIApp:
    api = _Api(
        title="termsift",
        version=version("termsift"),
        summary="Readable document filters, classifier fusion and perplexity.",
        docs_url=None,
        redoc_url=None,
        swagger_ui_oauth2_redirect_url=None,
        redirect_slashes=False,
        generate_unique_id_function=_operation_id,
        form_limits={"max_files": 1, "max_fields": 20},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers=dict.fromkeys(
            (Exception, HTTPException, RequestValidationError), _leave_to_gateway
        ),
    )
    api.state.runtime = runtime
    api.state.metrics = Metrics(runtime.store)
    api.state.children = CapacityLimiter(_CHILDREN_AT_ONCE)
    api.state.turns = WeakValueDictionary()
    kinds = [import_module(f"app.api.{module}") for module in MODULES]
    for module in (documents, datasets, selection, *kinds, jobs, health, console):
        api.include_router(module.router)
    patch_fastapi(api, redirect_from_root_to_docs=False)
    return Gateway(api, runtime, api.state.metrics)


def _operation_id(route: APIRoute) -> str:
    return "_".join([*map(str, route.tags), route.name]).lower().replace(" ", "_")


async def _leave_to_gateway(_request: Request, error: Exception) -> NoReturn:
    raise error
