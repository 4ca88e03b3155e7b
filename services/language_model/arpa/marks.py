"""What reading and writing ARPA files share: the three marks, and words that look like them."""

import re

START, END, UNKNOWN_MARK = "<s>", "</s>", "<unk>"
NEVER = -99.0
"""The customary logarithm of a probability of zero."""
STANDARD_TOKENS = "# termsift tokenizer: standard"
"""A remark that opens the file of a model whose words are not whitespace tokens."""

_MARK = re.compile(r"\\*<(?:s|/s|unk)>")


def escaped(word: str) -> str:
    """A mark in a user's text is an ordinary word, and gets a backslash in front to stay one."""
    return "\\" + word if _MARK.fullmatch(word) else word


def unescaped(word: str) -> str:
    return word.removeprefix("\\") if _MARK.fullmatch(word) else word
