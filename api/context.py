"""The SparkContext: an application's connection to its cluster."""

from __future__ import annotations

import atexit
import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, NoReturn, TypeVar

from ..actors.logs import job_log
from ..configs import table
from ..configs.settings import Settings, parse_value
from ..deploy.master_url import Local, LocalCluster, parse_master
from ..errors import PySparkRuntimeError, PySparkTypeError, PySparkValueError
from ..storage.filesystems import filesystem
from ..version import SPARK_VERSION
from .accumulators import Accumulator, AccumulatorParam, AddingAccumulatorParam, new_accumulator
from .broadcast import Broadcast
from .conf import SparkConf, system_properties
from .engine.job_errors import print_without_engine_frames
from .engine.profiles import Profiles
from .engine.results import ResultReader
from .engine.session import Session
from .files.paths import resolve_path, url_of
from .files.shipping import PACKAGE_EXTENSIONS, Kind
from .hadoop_configuration import JavaContext
from .methods import job_control, sources
from .rdd import RDD
from .serializers import CPickleSerializer, Serializer
from .status import StatusTracker
from .task_context import TaskContext
from .unsupported import needs_hadoop, needs_jvm

T = TypeVar("T")
U = TypeVar("U")

_PICKLE = CPickleSerializer()
_LOG_LEVELS = {
    "WARN": logging.WARNING,
    "ERROR": logging.ERROR,
    "FATAL": logging.CRITICAL,
    "OFF": 100,
}


