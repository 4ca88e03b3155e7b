"""The names of the tokenizers, apart from their kernels so that settings load quickly."""

from typing import Literal

Tokenizer = Literal["standard", "whitespace"]
