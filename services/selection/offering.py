"""One round of labelling: which texts to offer, and how far the review has come."""

from typing import NamedTuple

import numpy as np

from services.corpus import RELEVANT, UNJUDGED
from services.linear.rows import Rows
from services.linear.svm import Svm
from services.numerics.arrays import Doubles, Flags, Floats, Indices
from services.selection.learner import Verdicts, learn
from services.selection.pool import Pool
from services.selection.questions import CANDIDATES, most_telling
from services.selection.results import Basis
from services.selection.settings import Goal
from services.selection.stopping import Remaining

SCORED_EXACTLY = 10_000
"""With more unjudged texts than this, only a shortlist and a sample get their exact margins."""
SHORTLIST = 1000
SAMPLE = 1000


class Round(NamedTuple):
    rows: Indices
    """Best first."""
    probabilities: Doubles
    basis: Basis
    remaining: Remaining | None
    """Only where the round was a search."""


def offer(
    pool: Pool,
    verdicts: Verdicts,
    excluded: Flags,
    query: Rows | None,
    goal: Goal,
    count: int,
) -> Round:
    unjudged = verdicts == UNJUDGED
    has_relevant = bool((verdicts == RELEVANT).any())
    if not has_relevant and query is None:
        return _explore(pool, unjudged, excluded, count)
    # Until something relevant is known, the most useful text is a relevant one.
    goal = goal if has_relevant else "find"
    learner = learn(pool, verdicts, query, goal)
    rows, stands_for = _survey(pool, learner.svm, unjudged, excluded, goal, count)
    margins = learner.svm.margins(pool.index.rows, rows)
    probabilities = learner.probabilities(margins)
    allowed = np.flatnonzero(~excluded[rows])
    best = allowed[_lowest(_distances(margins[allowed], goal), max(count, CANDIDATES))]
    remaining = None
    if goal == "find":
        least = learner.least_probabilities(margins)
        remaining = Remaining(float(least @ stands_for), float(probabilities @ stands_for))
    else:
        judged = learner.judged[:CANDIDATES]
        best = best[most_telling(pool.index.rows, rows[best], margins[best], judged, count)]
    best = best[:count]
    basis: Basis = "judgements" if has_relevant else "query"
    return Round(rows[best], probabilities[best], basis, remaining)


def probabilities_of_all(pool: Pool, verdicts: Verdicts, query: Rows | None) -> Doubles:
    """As `find` sees them. There must be a query or a relevant text."""
    learner = learn(pool, verdicts, query, "find")
    return learner.probabilities(learner.svm.margins(pool.index.rows))


def _explore(pool: Pool, unjudged: Flags, excluded: Flags, count: int) -> Round:
    """The centres of the clusters, and after them texts at random."""
    tour = np.concatenate([pool.centres, pool.shuffled[~np.isin(pool.shuffled, pool.centres)]])
    rows = tour[(unjudged & ~excluded)[tour]][:count]
    rule_of_succession = 1 / (np.count_nonzero(~unjudged) + 2)
    return Round(rows, np.full(len(rows), rule_of_succession), "centres", None)


def _survey(
    pool: Pool,
    svm: Svm,
    unjudged: Flags,
    excluded: Flags,
    goal: Goal,
    count: int,
) -> tuple[Indices, Doubles]:
    """The rows that are worth scoring, and how many unjudged texts each stands for."""
    total = int(np.count_nonzero(unjudged))
    if total <= SCORED_EXACTLY:
        return np.flatnonzero(unjudged), np.ones(total)
    rough = pool.rough_margins(svm)
    sample = pool.shuffled[:SAMPLE]
    rough += np.mean(svm.margins(pool.index.rows, sample) - rough[sample])
    allowed = np.flatnonzero(unjudged & ~excluded)
    shortlist = allowed[_lowest(_distances(rough[allowed], goal), SHORTLIST + count)]
    others = unjudged.copy()
    others[shortlist] = False
    rest = np.flatnonzero(others)
    sample = rest[:: len(rest) // SAMPLE + 1]
    weights = np.repeat([1, len(rest) / len(sample)], [len(shortlist), len(sample)])
    return np.concatenate([shortlist, sample]), weights


def _distances(margins: Floats, goal: Goal) -> Floats:
    """How far each margin is from what the goal looks for."""
    return np.abs(margins) if goal == "train" else -margins


def _lowest(values: Floats, count: int) -> Indices:
    """The places of the lowest values, in order."""
    few = np.argpartition(values, count)[:count] if count < len(values) else np.arange(len(values))
    return few[np.lexsort((few, values[few]))]
