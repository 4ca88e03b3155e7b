"""A model as one portable file: safetensors, with everything else as JSON in one more tensor."""

import zlib
from pathlib import Path

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, ConfigDict, ValidationError
from safetensors import SafetensorError, safe_open

from services.artifact import Arrays, Artifact, Hypothesis, require
from services.errors import InvalidError
from services.schema import Json

FORMAT_VERSION = 1
_MANIFEST = "manifest.json"


class _Manifest(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    settings: Json
    metrics: Json
    details: Json
    hypotheses: list[Hypothesis]
    warnings: list[str]


def write_archive(artifact: Artifact, kind: str, path: Path) -> None:
    tensors = as_tensors(artifact)
    header = {"termsift": str(FORMAT_VERSION), "kind": kind, "crc32": _checksum(tensors)}
    with path.open("wb") as file:
        file.write(safetensors.numpy.save(tensors, header))


def read_archive(path: Path, kind: str) -> Artifact:
    try:
        with safe_open(path, framework="numpy") as file:
            header = file.metadata() or {}
            _check_header(header, kind)
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, TypeError, AttributeError):
        raise InvalidError(
            "The file is not a whole termsift model: it is cut short, or something else. "
            "Export it again."
        ) from None
    require(header.get("crc32") == _checksum(tensors), "its checksum does not match")
    return from_tensors(tensors)


def as_tensors(artifact: Artifact) -> Arrays:
    """A whole artifact as arrays, for a file or for another artifact to carry."""
    fields = {name: getattr(artifact, name) for name in _Manifest.model_fields}
    manifest = _Manifest.model_construct(**fields).model_dump_json().encode()
    arrays = {name: np.asarray(array, order="C") for name, array in artifact.arrays.items()}
    return arrays | {_MANIFEST: np.frombuffer(manifest, dtype=np.uint8)}


def from_tensors(tensors: Arrays) -> Artifact:
    arrays = dict(tensors)
    try:
        manifest = _Manifest.model_validate_json(arrays.pop(_MANIFEST).tobytes())
    except (KeyError, ValidationError):
        raise InvalidError("The model's manifest is damaged. Export it again.") from None
    return Artifact(arrays=arrays, **dict(manifest))


def _check_header(header: dict[str, str], kind: str) -> None:
    if "termsift" not in header:
        raise InvalidError("The file is not a termsift model. Send one that termsift exported.")
    if header["termsift"] != str(FORMAT_VERSION):
        raise InvalidError("The model was exported by a newer termsift. Upgrade termsift.")
    if header.get("kind") != kind:
        found = header.get("kind", "")[:40]
        raise InvalidError(f"The file holds a {found}, not a {kind}. Import it as that kind.")


def _checksum(tensors: Arrays) -> str:
    checksum = 0
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].reshape(-1).view(np.uint8).data, checksum)
    return str(checksum)
