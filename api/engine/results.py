"""Brings the rows of a dataset to the caller's thread."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ...errors import SparkException
from ...scheduler.commands import JobSucceeded
from ...scheduler.outcomes import not_repeatable
from ...storage.batches import read_records
from .datasets import Dataset

if TYPE_CHECKING:
    from .session import Session


class SameVersion:
    """Takes the results of several jobs, which must all have seen one version of their input."""

    def __init__(self, input_name: str) -> None:
        self._input_name = input_name
        self._version: int | None = None

    def rows(self, succeeded: JobSucceeded) -> Iterator[Any]:
        """The rows of one of them."""
        if self._version not in (None, succeeded.input_version):
            raise SparkException(not_repeatable(self._input_name))
        self._version = succeeded.input_version
        return decode_results(succeeded)


class ResultReader:
    """Runs the jobs of one action."""

    def __init__(
        self, session: "Session", dataset: Dataset, continues: "ResultReader | None" = None
    ) -> None:
        self._session = session
        self._dataset = dataset
        self._results: SameVersion = (
            continues._results if continues else SameVersion(f"a shuffle before {dataset.site}")
        )

    def read(
        self, partitions: Sequence[int] | None = None, *, side_effects: bool = False
    ) -> Iterator[Any]:
        """Run one job, and return its rows."""
        job = self._session.job(self._dataset, partitions, side_effects=side_effects)
        return self._results.rows(self._session.run(job))

    def one_by_one(self, prefetch: bool) -> Iterator[Any]:
        """Run a job for each partition as its rows are asked for."""
        return self._one_by_one(self._dataset.partition_count, prefetch)

    def _one_by_one(self, count: int, prefetch: bool) -> Iterator[Any]:
        session, ahead = self._session, None
        try:
            for partition in range(count):
                job, future = ahead or session.start(session.job(self._dataset, [partition]))
                ahead = None
                succeeded = session.wait(job, future)
                if prefetch and partition + 1 < count:
                    ahead = session.start(session.job(self._dataset, [partition + 1]))
                yield from self._results.rows(succeeded)
        finally:
            if unwanted := ahead:
                session.cancel(lambda job: job is unwanted[0], "Its iterator was closed.")


def decode_results(succeeded: JobSucceeded) -> Iterator[Any]:
    """The rows of a job's partitions, in the order in which they were asked for."""
    results = succeeded.results
    return read_records(results[partition].data or b"" for partition in succeeded.job.partitions)
