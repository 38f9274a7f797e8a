"""The methods of SparkContext that label and cancel jobs. Labels belong to the calling thread."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...errors import PySparkTypeError, PySparkValueError
from ...scheduler.graph import DESCRIPTION_PROPERTY, GROUP_PROPERTY, TAGS_PROPERTY, Job

if TYPE_CHECKING:
    from ..context import SparkContext


def setLocalProperty(self: SparkContext, key: str, value: str | None) -> None:
    """Set a property of this thread's jobs, which their tasks can read. None removes it."""
    if not isinstance(key, str) or not isinstance(value, str | None):
        raise PySparkTypeError("The key and the value of a local property must be str.")
    if value is None:
        self._session.properties.pop(key, None)
    else:
        self._session.properties[key] = value


def getLocalProperty(self: SparkContext, key: str) -> str | None:
    """A property that this thread has set."""
    return self._session.properties.get(key)


def setJobDescription(self: SparkContext, value: str) -> None:
    """Describe this thread's jobs."""
    self.setLocalProperty(DESCRIPTION_PROPERTY, value)


def setInterruptOnCancel(self: SparkContext, interruptOnCancel: bool) -> None:
    """Set the property of that name. Cancelled tasks are always interrupted."""
    self.setLocalProperty("spark.job.interruptOnCancel", str(bool(interruptOnCancel)).lower())


def setJobGroup(
    self: SparkContext, groupId: str, description: str, interruptOnCancel: bool = False
) -> None:
    """Put this thread's jobs in a group that can be cancelled together."""
    self.setLocalProperty(GROUP_PROPERTY, groupId)
    self.setJobDescription(description)
    self.setInterruptOnCancel(interruptOnCancel)


def _tags(text: str | None) -> set[str]:
    return set(text.split(",")) if text else set()


def tags_of(job: Job) -> set[str]:
    """The tags that a job was started with."""
    return _tags(job.properties.get(TAGS_PROPERTY))


def tagged(job: Job, tags: Sequence[str]) -> Job:
    """A job with more tags."""
    text = ",".join(sorted(tags_of(job) | set(tags)))
    return job.with_property(TAGS_PROPERTY, text)


def checked_tag(tag: str) -> str:
    """A tag that a list with commas can hold."""
    if not isinstance(tag, str) or not tag or "," in tag:
        raise PySparkValueError(
            f"A job tag must be text that is not empty and has no comma, not {tag!r}."
        )
    return tag


def getJobTags(self: SparkContext) -> set[str]:
    """The tags of this thread's jobs."""
    return _tags(self.getLocalProperty(TAGS_PROPERTY))


def addJobTag(self: SparkContext, tag: str) -> None:
    """Tag this thread's jobs."""
    self.setLocalProperty(TAGS_PROPERTY, ",".join(sorted(self.getJobTags() | {checked_tag(tag)})))


def removeJobTag(self: SparkContext, tag: str) -> None:
    """Stop giving this thread's jobs a tag."""
    self.setLocalProperty(
        TAGS_PROPERTY, ",".join(sorted(self.getJobTags() - {checked_tag(tag)})) or None
    )


def clearJobTags(self: SparkContext) -> None:
    """Stop tagging this thread's jobs."""
    self.setLocalProperty(TAGS_PROPERTY, None)


def cancelJobGroup(self: SparkContext, groupId: str) -> None:
    """Cancel the running jobs of a group."""

    def in_group(job: Job) -> bool:
        return job.properties.get(GROUP_PROPERTY) == groupId

    self._session.cancel(in_group, f"The job was cancelled with its group {groupId}.")


def cancelJobsWithTag(self: SparkContext, tag: str) -> None:
    """Cancel the running jobs that have a tag."""
    reason = f"The job was cancelled for its tag {checked_tag(tag)}."
    self._session.cancel(lambda job: tag in tags_of(job), reason)


def cancelAllJobs(self: SparkContext) -> None:
    """Cancel every running job."""
    self._session.cancel(lambda _: True, "The job was cancelled with all others.")
