"""The work on one shard, the same in a local process and on a cluster."""

import gc
import io
import threading
from itertools import compress, starmap
from operator import not_
from typing import IO

from services.bulk.judge import Judge
from services.bulk.places import write_atomically
from services.bulk.plan import Outcome, Plan
from services.bulk.rows import annotated, check_start, read_rows
from services.bulk.shards import Line, Shard, read_shard

_thread = threading.local()


def prepare(plan: Plan) -> None:
    """Load the models, and refuse a plan that they cannot carry out."""
    if getattr(_thread, "plan", None) != plan:
        _thread.judge, _thread.plan = Judge(plan), plan
        gc.freeze()  # Or the rows' many small objects would have all of numba's searched again.


def sift_shard(plan: Plan, shard: Shard, target: str | None, is_first: bool) -> Outcome:
    """Score a shard, and write the rows that are kept to `target` or into the outcome."""
    prepare(plan)
    outcome = Outcome()
    with write_atomically(target, synced=False) if target else io.BytesIO() as output:
        for batch in read_shard(shard, plan.reading):
            if is_first and not outcome.lines:
                check_start(batch, plan.reading.text_column)
            _sift_batch(batch, plan, output, outcome)
            outcome.lines = batch[-1][0]
        outcome.size = output.tell()
        if isinstance(output, io.BytesIO) and not target:
            outcome.output = output.getvalue()
    return outcome


def _sift_batch(batch: list[Line], plan: Plan, output: IO[bytes], outcome: Outcome) -> None:
    judge: Judge = _thread.judge
    rows = read_rows(batch, plan, outcome)
    findings = judge.findings(rows.texts)
    judged = zip(rows.contents, rows.fields, findings, strict=True)
    if judge.may_object:
        objections = list(map(judge.objection, findings))
        outcome.tally.dropped.update(filter(None, objections))
        kept = [annotated(*row) for row in compress(judged, map(not_, objections))]
    else:
        kept = list(starmap(annotated, judged))
    outcome.tally.kept += len(kept)
    output.write(b"".join(kept))
