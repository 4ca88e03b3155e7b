"""An output folder, and the manifest by which a second run knows what is finished."""

import re
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import PurePosixPath

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from services.bulk.places import (
    UNFINISHED,
    absolute,
    locate,
    public,
    real,
    size_of,
    sync,
    write_atomically,
)
from services.bulk.plan import Outcome, Plan, Tally
from services.bulk.shards import Shard
from services.bulk.sources import Source
from services.errors import ConflictError, InvalidError
from services.schema import Json

_MANY_INPUTS = 16
"""From this many on, the inputs alone keep the workers busy."""
_MOST_UNRECORDED = 8


class Receipt(BaseModel):
    """A finished shard."""

    file: str
    size: int
    rejects_size: int | None
    lines: int
    tally: Tally


class Input(BaseModel):
    name: str
    size: int | None
    stamp: str | None
    whole: bool
    """Whether it makes a single shard if it is not plain JSON Lines."""
    shards: dict[int, Receipt] = {}


class Manifest(BaseModel):
    termsift: str
    models: Json
    options: Json
    finished: bool = False
    inputs: list[Input] = []


@contextmanager
def open_folder(url: str, plan: Plan, sources: list[Source]) -> Iterator["Folder"]:
    """Hold a folder for one run, and leave its manifest true however that ends."""
    url = real(absolute(url)).rstrip("/")
    for source in sources:
        if real(source.url).rpartition("/")[0] in (url, f"{url}/rejects"):
            raise InvalidError(f"{source.name} lies in the output folder. Choose another.")
    if len({source.name for source in sources}) < len(sources):
        raise InvalidError("Two URLs differ only in their query. Sift each into its own folder.")
    with ExitStack() as stack:
        try:
            if "://" not in url:
                stack.enter_context(FileLock(f"{url}/.lock", blocking=False))
        except Timeout:
            raise ConflictError(
                f"Another sift is writing to {url}. Wait for it, or choose another folder."
            ) from None
        folder = Folder(url, plan, sources)
        try:
            with folder.recorder:
                yield folder
                folder.wait_for_receipts()
        except BaseException:
            folder.save()
            raise
        folder.sweep()
        folder.save(finished=True)


