"""What a language model answers. Logarithms are natural."""

from typing import Annotated, NotRequired

from pydantic import Field
from typing_extensions import TypedDict


class TokenScore(TypedDict):
    token: Annotated[str, Field(description="As the model read it; `</s>` ends a sentence.")]
    log_probability: float
    span: Annotated[
        tuple[int, int] | None,
        Field(
            description="Start and end, in code points of the text as sent; null for an end mark."
        ),
    ]


class TopicFit(TypedDict):
    topic: str
    perplexity: float


class PerplexityResult(TypedDict):
    id: str | None
    perplexity: Annotated[
        float | None, Field(description="exp(-log_probability / tokens); null without tokens.")
    ]
    log_probability: float
    tokens: Annotated[int, Field(description="Words, and one end mark for each sentence.")]
    unknown_tokens: int
    bits_per_byte: float | None
    percentile: Annotated[
        float | None,
        Field(
            description="Of `bits_per_byte` among held-out training documents: high is unusual. "
            "Null without tokens, and for a model that had nothing held out."
        ),
    ]
    token_log_probabilities: NotRequired[list[TokenScore]]
    topics: NotRequired[Annotated[list[TopicFit], Field(description="Best fit first.")]]
