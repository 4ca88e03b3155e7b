"""The topics that were trained together, and how an artifact keeps them.

A filter is a list of cohorts. Training some topics adds one, and retires those topics from
the cohorts that had them. The arrays of cohort 3 are named `cohort3.words` and so on.
"""

from typing import NamedTuple, Self

import numpy as np
import orjson
from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from services.artifact import Arrays, Artifact, checked_array, prefixed, require, within
from services.filtering.competition import CLUES, Rivalry
from services.filtering.held_out import HeldOut
from services.filtering.results import TopicReport
from services.filtering.tally import CONDITIONS
from services.filtering.terms import Terms
from services.linear.rows import Rows
from services.numerics.arrays import Floats
from services.text.languages import Language
from services.text.vocabulary import words_from_array, words_to_array
from services.text.words import TEXT_VERSION

MAX_CONFIDENCE = float(np.finfo(np.float16).max)


@with_config(ConfigDict(allow_inf_nan=False))
class Details(TypedDict):
    """`Artifact.details` of a filter."""

    text_version: int
    language: Language
    topics: list[TopicReport]
    cohorts: list[list[str | None]]
    """The topics of each cohort, with None in the place of a retired one."""


class Cohort(NamedTuple):
    terms: Terms
    text_counts: Floats
    mean_values: Floats
    """(terms, conditions), over the training texts that have the term."""
    biases: Floats
    tail: Rows
    """(topics, terms): the linear weights that are too slight to be hypotheses."""
    held_out: HeldOut
    rivalry: Rivalry | None

    def to_arrays(self, number: int) -> Arrays:
        held_out = self.held_out
        arrays: Arrays = {
            "words": words_to_array(self.terms.words),
            "pairs": self.terms.pairs,
            "text_counts": self.text_counts,
            "mean_values": self.mean_values.astype(np.float16),
            "biases": self.biases,
            "tail_starts": self.tail.starts,
            "tail_columns": self.tail.columns,
            "tail_values": self.tail.values.astype(np.float16),
            "held_out_starts": held_out.probabilities.starts,
            "held_out_columns": held_out.probabilities.columns,
            "held_out_values": held_out.probabilities.values,
            "held_out_verdicts": held_out.verdicts,
            "held_out_floors": held_out.floors,
            "held_out_rest": held_out.rest,
            "ids": np.frombuffer(orjson.dumps(held_out.ids), dtype=np.uint8).copy(),
            "fingerprints": held_out.fingerprints,
        }
        if self.rivalry:
            arrays |= self.rivalry._asdict()
        return prefixed(prefix(number), arrays)

    @classmethod
    def read(cls, artifact: Artifact, number: int) -> Self:
        """Checks every array, since an artifact may come from a file."""
        arrays = cohort_arrays(artifact, number)
        topics = len(artifact.details["cohorts"][number])
        words = words_from_array(arrays, "words")
        terms = Terms(words, checked_array(arrays, "pairs", np.int32, None, 2, below=len(words)))
        means = checked_array(arrays, "mean_values", np.float16, terms.size, len(CONDITIONS))
        text_counts = checked_array(arrays, "text_counts", np.float32, terms.size)
        require((text_counts >= 1).all(), "it has a term that no text had")
        return cls(
            terms,
            text_counts,
            means.astype(np.float32),
            _bounded(arrays, "biases", topics),
            _read_rows(arrays, "tail", np.float16, topics, terms.size),
            read_held_out(arrays, topics),
            _read_rivalry(arrays, topics) if arrays.keys() & Rivalry._fields else None,
        )


_DETAILS = TypeAdapter(Details)
_IDS = TypeAdapter(list[str])


def read_details(artifact: Artifact) -> Details:
    version = artifact.details.get("text_version")
    require(version == TEXT_VERSION, "its text processing is not one that this release knows")
    try:
        details = _DETAILS.validate_python(artifact.details, strict=True)
    except ValidationError:
        require(False, "its details are not those of a filter")
    members = [topic for cohort in details["cohorts"] for topic in cohort if topic is not None]
    reported = [report["topic"] for report in details["topics"]]
    require(members and sorted(set(members)) == sorted(members) == reported, "its topics disagree")
    return details


def prefix(number: int) -> str:
    return f"cohort{number}"


def cohort_arrays(artifact: Artifact, number: int) -> Arrays:
    """One cohort's arrays, under their short names."""
    return within(prefix(number), artifact.arrays)


def read_held_out(arrays: Arrays, topics: int) -> HeldOut:
    fingerprints = checked_array(arrays, "fingerprints", np.uint64, None)
    try:
        ids = _IDS.validate_json(checked_array(arrays, "ids", np.uint8, None).tobytes())
    except ValidationError:
        ids = []
    require(len(ids) == len(fingerprints) > 0, "its document ids are incomplete")
    probabilities = _read_rows(arrays, "held_out", np.float32, topics, len(ids))
    verdicts = checked_array(arrays, "held_out_verdicts", np.int8, len(probabilities.values))
    floors = checked_array(arrays, "held_out_floors", np.float32, topics)
    rest = checked_array(arrays, "held_out_rest", np.float32, topics)
    return HeldOut(probabilities, verdicts, floors, rest, ids, fingerprints)


def _read_rows(arrays: Arrays, name: str, dtype: type, height: int, width: int) -> Rows:
    columns = checked_array(arrays, f"{name}_columns", np.uint32, None, below=width)
    values = checked_array(arrays, f"{name}_values", dtype, len(columns))
    starts = checked_array(arrays, f"{name}_starts", np.int64, height + 1, below=len(columns) + 1)
    in_order = starts[0] == 0 and starts[-1] == len(columns) and (np.diff(starts) >= 0).all()
    require(in_order, f"the rows of {name!r} are out of order")
    return Rows(starts, columns, values.astype(np.float32, copy=False), width)


def _read_rivalry(arrays: Arrays, topics: int) -> Rivalry:
    exclusion = _bounded(arrays, "exclusion", topics, topics)
    typical = _bounded(arrays, "typical", 3)
    require((exclusion >= 0).all() and (typical >= 0).all(), "its competition has negative parts")
    return Rivalry(
        exclusion,
        _bounded(arrays, "rarity", topics),
        _bounded(arrays, "coefficients", CLUES),
        typical,
    )


def _bounded(arrays: Arrays, name: str, *shape: int) -> Floats:
    """Numbers that are small enough for no score to overflow."""
    array = checked_array(arrays, name, np.float32, *shape)
    require((np.abs(array) <= MAX_CONFIDENCE).all(), f"{name!r} is too large")
    return array
