"""Listeners to the queries of a session, and the events that they get."""

from __future__ import annotations

import abc
import uuid
from typing import TYPE_CHECKING, NamedTuple

from .progress import SinkProgress as SinkProgress
from .progress import SourceProgress as SourceProgress
from .progress import StateOperatorProgress as StateOperatorProgress
from .progress import StreamingQueryProgress as StreamingQueryProgress

if TYPE_CHECKING:
    from ..session import SparkSession


class QueryStartedEvent(NamedTuple):
    """A run is about to fire its first trigger."""

    id: uuid.UUID
    runId: uuid.UUID
    name: str | None
    timestamp: str
    jobTags: set[str]


class QueryProgressEvent(NamedTuple):
    """A batch has been committed."""

    progress: StreamingQueryProgress


class QueryIdleEvent(NamedTuple):
    """A query has had nothing to do for some time."""

    id: uuid.UUID
    runId: uuid.UUID
    timestamp: str


class QueryTerminatedEvent(NamedTuple):
    """A run has ended: with the text and the condition of its error, if it has failed."""

    id: uuid.UUID
    runId: uuid.UUID
    exception: str | None
    errorClassOnException: str | None


class StreamingQueryListener(abc.ABC):
    """Give one to `spark.streams.addListener`. It is called on a thread that no query waits for."""

    # The session that it has been added to.
    spark: SparkSession | None = None

    @abc.abstractmethod
    def onQueryStarted(self, event: QueryStartedEvent) -> None:
        """Called by `start` itself, before it returns."""

    @abc.abstractmethod
    def onQueryProgress(self, event: QueryProgressEvent) -> None:
        """Called after each batch."""

    def onQueryIdle(self, event: QueryIdleEvent) -> None:  # noqa: B027
        """Called now and then while there is no data."""

    @abc.abstractmethod
    def onQueryTerminated(self, event: QueryTerminatedEvent) -> None:
        """Called when a query has stopped or failed."""
