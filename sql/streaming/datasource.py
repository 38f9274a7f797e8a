"""What a stream of a Python data source can say about the size of its batches."""

from abc import ABC, abstractmethod
from dataclasses import dataclass


class ReadLimit:
    """How much `latestOffset` should let into a batch. The reader itself obeys it."""


@dataclass
class ReadAllAvailable(ReadLimit):
    """Everything that there is."""


@dataclass
class ReadMinRows(ReadLimit):
    """No batch until there are this many rows."""

    min_rows: int


@dataclass
class ReadMaxRows(ReadLimit):
    """At most this many rows."""

    max_rows: int


@dataclass
class ReadMaxFiles(ReadLimit):
    """At most this many files."""

    max_files: int


@dataclass
class ReadMaxBytes(ReadLimit):
    """At most this many bytes."""

    max_bytes: int


class SupportsTriggerAvailableNow(ABC):
    """A reader that can run `availableNow` in several batches. Any other runs it in one."""

    @abstractmethod
    def prepareForTriggerAvailableNow(self) -> None:
        """Note where the stream ends now, and give no later offset from here on."""
