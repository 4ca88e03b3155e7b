"""Telling a reviewer where they stand, and when to stop."""

import math
from typing import NamedTuple

import numpy as np

from services.corpus import IRRELEVANT, RELEVANT
from services.selection.learner import Verdicts
from services.selection.results import Review

RECALL = 0.95
LEAST_FOUND, LEAST_REJECTED = 3, 10
"""With fewer, there is no estimate."""
REJECTED_TO_STOP = 100
"""A learner that has seldom been wrong has not been tested."""


class Remaining(NamedTuple):
    """The unjudged texts' summed probabilities, by a curve that errs low and one that errs high."""

    low: float
    high: float


def review(verdicts: Verdicts, estimates: Remaining | None) -> Review:
    found = int(np.count_nonzero(verdicts == RELEVANT))
    rejected = int(np.count_nonzero(verdicts == IRRELEVANT))
    unjudged = len(verdicts) - found - rejected
    remaining, stop = None, False
    if not unjudged:
        remaining, stop, advice = 0, True, "Every document has been judged."
    elif not found:
        advice = "Nothing is relevant yet. Go on, or try keywords or a document that you know."
    elif found < LEAST_FOUND or rejected < LEAST_REJECTED:
        advice = "Go on: it takes a few more verdicts of both kinds to tell them apart."
    elif estimates is None:
        advice = "A filter can be trained now. Go on for as long as its answers need to improve."
    else:
        remaining = round(math.sqrt(estimates.low * estimates.high))
        # Stopping early is the worse fault, so the advice goes by the high estimate.
        stop, advice = _advise(found, rejected, estimates.high)
    return Review(
        judged=found + rejected,
        found=found,
        unjudged=unjudged,
        remaining=remaining,
        stop=stop,
        advice=advice,
    )


def _advise(found: int, rejected: int, expected: float) -> tuple[bool, str]:
    at_most = expected + 2 * math.sqrt(expected)  # Two deviations of a Poisson count.
    if found / (found + at_most) < RECALL:
        return False, f"Go on: it is not yet likely that {RECALL:.0%} of the relevant are found."
    if rejected < REJECTED_TO_STOP:
        more = REJECTED_TO_STOP - rejected
        return False, f"Few seem to remain. Judge at least {more} more to make sure."
    return True, f"You can stop: probably {RECALL:.0%} or more of the relevant are found."
