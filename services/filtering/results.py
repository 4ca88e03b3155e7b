"""What a filter answers and reports."""

from typing import NotRequired

from typing_extensions import TypedDict


class TermContribution(TypedDict):
    """What a word, or a pair of words, added to the log-odds, and where it is in the text."""

    term: str
    contribution: float
    spans: list[tuple[int, int]]


class TopicScore(TypedDict):
    """With `explain`, the probability is sigmoid(bias + adjustment + all contributions)."""

    topic: str
    probability: float
    relevant: bool
    bias: NotRequired[float]
    adjustment: NotRequired[float]
    terms: NotRequired[list[TermContribution]]


class ScoreResult(TypedDict):
    """`known_terms` counts the distinct words of the text that the filter has seen in training."""

    id: str | None
    known_terms: int
    topics: list[TopicScore]


class Intervals(TypedDict):
    """95% intervals, each as its low and its high end."""

    precision: list[float]
    recall: list[float]
    f1: list[float]
    lf1: list[float]
    error: list[float]


class Figures(TypedDict):
    """Decisions against verdicts. LF1 is 3 for each true positive less 2 for each false one."""

    positives: int
    negatives: int
    true_positives: int
    false_positives: int
    precision: float
    recall: float
    f1: float
    lf1: int
    error: float
    intervals: Intervals


class TopicReport(Figures):
    """A topic's held-out figures.

    `picked`: its labels were chosen by `next` or `select`, which biases the figures.
    `outdated`: a topic that it competed with has been retrained since they were measured.
    """

    topic: str
    method: str
    objective: str | dict[str, float]
    objective_met: bool
    threshold: float
    picked: bool
    outdated: bool


class TermPart(TypedDict):
    """A text gains `confidence` in log-odds, times how far it meets the condition."""

    condition: str
    learner: str
    confidence: float


class TermReport(TypedDict):
    """`confidence` is what all its parts add in the average training text that has the term.

    `strength` is the size of that, discounted for a term that only a few `texts` have.
    """

    term: str
    condition: str
    confidence: float
    texts: int
    strength: float
    parts: list[TermPart]


class CurvePoint(TypedDict):
    """The held-out precision and recall that a threshold would give."""

    threshold: float
    precision: float
    recall: float


class Mistake(TypedDict):
    """A training document that the filter got wrong while it was held out."""

    id: str
    relevant: bool
    probability: float
