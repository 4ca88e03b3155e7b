"""Compiling and loading kernels before the first request needs them.

A kind's example models are trained once on each machine, and their tables kept beside the
compiled code. After that, warming a scoring process only maps them and asks a few questions.
"""

import gc
import tempfile
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from services.models.kind import AnyKind, all_kinds
from services.numerics.kernels import cache_folder, source_digest
from services.scoring.table_file import DamagedFileError, map_table_file, write_table_file


def is_compiled() -> bool:
    return all(_folder(kind).exists() for kind in all_kinds())


def warm_scoring() -> None:
    """Processes that start together share out the compiling, a kind at a time."""
    for wait in (False, True):
        for kind in all_kinds():
            folder = _folder(kind)
            if not folder.exists():
                with suppress(Timeout), FileLock(f"{folder}.lock", blocking=wait):
                    _compile(kind, folder)
            if wait:
                _probe(kind, folder)
    gc.freeze()  # Otherwise the collector walks all of numba again and again, during requests.


def warm_training() -> None:
    warm_scoring()
    for kind in all_kinds():
        for artifact in kind.examples():
            kind.compile(artifact)


def _folder(kind: AnyKind) -> Path:
    return cache_folder() / f"{kind.name}-{source_digest(type(kind).__module__)}"


def _compile(kind: AnyKind, folder: Path) -> None:
    if folder.exists():
        return
    draft = Path(tempfile.mkdtemp(dir=folder.parent))
    for number, artifact in enumerate(kind.examples()):
        write_table_file(kind.compile(artifact), draft / f"{number}.tables")
    _probe(kind, draft)
    draft.chmod(0o755)
    draft.rename(folder)


def _probe(kind: AnyKind, folder: Path) -> None:
    for path in folder.iterdir():
        with suppress(DamagedFileError):
            scorer = kind.load(map_table_file(path).tables)
            for request in kind.probes():
                scorer.answer(request)
