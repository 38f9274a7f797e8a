"""How a driver's bundle of files travels, in chunks: to the master, and from there to a worker."""

import contextlib
import os
from dataclasses import dataclass

from ..errors import ClusterError
from ..rpc.channel import Channel
from ..rpc.codec import message
from ..storage.file_service import FileData, FileService, ReadFile
from ..storage.scratch import ScratchFolder, new_file

MAX_BUNDLE_BYTES = 1 << 30
CHUNK_BYTES = 1 << 20
_HOST = "bundles"


@message
class BundleChunk:
    data: bytes


@message
class NextChunk:
    """The sender waits for this, so only one chunk is in memory."""


@message
class Refused:
    reason: str


def upload(master: Channel, opening: object, path: str) -> object:
    """Block until the master has the file. Returns its answer to the last chunk."""
    reply = master.call(opening, object)
    with open(path, "rb") as file:
        while isinstance(reply, NextChunk):
            reply = master.call(BundleChunk(file.read(CHUNK_BYTES)), object)
    if isinstance(reply, Refused):
        raise ClusterError(f"The master refuses the job: {reply.reason}.")
    return reply


def download(master: Channel, name: str, path: str) -> None:
    """Block until a bundle of the master's has been copied to `path`."""
    with open(path, "wb") as file:
        while True:
            reply = master.call(ReadFile(_HOST, name, file.tell(), CHUNK_BYTES), FileData)
            if reply.problem:
                raise ClusterError(f"the master cannot read its files: {reply.problem}")
            file.writelines(reply.pieces)
            if not reply.more:
                return


@dataclass
class Bundle:
    """A file of the master's."""

    path: str
    missing_bytes: int

    @property
    def name(self) -> str:
        """What `download` asks for."""
        return os.path.basename(self.path)

    def append(self, data: bytes) -> None:
        """Write the next chunk. A bundle that has been removed is not made again."""
        with open(os.open(self.path, os.O_WRONLY | os.O_APPEND), "wb") as file:
            file.write(data)

    def remove(self) -> None:
        """Delete the file."""
        with contextlib.suppress(OSError):
            os.unlink(self.path)


class BundleStore:
    """The master's scratch folder, which is made for the first bundle."""

    def __init__(self) -> None:
        self.service = FileService()
        self._scratch: ScratchFolder | None = None

    def create(self, size: int) -> Bundle:
        """An empty file, whose name no other master has used."""
        self._scratch = self._scratch or ScratchFolder([])
        self.service.folders[_HOST] = self._scratch.path
        path = new_file(self._scratch.path, f"bundle-{int.from_bytes(os.urandom(8))}")
        open(path, "xb").close()
        return Bundle(path, size)

    def close(self) -> None:
        """Delete all the bundles."""
        if self._scratch:
            self._scratch.remove()
