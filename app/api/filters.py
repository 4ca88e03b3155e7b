"""Filters: scoring documents by topic, and looking inside."""

from typing import Annotated

from fastapi import Query
from pydantic import BaseModel

from app.api.models import model_router
from app.api.routing import NameInPath, Paged, TheStore
from services.filtering import reports
from services.filtering.results import CurvePoint, Mistake, ScoreResult, TermReport, TopicReport
from services.kinds.filters import KIND
from services.models.inspection import inspect_model
from services.paging import Page
from services.schema import Label, Schema, VersionNumber

router = model_router(
    KIND,
    result=ScoreResult,
    training={"dataset": "demo"},
    scoring={"documents": [{"id": "a", "text": "I was charged twice"}], "explain": True},
    evaluation={"dataset": "demo"},
)


class TopicsQuery(Page):
    version: VersionNumber | None = None


class TopicQuery(Schema):
    topic: Label
    version: VersionNumber | None = None


class TopicPage(TopicQuery, Page):
    """A page of something about one topic."""


class TopicList(Paged):
    topics: list[TopicReport]


class TermList(Paged):
    terms: list[TermReport]


class MistakeList(Paged):
    mistakes: list[Mistake]


class Curve(BaseModel):
    points: list[CurvePoint]


@router.get("/{name}/topics")
def list_topics(
    store: TheStore, name: NameInPath, query: Annotated[TopicsQuery, Query()]
) -> TopicList:
    """Each topic's threshold, counts and held-out figures."""
    artifact = inspect_model(store, KIND, name, query.version)
    topics, cursor = query.slice(reports.topics(artifact.details))
    return TopicList(topics=topics, next_cursor=cursor)


@router.get("/{name}/terms")
def list_terms(store: TheStore, name: NameInPath, query: Annotated[TopicPage, Query()]) -> TermList:
    """A topic's terms, strongest first."""
    artifact = inspect_model(store, KIND, name, query.version)
    terms, cursor = query.slice(reports.terms(artifact, query.topic))
    return TermList(terms=terms, next_cursor=cursor)


@router.get("/{name}/curve")
def get_curve(store: TheStore, name: NameInPath, query: Annotated[TopicQuery, Query()]) -> Curve:
    """A topic's held-out precision and recall at other thresholds."""
    artifact = inspect_model(store, KIND, name, query.version)
    return Curve(points=reports.curve(artifact, query.topic))


@router.get("/{name}/mistakes")
def list_mistakes(
    store: TheStore, name: NameInPath, query: Annotated[TopicPage, Query()]
) -> MistakeList:
    """The held-out documents that the filter gets most wrong. Often the label is at fault."""
    artifact = inspect_model(store, KIND, name, query.version)
    mistakes, cursor = query.slice(reports.mistakes(artifact, query.topic))
    return MistakeList(mistakes=mistakes, next_cursor=cursor)
