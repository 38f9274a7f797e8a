"""How a DataFrame shows itself in a notebook."""

from __future__ import annotations

import html
import os
import threading
from typing import TYPE_CHECKING

from ...catalyst.plans import Observed
from ...catalyst.sources.source import parts_of
from ...configs import sql_table
from ...errors import JobCancelledError
from .display import shown_rows, shown_text

if TYPE_CHECKING:
    from ..dataframe import DataFrame

# Nobody has asked for the query to run, so it gets no longer than a reader would gladly wait.
PATIENCE_S = 3.0
_RETRY_S = 0.05


def as_text(self: DataFrame) -> str:
    """The columns; or the first rows, if eager evaluation is on and no notebook draws them."""
    settings = self.sparkSession.conf._settings
    if settings.get(sql_table.EAGER_EVAL) and not self._is_drawn and not self.isStreaming:
        rows, longest = settings[sql_table.EAGER_ROWS], settings[sql_table.EAGER_TRUNCATE]
        return shown_text(self, rows, longest, vertical=False)
    return f"DataFrame[{', '.join(f'{name}: {kind}' for name, kind in self.dtypes)}]"


def as_html(self: DataFrame) -> str | None:
    """A table of the first rows, or of only the columns if the rows take long to compute."""
    settings = self.sparkSession.conf._settings
    eager = settings.get(sql_table.EAGER_EVAL)
    if eager is False or self.isStreaming:
        return None
    self._is_drawn = True
    count, longest = settings[sql_table.EAGER_ROWS], settings[sql_table.EAGER_TRUNCATE]
    found = shown_rows(self, count, longest) if eager else _if_quick(self, count, longest)
    if found is None:
        rows = [[kind for _, kind in self.dtypes]]
        note = (
            f"The rows were not computed. Call show(), or set {sql_table.EAGER_EVAL.name} to true."
        )
    else:
        rows, has_more = found
        note = f"only showing top {count} {'row' if count == 1 else 'rows'}" if has_more else ""
    lines = [_row("th", self.columns), *(_row("td", row) for row in rows)]
    return f"<table border='1'>\n{''.join(lines)}</table>\n" + (note and f"{note}\n")


def _row(tag: str, cells: list[str]) -> str:
    # A notebook would typeset what stands between two dollar signs, unless they are apart.
    texts = [html.escape(cell).replace("$", "<span>$</span>") for cell in cells]
    return f"<tr>{''.join(f'<{tag}>{text}</{tag}>' for text in texts)}</tr>\n"


def _if_quick(frame: DataFrame, count: int, longest: int) -> tuple[list[list[str]], bool] | None:
    # An Observation keeps what the first action gives it.
    if any(isinstance(part, Observed) for part in parts_of(frame._plan)):
        return None
    context, tag = frame.sparkSession.sparkContext, f"preview-{os.urandom(8).hex()}"
    done = threading.Event()

    def cancel_when_late() -> None:
        wait_s = PATIENCE_S
        while not done.wait(wait_s):  # The query may be between two of its jobs.
            context.cancelJobsWithTag(tag)
            wait_s = _RETRY_S

    context.addJobTag(tag)
    threading.Thread(target=cancel_when_late, name="minispark-preview", daemon=True).start()
    try:
        return shown_rows(frame, count, longest)
    except JobCancelledError:
        return None
    finally:
        done.set()
        context.removeJobTag(tag)
