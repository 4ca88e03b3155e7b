"""Scoring tables as one file, which any number of processes map and share.

The file is a checksum, the length of a JSON header, that header, and then aligned arrays.
"""

import mmap
import os
import struct
import zlib
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

import numpy as np
import orjson

from services.artifact import Tables
from services.drafts import replacing

_PREFIX = struct.Struct("<IQ")
_CACHE_LINE = 64
_identity = attrgetter("st_ino", "st_size", "st_mtime_ns")


class DamagedFileError(Exception):
    """The file is not as it was written."""


@dataclass(frozen=True)
class MappedTables:
    tables: Tables
    path: Path
    status: os.stat_result

    def is_intact(self) -> bool:
        """Whether the file is as it was mapped. One that is gone may have been written to first."""
        try:
            return _identity(self.path.stat()) == _identity(self.status)
        except FileNotFoundError:
            return False


def write_table_file(tables: Tables, path: Path) -> None:
    layout = {name: (array.dtype.str, array.shape) for name, array in tables.arrays.items()}
    header = orjson.dumps([tables.header, layout])
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(bytes(_PREFIX.size) + header)
        checksum = zlib.crc32(header)
        for array in tables.arrays.values():
            padding = bytes(-file.tell() % _CACHE_LINE)
            data = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
            checksum = zlib.crc32(data, zlib.crc32(padding, checksum))
            file.writelines((padding, data))
        file.seek(0)
        file.write(_PREFIX.pack(checksum, len(header)))


def map_table_file(path: Path) -> MappedTables:
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
        if status.st_size <= _PREFIX.size:
            raise DamagedFileError
        # Copy-on-write pages are shared like read-only ones, but numba would compile every
        # kernel a second time for read-only arrays.
        data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
    checksum, header_length = _PREFIX.unpack_from(data)
    offset = _PREFIX.size + header_length
    try:
        header, layout = orjson.loads(data[_PREFIX.size : offset])
    except (ValueError, TypeError):
        raise DamagedFileError from None
    if zlib.crc32(data[_PREFIX.size :]) != checksum:
        raise DamagedFileError
    arrays = {}
    for name, (dtype, shape) in layout.items():
        offset += -offset % _CACHE_LINE
        arrays[name] = np.ndarray(shape, dtype, data, offset)
        offset += arrays[name].nbytes
    return MappedTables(Tables(header, arrays), path, status)
