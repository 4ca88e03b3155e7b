"""A run: shards go out to the workers, and their outcomes are taken in order."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import IO, NamedTuple

import orjson

from services.artifact import Progress, ignore_progress
from services.bulk.manifest import Folder, Receipt, open_folder
from services.bulk.plan import Outcome, Plan, Tally
from services.bulk.shards import RowGroups, Shard, Span, cut
from services.bulk.sieve import prepare, sift_shard
from services.bulk.sources import Source
from services.bulk.workers import Workers

_SHARDS_A_WORKER = 2
_MOST_WARNINGS = 5


class Streams(NamedTuple):
    """Where rows go when there is no folder for them."""

    kept: IO[bytes]
    rejects: IO[bytes] | None = None


@dataclass
class Summary:
    """A run so far, with what earlier runs into its folder have finished."""

    tally: Tally = field(default_factory=Tally)
    shards: int = 0
    shards_skipped: int = 0
    warnings: list[str] = field(default_factory=list)
    """The first few, and the first few rejects."""


def sift(
    plan: Plan,
    sources: list[Source],
    output: str | Streams,
    workers: Workers,
    progress: Progress = ignore_progress,
) -> Summary:
    """Sift the sources into a folder or into streams."""
    workers.load(plan)
    workers.wait(workers.submit(prepare))
    if isinstance(output, Streams):
        return _collect(_outcomes(plan, sources, None, workers, progress), output)
    with open_folder(output, plan, sources) as folder:
        return _collect(_outcomes(plan, sources, folder, workers, progress), folder)


def _outcomes(
    plan: Plan, sources: list[Source], folder: Folder | None, workers: Workers, progress: Progress
) -> Iterator[tuple[Shard, Outcome | Receipt]]:
    """Only a few shards are under way at a time, which is what bounds the memory of a run."""
    pending: deque[tuple[Shard, Future[Outcome] | Receipt]] = deque()
    total, done = sum(source.size or 0 for source in sources), 0

    def take() -> tuple[Shard, Outcome | Receipt]:
        nonlocal done
        shard, work = pending.popleft()
        outcome = work if isinstance(work, Receipt) else workers.wait(work)
        done += shard.size
        progress(done / (total or 1))
        return shard, outcome

    for source in sources:
        whole = folder is not None and folder.entry(source).whole
        for shard in cut(source, plan.reading, to_files=folder is not None, whole=whole):
            is_first = source is sources[0] and shard.number == 0
            receipt = folder.finished(shard) if folder else None
            target = folder.target(shard) if folder else None
            pending.append((shard, receipt or workers.submit(sift_shard, shard, target, is_first)))
            while pending and (
                _is_done(pending[0][1]) or len(pending) > _SHARDS_A_WORKER * workers.count()
            ):
                yield take()
    while pending:
        yield take()


def _is_done(work: Future[Outcome] | Receipt) -> bool:
    return isinstance(work, Receipt) or work.done()


def _collect(
    outcomes: Iterator[tuple[Shard, Outcome | Receipt]],
    output: Folder | Streams,
) -> Summary:
    summary = Summary()
    lines_before = 0
    for shard, outcome in outcomes:
        if shard.number == 0 or not isinstance(shard.part, Span | RowGroups):
            lines_before = 0
        if isinstance(outcome, Receipt):
            summary.shards_skipped += 1
        else:
            rejects = _rejects(shard.source, outcome, lines_before, summary)
            if len(summary.warnings) < 2 * _MOST_WARNINGS:
                summary.warnings += [f"{shard.source.name}: {each}" for each in outcome.warnings]
            if isinstance(output, Folder):
                output.record(shard, outcome, rejects)
            else:
                output.kept.write(outcome.output)
                output.kept.flush()
                if output.rejects:
                    output.rejects.write(rejects)
        lines_before += outcome.lines
        summary.tally.add(outcome.tally)
        summary.shards += 1
    return summary


def _rejects(source: Source, outcome: Outcome, lines_before: int, summary: Summary) -> bytes:
    records = []
    for number, reason, row in outcome.rejects:
        line = lines_before + number
        record = {"input": source.name, "line": line, "reason": reason, "row": row}
        records.append(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
        if len(summary.warnings) < _MOST_WARNINGS:
            summary.warnings.append(f"{source.name}, line {line}: {reason}.")
    return b"".join(records)
