"""Checkpoints: written with the first job that passes through them, to cut the lineage.

A local checkpoint is stored before that job. Otherwise two of its tasks could each compute a
partition, on different executors, and go on with different versions.
"""

import functools
import json
import os
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from ...errors import BadInputError
from ...storage.commit import StagedOutput, part_name, staged_file
from ...storage.filesystems import filesystem
from ...storage.record_files import read_record_file, write_record_file
from ..files.opening import open_file
from .datasets import Dataset, Inputs, Recipe
from .evaluation import Evaluation
from .recipes import LineageCut
from .results import decode_results
from .steps import OPERATOR, Step

if TYPE_CHECKING:
    from .session import Session

MANIFEST = "_MANIFEST"
FORMAT_VERSION = 1


class Request(NamedTuple):
    # None for a local checkpoint, which lives in the block store.
    folder: str | None
    rdd_id: int
    written: Callable[[], Callable[[], None] | None]
    writing: threading.Lock


class Checkpointed(Recipe):
    """Part files, each of which must be the one that the manifest lists."""

    def __init__(self, folder: str, fingerprints: list[int]) -> None:
        self.folder = folder
        self._fingerprints = fingerprints

    def compute(self, partition: int, inputs: Inputs, evaluation: Evaluation) -> Iterable[Any]:
        path = os.path.join(self.folder, part_name(partition))
        if (file := filesystem(path).file(path)) is None:
            raise BadInputError(
                f"The checkpoint file {path} is missing, and the lineage behind it was cut."
            )
        return read_record_file(path, open_file(file), self._fingerprints[partition])


def write_part(
    staging: str, _: int, rows: Iterator[Any], evaluation: Evaluation
) -> list[tuple[str, int]]:
    """Write one attempt's file of records. Returns its name and its fingerprint."""
    name = str(evaluation.env.task.task_id)
    with staged_file(staging, name) as file:
        return [(name, write_record_file(file, rows))]


def _touch(*_: object) -> list[Any]:
    return []


class Checkpoints:
    """The datasets that are marked, and not yet written."""

    def __init__(self, session: "Session") -> None:
        self._session = session
        self._pending: weakref.WeakKeyDictionary[Dataset, Request] = weakref.WeakKeyDictionary()

    def mark(self, dataset: Dataset, request: Request) -> None:
        """Ask for a checkpoint."""
        self._pending[dataset] = request

    def write_pending(self, root: Dataset, *, only_local: bool = False) -> None:
        """Write the marked datasets nearest to `root`. Those behind them are not needed."""
        if not self._pending:
            return
        for dataset, _ in list(root.lineage(stop=self._pending.__contains__)):
            request = self._pending.get(dataset)
            if request and not (only_local and request.folder):
                with request.writing:
                    if self._pending.get(dataset) is request:
                        self._write(dataset, request)

    def _write(self, dataset: Dataset, request: Request) -> None:
        driver = self._session.driver
        recipe: Recipe = LineageCut()
        if request.folder is not None:
            recipe = self._write_files(dataset, request.folder, request.rdd_id)
        else:
            if not driver.ask(lambda actor: actor.scheduler.blocks.is_complete(dataset)):
                self._run(dataset, (OPERATOR, _touch, dataset.site), request.rdd_id)

        def cut(actor: Any) -> bool:
            # A block that is missing now, say for want of disk, must stay computable.
            if request.folder is None and not actor.scheduler.blocks.is_complete(dataset):
                return False
            dataset.cut_lineage(recipe)
            return True

        if driver.ask(cut):
            self._pending.pop(dataset, None)
            if written := request.written():
                written()

    def _write_files(self, dataset: Dataset, folder: str, rdd_id: int) -> Checkpointed:
        with StagedOutput(folder) as output:
            step = (OPERATOR, functools.partial(write_part, output.staging), dataset.site)
            parts = self._run(dataset, step, rdd_id)
            fingerprints = [fingerprint for _, fingerprint in parts]
            manifest = json.dumps({"version": FORMAT_VERSION, "fingerprints": fingerprints})
            names = {part_name(partition): name for partition, (name, _) in enumerate(parts)}
            output.commit(names, MANIFEST, manifest)
        return Checkpointed(folder, fingerprints)

    def _run(self, dataset: Dataset, step: Step, rdd_id: int) -> list[Any]:
        session = self._session
        job = session.job(session.pipeline(dataset, [step], rdd_id), None)
        return list(decode_results(session.run(job, checkpoint=False)))
