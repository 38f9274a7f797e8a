"""How the driver hands tasks to executors. A stage's code goes once to each, before its tasks."""

import itertools
from array import array

from ..rpc.frames import frame
from ..rpc.places import INLINE_BYTES, Parcel
from ..scheduler.commands import LaunchTask, StageStarted
from ..scheduler.outcomes import Failed
from ..storage.batches import wrap_pickle
from ..storage.scratch import new_file, out_of_space_hint
from .driver_links import Links
from .task_messages import ForgetStage, RunTask, StageCode


class TaskLauncher:
    """Code that is too large for a message goes in a file in `folder`, for slots to fetch."""

    def __init__(self, links: Links, folder: str) -> None:
        self._links = links
        self._folder = folder
        # The attempt of each stage, and the frame of its code.
        self._codes: dict[int, tuple[int, bytes] | Failed] = {}
        self._files: dict[int, list[str]] = {}
        self._file_numbers = itertools.count()

    def prepare(self, started: StageStarted) -> None:
        """Encode the code for an attempt of a stage."""
        try:
            self._codes[started.stage] = (started.attempt, frame(self._stage_code(started)))
        except OSError as error:
            problem = f"{error}{out_of_space_hint(error, self._folder)}"
            self._codes[started.stage] = Failed(f"Its code cannot be sent: {problem}", retry=False)

    def launch(self, task: LaunchTask) -> Failed | None:
        """Send a task, or else give the reason why it cannot run."""
        code, executors = self._codes[task.stage], self._links.executors
        if isinstance(code, Failed):
            return code
        link, (attempt, encoded) = executors[task.executor], code
        if link.stages.get(task.stage) != attempt:
            link.stages[task.stage] = attempt
            link.connection.send_frame(encoded)
        blocks = tuple(
            (block, tuple(executors[holder].peer for holder in holders))
            for block, holders in task.blocks.items()
        )
        gang = tuple(self._links.hosts[host].host.address for host in task.gang)
        link.connection.send(
            RunTask(
                task.task_id, task.stage, task.partition, task.attempt, task.cores, blocks, gang
            )
        )
        return None

    def forget(self, stage: int) -> list[str]:
        """Have executors drop a stage's code. Gives the names of the files that held it."""
        self._codes.pop(stage, None)
        for link in self._links.executors.values():
            if link.stages.pop(stage, None) is not None:
                link.connection.send(ForgetStage(stage))
        return self._files.pop(stage, [])

    def _stage_code(self, started: StageStarted) -> StageCode:
        hosts, executors = self._links.hosts, self._links.executors
        numbers = {host_id: number for number, host_id in enumerate(hosts)}
        packed = {}
        for shuffle_id, outputs in started.map_outputs.items():
            pairs = array("q")
            for output in outputs:
                pairs.extend((numbers[output.host], output.task_id) if output else (-1, -1))
            packed[shuffle_id] = pairs.tobytes()
        return StageCode(
            started.stage,
            started.attempt,
            self._parcel(started.stage, wrap_pickle(started.task.serialize())),
            dict(started.job.properties),
            tuple(link.host for link in hosts.values()) if packed else (),
            packed,
            dict(started.generations),
            tuple(link.peer for link in executors.values()) if started.generations else (),
        )

    def _parcel(self, stage: int, code: bytes) -> Parcel:
        if len(code) <= INLINE_BYTES:
            return Parcel(code)
        name = f"stage-{next(self._file_numbers)}"
        self._files.setdefault(stage, []).append(name)
        with open(new_file(self._folder, name), "wb") as file:
            file.write(code)
        return Parcel(None, name, len(code))
