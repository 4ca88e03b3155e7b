"""An ARPA file as the artifact of a language model."""

import gzip
import re
import zlib
from array import array
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from services.artifact import Arrays, Artifact
from services.errors import InvalidError, TooLargeError
from services.language_model.arpa.marks import (
    END,
    NEVER,
    STANDARD_TOKENS,
    START,
    UNKNOWN_MARK,
    unescaped,
)
from services.language_model.engine.backoff import Section, section_arrays
from services.language_model.engine.histories import BOUNDARY, FIRST_WORD, MAX_ORDER, UNKNOWN
from services.language_model.engine.members import n_gram
from services.language_model.engine.model import Layout, Model
from services.language_model.engine.trees import narrowed
from services.language_model.learning.assembling import assembled, fit_spelling
from services.language_model.learning.streams import RESERVED_WORDS
from services.language_model.memory import require_memory
from services.language_model.settings import LanguageModelSettings
from services.text.tokenizers import Tokenizer

_GZIP = b"\x1f\x8b"
_LONGEST_LINE = 2**20
_OPENING = re.compile(rb"[^\0]*\\data\\\s+ngram ")
_COUNT = re.compile(rb"ngram (\d) ?= ?(\d{1,12})")
_BYTES_PER_NGRAM = 120
_START_ID = -1

Lines = Iterator[tuple[int, list[bytes]]]
"""The number and the fields of each line that is not blank."""


def is_arpa(path: Path) -> bool:
    with path.open("rb") as file:
        beginning = file.read(_LONGEST_LINE)
    return beginning.startswith(_GZIP) or bool(_OPENING.match(beginning))


def read_arpa(path: Path, max_bytes: int) -> Artifact:
    """Plain or gzipped. The spelling of unknown words is learned from the file's vocabulary."""
    lines = _lines(path, max_bytes)
    tokenizer = _read_remarks(lines)
    counts = _read_counts(lines)
    require_memory(_BYTES_PER_NGRAM * sum(counts), "Prune the model")
    marks = {START: _START_ID, END: BOUNDARY, UNKNOWN_MARK: UNKNOWN}
    ids = {mark.encode(): number for mark, number in marks.items()}
    arrays: Arrays = {}
    for order, count in enumerate(counts, 1):
        arrays |= section_arrays(_merged(_read_section(lines, order, count, ids)))
        _expect(lines, "\\end\\" if order == len(counts) else f"\\{order + 1}-grams:")
    if len(ids) == len(marks):
        raise _fault("it has no words")

    spelled = [unescaped(word.decode(errors="replace")) for word in ids]
    words = RESERVED_WORDS + spelled[len(marks) :]
    models = {
        "words": Model(Layout("back-off", len(words), [n_gram(len(counts))], []), arrays),
        "spelling": fit_spelling(words[FIRST_WORD:]),
    }
    settings = LanguageModelSettings(method="kneser-ney", order=len(counts), tokenizer=tokenizer)
    artifact = assembled(settings, words, models, [], np.zeros(0))
    artifact.warnings.append("An ARPA file holds no held-out text, so `percentile` is null.")
    if garbled := sum(word.decode(errors="replace").encode() != word for word in ids):
        artifact.warnings.append(
            f"{garbled:,} of the file's words are not UTF-8, so no text will match them. "
            "Convert the file to UTF-8, and import it again."
        )
    return artifact


def _lines(path: Path, max_bytes: int) -> Lines:
    with path.open("rb") as raw:
        file = gzip.open(raw) if raw.peek().startswith(_GZIP) else raw  # noqa: SIM115
        try:
            for number, line in enumerate(iter(partial(file.readline, _LONGEST_LINE), b""), 1):
                max_bytes -= len(line)
                if max_bytes < 0:
                    raise TooLargeError(
                        "The ARPA file is too large. Prune it, or raise TERMSIFT_MAX_UPLOAD_MB."
                    )
                if fields := (line.removeprefix(BOM_UTF8) if number == 1 else line).split():
                    yield number, fields
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise _fault("its compression is broken") from None


def _read_remarks(lines: Lines) -> Tokenizer:
    tokenizer: Tokenizer = "whitespace"
    for _, fields in lines:
        if fields[-1].endswith(b"\\data\\"):
            return tokenizer
        if fields == STANDARD_TOKENS.encode().split():
            tokenizer = "standard"
    raise _fault("it has no line \\data\\ that ends in LF or CRLF")


def _read_counts(lines: Lines) -> list[int]:
    counts: list[int] = []
    for number, fields in lines:
        if fields == [b"\\1-grams:"] and counts:
            return counts
        match = _COUNT.fullmatch(b" ".join(fields))
        if not match or int(match[1]) != len(counts) + 1:
            raise _fault(f"line {number} should be `ngram {len(counts) + 1}=COUNT` or \\1-grams:")
        if len(counts) == MAX_ORDER:
            raise InvalidError(f"Models of order up to {MAX_ORDER} can be imported. Lower it.")
        counts.append(int(match[2]))
    raise _fault("it ends too early")


def _read_section(lines: Lines, order: int, count: int, ids: dict[bytes, int]) -> Section:
    ngrams, probabilities, backoffs = array("i"), array("f"), array("f")
    for _, (number, fields) in zip(range(count), lines, strict=False):
        try:
            probability, *rest = fields[:1] + fields[order + 1 :]
            (backoff,) = rest or [b"0"]
            if order == 1:
                ids.setdefault(fields[1], len(ids) - 1)
            ngrams.extend([ids[fields[place]] for place in range(1, order + 1)])
            probabilities.append(float(probability))
            backoffs.append(float(backoff))
        except (ValueError, IndexError):
            raise _fault(
                f"line {number} is not one of the {count} {order}-grams declared"
            ) from None
        except KeyError:
            raise _fault(f"line {number} has a word that is not among the 1-grams") from None
    logarithms = np.array([probabilities, backoffs], np.float32).clip(NEVER, -NEVER)
    if np.isnan(logarithms).any():
        raise _fault(f"its {order}-grams hold NaN")
    return Section(np.array(ngrams).reshape(-1, order), *logarithms)


def _merged(section: Section) -> Section:
    """The start and the end become BOUNDARY: a context is the one, and a prediction the other."""
    ngrams, probabilities, backoffs = section
    ends = ngrams[:, -1] == BOUNDARY
    backoffs[ends] = backoffs[ngrams[:, -1] == _START_ID].sum() if ngrams.shape[1] == 1 else 0
    impossible = (ngrams[:, :-1] == BOUNDARY).any(axis=1) | (ngrams[:, 1:] < 0).any(axis=1)
    kept = ~impossible & (ngrams[:, -1] != _START_ID)
    return Section(narrowed(ngrams[kept].clip(BOUNDARY)), probabilities[kept], backoffs[kept])


def _expect(lines: Lines, heading: str) -> None:
    number, fields = next(lines, (0, []))
    if fields != [heading.encode()]:
        raise _fault(f"line {number} should be {heading}" if number else "it ends too early")


def _fault(fault: str) -> InvalidError:
    return InvalidError(f"The ARPA file cannot be read: {fault}. Write it again, whole.")
