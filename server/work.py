"""What a connection does between two ReadyForQuery messages, as something to cancel."""

import itertools
import math
import time
from collections.abc import Callable

from ..api.context import SparkContext
from .wire import CANCELLED, SqlError

_numbers = itertools.count()


class Work:
    """Made on the connection's thread, whose jobs get its tag. Any thread may cancel it."""

    def __init__(self, context: SparkContext) -> None:
        self._context = context
        self._tag = f"sql-server-{next(_numbers)}"
        self._deadline = math.inf
        self._reason = ""
        # Stops what is not a job.
        self.interrupt: Callable[[], None] = lambda: None
        context.clearJobTags()
        context.addJobTag(self._tag)

    def begin(self, timeout_s: float) -> None:
        """Note that a statement starts. A timeout of 0 is none."""
        self.check()
        self._deadline = time.monotonic() + (timeout_s or math.inf)

    def end(self) -> None:
        """Note that a statement has ended or paused, so that its timeout no longer counts."""
        self._deadline = math.inf

    def cancel(self, reason: str) -> None:
        """Have `enforce` and `check` end it."""
        self._reason = self._reason or reason

    def enforce(self, now: float) -> None:
        """Called again and again, since a query is several jobs and may be between two."""
        if now > self._deadline:
            self.cancel("it took longer than statement_timeout")
        if self._reason:
            self._context.cancelJobsWithTag(self._tag)
            self.interrupt()

    def check(self) -> None:
        """Raise if it has been cancelled."""
        if self._reason:
            raise SqlError(CANCELLED, f"The statement was cancelled: {self._reason}.")
