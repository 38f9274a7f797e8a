"""The one table that says which map outputs exist, and where."""

import weakref
from collections.abc import Callable
from typing import NamedTuple

from .graph import Shuffle


class MapOutput(NamedTuple):
    """A file on a host, named after the task that wrote it."""

    host: str
    task_id: int


class ShuffleOutputs:
    """The outputs of one shuffle. It outlives the stages that fill it."""

    def __init__(self, shuffle: Shuffle, stage_id: int) -> None:
        count = shuffle.task.dataset.partition_count
        # Weak, so that a shuffle that the user can no longer reach gets released.
        self.shuffle = weakref.ref(shuffle)
        self.shuffle_id = shuffle.id
        self.stage_id = stage_id
        self.attempts = 0
        self.version = 0
        self.outputs: list[MapOutput | None] = [None] * count
        self.missing = set(range(count))
        self.counted: set[int] = set()
        self._fingerprints: dict[int, int] = {}

    def register(self, partition: int, output: MapOutput, fingerprint: int) -> bool:
        """Record an output, and say whether it differs from the one that it replaces."""
        self.outputs[partition] = output
        self.missing.discard(partition)
        changed = self._fingerprints.get(partition, fingerprint) != fingerprint
        self._fingerprints[partition] = fingerprint
        if changed:
            self.version += 1
            # All that was made from the old outputs goes now, so the others may differ for free.
            for other in self.missing:
                self._fingerprints.pop(other, None)
        return changed

    def forget(self, lost: Callable[[MapOutput], bool]) -> int:
        """Forget some outputs, and say how many."""
        before = len(self.missing)
        for partition, output in enumerate(self.outputs):
            if output is not None and lost(output):
                self.outputs[partition] = None
                self.missing.add(partition)
        return len(self.missing) - before

    def invalidate(self) -> None:
        """Forget everything: the input has changed, so new outputs are expected to differ."""
        self.forget(lambda _: True)
        self._fingerprints.clear()