class SparkContext:
    """Makes RDDs and shared variables. One can be active in a process at a time."""

    PACKAGE_EXTENSIONS: ClassVar[tuple[str, ...]] = PACKAGE_EXTENSIONS
    _active_spark_context: ClassVar[SparkContext | None] = None
    _lock = threading.RLock()
    _driver_only = True

    def __init__(
        self,
        master: str | None = None,
        appName: str | None = None,
        sparkHome: str | None = None,
        pyFiles: list[str] | None = None,
        environment: dict[str, Any] | None = None,
        batchSize: int = 0,
        serializer: Serializer = _PICKLE,
        conf: SparkConf | None = None,
        gateway: object = None,
        jsc: object = None,
        profiler_cls: object = None,
        udf_profiler_cls: object = None,
        memory_profiler_cls: object = None,
    ) -> None:
        """Start the application. After `environment`, only `conf` has an effect."""
        if TaskContext.get():
            raise PySparkRuntimeError(
                "A SparkContext can only be made on the driver, not in a task."
            )
        self._conf = SparkConf().setAll(conf.getAll() if conf else ())
        for key, value in {
            table.MASTER.name: master,
            table.APP_NAME.name: appName,
            "spark.home": sparkHome,
        }.items():
            if value:
                self._conf.set(key, value)
        self._conf.setExecutorEnv(pairs=list((environment or {}).items()))
        self._conf.setIfMissing(table.MASTER.name, str(table.MASTER.default))
        self._conf.setIfMissing(table.APP_NAME.name, os.path.basename(sys.argv[0]) or "minispark")
        settings = Settings(dict(self._conf.getAll()))
        self.master = settings[table.MASTER]
        self.appName = settings[table.APP_NAME]
        self.sparkHome = self._conf.get("spark.home")
        self.environment = settings.executor_environment
        self.pythonExec = sys.executable
        self.pythonVer = f"{sys.version_info[0]}.{sys.version_info[1]}"
        self.serializer = serializer
        self.profiler_collector = None
        self.startTime = int(time.time() * 1000)
        self._cluster = parse_master(self.master)
        self._configured_parallelism = settings.get(table.DEFAULT_PARALLELISM)
        self._jsc = JavaContext(settings)
        self._checkpoint_folder: str | None = None
        self._freezing = threading.Lock()
        self._start(settings, pyFiles or [])

    def _start(self, settings: Settings, py_files: list[str]) -> None:
        if sys.excepthook is sys.__excepthook__:
            sys.excepthook = print_without_engine_frames
        with SparkContext._lock:
            if active := SparkContext._active_spark_context:
                raise PySparkValueError(
                    f"{active!r} is still running: stop() it, or use SparkContext.getOrCreate()."
                )
            self.setLogLevel(settings[table.LOG_LEVEL])
            for warning in settings.near_misses():
                job_log.warning("%s", warning)
            self._session = Session(settings, self.appName)
            SparkContext._active_spark_context = self
        atexit.register(self.stop)
        try:
            self._status = StatusTracker(self._session)
            self._conf.set("spark.app.id", self.applicationId)
            self._conf.set("spark.app.startTime", str(self.startTime))
            mode = "cluster" if settings.get(table.SUBMISSION_ID) else "client"
            self._conf.set("spark.executor.id", "driver").set(table.DEPLOY_MODE.name, mode)
            if not isinstance(self._cluster, Local | LocalCluster):
                self._session.shipper.add_script_modules()
            for path in (*settings[table.PY_FILES], *py_files):
                self.addPyFile(path)
            for path in settings[table.FILES]:
                self.addFile(path)
            for path in settings[table.ARCHIVES]:
                self.addArchive(path)
            if folder := settings.get(table.CHECKPOINT_DIR):
                self.setCheckpointDir(folder)
        except BaseException:
            self.stop()
            raise

    @classmethod
    def getOrCreate(cls, conf: SparkConf | None = None) -> SparkContext:
        """The active context, or a new one."""
        with SparkContext._lock:
            return SparkContext._active_spark_context or cls(conf=conf)

    def stop(self) -> None:
        """Cancel running jobs, and wait until this machine's processes and files are gone."""
        with SparkContext._lock:
            if SparkContext._active_spark_context is self:
                atexit.unregister(self.stop)
                SparkContext._active_spark_context = None
                self._session.stop()

    def __enter__(self) -> SparkContext:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<SparkContext master={self.master} appName={self.appName}>"

    def __reduce__(self) -> NoReturn:
        raise PySparkRuntimeError("A SparkContext can only be used on the driver.")

    @property
    def version(self) -> str:
        """The release of Spark whose answers minispark gives."""
        return SPARK_VERSION

    @property
    def applicationId(self) -> str:
        """The application's id, as the master's log has it."""
        return self._session.driver.application_id

    @property
    def uiWebUrl(self) -> str | None:
        """The link to the web UI, with its token, or None if there is no UI."""
        return self._session.monitor.url

    @property
    def resources(self) -> dict[str, Any]:
        """Always empty: only cores and memory are scheduled."""
        return {}

    @property
    def defaultParallelism(self) -> int:
        """The partitions of `parallelize`: the application's cores, unless it is configured."""
        if self._configured_parallelism:
            return self._configured_parallelism
        if isinstance(self._cluster, Local):
            return self._cluster.cores
        return max(self._session.driver.ask(lambda driver: driver.total_cores), 2)

    @property
    def defaultMinPartitions(self) -> int:
        """The fewest partitions of a text input."""
        return min(self.defaultParallelism, 2)

    def getConf(self) -> SparkConf:
        """A copy of the application's settings."""
        return SparkConf().setAll(self._conf.getAll())

    def sparkUser(self) -> str:
        """The user who runs the driver."""
        from ..ui.environment import user_name

        return user_name()

    @classmethod
    def setSystemProperty(cls, key: str, value: str) -> None:
        """Set a default for the contexts that this process makes later."""
        system_properties[key] = value

    @classmethod
    def getSystemProperty(cls, key: str) -> str | None:
        """A value from `setSystemProperty` or from `minispark-submit`."""
        return system_properties.get(key)

    def setLogLevel(self, logLevel: str) -> None:
        """Choose what the driver prints about itself: from ALL to OFF, with WARN as the default."""
        job_log.setLevel(_LOG_LEVELS.get(parse_value(table.LOG_LEVEL, logLevel), logging.INFO))

    def statusTracker(self) -> StatusTracker:
        """The progress of jobs and stages."""
        return self._status

    def broadcast(self, value: T) -> Broadcast[T]:
        """A read-only copy of a value, which is sent once to each worker."""
        return self._session.broadcast(value)

    def accumulator(
        self, value: T, accum_param: AccumulatorParam[T] | None = None
    ) -> Accumulator[T]:
        """A value that tasks add to. For anything but a number, `accum_param` says how."""
        if accum_param is None:
            zeros: list[Any] = [kind() for kind in (int, float, complex) if isinstance(value, kind)]
            if not zeros:
                raise PySparkTypeError(
                    f"An accumulator of a {type(value).__name__} needs an AccumulatorParam."
                )
            accum_param = AddingAccumulatorParam(zeros[0])
        return new_accumulator(value, accum_param, self._session.driver.updates)

    def addFile(self, path: str, recursive: bool = False) -> None:
        """Send a file, or with `recursive` a folder, to tasks. See `SparkFiles.get`."""
        self._session.shipper.add(path, Kind.FILE, recursive=recursive)

    def addPyFile(self, path: str) -> None:
        """Make a module or a zip archive importable, in tasks and on the driver."""
        self._session.shipper.add(path, Kind.MODULE)

    def addArchive(self, path: str) -> None:
        """Send a zip or tar archive to tasks, unpacked. `a.zip#name` chooses the folder's name."""
        self._session.shipper.add(path, Kind.ARCHIVE)

    @property
    def listFiles(self) -> list[str]:
        """The URLs of the files that were added."""
        return [
            url_of(path)
            for item, path in self._session.shipper.sources.items()
            if item.kind is not Kind.ARCHIVE
        ]

    @property
    def listArchives(self) -> list[str]:
        """The URLs of the archives that were added."""
        return [
            url_of(path)
            for item, path in self._session.shipper.sources.items()
            if item.kind is Kind.ARCHIVE
        ]

    def setCheckpointDir(self, dirName: str) -> None:
        """Choose where checkpoints go. On a cluster, every machine must see the folder."""
        folder = os.path.join(resolve_path(dirName), os.urandom(16).hex())
        filesystem(folder).make_folders(folder)
        self._checkpoint_folder = folder

    def getCheckpointDir(self) -> str | None:
        """The URL of this application's own folder for checkpoints."""
        return self._checkpoint_folder and url_of(self._checkpoint_folder)

    def runJob(
        self,
        rdd: RDD[T],
        partitionFunc: Callable[[Iterable[T]], Iterable[U]],
        partitions: Sequence[int] | None = None,
        allowLocal: bool = False,
    ) -> list[U]:
        """All the results of a function for some partitions of an RDD, or for all of them."""
        existing = range(rdd.getNumPartitions())
        chosen = existing if partitions is None else list(partitions)
        if absent := [partition for partition in chosen if partition not in existing]:
            raise PySparkValueError(
                f"The RDD has {len(existing)} partitions, so there is no partition {absent[0]}."
            )
        reader = ResultReader(self._session, rdd.mapPartitions(partitionFunc)._dataset)
        return list(reader.read([int(partition) for partition in chosen]))

    def show_profiles(self) -> None:
        """Print the profile of each RDD's tasks."""
        self._profiles().show()

    def dump_profiles(self, path: str) -> None:
        """Write the profile of each RDD's tasks into a folder."""
        self._profiles().dump(path)

    def _profiles(self) -> Profiles:
        if self._session.profiles is None:
            raise PySparkRuntimeError(f"Set {table.PROFILE.name} to true to profile tasks.")
        return self._session.profiles

    _rdd = sources.of_recipe
    parallelize = sources.parallelize
    range = sources.range
    emptyRDD = sources.emptyRDD
    union = sources.union
    textFile = sources.textFile
    wholeTextFiles = sources.wholeTextFiles
    binaryFiles = sources.binaryFiles
    binaryRecords = sources.binaryRecords
    pickleFile = sources.pickleFile
    _gateway = needs_jvm("_gateway")
    _jvm = needs_jvm("_jvm")
    hadoopFile = needs_hadoop("hadoopFile")
    hadoopRDD = needs_hadoop("hadoopRDD")
    newAPIHadoopFile = needs_hadoop("newAPIHadoopFile")
    newAPIHadoopRDD = needs_hadoop("newAPIHadoopRDD")
    sequenceFile = needs_hadoop("sequenceFile")

    setLocalProperty = job_control.setLocalProperty
    getLocalProperty = job_control.getLocalProperty
    setJobDescription = job_control.setJobDescription
    setInterruptOnCancel = job_control.setInterruptOnCancel
    setJobGroup = job_control.setJobGroup
    getJobTags = job_control.getJobTags
    addJobTag = job_control.addJobTag
    removeJobTag = job_control.removeJobTag
    clearJobTags = job_control.clearJobTags
    cancelJobGroup = job_control.cancelJobGroup
    cancelJobsWithTag = job_control.cancelJobsWithTag
    cancelAllJobs = job_control.cancelAllJobs
