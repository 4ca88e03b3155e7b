"""What a training of some topics keeps of the version before it."""

from typing import NamedTuple

from services.artifact import Arrays, Artifact, Hypothesis, prefixed
from services.errors import InvalidError
from services.filtering.cohort import cohort_arrays, prefix, read_details
from services.filtering.results import TopicReport


class Carried(NamedTuple):
    cohorts: list[list[str | None]]
    arrays: Arrays
    hypotheses: list[Hypothesis]
    reports: list[TopicReport]


def carry_over(previous: Artifact | None, retrained: list[str], language: str) -> Carried:
    """Every topic but the retrained ones, with its terms, threshold and figures."""
    carried = Carried([], {}, [], [])
    if previous is None:
        return carried
    details = read_details(previous)
    retired = set(retrained)
    outdated: set[str | None] = set()
    for number, topics in enumerate(details["cohorts"]):
        staying = [None if topic in retired else topic for topic in topics]
        if any(staying):
            arrays = cohort_arrays(previous, number)
            carried.arrays.update(prefixed(prefix(len(carried.cohorts)), arrays))
            carried.cohorts.append(staying)
            # Those that stay have lost a rival, and were measured with it.
            if staying != topics and "exclusion" in arrays:
                outdated.update(staying)
    if carried.cohorts and language != details["language"]:
        raise InvalidError(
            f"The filter's other topics were trained with the language {details['language']!r}. "
            "Keep it, or leave `topics` out to train them all."
        )
    carried.hypotheses.extend(row for row in previous.hypotheses if row.topic not in retired)
    for report in details["topics"]:
        if report["topic"] not in retired:
            report["outdated"] |= report["topic"] in outdated
            carried.reports.append(report)
    return carried
