"""One line on a terminal, with a bar for each running stage."""

import contextlib
import logging
import os
import threading
import time
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from .model import Application, Stage

# A job that ends sooner shows nothing.
_DELAY_S = 0.5
_MIN_BAR_WIDTH = 32
_MAX_BAR_WIDTH = 80
_ERASE = "\r\x1b[K"


class ProgressBars:
    """Shown only while a thread waits for a job, and erased before that thread goes on."""

    def __init__(self, terminal: TextIO) -> None:
        self._terminal = terminal
        self._lock = threading.Lock()
        self._waiting = 0
        self._since = 0.0
        self._shown = ""

    def __enter__(self) -> None:
        with self._lock:
            if not self._waiting:
                self._since = time.monotonic()
            self._waiting += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._waiting -= 1
            self._show("")

    @property
    def are_due(self) -> bool:
        """Whether somebody has waited long enough to want them."""
        return self._waiting > 0 and time.monotonic() - self._since >= _DELAY_S

    def line(self, app: "Application") -> str:
        """The bars of as many running stages as fit."""
        columns = 0
        with contextlib.suppress(OSError, ValueError):
            columns = os.get_terminal_size(self._terminal.fileno()).columns
        # A line that wraps could not be erased.
        room = (columns or _MAX_BAR_WIDTH) - 1
        stages = [stage for stage in app.stages.values() if stage.status == "ACTIVE"]
        stages.sort(key=lambda stage: not stage.tasks.running)
        stages = stages[: max(room // _MIN_BAR_WIDTH, 1)]
        width = min(room // max(len(stages), 1), _MAX_BAR_WIDTH)
        return "".join(_bar(stage, width) for stage in stages)[:room]

    def draw(self, line: str) -> None:
        """Show a line, unless the wait has ended meanwhile."""
        with self._lock:
            self._show(line if self.are_due else "")

    def filter(self, _: logging.LogRecord) -> bool:
        """As a filter of a logger, gives each message a clean line."""
        self.draw("")
        return True

    def _show(self, line: str) -> None:
        if line != self._shown:
            self._shown = line
            with contextlib.suppress(OSError, ValueError):  # The terminal has gone.
                self._terminal.write(_ERASE + line)
                self._terminal.flush()


def _bar(stage: "Stage", width: int) -> str:
    """Such as `[Stage 3:=====>    (12 + 4) / 40]`: tasks done, running and in all."""
    head = f"[Stage {stage.id}:"
    tail = f"({stage.done} + {len(stage.tasks.running)}) / {stage.task_count}]"
    room = max(width - len(head) - len(tail), 0)
    filled = room * stage.done // max(stage.task_count, 1)
    return head + ("=" * filled + ">")[:room].ljust(room) + tail
