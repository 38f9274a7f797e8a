"""The methods of SparkSession that tag and cancel its queries.

Tags belong to the calling thread.
"""

from __future__ import annotations

import os
import threading
from typing import TYPE_CHECKING

from ..api.methods.job_control import checked_tag, tags_of
from ..scheduler.graph import Job

if TYPE_CHECKING:
    from .session import SparkSession


class Tags(threading.local):
    """Each thread sees names of its own, and the same `session`."""

    def __init__(self, session: str) -> None:
        self.session = session
        self.names: frozenset[str] = frozenset()

    @classmethod
    def new(cls) -> Tags:
        """Those of a new session."""
        return cls(f"spark-session-{os.urandom(16).hex()}")

    def of_jobs(self) -> tuple[str, ...]:
        """The job tags of a query that this thread starts now."""
        return (self.session, *[f"{self.session}-{name}" for name in self.names])


def addTag(self: SparkSession, tag: str) -> None:
    """Tag the queries that this thread runs in this session."""
    self._tags.names |= {checked_tag(tag)}


def removeTag(self: SparkSession, tag: str) -> None:
    """Stop giving this thread's queries a tag."""
    self._tags.names -= {checked_tag(tag)}


def getTags(self: SparkSession) -> set[str]:
    """The tags of this thread's queries."""
    return set(self._tags.names)


def clearTags(self: SparkSession) -> None:
    """Stop tagging this thread's queries."""
    self._tags.names = frozenset()


def interruptAll(self: SparkSession) -> list[str]:
    """Cancel this session's running queries, and give the ids of their jobs."""
    return _interrupt(self, self._tags.session)


def interruptTag(self: SparkSession, tag: str) -> list[str]:
    """Cancel this session's running queries that have a tag, and give the ids of their jobs."""
    return _interrupt(self, f"{self._tags.session}-{checked_tag(tag)}")


def interruptOperation(self: SparkSession, op_id: str) -> list[str]:
    """Cancel one job of this session, and give its id if it was running."""
    return _interrupt(self, self._tags.session, op_id)


def _interrupt(session: SparkSession, tag: str, only: str | None = None) -> list[str]:
    cancelled: list[str] = []

    def is_meant(job: Job) -> bool:
        meant = tag in tags_of(job) and only in (None, str(job.id))
        cancelled.extend([str(job.id)] * meant)
        return meant

    application = session.sparkContext._session
    application.cancel(is_meant, "The query was interrupted.")
    application.driver.ask(lambda _: None)  # Answered after the request before it.
    return cancelled
