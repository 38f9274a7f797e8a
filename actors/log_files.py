"""The logs that a worker keeps of executors and drivers, and how others fetch their ends."""

import contextlib
import os
from collections.abc import Iterable

from ..errors import ClusterError
from ..rpc.channel import Channel
from ..rpc.codec import message
from ..rpc.connection import HANDSHAKE_TIMEOUT_S
from ..rpc.credential import Credential
from ..rpc.places import Address
from ..storage.file_service import FileData, describe
from ..storage.scratch import checked_id

MAX_LOG_BYTES = 16 << 20


@message
class ReadLog:
    """To a worker, which answers with `FileData`."""

    # The id of an application, or without `executor` that of a driver in cluster mode.
    owner: str
    executor: str | None
    at_most: int


def log_name(owner: str, executor: str | None = None) -> str:
    """The name of a log's file."""
    role = "" if executor is None else f"-executor-{checked_id(executor)}"
    return f"{checked_id(owner)}{role}.log"


def end_of(path: str, at_most: int) -> bytes:
    """The last bytes of a file, which is not a symbolic link."""
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW), "rb") as file:
        file.seek(max(os.fstat(file.fileno()).st_size - at_most, 0))
        return file.read(at_most)


def read_log(folders: Iterable[str], request: ReadLog) -> FileData:
    """A worker's answer, from the first of its folders that has the log."""
    try:
        name = log_name(request.owner, request.executor)
        at_most = min(max(request.at_most, 0), MAX_LOG_BYTES)
        for folder in folders:
            with contextlib.suppress(FileNotFoundError):
                return FileData((end_of(os.path.join(folder, name), at_most),))
    except (OSError, ClusterError) as error:
        return FileData(problem=describe(error))
    return FileData(problem="it keeps no such log")


def fetch_log(
    worker: Address,
    credential: Credential,
    owner: str,
    executor: str | None = None,
    at_most: int = MAX_LOG_BYTES,
) -> bytes:
    """Block for the end of the log of an application's executor, or of a driver."""
    try:
        with contextlib.closing(Channel.connect(worker, credential, HANDSHAKE_TIMEOUT_S)) as link:
            reply = link.call(ReadLog(owner, executor, at_most), FileData)
    except OSError as error:
        reply = FileData(problem=describe(error))
    if reply.problem:
        raise ClusterError(f"Cannot get the log from the worker at {worker}: {reply.problem}.")
    return reply.pieces[0]
