"""Files on their way in and out. Both lie in the scratch folder until the reply has been sent."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from anyio import to_thread
from fastapi import Depends, Request, UploadFile
from fastapi.responses import FileResponse

from app.api.routing import TheStore
from services.errors import InvalidError, listed

DOWNLOAD: dict[str, Any] = {
    "response_class": FileResponse,
    "responses": {200: {"content": {"*/*": {"schema": {"type": "string", "format": "binary"}}}}},
}
"""The options of a route that answers with a file."""

_MEDIA_TYPES = {
    "jsonl": "application/x-ndjson",
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


class Uploaded(NamedTuple):
    path: Path
    name: str


def _scratch_file(store: TheStore) -> Iterator[Path]:
    with store.scratch_file() as path:
        yield path


ScratchFile = Annotated[Path, Depends(_scratch_file)]


async def _uploaded(request: Request, file: UploadFile, path: ScratchFile) -> Uploaded:
    if others := (await request.form()).keys() - {"file"}:
        raise InvalidError(f"Put {listed(sorted(others))} in the query string, not in the form.")
    with path.open("wb") as copy:
        await to_thread.run_sync(shutil.copyfileobj, file.file, copy)
    return Uploaded(path, file.filename or "")


UploadedFile = Annotated[Uploaded, Depends(_uploaded)]


def download(path: Path, name: str, format: str) -> FileResponse:
    media_type = _MEDIA_TYPES.get(format, "application/octet-stream")
    return FileResponse(path, media_type=media_type, filename=f"{name}.{format}")
