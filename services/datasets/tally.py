"""A dataset's counts, kept with it and changed in step with its documents."""

from collections import Counter, defaultdict

from services.config import Config
from services.limits import check_limit
from services.schema import Json


class Tally:
    def __init__(self, summary: Json) -> None:
        self.listed = Counter[str](summary.get("listed"))
        """For each exhaustive topic, the documents whose `topics` name it."""
        self.verdicts = Counter[str](summary.get("verdicts"))
        self.relevant = Counter[str](summary.get("relevant"))
        self.classes = defaultdict[str, Counter[str]](Counter)
        self.classes |= {task: Counter(each) for task, each in summary.get("classes", {}).items()}
        self.with_topics: int = summary.get("with_topics", 0)
        self.unlabelled: int = summary.get("unlabelled", 0)
        self.picked: set[str] = set(summary.get("picked", ()))
        """Topics whose judged documents `next` or `select` chose."""

    def count(self, annotations: Json, sign: int = 1) -> None:
        """Add a document's labels, or with -1 take them away."""
        topics, judgements = annotations.get("topics"), annotations.get("judgements", {})
        labels = annotations.get("labels", {})
        self.with_topics += sign * (topics is not None)
        self.unlabelled += sign * (topics is None and not judgements and not labels)
        for topic in topics or ():
            self.listed[topic] += sign
            self.relevant[topic] += sign * (topic not in judgements)
        for topic, relevant in judgements.items():
            self.verdicts[topic] += sign
            self.relevant[topic] += sign * relevant
        for task, label in labels.items():
            self.classes[task][label] += sign

    def recount(self, before: Json, after: Json) -> None:
        self.count(before, -1)
        self.count(after)

    @property
    def exhaustive(self) -> set[str]:
        return set(+self.listed)

    @property
    def topics(self) -> dict[str, int]:
        """The number of relevant documents, for every topic."""
        return {topic: self.relevant[topic] for topic in sorted(self.listed + self.verdicts)}

    @property
    def tasks(self) -> dict[str, dict[str, int]]:
        counts = {task: dict(sorted((+each).items())) for task, each in self.classes.items()}
        return {task: counts[task] for task in sorted(counts) if counts[task]}

    def check(self, config: Config) -> None:
        tasks = self.tasks
        most_classes = max(map(len, tasks.values()), default=0)
        check_limit(config, "max_topics", len(self.topics), "The dataset would have {} topics")
        check_limit(config, "max_tasks", len(tasks), "The dataset would have {} tasks")
        check_limit(config, "max_classes", most_classes, "A task would have {} classes")

    def summary(self) -> Json:
        return {
            "listed": +self.listed,
            "verdicts": +self.verdicts,
            "relevant": +self.relevant,
            "classes": self.tasks,
            "with_topics": self.with_topics,
            "unlabelled": self.unlabelled,
            "picked": sorted(self.picked),
        }
