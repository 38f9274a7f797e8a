"""The recent batches of a streaming query as lines."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from ...configs.units import format_size
from ..model import Progress, StreamingQuery
from .rendering import duration


class Chart(NamedTuple):
    title: str
    latest: str
    highest: str
    # Of an SVG polyline in a square of 100.
    points: str


def input_rates(query: StreamingQuery) -> dict[int, float]:
    """By batch, its rows a second since the one before began. So the first has none."""
    return {
        batch.batch_id: batch.input_rows / (batch.started - earlier.started)
        for earlier, batch in pairwise(query.progress)
        if batch.started > earlier.started
    }


def charts(query: StreamingQuery) -> list[Chart]:
    """Those that have something to show: a query may have no state and no watermark."""
    batches: Sequence[Progress] = query.progress
    if not batches:
        return []
    rates = list(input_rates(query).values())
    shown = [_chart("Input rate", rates, "{:,.0f} rows/s".format)] if rates else []
    shown.append(_chart("Batch time", [batch.duration for batch in batches], duration))
    if any(batch.state_rows or batch.state_bytes for batch in batches):
        shown.append(_chart("State rows", [batch.state_rows for batch in batches], "{:,}".format))
        shown.append(_chart("State size", [batch.state_bytes for batch in batches], format_size))
    if lags := [max(each.started - each.watermark, 0) for each in batches if each.watermark]:
        shown.append(_chart("Watermark behind the clock", lags, duration))
    return shown


def _chart(title: str, values: Sequence[float], write: Callable[[float], str]) -> Chart:
    highest = max(values)
    heights = [100 - 96 * value / (highest or 1) for value in values] * (1 if values[1:] else 2)
    points = (f"{100 * n / (len(heights) - 1):.1f},{y:.1f}" for n, y in enumerate(heights))
    return Chart(title, write(values[-1]), write(highest), " ".join(points))
