"""What analysis knows of the session."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ..configs import sql_table
from ..configs.settings import Settings
from .errors import analysis_error

if TYPE_CHECKING:
    from .plans import Plan


def _no_views(parts: tuple[str, ...]) -> "Plan":
    raise analysis_error(
        "TABLE_OR_VIEW_NOT_FOUND", f"There is no table or view `{'.'.join(parts)}`."
    )


@dataclass(frozen=True)
class Context:
    """A snapshot: later changes of the session do not reach a query that has been analyzed."""

    settings: Settings = field(default_factory=Settings)
    # A valid IANA name, or a fixed offset as `+05:30`.
    zone: str = "UTC"
    # Finds a view by its name, or raises.
    view: Callable[[tuple[str, ...]], "Plan"] = _no_views
    now_us: int = field(default_factory=lambda: time.time_ns() // 1000)
    # The functions that the session has registered, by their names in lower case.
    routines: Mapping[str, Any] = field(default_factory=dict)
    database: str = "default"
    # What the jobs of a query are tagged with, so that its session can cancel them.
    job_tags: tuple[str, ...] = ()

    @property
    def ansi(self) -> bool:
        """Whether invalid input is an error."""
        return self.settings[sql_table.ANSI]

    @property
    def has_legacy_patterns(self) -> bool:
        """Whether datetime patterns mean what they did in Spark 2."""
        return self.settings[sql_table.TIME_PARSER] == "LEGACY"

    def key(self, name: str) -> str:
        """A name in the form in which names are compared."""
        return name if self.settings[sql_table.CASE_SENSITIVE] else name.lower()
