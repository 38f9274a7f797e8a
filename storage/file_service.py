"""Answers requests for the files of hosts: the shuffle service, and the driver's files.

Every request stands alone and has a bounded answer, so it is safe to repeat, and a slow
reader holds nothing here.
"""

import os
import re

from ..errors import CorruptDataError
from ..rpc.codec import message
from .shuffle_files import ShuffleFiles, Wanted, damaged_files, shuffle_folder

MAX_REPLY_BYTES = 4 << 20
# Only names that minispark made itself: no separator, no dot.
_SERVED_NAME = re.compile(r"[a-z]+-[0-9]+")


@message
class ReadFile:
    host: str
    name: str
    offset: int
    length: int | None


@message
class ReadSegments:
    host: str
    shuffle: int
    wanted: tuple[Wanted, ...]
    # Bytes of the first entry that an earlier reply has brought.
    skip: int
    limit: int


@message
class CheckShuffle:
    host: str
    shuffle: int
    files: tuple[int, ...]


@message
class FileData:
    """One piece for each entry that was reached. With `more`, the last one is not complete."""

    pieces: tuple[bytes, ...] = ()
    more: bool = False
    # Why the entry after the last piece could not be read.
    problem: str = ""
    damaged: tuple[int, ...] = ()


FileRequest = ReadFile | ReadSegments | CheckShuffle


class FileService:
    """Serves the folders in `folders`, by host id, and nothing outside them."""

    def __init__(self) -> None:
        self.folders: dict[str, str] = {}
        self._shuffle_files = ShuffleFiles()

    def answer(self, request: FileRequest) -> FileData:
        """Do the disk I/O of one request. Any thread may call this."""
        folder = self.folders.get(request.host)
        if folder is None:
            damaged = request.files if isinstance(request, CheckShuffle) else ()
            return FileData(problem="the application has no folder here", damaged=damaged)
        if isinstance(request, ReadFile):
            return _read_file(folder, request)
        folder = shuffle_folder(folder, request.shuffle)
        if isinstance(request, CheckShuffle):
            return FileData(damaged=damaged_files(folder, request.files))
        return self._read_segments(folder, request)

    def _read_segments(self, folder: str, request: ReadSegments) -> FileData:
        pieces: list[bytes] = []
        room = min(request.limit, MAX_REPLY_BYTES)
        for wanted in request.wanted:
            parts = []
            try:
                for part in self._shuffle_files.read(folder, wanted, 0 if pieces else request.skip):
                    parts.append(part[: max(room, 1)])
                    room -= len(part)
                    if room <= 0:
                        return FileData((*pieces, b"".join(parts)), more=True)
            except (OSError, ValueError, CorruptDataError) as error:
                return FileData(tuple(pieces), problem=describe(error))
            pieces.append(b"".join(parts))
        return FileData(tuple(pieces))


def _read_file(folder: str, request: ReadFile) -> FileData:
    if not _SERVED_NAME.fullmatch(request.name):
        return FileData(problem="that is not the name of a served file")
    try:
        descriptor = os.open(os.path.join(folder, request.name), os.O_RDONLY | os.O_NOFOLLOW)
        try:
            length = min(request.length or MAX_REPLY_BYTES, MAX_REPLY_BYTES)
            data = os.pread(descriptor, length, request.offset)
            return FileData((data,), more=request.offset + len(data) < os.fstat(descriptor).st_size)
        finally:
            os.close(descriptor)
    except (OSError, OverflowError) as error:
        return FileData(problem=describe(error))


def describe(error: Exception) -> str:
    """An error in a few words."""
    return getattr(error, "strerror", None) or str(error) or type(error).__name__
