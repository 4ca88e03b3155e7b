"""Checking a stored fusion, and adding the hash table of its patterns."""

import numpy as np
from pydantic import Field, ValidationError

from services.artifact import Arrays, Artifact, Tables, checked_array, require
from services.fusion.decoder import LEVELS, Decoder
from services.fusion.patterns import pattern_keys
from services.schema import Label, Schema
from services.text.hashing import id_table

_LARGEST_SCORE = 1e6


class Header(Schema):
    sources: list[Label] = Field(min_length=1)
    classes: list[Label] = Field(min_length=2)
    by_vote: bool
    class_map: dict[Label, dict[Label, Label]]


def compile_tables(artifact: Artifact) -> Tables:
    fields = {name: artifact.details.get(name) for name in ("sources", "classes", "by_vote")}
    try:
        header = Header.model_validate(fields | {"class_map": artifact.settings.get("class_map")})
    except ValidationError:
        require(False, "its sources and classes are not described")
    for names in (header.sources, header.classes):
        require(len(set(names)) == len(names), "it names a source or class twice")
    arrays, sources, classes = artifact.arrays, len(header.sources), len(header.classes)
    tables = _decoders(arrays, sources, classes) | _joint(arrays, sources, classes)
    prior = tables["prior"] = checked_array(arrays, "prior", np.float64, classes)
    require(prior.min() >= 0 and abs(prior.sum() - 1) < 1e-6, "its prior is no distribution")
    terms = [tables[name] for name in (*Decoder._fields, "adjustments")]
    require(all(np.abs(term).max(initial=0) < _LARGEST_SCORE for term in terms), "a score is huge")
    if header.by_vote:
        are_votes = all(term.min(initial=0) >= 0 for term in terms) and tables["bias"].min() > 0
        require(are_votes and not tables["sharpness"].any(), "a vote is negative")
    return Tables(header.model_dump(), tables)


def _decoders(arrays: Arrays, sources: int, classes: int) -> Arrays:
    table = checked_array(arrays, "table", np.float64, None, sources, classes, None, classes)
    count, levels = len(table), table.shape[3]
    require(levels in (1, LEVELS), "'table' has the wrong shape")
    stand_ins = checked_array(arrays, "stand_ins", np.int32, sources, below=count)
    shapes = {
        "bias": (classes,),
        "edges": (sources, 2),
        "sharpness": (sources,),
        "mixing": (sources, classes if levels == LEVELS else 0, classes),
    }
    return {"table": table, "stand_ins": stand_ins} | {
        name: checked_array(arrays, name, np.float64, count, *shape)
        for name, shape in shapes.items()
    }


def _joint(arrays: Arrays, sources: int, classes: int) -> Arrays:
    adjustments = checked_array(arrays, "joint_adjustments", np.float64, None, classes)
    speakers = checked_array(arrays, "joint_sources", np.int32, None, below=sources)
    stated = checked_array(arrays, "joint_stated", np.int32, len(speakers), below=classes)
    starts = checked_array(
        arrays, "joint_starts", np.int32, len(adjustments) + 1, below=len(speakers) + 1
    )
    keys = pattern_keys(starts.copy(), speakers.copy(), stated.copy())
    return {"adjustments": adjustments, "patterns": id_table(keys)}
