"""A task's reading of map outputs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NoReturn

from ..errors import CorruptDataError
from ..scheduler.outcomes import FetchFailed
from ..storage.batches import load_batches
from ..storage.chunks import decode_chunks
from ..storage.file_client import HostUnreachableError
from ..storage.file_service import describe
from ..storage.shuffle_files import Wanted
from .task_env import TaskEnv

# A slice of the segments of a file: start, stop and step.
Segments = tuple[int, int | None, int]


class ShuffleInput:
    """Reads in map order, wherever the files are, so that a rerun sees the same sequence."""

    def __init__(self, env: TaskEnv, shuffle_id: int) -> None:
        self._env = env
        self._shuffle_id = shuffle_id
        numbers = memoryview(env.stage.map_outputs[shuffle_id]).cast("q")
        self._hosts: list[int] = numbers[0::2].tolist()
        self._files: list[int] = numbers[1::2].tolist()
        if -1 in self._hosts:
            # The stage counted on a cached block in front of this shuffle, which has gone.
            env.give_up(FetchFailed(shuffle_id, (), "", False, "a map output was not there"))

    def read_all(self, segments: Segments) -> Iterator[Any]:
        """The batches in the same segments of every map output."""
        return self.read([(partition, segments) for partition in range(len(self._files))])

    def read(self, entries: Sequence[tuple[int, Segments]]) -> Iterator[Any]:
        """The batches in some segments of some map outputs."""
        return load_batches(self._payloads(entries))

    def _payloads(
        self, entries: Sequence[tuple[int, Segments]]
    ) -> Iterator[tuple[int, bytes | memoryview]]:
        readers, counted = self._readers(entries), self._env.counts.shuffled_piece
        for position, (partition, _) in enumerate(entries):
            host, used = self._hosts[partition], 0
            try:
                try:
                    for payload in decode_chunks(map(counted, next(readers[host]))):
                        yield payload
                        used += 1
                except CorruptDataError:
                    # The damage may have happened on the way, and a fetch costs less than a rerun.
                    readers[host] = self._readers(entries[position:])[host]
                    yield from islice(decode_chunks(next(readers[host])), used, None)
            except (OSError, CorruptDataError) as error:
                self._give_up(partition, error)

    def _readers(
        self, entries: Sequence[tuple[int, Segments]]
    ) -> dict[int, Iterator[Iterator[bytes]]]:
        """For each host, the bytes of its entries in turn."""
        env = self._env
        wanted: defaultdict[int, list[Wanted]] = defaultdict(list)
        for partition, segments in entries:
            wanted[self._hosts[partition]].append((self._files[partition], *segments))
        return {
            host: env.files.read_segments(env.stage.hosts[host], self._shuffle_id, own, len(wanted))
            for host, own in wanted.items()
        }

    def _give_up(self, partition: int, error: Exception) -> NoReturn:
        index = self._hosts[partition]
        host = self._env.stage.hosts[index]
        files: tuple[int, ...] = (self._files[partition],)
        unreachable = isinstance(error, HostUnreachableError)
        if not unreachable:
            others = tuple(f for h, f in zip(self._hosts, self._files, strict=True) if h == index)
            try:
                files += self._env.files.damaged_files(host, self._shuffle_id, others)
            except HostUnreachableError:
                unreachable = True
        reason = (
            f"map output {partition} of shuffle {self._shuffle_id} "
            f"on worker {host.address} cannot be read: {describe(error)}"
        )
        self._env.give_up(FetchFailed(self._shuffle_id, files, host.id, unreachable, reason))
