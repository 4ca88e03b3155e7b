"""Artifacts to SQL rows, and back."""

from collections.abc import Container, Iterator

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from models_store import chunks, versions
from models_store.database import Database
from services.artifact import Arrays, Artifact, Hypothesis, require
from services.errors import NotFoundError
from services.store import Store


def write_hidden(database: Database, version_id: str, model_id: str, artifact: Artifact) -> None:
    layout = {name: (array.dtype.str, [*array.shape]) for name, array in artifact.arrays.items()}
    contents = versions.Contents(
        artifact.settings, artifact.metrics, artifact.warnings, layout, artifact.details
    )
    versions.write_hidden(database, version_id, model_id, contents, artifact.hypotheses)
    chunks.write(database, version_id, _pieces(artifact.arrays))


def read_artifact(store: Store, version_id: str, only: Container[str] | None = None) -> Artifact:
    """A stored version. With `only`, just those of its arrays, and no hypotheses."""
    with store.database.reading() as connection:
        contents = versions.read_contents(connection, version_id)
        if contents is None:
            raise NotFoundError("That version has been deleted.")
        arrays = {
            name: _read_array(connection, version_id, name, dtype).reshape(shape)
            for name, (dtype, shape) in contents.arrays.items()
            if only is None or name in only
        }
        rows = versions.read_hypotheses(connection, version_id) if only is None else ()
        hypotheses = list(map(Hypothesis._make, rows))
    return Artifact(
        contents.settings, contents.metrics, contents.details, arrays, hypotheses, contents.warnings
    )


def _pieces(arrays: Arrays) -> Iterator[tuple[str, bytes]]:
    for name, array in arrays.items():
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        for start in range(0, len(data), chunks.CHUNK_BYTES):
            yield name, data[start : start + chunks.CHUNK_BYTES].tobytes()


def _read_array(
    connection: Connection, version_id: str, name: str, dtype: str
) -> NDArray[np.generic]:
    data = bytearray()
    for chunk in chunks.read(connection, version_id, name):
        data += chunk
    require(len(data) % np.dtype(dtype).itemsize == 0, f"{name!r} is cut short")
    return np.frombuffer(data, dtype=dtype)
