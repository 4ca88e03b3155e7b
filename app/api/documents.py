"""The documents of a dataset: adding, listing, judging and correcting them."""

from functools import partial
from typing import Annotated

from anyio import to_thread
from fastapi import Query, Request, Response
from pydantic import Field, SkipValidation

from app.api.jobs import Wait, started
from app.api.offloading import in_child, turn, write
from app.api.routing import NameInPath, Paged, TheRuntime, TheStore, new_router
from app.api.transfers import UploadedFile
from services.config import MEGABYTE
from services.datasets import editing, imports, reading, uploads
from services.datasets.editing import Correction, Deleted, Edited, Judgement
from services.datasets.imports import FileImport, FileReceipt
from services.datasets.reading import DocumentQuery
from services.datasets.uploads import Documents, Receipt
from services.documents import Document
from services.files.options import DocumentOptions
from services.files.preview import Preview, preview
from services.jobs.ledger import Job
from services.schema import Id, Schema

router = new_router("/v1/datasets/{name}", "Datasets")

Replace = Annotated[bool, Field(description="Let another text replace that of a known id.")]


class Corrections(Schema):
    documents: list[Correction] = Field(examples=[[{"id": "a1", "topics": ["refund"]}]])


class Judgements(Schema):
    judgements: list[Judgement] = Field(
        examples=[[{"id": "a1", "topic": "urgent", "relevant": True}]]
    )


class FileQuery(DocumentOptions):
    replace: Replace = False
    preview: bool = Field(default=False, description="Only show how the file would be read.")
    background: bool = Field(default=False, description="Import as a job, with progress.")
    wait: Wait = 0


class DocumentList(Paged):
    documents: list[Document]


@router.post("/documents")
async def add_documents(
    request: Request,
    store: TheStore,
    name: NameInPath,
    body: SkipValidation[Documents],
    replace: Replace = False,
) -> Receipt:
    """Add documents, or update them by id. The dataset is created if need be."""
    return await write(request, uploads.add_json, store, name, await request.body(), replace)


@router.post("/files", responses={202: {"model": Job}})
async def add_file(
    request: Request,
    response: Response,
    runtime: TheRuntime,
    name: NameInPath,
    query: Annotated[FileQuery, Query()],
    file: UploadedFile,
) -> FileReceipt | Preview | Job:
    """Add the documents of a CSV, Excel, JSON, JSON Lines, Parquet, fastText or text file."""
    store = runtime.store
    options = DocumentOptions(**query.model_dump(include=set(DocumentOptions.model_fields)))
    if query.preview:
        max_bytes = store.config.max_upload_mb * MEGABYTE
        look = partial(preview, name=file.name, max_bytes=max_bytes)
        return await in_child(request, look, file.path, options)
    order = FileImport(dataset=name, file_name=file.name, options=options, replace=query.replace)
    if query.background:
        job = await to_thread.run_sync(imports.record_import, store, order, file.path)
        return await started(runtime, job, query.wait, response)
    async with turn(request):
        return await in_child(request, imports.import_file, store, order, file.path)


@router.get("/documents")
def list_documents(
    store: TheStore, name: NameInPath, query: Annotated[DocumentQuery, Query()]
) -> DocumentList:
    """In the order in which they were added."""
    documents, cursor = reading.list_documents(store, name, query)
    return DocumentList(documents=documents, next_cursor=cursor)


@router.patch("/documents")
async def correct_documents(
    request: Request, store: TheStore, name: NameInPath, body: Corrections
) -> Edited:
    """Correct labels by id. Uploading the old labels again will not undo this."""
    return await write(request, editing.correct_documents, store, name, body.documents)


@router.post("/judgements")
async def add_judgements(
    request: Request, store: TheStore, name: NameInPath, body: Judgements
) -> Edited:
    """Give single verdicts, which say nothing about other topics."""
    return await write(request, editing.correct_documents, store, name, body.judgements)


@router.delete("/documents")
async def delete_documents(
    request: Request,
    store: TheStore,
    name: NameInPath,
    id: Annotated[list[Id], Query(min_length=1)],
) -> Deleted:
    return await write(request, editing.delete_documents, store, name, id)