class Folder:
    """Where a run's shards go. What other models, options or input made of them is removed."""

    def __init__(self, url: str, plan: Plan, sources: list[Source]) -> None:
        self._url = url
        self._files, self._path = locate(self._url)
        self._next_save = 0.0
        self.recorder = ThreadPoolExecutor(1)
        self._unrecorded: deque[Future[None]] = deque()
        self._manifest = _blank_manifest(plan)
        earlier = self._read_manifest()
        if _recipe(earlier) == _recipe(self._manifest):
            self._manifest.inputs = earlier.inputs
        elif {each.name for each in earlier.inputs} - {source.name for source in sources}:
            raise ConflictError(
                f"{public(self._url)} holds other inputs, sifted with other models or options. "
                "Choose another folder."
            )
        self._numbers = {each.name: at for at, each in enumerate(self._manifest.inputs)}
        for source in sources:
            self._enter(source, whole=len(sources) >= _MANY_INPUTS)
        self.save()
        self.sweep()

    def _read_manifest(self) -> Manifest:
        if size_of(f"{self._url}/manifest.json") is None:
            return self._manifest
        try:
            return Manifest.model_validate_json(self._files.cat_file(f"{self._path}/manifest.json"))
        except ValidationError:
            raise ConflictError(
                f"{public(self._url)} holds a manifest.json that sift did not write, or a damaged "
                "one. Remove it, or choose another folder."
            ) from None

    def _enter(self, source: Source, whole: bool) -> None:
        inputs = self._manifest.inputs
        entry = Input(name=source.name, size=source.size, stamp=source.stamp, whole=whole)
        number = self._numbers.setdefault(source.name, len(inputs))
        if number == len(inputs):
            inputs.append(entry)
        elif not source.stamp or (inputs[number].size, inputs[number].stamp) != source[1:]:
            inputs[number] = entry

    def entry(self, source: Source) -> Input:
        return self._manifest.inputs[self._numbers[source.name]]

    def _file(self, shard: Shard) -> str:
        """Names sort in the order of the rows, and two inputs of one name do not collide."""
        stem = re.sub(r"[^\w-]+", "_", PurePosixPath(shard.source.name).name.partition(".")[0])
        return f"{self._numbers[shard.source.name]:05}-{stem[:50]}-{shard.number:06}.jsonl"

    def target(self, shard: Shard) -> str:
        return f"{self._url}/{self._file(shard)}"

    def finished(self, shard: Shard) -> Receipt | None:
        """The receipt of an earlier run, if the files are still as it left them."""
        receipt = self.entry(shard.source).shards.get(shard.number)
        if receipt is None or size_of(self.target(shard)) != receipt.size:
            return None
        rejects_size = receipt.rejects_size and size_of(f"{self._url}/rejects/{receipt.file}")
        return receipt if rejects_size == receipt.rejects_size else None

    def record(self, shard: Shard, outcome: Outcome, rejects: bytes) -> None:
        """A receipt has to wait for the disk, which a thread does so that no worker need."""
        self._unrecorded.append(self.recorder.submit(self._record, shard, outcome, rejects))
        self.wait_for_receipts(all_but=_MOST_UNRECORDED)

    def wait_for_receipts(self, all_but: int = 0) -> None:
        while len(self._unrecorded) > all_but:
            self._unrecorded.popleft().result()

    def _record(self, shard: Shard, outcome: Outcome, rejects: bytes) -> None:
        file = self._file(shard)
        if size_of(self.target(shard)) != outcome.size:
            raise InvalidError(
                f"What a worker wrote is not in {public(self._url)}. "
                "Choose a folder or URL that all the machines share."
            )
        sync(self.target(shard))
        if rejects:
            with write_atomically(f"{self._url}/rejects/{file}") as output:
                output.write(rejects)
        self.entry(shard.source).shards[shard.number] = Receipt(
            file=file,
            size=outcome.size,
            rejects_size=len(rejects) or None,
            lines=outcome.lines,
            tally=outcome.tally,
        )
        if time.monotonic() > self._next_save:
            self.save()

    def save(self, finished: bool = False) -> None:
        """As the manifest grows it is saved less often, so that this never takes over a run."""
        start = time.monotonic()
        self._manifest.finished = finished
        with write_atomically(f"{self._url}/manifest.json") as output:
            output.write(self._manifest.model_dump_json(indent=1).encode())
        self._next_save = start + 20 * (time.monotonic() - start)

    def sweep(self) -> None:
        """Remove the shards that have no receipt, and what killed workers left half written."""
        inputs = self._manifest.inputs
        current = {receipt.file for each in inputs for receipt in each.shards.values()}
        ours = re.compile(rf"\d{{5,}}-[\w-]*-\d{{6,}}\.jsonl|{re.escape(UNFINISHED)}\w+")
        self._files.invalidate_cache()
        for path in self._files.find(self._path, maxdepth=2):
            folder, _, file = path.rpartition("/")
            is_here = folder in (self._path, f"{self._path}/rejects")
            if is_here and ours.fullmatch(file) and file not in current:
                self._files.rm_file(path)


def _blank_manifest(plan: Plan) -> Manifest:
    models = {
        kind: {"name": model.name, "version": model.version, "id": model.id}
        for kind, model in plan.models.items()
    }
    limits = {"max_text_characters": plan.max_text_characters}
    options = plan.selection.model_dump() | plan.reading.model_dump() | limits
    return Manifest(termsift=version("termsift"), models=models, options=options)


def _recipe(manifest: Manifest) -> tuple[str, Json, Json]:
    return manifest.termsift, manifest.models, manifest.options
