"""Logging: structlog in daemons, plain warnings in a job."""

import logging
import sys
from typing import Any, Protocol


class Log(Protocol):
    """The part of structlog's logger that actors use."""

    def info(self, event: str, **fields: Any) -> Any: ...

    def warning(self, event: str, **fields: Any) -> Any: ...


def daemon_log(role: str) -> Log:
    """A log on standard error: readable on a terminal, JSON lines otherwise."""
    import structlog  # As slow to import as all the rest of a driver.

    terminal = sys.stderr.isatty()
    log: Log = structlog.wrap_logger(
        structlog.WriteLogger(sys.stderr),
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.dev.ConsoleRenderer() if terminal else structlog.processors.JSONRenderer(),
        ],
    ).bind(role=role)
    return log


class LazyDaemonLog:
    """For an executor, which seldom has anything to say and must start fast."""

    def __init__(self, role: str) -> None:
        self._role = role

    def info(self, event: str, **fields: Any) -> None:
        daemon_log(self._role).info(event, **fields)

    def warning(self, event: str, **fields: Any) -> None:
        daemon_log(self._role).warning(event, **fields)


class _CurrentStderr(logging.Handler):
    """Notebooks and test runners replace `sys.stderr` while a context lives."""

    def emit(self, record: logging.LogRecord) -> None:
        print(f"minispark: {record.getMessage()}", file=sys.stderr, flush=True)


job_log = logging.getLogger("minispark")
job_log.addHandler(_CurrentStderr())
job_log.setLevel(logging.WARNING)
# A script's own logging may go to standard output, which belongs to the job.
job_log.propagate = False


class EmbeddedLog:
    """For daemons that run inside a driver. The driver reports what matters to the job."""

    def info(self, event: str, **fields: Any) -> None:
        job_log.info("%s %s", event, fields)

    warning = info
