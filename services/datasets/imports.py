"""Importing a file into a dataset, at once or as a job."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from models_store import chunks, jobs
from models_store.database import LockHeldError
from services.artifact import Progress
from services.config import MEGABYTE, Config
from services.corpus import Corpus
from services.datasets.uploads import Receipt, RepeatedIdError, uploading
from services.documents import Document
from services.errors import InvalidError
from services.files.documents import DocumentFile, FileReport
from services.files.options import DocumentOptions
from services.jobs.ledger import Job, Run, new_job_id, record_job
from services.limits import check_text
from services.schema import Json, Schema
from services.store import Store

_UPLOAD = "uploaded file"


class FileImport(Schema):
    dataset: str
    file_name: str
    options: DocumentOptions
    replace: bool = False


class FileReceipt(Receipt):
    file: FileReport


def import_file(store: Store, order: FileImport, path: Path, run: Run | None = None) -> FileReceipt:
    run = run or Run()
    max_bytes = store.config.max_upload_mb * MEGABYTE
    # The upload fills in blanks itself, since only it knows where there is a label to keep.
    options = order.options.model_copy(update={"blank": "unjudged"})
    file = DocumentFile(path, options, name=order.file_name, max_bytes=max_bytes)
    blank = file.negative_labels if order.options.blank == "negative" else dict
    with uploading(store, order.dataset, replace=order.replace) as upload:
        try:
            upload.take(_with_progress(file, run.progress), options.id_prefix, blank)
        except RepeatedIdError as error:
            raise InvalidError(f"Line {file.line}: {error}") from None
        receipt = FileReceipt(**dict(upload.receipt()), file=file.report)
        receipt.warnings = list(dict.fromkeys(receipt.file.warnings + receipt.warnings))
        with upload.revision.publishing(upload.tally.summary()) as connection:
            run.succeed(connection, receipt.model_dump(mode="json"))
    return receipt


def read_file(
    config: Config, path: Path, options: DocumentOptions, progress: Progress
) -> tuple[Corpus, list[str]]:
    """A file's documents without storing them, and the warnings that reading it gave."""
    file = DocumentFile(path, options, max_bytes=config.max_upload_mb * MEGABYTE)
    corpus = Corpus.of(_with_progress(file, progress))
    check_text(config, max(corpus.texts, key=len, default=""))
    return corpus, file.report.remarks()


def _with_progress(file: DocumentFile, progress: Progress) -> Iterator[Document]:
    for count, document in enumerate(file):
        if count % 500 == 0:
            progress(file.share_read)
        yield document


def record_import(store: Store, order: FileImport, path: Path) -> Job:
    """The file goes into the store, since the job may run on another machine."""
    job_id = new_job_id()
    with store.database.locked(f"{_UPLOAD}/{job_id}") as locked, path.open("rb") as file:
        pieces = iter(partial(file.read, chunks.CHUNK_BYTES), b"")
        chunks.write(locked, job_id, ((_UPLOAD, piece) for piece in pieces))
        arguments = {"order": order.model_dump()}
        return record_job(store, "import", f"datasets/{order.dataset}", arguments, job_id)


def import_task(store: Store, run: Run, *, order: Json) -> None:
    assert run.job_id
    with store.scratch_file() as path:
        with store.database.reading() as connection, path.open("wb") as file:
            file.writelines(chunks.read(connection, run.job_id, _UPLOAD))
        import_file(store, FileImport.model_validate(order), path, run)


def sweep_uploads(store: Store) -> None:
    """Remove the files of jobs that have ended, or that were never recorded."""
    with store.database.reading() as connection:
        job_ids = chunks.owners(connection, _UPLOAD)
    for job_id in job_ids:
        lock = store.database.locked(f"{_UPLOAD}/{job_id}", wait=False)
        with suppress(LockHeldError), lock as locked:
            with locked.reading() as connection:
                is_needed = job_id in jobs.unfinished_jobs(connection)
            if not is_needed:
                chunks.remove(locked, job_id)
