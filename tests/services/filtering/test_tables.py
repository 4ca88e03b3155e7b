from dataclasses import replace

import numpy as np
import pytest

from services.artifact import Hypothesis
from services.errors import InvalidError
from services.filtering.tables import compile_tables
from tests.services.filtering.stories import answer, scorer_of


def test_scores_are_built_from_the_hypothesis_rows(story_filter):
    added = Hypothesis("grain", "sorghum prices", "2+ times", "boosted", 9.0)
    scorer = scorer_of(replace(story_filter, hypotheses=[added]))
    texts = ["sorghum price, sorghum price", "sorghum price", "wheat"]
    results = answer(scorer, texts, topics=["grain"], explain=True)
    [term], none, wheat = (result["topics"][0]["terms"] for result in results)
    assert (term["term"], term["contribution"]) == ("sorghum price", pytest.approx(9, abs=1e-3))
    assert none == wheat == []


def test_any_array_that_is_missing_cut_or_out_of_range_is_refused(story_filter):
    arrays = story_filter.arrays
    for name in arrays.keys() - {"fingerprints"}:
        damaged = [{**arrays, name: arrays[name][: len(arrays[name]) // 2]}]
        damaged.append({key: array for key, array in arrays.items() if key != name})
        if arrays[name].dtype.kind == "f":
            damaged.append({**arrays, name: np.full_like(arrays[name], np.nan)})
        elif name.endswith(("starts", "columns", "pairs")):
            damaged.append({**arrays, name: arrays[name] + 10**6})
        for each in damaged:
            with pytest.raises(InvalidError, match="damaged"):
                compile_tables(replace(story_filter, arrays=each))


@pytest.mark.parametrize(
    "details",
    [
        {"text_version": 99},
        {"language": "klingon"},
        {"topics": []},
        {"cohorts": [["grain"]]},
        {"cohorts": 3},
    ],
)
def test_unknown_details_are_refused(story_filter, details):
    with pytest.raises(InvalidError, match="damaged"):
        compile_tables(replace(story_filter, details=story_filter.details | details))


@pytest.mark.parametrize(
    "change",
    [
        {"topic": "corn"},
        {"term": ""},
        {"condition": "often"},
        {"confidence": float("nan")},
        {"confidence": 1e300},
    ],
)
def test_an_unsound_hypothesis_is_refused(story_filter, change):
    with pytest.raises(InvalidError, match="damaged"):
        compile_tables(
            replace(story_filter, hypotheses=[story_filter.hypotheses[0]._replace(**change)])
        )
