"""The scheduler events at which a fault can strike."""

from dataclasses import dataclass
from typing import ClassVar

from ..scheduler import commands, events


@dataclass(frozen=True)
class Moment:
    """The `count`-th event of a kind from now on, in one stage or in any.

    Stages are numbered from 0 through the application, upstream before downstream.
    """

    stage: int | None = None
    count: int = 1
    kind: ClassVar[type]

    def matches(self, news: events.Event | commands.Command) -> bool:
        """Whether an event counts towards this moment."""
        return (
            isinstance(news, self.kind)
            and self.stage in (None, getattr(news, "stage", None))
            and getattr(news, "accepted", True)
            and getattr(news, "complete", True)
        )


class JobStarted(Moment):
    """A job has been submitted."""

    kind = events.JobSubmitted


class JobFinished(Moment):
    """A job has succeeded, and its caller is about to hear of it."""

    kind = commands.JobSucceeded


class StageStarted(Moment):
    """An attempt of a stage has its inputs, and is about to launch tasks."""

    kind = commands.StageStarted


class StageFinished(Moment):
    """A stage is complete, and no task of the next has been launched."""

    kind = commands.StageFinished


class TaskStarted(Moment):
    """A task is about to be sent to its executor."""

    kind = commands.LaunchTask


class TaskFinished(Moment):
    """A task has succeeded, and its output counts."""

    kind = commands.TaskFinished
