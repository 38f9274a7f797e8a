"""Watches a running application: its model, its event log, its web UI and its progress bars.

The driver's loop only appends records to a queue. They are folded when somebody asks, or when
many have gathered, so a small job never even imports the model.
"""

import contextlib
import errno
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..actors.driver_thread import DriverThread
from ..actors.logs import job_log
from ..actors.master import UI_ADDRESS_KEY
from ..configs import table
from ..configs.settings import Settings, redact_text, secrets_among
from ..errors import ClusterError
from .progress import ProgressBars

if TYPE_CHECKING:
    from .folding import Folder
    from .log_writer import LogWriter
    from .model import Application
    from .records import Record
    from .texts import Cleaner
    from .web.app_ui import AppUi

_INTERVAL_S = 0.2
_MAX_UNFOLDED = 10_000
_LOG_TAIL_BYTES = 100 << 10


class Monitor:
    """The `Source` of a running application. Any thread may `emit` a record."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._pid = os.getpid()
        self._started = time.time()
        self._queue: deque[Record] = deque()
        self.emit = self._queue.append
        # Guards the next four.
        self._lock = threading.RLock()
        self._cleaner: Cleaner | None = None
        self._unfolded: list[Record] = []
        self._unlogged: list[Record] = []
        self._folder: Folder | None = None
        self._driver: DriverThread | None = None
        self._log: LogWriter | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="minispark-monitor", daemon=True)
        self._on_terminal = _has_terminal()
        can_erase = self._on_terminal and os.environ.get("TERM") != "dumb"
        has_bars = can_erase and settings[table.CONSOLE_PROGRESS]
        self._bars = ProgressBars(sys.stderr) if has_bars else None
        # A thread that waits for a job does so inside this.
        self.waiting = self._bars or contextlib.nullcontext()
        self._ui = self._open_ui(settings) if settings[table.UI_ENABLED] else None

    @property
    def url(self) -> str | None:
        """The link to the web UI, with its token."""
        return self._ui.url if self._ui else None

    @property
    def is_shown(self) -> bool:
        """Whether anybody can see more of the model than the status tracker gives."""
        return bool(self._ui or self._log)

    def with_ui_address(self) -> Settings:
        """The settings for the cluster, whose master links to the UI. It gets no token."""
        if self._ui is None:
            return self._settings
        return Settings({**self._settings.values, UI_ADDRESS_KEY: self._ui.address})

    def watch(self, driver: DriverThread, name: str) -> None:
        """Start recording. What this imports is loaded while the executors start."""
        from .environment import application_started
        from .recorder import Recorder

        settings, self._driver = self._settings, driver
        if settings[table.EVENT_LOG_ENABLED]:
            from .log_writer import LogWriter

            self._log = LogWriter(
                settings[table.EVENT_LOG_DIR],
                driver.application_id,
                compress=settings[table.EVENT_LOG_COMPRESS],
            )
        self.emit(application_started(self._started, driver.application_id, name, settings))
        driver.ask(lambda actor: driver.observers.append(Recorder(actor, self.emit).observe))
        self._write_log()
        self._thread.start()
        if self._bars:
            job_log.addFilter(self._bars)
        if self._on_terminal and self.url:
            job_log.warning("the UI is at %s", self.url)

    def stop(self) -> None:
        """Close the UI and finish the event log. Call it once the driver has stopped."""
        if os.getpid() != self._pid:  # A forked copy of the driver owns nothing.
            return
        if self._ui:
            self._ui.stop()
        if self._bars:
            job_log.removeFilter(self._bars)
        if self._thread.is_alive():
            from .records import ApplicationEnded

            self._stopping.set()
            self._thread.join()
            self.emit(ApplicationEnded(time.time()))
            self._write_log()
        if self._log:
            self._log.close()

    @contextlib.contextmanager
    def reading(self) -> Iterator["Application"]:
        """The model, with all that has been emitted so far."""
        with self._lock:
            yield self._fold()

    def executor_log(self, executor_id: str) -> str:
        """The end of an executor's log, from its worker."""
        from ..actors.log_files import fetch_log
        from .model import LogUnavailableError

        with self.reading() as app:
            executor = app.executors.get(executor_id)
        driver = self._driver
        if executor is None or driver is None or app.ended:
            raise LogUnavailableError("The application has no such executor.")
        if driver.local:
            raise LogUnavailableError("In local mode, tasks print on the driver's own console.")
        link, credential = driver.ask(
            lambda actor: (actor.links.hosts.get(executor.worker), actor.credential)
        )
        if link is None:
            raise LogUnavailableError("Its worker has gone. Look in that worker's log folder.")
        try:
            tail = fetch_log(link.host.address, credential, app.id, executor.id, _LOG_TAIL_BYTES)
        except ClusterError as error:
            raise LogUnavailableError(str(error)) from None
        return redact_text(tail.decode(errors="replace"), secrets_among(self._settings.values))

    def _open_ui(self, settings: Settings) -> "AppUi | None":
        from .web.app_ui import AppUi

        try:
            return AppUi(self, settings)
        except OSError as error:
            if error.errno == errno.EADDRINUSE and table.UI_PORT.name not in settings.values:
                return self._open_ui(Settings({**settings.values, table.UI_PORT.name: "0"}))
            job_log.warning("There is no web UI: %s", error)
            return None

    def _run(self) -> None:
        while not self._stopping.wait(_INTERVAL_S):
            self._write_log()
            if len(self._queue) + len(self._unfolded) > _MAX_UNFOLDED:
                with self._lock:
                    self._fold()
            if self._bars and self._bars.are_due:
                with self.reading() as app:
                    line = self._bars.line(app)
                self._bars.draw(line)

    def _write_log(self) -> None:
        if self._log:
            with self._lock:
                self._take()
                batch, self._unlogged = self._unlogged, []
            self._log.write(batch)  # A slow disk holds up no reader.

    def _take(self) -> None:
        if self._cleaner is None:
            from .texts import Cleaner

            self._cleaner = Cleaner(self._settings.values)
        clean, take = self._cleaner.clean, self._queue.popleft
        batch = [clean(take()) for _ in range(len(self._queue))]
        self._unfolded += batch
        if self._log:
            self._unlogged += batch

    def _fold(self) -> "Application":
        if self._folder is None:
            from .folding import Folder

            self._folder = Folder()
        self._take()
        batch, self._unfolded = self._unfolded, []
        self._folder.add(batch)
        return self._folder.application


def _has_terminal() -> bool:
    with contextlib.suppress(AttributeError, ValueError):  # It may be None, or closed.
        return sys.stderr.isatty()
    return False
