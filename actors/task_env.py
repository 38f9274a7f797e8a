"""What a running task can reach: its inputs, its outputs and its executor."""

import os
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from ..configs import table
from ..configs.settings import Settings
from ..errors import CorruptDataError, SparkException
from ..rpc.channel import Channel
from ..rpc.places import INLINE_BYTES, Parcel
from ..scheduler.outcomes import BlockUnreadable, Failed, FetchFailed, Succeeded, result_too_large
from ..storage.batches import BatchWriter, load_value, load_value_from
from ..storage.file_client import FileClient
from ..storage.scratch import new_file, result_file
from ..storage.shuffle_files import SegmentWriter, shuffle_folder
from ..storage.sizes import batched
from ..storage.spill import Workspace
from .cluster_messages import ExecutorSpec
from .task_counts import TaskCounts
from .task_messages import AtBarrier, BarrierOpen, RunTask, StageCode


class TaskEnv:
    """One attempt of one task. Nothing in it outlives the attempt, except `broadcasts`."""

    def __init__(
        self,
        spec: ExecutorSpec,
        settings: Settings,
        stage: StageCode,
        task: RunTask,
        executor: Channel,
        files: FileClient,
        workspace: Workspace,
        broadcasts: dict[str, Any],
    ) -> None:
        self.spec = spec
        self.settings = settings
        self.stage = stage
        self.task = task
        self.executor = executor
        self.files = files
        self.workspace = workspace
        self.broadcasts = broadcasts
        self.counts = TaskCounts()
        self.lost_input: FetchFailed | BlockUnreadable | Failed | None = None
        self._cleanups: list[Callable[[], object]] = [workspace.clear]

    def on_close(self, cleanup: Callable[[], object]) -> None:
        """Run something when the task ends, even if it has left its input unread."""
        self._cleanups.append(cleanup)

    def close(self) -> None:
        """End the task."""
        while self._cleanups:
            self._cleanups.pop()()

    def give_up(self, outcome: FetchFailed | BlockUnreadable | Failed) -> NoReturn:
        """End the task with `outcome`, whatever user code does with the exception."""
        self.lost_input = self.lost_input or outcome
        raise SparkException("The task cannot go on, and will be run again if that can help.")

    def load(self, parcel: Parcel) -> Any:
        """Unpickle the one value in something that the driver has sent."""
        if parcel.data is not None:
            return load_value(parcel.data)
        path = self.files.local_copy(parcel.name)
        try:
            return load_value_from(path, parcel.length)
        except CorruptDataError:
            if os.path.dirname(path) == self.files.here.folder:
                os.unlink(path)  # The next attempt fetches a new copy.
            raise

    def publish_map_output(self, shuffle_id: int, segments: SegmentWriter) -> Succeeded:
        """Hand a map task's file to its host."""
        folder = shuffle_folder(self.spec.host.folder, shuffle_id)
        size, fingerprint = segments.publish(folder, self.task.task_id)
        return Succeeded(size=size, fingerprint=fingerprint)

    def publish_result(self, records: Iterable[Any]) -> Succeeded:
        """Encode a result task's records, and stop as soon as they are over the job's limit."""
        limit = self.settings[table.MAX_RESULT_SIZE]
        parts: list[bytes] = []
        writer = BatchWriter(parts.append)
        path, file = "", None
        for batch, _ in batched(records):
            writer.add(batch)
            if limit and writer.pickled_size > limit:
                self.give_up(Failed(result_too_large(writer.pickled_size, limit), retry=False))
            if writer.size > INLINE_BYTES:
                if file is None:
                    path, file = self.workspace.create()
                file.writelines(parts)
                parts.clear()
        if file is None:
            return Succeeded(Parcel(b"".join(parts)), writer.pickled_size)
        file.close()
        name = result_file(self.task.task_id)
        os.rename(path, new_file(self.spec.host.folder, name))
        return Succeeded(Parcel(None, name, writer.size), writer.pickled_size)

    def wait_at_barrier(self, text: str) -> list[str]:
        """Wait for every task of the stage, and return what each said."""
        return list(self.executor.call(AtBarrier(self.task.task_id, text), BarrierOpen).texts)
