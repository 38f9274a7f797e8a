"""Runs as Arrow files: durable in the checkpoint, and mapped from the executor's block store."""

import contextlib
import os
import uuid
import zlib
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from ...actors.block_client import BlockClient
from ...actors.block_reader import open_block
from ...actors.task_env import TaskEnv
from ...actors.task_messages import BlockFacts
from ...storage.block_store import block_path
from ...storage.filesystems import filesystem, is_remote
from ...storage.mapped import checksum_of, map_file
from ...storage.whole_files import sync_to_disk
from ..records import damaged
from .runs import Run
from .versions import SUFFIX, RunFile


class RunFiles:
    """Those of one partition of a table. `caches` has the cache id for the runs of each batch."""

    def __init__(
        self, env: TaskEnv, folder: str, prefix: str, partition: int, caches: Mapping[int, int]
    ) -> None:
        self._env = env
        self._folder = folder
        self._prefix = prefix
        self._partition = partition
        self._caches = caches

    def write(self, run: Run, batch_id: int) -> RunFile:
        """Make a run durable."""
        buffer = pa.BufferOutputStream()
        with pa.ipc.new_stream(buffer, run.indexed.schema) as writer:
            writer.write_table(run.indexed)
        data = buffer.getvalue()
        name = f"{self._prefix}-{self._partition}-{batch_id}-{uuid.uuid4().hex}{SUFFIX}"
        with filesystem(self._folder).create(os.path.join(self._folder, name)) as file:
            file.write(memoryview(data))
            if not is_remote(self._folder):
                file.flush()
                os.fsync(file.fileno())
                sync_to_disk(self._folder)
        return RunFile(name, batch_id, data.size, zlib.crc32(data), run.floor)

    def open(self, file: RunFile) -> Run:
        """A run, which is fetched from the checkpoint unless the executor has a sound copy."""
        if not file.is_held(self._folder):
            return _run(self._fetched(file), file)
        blocks = BlockClient(self._env)
        block = blocks.block_id(self._caches[file.batch_id], self._partition)
        assert block is not None
        path = block_path(self._env.spec.folder, block)
        with contextlib.suppress(OSError):
            if checksum_of(path) == file.checksum:
                return _run(map_file(path), file)
            os.unlink(path)
        open_block(self._env.executor, block)  # The store forgets a block whose file has gone.
        path, copy = self._env.workspace.create()
        with copy:
            copy.write(self._fetched(file))
        run = _run(map_file(path), file)
        blocks.store(BlockFacts(block, file.size, file.checksum, False, True, b""), path, 1)
        return run

    def _fetched(self, file: RunFile) -> bytes:
        source, files = os.path.join(self._folder, file.name), filesystem(self._folder)
        if (found := files.file(source)) is None:
            raise damaged(source, "is missing, or this machine cannot see it")
        with files.open(found) as stored:
            data = stored.read()
        if zlib.crc32(data) != file.checksum:
            raise damaged(source, "fails its checksum")
        return data


def _run(data: Any, file: RunFile) -> Run:
    return Run(pa.ipc.open_stream(data).read_all(), file.floor)
