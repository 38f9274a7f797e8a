"""How many partitions a stage should have, from its size and from the executors that there are."""

import math
from typing import NamedTuple

from ...configs import sql_table as sql
from ...configs.settings import Settings
from ...configs.units import MIB

# Less than this is not worth a task of its own.
MIN_PARTITION_BYTES = 4 * MIB
_MIN_PYTHON_PARTITION_BYTES = 4096
_MAX_BUCKETS = 2000
_SHARE_FOR_GROUPS = 1 / 20


class Capacity(NamedTuple):
    """`width` is how many tasks it takes to use every core."""

    settings: Settings
    width: int
    # The memory that a task can count on.
    task_bytes: int
    min_partition_bytes: int = MIN_PARTITION_BYTES
    # Partitions aim for this share of the advisory size.
    advisory_share: float = 1

    def for_python(self, cores: int) -> "Capacity":
        """For a query that runs Python, whose tasks have one core and take long over few rows."""
        return self._replace(width=cores, min_partition_bytes=_MIN_PYTHON_PARTITION_BYTES)

    def for_groups(self) -> "Capacity":
        """For rows that are sorted into groups for Python, which takes many times their size."""
        return self._replace(advisory_share=_SHARE_FOR_GROUPS)

    @property
    def advisory_bytes(self) -> float:
        """The size that a partition should not pass."""
        return self.settings[sql.ADVISORY_BYTES] * self.advisory_share

    def partitions_for(self, size: float) -> int:
        """The partitions of an input of `size` bytes."""
        return max(min(self.width, int(size // self.min_partition_bytes)), 1)

    def buckets_for(self, size: float) -> int:
        """The buckets of an exchange: finer than needed, if they can be merged later."""
        if explicit := self.settings.get(sql.SHUFFLE_PARTITIONS):
            return explicit
        fineness = 2 if self.settings[sql.ADAPTIVE] else 1
        waves = math.ceil(size / self.advisory_bytes / self.width)
        return min(self.width * max(waves, fineness), max(_MAX_BUCKETS, self.width))

    @property
    def always_exchanges(self) -> bool:
        """Whether the user has asked for partitions, so that a single one is not enough."""
        return (self.settings.get(sql.SHUFFLE_PARTITIONS) or 1) > 1

    def target_bytes(self, total: float) -> float:
        """The size to which the buckets of an exchange are merged."""
        return min(max(total / self.width, self.min_partition_bytes / 4), self.advisory_bytes)


def merged_runs(sizes: list[int], target: float) -> tuple[range, ...]:
    """Runs of neighbours, each as near to `target` as whole ones allow."""
    runs, start, filled = [], 0, 0
    for position, size in enumerate(sizes):
        if filled and filled + size / 2 > target:
            runs.append(range(start, position))
            start, filled = position, 0
        filled += size
    return (*runs, range(start, len(sizes)))
