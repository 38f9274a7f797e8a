"""When a query looks for new rows, and when it ends."""

import enum
from typing import NamedTuple

_FIRST_POLL_S = 0.01
_LAST_POLL_S = 0.1
# Where looking is slow, as in a large folder, it still takes no more than this share of the time.
_POLL_SHARE = 0.02
_SLOWEST_POLL_S = 2.0


class Until(enum.Enum):
    STOPPED = enum.auto()
    # availableNow
    CAUGHT_UP = enum.auto()
    # once
    ONE_BATCH = enum.auto()


class Trigger(NamedTuple):
    until: Until = Until.STOPPED
    interval_s: float = 0.0

    def delay_s(self, started: float, now: float) -> float:
        """The wait for the trigger after one: as in Spark, until a multiple of the interval."""
        due = (started // self.interval_s + 1) * self.interval_s
        return min(due - now, self.interval_s)  # The clock may have been set back.


def poll_delay_s(idle_s: float, look_s: float) -> float:
    """How long a query with no interval waits, once it has found nothing for some time."""
    backed_off = min(max(idle_s / 4, _FIRST_POLL_S), _LAST_POLL_S)
    return max(backed_off, min(look_s / _POLL_SHARE, _SLOWEST_POLL_S, max(idle_s, look_s)))
