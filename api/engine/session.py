"""The engine behind one SparkContext: builds datasets and runs jobs on them."""

import contextlib
import functools
import itertools
import threading
import weakref
from array import array
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from typing import Any

from ...actors.driver import Cancel, JobEnd
from ...configs import table
from ...configs.settings import Settings
from ...deploy.launch import launch_driver
from ...errors import PySparkRuntimeError
from ...rpc.places import Parcel
from ...scheduler import events
from ...scheduler.commands import JobFailed, JobSucceeded
from ...scheduler.graph import Job
from ...storage import store_settings
from ...storage.batches import BatchWriter, wrap_pickle
from ...ui.monitor import Monitor
from ..accumulators import merge_updates
from ..broadcast import Broadcast
from ..files.shipping import Shipper
from ..storage_level import StorageLevel
from .checkpoints import Checkpoints
from .closures import collecting_references, data_error, dump_steps
from .datasets import Cache, Dataset, Shuffle
from .driver_files import DriverFile, ParcelWriter
from .job_errors import job_error
from .profiles import Profiles
from .recipes import Collection, Pipeline
from .sites import call_site
from .steps import Step
from .tasks import StageTask

# Calls that prepare the process from which slots are forked, as `module:function`.
SLOT_SETUP = ["minispark.api.engine.preload:preload"]


