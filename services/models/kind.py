"""What a kind of model gives the life cycle."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from pydantic import Field

from services.artifact import Artifact, Progress, Tables
from services.errors import InvalidError
from services.kinds import MODULES
from services.models.archive import read_archive, write_archive
from services.schema import Json, Schema, ScoringRequest, Settings, VersionNumber
from services.store import Store

Data = TypeVar("Data")
SettingsT = TypeVar("SettingsT", bound=Settings)
Request = TypeVar("Request", bound=ScoringRequest)
Request_contra = TypeVar("Request_contra", bound=ScoringRequest, contravariant=True)

OWN_FORMAT = "termsift"


class Scorer(Protocol[Request_contra]):
    def answer(self, request: Request_contra) -> Sequence[Any]:
        """One result for each input, in order, of plain values."""


class Evaluation(Schema):
    """What to evaluate a model on."""

    version: VersionNumber | None = Field(default=None, description="Default: the active one.")


class Kind(ABC, Generic[Data, SettingsT, Request]):
    """`Data` is what it learns from. It holds no state, so it travels to other processes."""

    name: ClassVar[str]
    """In commands and messages; with an s, in paths."""
    verb: ClassVar[str]
    """The last step of its scoring route."""
    settings: type[SettingsT]
    request: type[Request]
    evaluation: type[Evaluation]
    partial_setting: ClassVar[str | None] = None
    """The setting, if any, with which a training redoes only a part of the active version."""
    accepts: ClassVar[bool] = False
    export_formats: ClassVar[tuple[str, ...]] = (OWN_FORMAT,)

    def path(self, name: str) -> str:
        return f"{self.name}s/{name}"

    @abstractmethod
    def check_training(self, store: Store, name: str, settings: SettingsT) -> None:
        """Refuse at once what would otherwise fail as a job."""

    def check_evaluation(self, store: Store, evaluation: Any) -> None:
        """The same for an evaluation."""

    @abstractmethod
    def training_data(self, store: Store, name: str, settings: SettingsT) -> Data: ...

    @abstractmethod
    def evaluation_data(self, store: Store, name: str, evaluation: Any) -> Data: ...

    @abstractmethod
    def train(
        self, data: Data, settings: SettingsT, previous: Artifact | None, progress: Progress
    ) -> Artifact: ...

    @abstractmethod
    def compile(self, artifact: Artifact) -> Tables:
        """Validates the artifact, which may have come from a file."""

    @abstractmethod
    def load(self, tables: Tables) -> Scorer[Request]: ...

    @abstractmethod
    def evaluate(self, scorer: Any, data: Data, progress: Progress) -> Json: ...

    @abstractmethod
    def overlap(self, data: Data, trained_on: Any) -> Json:
        """How much of the data is among the fingerprints of a version's training data."""

    @abstractmethod
    def examples(self) -> Iterable[Artifact]:
        """Small models, quickly trained. With `probes` they make every common kernel compile."""

    @abstractmethod
    def probes(self) -> Iterable[Request]: ...

    @abstractmethod
    def install_demo(self, store: Store) -> None: ...

    def needs_store(self, request: Request) -> bool:
        """Whether the request leaves anything to `complete`."""
        return False

    def complete(self, store: Store, name: str, request: Request) -> Request:
        """Fill in what a request leaves to the store."""
        return request

    def count_accepted(self, results: Sequence[Any]) -> int:
        """For a kind that `accepts` documents or not, how many it let through."""
        return 0

    def forget(self, store: Store, name: str) -> bool:
        """Delete what else is kept under a model's name; whether there was anything."""
        return False

    def read_model(self, path: Path, max_bytes: int) -> Artifact:
        return read_archive(path, self.name)

    def write_model(self, artifact: Artifact, format: str, path: Path) -> None:
        write_archive(artifact, self.name, path)


AnyKind = Kind[Any, Any, Any]


def all_kinds() -> list[AnyKind]:
    return [import_module(f"services.kinds.{module}").KIND for module in MODULES]


def kind_named(name: str) -> AnyKind:
    """Imports only the kind that is wanted."""
    modules = {module.removesuffix("s").replace("_", "-"): module for module in MODULES}
    if name not in modules:
        raise InvalidError(f"The kind must be one of: {', '.join(modules)}.")
    kind: AnyKind = import_module(f"services.kinds.{modules[name]}").KIND
    return kind
