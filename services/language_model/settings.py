"""What can be asked of a language model."""

from typing import Literal

from pydantic import Field

from services.schema import DatasetSettings, DocumentsRequest, Label
from services.text.tokenizers import Tokenizer

Method = Literal["kneser-ney", "hypergraph", "ensemble", "ensemble-large"]


class LanguageModelSettings(DatasetSettings):
    method: Method = Field(
        default="ensemble",
        description="`kneser-ney` is the fastest and can be exported as ARPA; `ensemble-large` has "
        "the lowest perplexity; `hypergraph` is the paper's method as written.",
    )
    order: int = Field(
        default=5, ge=1, le=6, description="Of the word n-grams. `hypergraph` is always of order 3."
    )
    tokenizer: Tokenizer = Field(
        default="standard",
        description="`standard` takes raw text. With `whitespace`, a line is a sentence and tokens "
        "stay as typed.",
    )
    topic: Label | None = Field(
        default=None, description="Learn only from the documents relevant to this topic."
    )
    by_topic: bool = Field(
        default=False, description="Also learn a model of each topic, and rank them for each text."
    )
    spelling: bool = Field(
        default=True,
        description="Judge an unknown word by its spelling. Without this all unknown words are "
        "alike, and gibberish can pass for fluent.",
    )


class PerplexityRequest(DocumentsRequest):
    per_token: bool = Field(default=False, description="Add each token's log-probability.")