class Session:
    """Safe to use from several threads."""

    # minispark-chaos puts its own cluster here.
    launch = staticmethod(launch_driver)

    def __init__(self, settings: Settings, name: str) -> None:
        self.settings = settings
        store_settings.start_application(settings.values)
        with contextlib.ExitStack() as undo:
            self.monitor = Monitor(settings)
            undo.callback(self.monitor.stop)
            self.driver = self.launch(self.monitor.with_ui_address(), name, tuple(SLOT_SETUP))
            undo.callback(self.driver.stop)
            self.monitor.watch(self.driver, name)
            undo.pop_all()
        self.shipper = Shipper(self.driver.folder)
        self.checkpoints = Checkpoints(self)
        # The folders of loops' checkpoints that nothing leads to any more.
        self.unused_checkpoints: list[str] = []
        self.profiles = Profiles(self.driver.updates) if settings[table.PROFILE] else None
        self.stopped = False
        # What ends the threads that start jobs by themselves.
        self.before_stop: set[Callable[[], None]] = set()
        self._job_ids = itertools.count()
        self._shuffle_ids = itertools.count()
        self._cache_ids = itertools.count()
        self._local = threading.local()

    def stop(self) -> None:
        """End the application."""
        try:
            while self.before_stop:
                self.before_stop.pop()()
        finally:
            self.stopped = True
            self.driver.stop()
            self.monitor.stop()
            self.shipper.forget()

    def check_running(self) -> None:
        """Refuse to go on after `stop`."""
        if self.stopped:
            raise PySparkRuntimeError("The SparkContext has been stopped.")

    @property
    def properties(self) -> dict[str, str]:
        """The calling thread's local properties."""
        return vars(self._local)

    def code(self, steps: Sequence[Step]) -> tuple[Parcel, list[object]]:
        """Steps as tasks get them, and what must live as long as that."""
        self.check_running()
        with collecting_references() as references, contextlib.ExitStack() as files:
            parcel = ParcelWriter(self.driver, "code", files)
            parcel.write(wrap_pickle(dump_steps(steps)))
        return parcel.parcel(), [*references, parcel.file]

    def pipeline(self, parent: Dataset, steps: Sequence[Step], rdd_id: int) -> Dataset:
        """The steps on a dataset. What their functions capture is fixed from now on."""
        site = steps[-1][2]
        if self.profiles:
            steps = [*steps, self.profiles.step(rdd_id, site)]
        code, references = self.code(steps)
        return Dataset(
            Pipeline(code, len(steps)), parent.count, site, [parent], keep_alive=references
        )

    def collection(self, partitions: Iterable[Sequence[Any]], site: str) -> Dataset:
        """A copy of records as they are now."""
        self.check_running()
        offsets = array("Q", [0])
        with collecting_references() as references, contextlib.ExitStack() as files:
            parcel = ParcelWriter(self.driver, "collection", files)
            writer = BatchWriter(parcel.write)
            for records in partitions:
                _explaining(functools.partial(writer.add_records, records), records, "The data")
                offsets.append(writer.size)
        recipe = Collection(parcel.parcel(), offsets)
        return Dataset(recipe, len(offsets) - 1, site, keep_alive=[*references, parcel.file])

    def broadcast(self, value: object) -> Broadcast[Any]:
        """A copy of a value as it is now."""
        self.check_running()
        file = DriverFile(self.driver, "broadcast")
        with collecting_references() as file.references, file.writing() as output:
            writer = BatchWriter(output.write)
            _explaining(lambda: writer.add(value), value, "The broadcast value")
        return Broadcast(Parcel(None, file.name, writer.size), file)

    def shuffle(self, map_side: Dataset) -> Shuffle:
        """A shuffle of a dataset whose one row is a map output."""
        map_side.partition_count  # noqa: B018  # Files are listed here, never on the driver's loop.
        shuffle_id = next(self._shuffle_ids)
        shuffle = Shuffle(shuffle_id, self._task(map_side, shuffle_id))
        self._release_with(shuffle, events.ShuffleReleased(shuffle_id))
        return shuffle

    def cache(self, level: StorageLevel, *, mapped: bool = False) -> Cache:
        """A new cache."""
        cache = Cache(next(self._cache_ids), level, mapped)
        self._release_with(cache, events.CacheReleased(cache.id))
        return cache

    def job(
        self, dataset: Dataset, partitions: Sequence[int] | None, *, side_effects: bool = False
    ) -> Job:
        """A job that is ready to submit."""
        self.check_running()
        everything = range(dataset.partition_count)
        partitions = everything if partitions is None else partitions
        return Job(
            next(self._job_ids),
            self._task(dataset),
            partitions,
            dict(self.properties),
            side_effects,
            call_site(),
        )

    def start(self, job: Job, *, checkpoint: bool = True) -> "tuple[Job, Future[JobEnd]]":
        """Store the local checkpoints that a job reads, and submit it without waiting for it."""
        if checkpoint:
            assert isinstance(job.task, StageTask)
            self.checkpoints.write_pending(job.task.dataset, only_local=True)
        return job, self.driver.submit(job)

    def wait(self, job: Job, future: "Future[JobEnd]", *, checkpoint: bool = True) -> JobSucceeded:
        """Wait for a job, and then write the checkpoints that it has passed through."""
        with self.monitor.waiting:
            end = self.driver.wait_for_job(job, future)
        merge_updates(self.driver.updates)
        if isinstance(end, JobFailed):
            raise job_error(end)
        if checkpoint:
            assert isinstance(job.task, StageTask)
            self.checkpoints.write_pending(job.task.dataset)
        return end

    def run(self, job: Job, *, checkpoint: bool = True) -> JobSucceeded:
        """Submit a job and wait for it."""
        return self.wait(*self.start(job, checkpoint=checkpoint), checkpoint=checkpoint)

    def cancel(self, matches: Callable[[Job], bool], reason: str) -> None:
        """Cancel the running jobs that match."""
        self.driver.post(Cancel(matches, reason))

    def _task(self, dataset: Dataset, shuffle_id: int | None = None) -> StageTask:
        return StageTask(dataset, self.settings[table.TASK_CPUS], self.shipper.shipment, shuffle_id)

    def _release_with(self, owner: object, event: events.Event) -> None:
        weakref.finalize(owner, self.driver.post, event).atexit = False


def _explaining(write: Callable[[], None], value: object, what: str) -> None:
    try:
        write()
    except OSError:
        raise
    except Exception as error:
        raise data_error(value, what, error) from None
