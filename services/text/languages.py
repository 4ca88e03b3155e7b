"""The languages whose words can be stemmed."""

from typing import Annotated

import Stemmer
from pydantic import AfterValidator, Field

from services.errors import listed

NO_STEMS = "none"
LANGUAGES = (*sorted(Stemmer.algorithms()), NO_STEMS)


def _known_language(language: str) -> str:
    if language not in LANGUAGES:
        raise ValueError(
            f"use one of {listed(LANGUAGES, len(LANGUAGES))}; "
            "Korean, Chinese, Japanese and Thai work with any of them"
        )
    return language


Language = Annotated[
    str,
    AfterValidator(_known_language),
    Field(
        description="Whose Snowball stemmer joins the forms of a word; `none` keeps them apart.",
        json_schema_extra={"enum": list(LANGUAGES)},
    ),
]


def stem_words(words: list[str], language: str) -> list[str]:
    if language == NO_STEMS:
        return words
    stems = Stemmer.Stemmer(language, maxCacheSize=0).stemWords(words)
    return [stem or word for stem, word in zip(stems, words, strict=True)]
