"""Helpers for tests, importable in tasks too."""

import os
import signal
import sys
import time
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parent.parent
COMMANDS = Path(sys.executable).parent


def first_is_quick(cases):
    """Parameters of a costly test, of which all but the first are marked `slow`."""
    import pytest  # Not at the top, where every task that uses this module would pay for it.

    first, *others = cases
    rows = [case if isinstance(case, tuple) else (case,) for case in others]
    return [first, *(pytest.param(*row, marks=pytest.mark.slow) for row in rows)]


def wait_for(condition, timeout_s=30):
    """Return the first true result of `condition`. For state that announces no event."""
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came to hold"
        time.sleep(0.01)
    return result


class Tally:
    """Counts calls in any process, failed attempts included, which accumulators would not."""

    def __init__(self, path):
        self.path = Path(path)
        self.path.touch()

    def add(self, label):
        descriptor = os.open(self.path, os.O_WRONLY | os.O_APPEND)
        os.write(descriptor, f"{label}\n".encode())
        os.close(descriptor)

    def counts(self):
        return Counter(self.path.read_text().splitlines())


class DiesWhenReported:
    """Add it to an accumulator: updates are pickled after a task has closed its files."""

    def __reduce__(self):
        os.kill(os.getpid(), signal.SIGKILL)


class KeepsLast:
    """An AccumulatorParam for any value."""

    def zero(self, _):
        return None

    def addInPlace(self, _, term):
        return term
