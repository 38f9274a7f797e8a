"""Reads the files of any host: straight from disk where that is possible, else from its server."""

import contextlib
import fcntl
import os
from collections import deque
from collections.abc import Iterator, Sequence

from ..configs import table
from ..configs.settings import Settings
from ..errors import CorruptDataError
from ..rpc.channel import ChannelPool
from ..rpc.credential import Credential
from ..rpc.places import Host
from .chunks import read_range
from .file_service import CheckShuffle, FileData, ReadFile, ReadSegments
from .scratch import new_file
from .shuffle_files import ShuffleFiles, Wanted, damaged_files, shuffle_folder

_ENTRIES_PER_REQUEST = 512
_MIN_REQUEST_BYTES = 64 << 10


class HostUnreachableError(ConnectionError):
    """A host's server does not answer."""


class FileClient:
    """One process's access to the hosts of its application."""

    def __init__(
        self,
        settings: Settings,
        credential: Credential,
        here: Host,
        driver: Host,
        shares_disk: bool,
    ) -> None:
        retries = (settings[table.FETCH_RETRIES], settings[table.FETCH_RETRY_WAIT])
        self.pool = ChannelPool(credential, settings[table.NETWORK_TIMEOUT], *retries)
        # A driver that is busy in the user's code is not dead, however long it takes.
        self._driver_pool = ChannelPool(credential, float("inf"), *retries)
        self._in_flight_bytes = settings[table.MAX_IN_FLIGHT]
        self._shuffle_files = ShuffleFiles()
        self._shares_disk = shares_disk
        self.here = here
        self.driver = driver

    def close(self) -> None:
        """Close the idle connections."""
        self.pool.close()
        self._driver_pool.close()

    def read(
        self, host: Host, name: str, start: int = 0, end: int | None = None
    ) -> Iterator[bytes]:
        """The bytes of one of a host's files, or of a range of it."""
        if self._is_direct(host):
            with open(os.path.join(host.folder, name), "rb", buffering=0) as file:
                size = os.fstat(file.fileno()).st_size if end is None else end
                yield from read_range(file.fileno(), start, size)
            return
        while end is None or start < end:
            length = None if end is None else end - start
            reply = self._call(host, ReadFile(host.id, name, start, length))
            if reply.problem:
                raise CorruptDataError(f"cannot read {name} at {host.address}: {reply.problem}")
            start += len(reply.pieces[0])
            yield reply.pieces[0]
            if not reply.more:
                break
        if end is not None and start < end:
            raise CorruptDataError(f"{name} at {host.address} is cut short")

    def local_copy(self, name: str) -> str:
        """The path of one of the driver's files, which is fetched once for each host."""
        if self._is_direct(self.driver):
            return os.path.join(self.driver.folder, name)
        path = new_file(self.here.folder, name)
        with exclusively(self.here.folder):
            if not os.path.exists(path):
                try:
                    with open(path + ".part", "wb") as file:
                        file.writelines(self.read(self.driver, name))
                    os.rename(path + ".part", path)
                finally:
                    with contextlib.suppress(FileNotFoundError):
                        os.unlink(path + ".part")
        return path

    def read_segments(
        self, host: Host, shuffle_id: int, wanted: Sequence[Wanted], host_count: int
    ) -> Iterator[Iterator[bytes]]:
        """The bytes of each entry of `wanted` in turn. The caller uses up each before the next."""
        if self._is_direct(host):
            folder = shuffle_folder(host.folder, shuffle_id)
            return (self._shuffle_files.read(folder, entry) for entry in wanted)
        limit = max(self._in_flight_bytes // host_count, _MIN_REQUEST_BYTES)
        pieces = self._fetch_segments(host, shuffle_id, wanted, limit)
        return (_until_complete(pieces) for _ in wanted)

    def damaged_files(self, host: Host, shuffle_id: int, files: tuple[int, ...]) -> tuple[int, ...]:
        """Which of a host's files of one shuffle are missing or corrupt."""
        if self._is_direct(host):
            return damaged_files(shuffle_folder(host.folder, shuffle_id), files)
        return self._call(host, CheckShuffle(host.id, shuffle_id, files)).damaged

    def _fetch_segments(
        self, host: Host, shuffle_id: int, wanted: Sequence[Wanted], limit: int
    ) -> Iterator[tuple[bytes, bool]]:
        """Pieces, each with whether it completes its entry."""
        done = skip = 0
        while done < len(wanted):
            window = tuple(wanted[done : done + _ENTRIES_PER_REQUEST])
            reply = self._call(host, ReadSegments(host.id, shuffle_id, window, skip, limit))
            pieces = deque(reply.pieces)
            while pieces:
                piece = pieces.popleft()
                complete = bool(pieces) or not reply.more
                done, skip = (done + 1, 0) if complete else (done, skip + len(piece))
                yield piece, complete
            if reply.problem:
                raise CorruptDataError(reply.problem)

    def _is_direct(self, host: Host) -> bool:
        return self._shares_disk or host.id == self.here.id

    def _call(self, host: Host, request: object) -> FileData:
        pool = self._driver_pool if host.id == self.driver.id else self.pool
        try:
            return pool.call(host.address, request, FileData)
        except OSError as error:
            raise HostUnreachableError(f"{host.address} does not answer: {error}") from None


def _until_complete(pieces: Iterator[tuple[bytes, bool]]) -> Iterator[bytes]:
    complete = False
    while not complete:
        piece, complete = next(pieces)
        yield piece


@contextlib.contextmanager
def exclusively(folder: str) -> Iterator[None]:
    """Keep the other processes of a host out of a folder. The lock dies with its process."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
