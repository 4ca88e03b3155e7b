"""The routes that every kind of model has."""

from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Body, Path, Query, Request, Response
from pydantic import Field, create_model

from app.api.jobs import STARTS_JOB, Wait, started
from app.api.offloading import in_child
from app.api.routing import NameInPath, Paged, PageInQuery, TheRuntime, TheStore, new_router
from app.api.transfers import DOWNLOAD, ScratchFile, UploadedFile, download
from services.jobs.ledger import Job
from services.models import catalog, transfer
from services.models.catalog import ModelVersion
from services.models.evaluation import record_evaluation
from services.models.kind import OWN_FORMAT, AnyKind
from services.models.training import record_training
from services.schema import Json, Schema, VersionNumber

VersionInQuery = Annotated[VersionNumber | None, Query(description="Default: the active one.")]


class Activation(Schema):
    version: VersionNumber = Field(examples=[1])


class VersionList(Paged):
    versions: list[ModelVersion]


def model_router(
    kind: AnyKind, *, result: Any, training: Json, scoring: Json, evaluation: Json
) -> APIRouter:
    """`result` is the type of one scoring result; the last three are example bodies."""
    router = new_router(f"/v1/{kind.name}s", f"{kind.name.replace('-', ' ').capitalize()}s")
    _add_scoring(router, kind, result, scoring)
    _add_jobs(router, kind, training, evaluation)
    _add_catalog(router, kind)
    _add_transfer(router, kind)
    return router


def _add_scoring(router: APIRouter, kind: AnyKind, result: Any, example: Json) -> None:
    body_type: Any = Annotated[kind.request, Body(examples=[example])]
    answer_type = create_model(
        f"{kind.verb.title()}Answer", model=str, version=int, results=list[result]
    )

    @router.post(f"/{{name}}/{kind.verb}", response_model=answer_type, name=kind.verb)
    def score(name: NameInPath, body: body_type) -> None:
        """One result for each input, in order."""
        # This declares the route, and refuses a bad name or a query. The gateway answers the rest.


def _add_jobs(router: APIRouter, kind: AnyKind, training: Json, evaluation: Json) -> None:
    activate = Field(default=True, description="Whether the new version becomes the active one.")
    order = create_model(
        f"{kind.settings.__name__.removesuffix('Settings')}Training",
        __base__=kind.settings,
        activate=(bool, activate),
    )
    training_type: Any = Annotated[order | None, Body(examples=[training])]
    evaluation_type: Any = Annotated[kind.evaluation, Body(examples=[evaluation])]

    @router.post("/{name}/train", **STARTS_JOB)
    async def train(
        runtime: TheRuntime,
        response: Response,
        name: NameInPath,
        body: training_type = None,
        wait: Wait = 0,
    ) -> Job:
        """Train the next version. Settings that are left out are those of the active one."""
        given = body.model_dump(mode="json", exclude_unset=True) if body else {}
        activate = given.pop("activate", True)
        job = await to_thread.run_sync(record_training, runtime.store, kind, name, given, activate)
        return await started(runtime, job, wait, response)

    @router.post("/{name}/evaluate", **STARTS_JOB)
    async def evaluate(
        runtime: TheRuntime,
        response: Response,
        name: NameInPath,
        body: evaluation_type,
        wait: Wait = 0,
    ) -> Job:
        """Measure a version on labelled data. The job's `result` holds the metrics."""
        job = await to_thread.run_sync(record_evaluation, runtime.store, kind, name, body)
        return await started(runtime, job, wait, response)


def _add_catalog(router: APIRouter, kind: AnyKind) -> None:
    things = f"{kind.name.replace('-', '_')}s"
    fields: dict[str, Any] = {things: list[ModelVersion]}
    list_type = create_model(f"{type(kind).__name__[:-1]}List", __base__=Paged, **fields)

    @router.get("", response_model=list_type)
    def list_models(store: TheStore, page: PageInQuery) -> Json:
        models, cursor = catalog.list_models(store, kind, page)
        return {things: models, "next_cursor": cursor}

    @router.get("/{name}")
    def get_model(
        store: TheStore, name: NameInPath, version: VersionInQuery = None
    ) -> ModelVersion:
        return catalog.describe_model(store, kind, name, version)

    @router.delete("/{name}", status_code=204, response_class=Response)
    def delete_model(store: TheStore, name: NameInPath) -> None:
        """Delete every version, and cancel the model's jobs."""
        catalog.delete_model(store, kind, name)

    @router.get("/{name}/versions")
    def list_versions(store: TheStore, name: NameInPath, page: PageInQuery) -> VersionList:
        versions, cursor = catalog.list_versions(store, kind, name, page)
        return VersionList(versions=versions, next_cursor=cursor)

    @router.delete("/{name}/versions/{version}", status_code=204, response_class=Response)
    def delete_version(
        store: TheStore, name: NameInPath, version: Annotated[VersionNumber, Path()]
    ) -> None:
        """Delete a version that is not active. Its number is never used again."""
        catalog.delete_version(store, kind, name, version)

    @router.put("/{name}/active")
    def activate_version(store: TheStore, name: NameInPath, body: Activation) -> ModelVersion:
        """Roll back, or forward. Trainings that were asked for earlier will not undo this."""
        return catalog.activate(store, kind, name, body.version)


def _add_transfer(router: APIRouter, kind: AnyKind) -> None:
    format_type: Any = Annotated[str, Query(json_schema_extra={"enum": [*kind.export_formats]})]

    @router.get("/{name}/export", **DOWNLOAD)
    async def export_model(
        request: Request,
        store: TheStore,
        path: ScratchFile,
        name: NameInPath,
        version: VersionInQuery = None,
        format: format_type = OWN_FORMAT,
    ) -> Response:
        """One portable file."""
        await in_child(request, transfer.export_model, store, kind, name, version, format, path)
        return download(path, name, format)

    @router.post("/{name}/import")
    async def import_model(
        request: Request,
        store: TheStore,
        name: NameInPath,
        file: UploadedFile,
        activate: bool = True,
    ) -> ModelVersion:
        """Add an exported model as the next version."""
        return await in_child(
            request, transfer.import_model, store, kind, name, file.path, activate
        )
