"""The state that `applyInPandasWithState` keeps for each group."""

import datetime as dt
import numbers
from collections.abc import Sequence
from typing import Any

from ...errors import PySparkRuntimeError
from ...streaming.operators.groups import Moment, Timeout
from ..refusals import type_error, value_error, wrong_type

__all__ = ["GroupState", "GroupStateTimeout"]


class GroupStateTimeout:
    """The clocks by which a group can time out."""

    NoTimeout: str = Timeout.NONE.value
    ProcessingTimeTimeout: str = Timeout.PROCESSING_TIME.value
    EventTimeTimeout: str = Timeout.EVENT_TIME.value


class GroupState:
    """One group's state during a call. Any change of it clears the group's earlier timeout."""

    NO_TIMESTAMP = -1

    def __init__(
        self, value: Sequence[Any] | None, timeout_ms: int | None, timed_out: bool, moment: Moment
    ) -> None:
        self._value = None if value is None else tuple(value)
        self._timeout_ms = timeout_ms
        self._has_new_timeout = False
        self._timed_out = timed_out
        self._moment = moment

    @property
    def exists(self) -> bool:
        """Whether the group has a state."""
        return self._value is not None

    @property
    def get(self) -> tuple[Any, ...]:
        """The state's fields. It is an error if there is none."""
        if self._value is None:
            raise value_error("STATE_NOT_EXISTS", "The group has no state.")
        return self._value

    @property
    def getOption(self) -> tuple[Any, ...] | None:
        """The state's fields, or None."""
        return self._value

    @property
    def hasTimedOut(self) -> bool:
        """Whether this call is for a timeout, and so has no rows."""
        return self._timed_out

    @property
    def oldTimeoutTimestamp(self) -> int:
        """Always -1, as in Spark."""
        return self.NO_TIMESTAMP

    def update(self, newValue: Sequence[Any]) -> None:
        """Set the state to a tuple with a value for each field of its schema."""
        if newValue is None:
            raise type_error("CANNOT_BE_NONE", "The state cannot be None. Use remove().")
        self._change(tuple(map(_plain, newValue)))

    def remove(self) -> None:
        """Forget the state."""
        self._change(None)

    def setTimeoutDuration(self, durationMs: int) -> None:
        """Time out if the group gets no row for so long, by the clock of the batches."""
        _check_int("durationMs", durationMs)
        self._require(Timeout.PROCESSING_TIME)
        self._timeout_ms = self._moment.time_ms + _positive("durationMs", durationMs)
        self._has_new_timeout = True

    def setTimeoutTimestamp(self, timestampMs: int | dt.datetime) -> None:
        """Time out when the watermark passes a moment, unless the group gets a row first."""
        self._require(Timeout.EVENT_TIME)
        if isinstance(timestampMs, dt.datetime):
            timestampMs = round(_plain(timestampMs).timestamp() * 1e6) // 1000
        _check_int("timestampMs", timestampMs)
        if _positive("timestampMs", timestampMs) < (watermark_ms := self.getCurrentWatermarkMs()):
            message = f"The timeout {timestampMs} is before the watermark, {watermark_ms}."
            raise value_error("INVALID_TIMEOUT_TIMESTAMP", message)
        self._timeout_ms = int(timestampMs)
        self._has_new_timeout = True

    def getCurrentWatermarkMs(self) -> int:
        """The batch's watermark, in ms since 1970."""
        if self._moment.watermark_ms is None:
            raise _cannot("There is no watermark without withWatermark() before the function.")
        return self._moment.watermark_ms

    def getCurrentProcessingTimeMs(self) -> int:
        """The batch's time, in ms since 1970. A replay of the batch has the same."""
        return self._moment.time_ms

    def __str__(self) -> str:
        return f"GroupState({'<undefined>' if self._value is None else self._value})"

    def _change(self, value: tuple[Any, ...] | None) -> None:
        self._value = value
        if not self._has_new_timeout:
            self._timeout_ms = None

    def _require(self, timeout: Timeout) -> None:
        if self._moment.timeout is not timeout:
            raise _cannot(f"This timeout needs applyInPandasWithState to be given {timeout}.")


def _cannot(message: str) -> Exception:
    return PySparkRuntimeError(f"[CANNOT_WITHOUT] {message}")


def _check_int(name: str, value: object) -> None:
    if not isinstance(value, numbers.Integral):
        raise wrong_type(name, "an int", value)


def _positive(name: str, value: int) -> int:
    if value <= 0:
        raise value_error("VALUE_NOT_POSITIVE", f"`{name}` must be positive, and is {value}.")
    return int(value)


def _plain(value: Any) -> Any:
    """A value of numpy's or of pandas' as Python's own."""
    for method in ("to_pydatetime", "to_pytimedelta", "tolist"):
        if hasattr(value, method):
            return getattr(value, method)()
    return value
