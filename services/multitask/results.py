"""What a classifier answers and reports."""

from typing import NotRequired

from typing_extensions import TypedDict


class ClassProbability(TypedDict):
    label: str
    probability: float


class TaskAnswer(ClassProbability):
    """The class picked for a task, and how probable it is that it is right."""

    top: NotRequired[list[ClassProbability]]


class Classification(TypedDict):
    id: str | None
    labels: dict[str, TaskAnswer]


class Quality(TypedDict):
    """Macro averages are over the classes that were given or predicted."""

    accuracy: float
    macro_precision: float
    macro_recall: float
    macro_f1: float


class Baseline(Quality):
    """Always answering with the commonest class of the training data."""

    label: str


class TaskReport(Quality):
    """`confusion[given][predicted]` counts documents, and leaves out the zeros."""

    documents: int
    accuracy_interval: list[float]
    baseline: Baseline
    confusion: dict[str, dict[str, int]]


class Report(TypedDict):
    """A document has all labels right if every label that it was given was predicted."""

    documents: int
    mean_macro_f1: float
    all_labels_right: float
    baseline_all_labels_right: float
    tasks: dict[str, TaskReport]


class Trigram(TypedDict):
    trigram: str
    strength: float


class Space(TypedDict):
    """How many tri-grams lie in a space, and the strongest of them."""

    count: int
    strongest: list[Trigram]


class TaskSpace(Space):
    """What is strong for this task alone. `partly_shared` counts what some others have too."""

    partly_shared: int


class SharedSpace(TypedDict):
    """Of all `trigrams`, each task's `per_task` strongest: those that all share, and the rest."""

    layout: str
    trigrams: int
    per_task: int
    shared: Space
    tasks: dict[str, TaskSpace]
