"""Every setting: its name, type, default and meaning. `docs/settings.md` is made from this."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from .units import MIB, boolean, choice, comma_list, duration, integer, number, size

T = TypeVar("T", covariant=True)

SETTINGS: "dict[str, Setting[Any]]" = {}
MIN_EXECUTOR_MEMORY = 64 * MIB


class Setting(Generic[T]):
    """One row of the table. A default of None means that the setting may be absent."""

    def __init__(
        self, name: str, parse: Callable[[str], T], default: str | None, meaning: str
    ) -> None:
        self.name = name
        self.parse = parse
        self.default = default
        self.meaning = meaning
        SETTINGS[name] = self


# fmt: off
MASTER = Setting("spark.master", str, "local[*]",
    "Where to run: `local[N]`, `local-cluster[W,C,MB]`, `spark://host:port`, "
    "`k8s://https://host:port`, `ray` or `ray://host:port`.")
APP_NAME = Setting("spark.app.name", str, None,
    "The application's name in logs. Unset, it is the script's name.")
PY_FILES = Setting("spark.submit.pyFiles", comma_list, "",
    "Python files and zip archives that the driver and tasks can import.")
FILES = Setting("spark.files", comma_list, "",
    "Files that tasks find with `SparkFiles.get`.")
ARCHIVES = Setting("spark.archives", comma_list, "",
    "Archives that are unpacked for tasks; `a.zip#name` chooses the folder's name.")
PYTHON = Setting("spark.pyspark.python", str, None,
    "The interpreter in which `minispark-submit` runs the script. Workers use their own.")
LOCAL_DIR = Setting("spark.local.dir", comma_list, "",
    "Folders for scratch files, of which each application uses one on each machine. "
    "Unset, it is the system's temporary folder. A worker's `--work-dir` wins.")
CHECKPOINT_DIR = Setting("spark.checkpoint.dir", str, None,
    "Where checkpoints go, unless `setCheckpointDir` names another folder.")
LOG_LEVEL = Setting("spark.log.level",
    choice("ALL", "TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL", "OFF"), "WARN",
    "What the driver prints about itself on standard error.")
PROFILE = Setting("spark.python.profile", boolean, "false",
    "Runs tasks under cProfile, for `show_profiles` and `dump_profiles`.")

DEPLOY_MODE = Setting("spark.submit.deployMode", choice("CLIENT", "CLUSTER"), "client",
    "Whether `minispark-submit` runs the driver itself, or sends it to a worker.")
DRIVER_CORES = Setting("spark.driver.cores", integer(1), "1",
    "Cores of its worker that a driver reserves in cluster mode.")
DRIVER_MEMORY = Setting("spark.driver.memory", size("m", 1), None,
    "Memory of its worker that a driver reserves in cluster mode; it is not held to that. "
    "Unset, it is the worker's memory in proportion to the driver's cores.")
SUPERVISE = Setting("spark.driver.supervise", boolean, "false",
    "In cluster mode, starts a driver again until it exits with 0 or is stopped by `--kill`.")
WAIT_FOR_DRIVER = Setting("spark.standalone.submit.waitAppCompletion", boolean, "false",
    "In cluster mode, `minispark-submit` waits for the driver and exits with its status.")
SUBMISSION_ID = Setting("spark.submit.driverId", str, None,
    "Set for a driver in cluster mode: the id that `minispark-submit` printed.")

DRIVER_HOST = Setting("spark.driver.host", str, None,
    "The address that executors call back. Unset, it is the one that reaches the master.")
DRIVER_BIND_ADDRESS = Setting("spark.driver.bindAddress", str, None,
    "The address that the driver listens on, if it is not `spark.driver.host`.")
DRIVER_PORT = Setting("spark.driver.port", integer(0, 65535), "0",
    "The driver's port; 0 takes a free one.")
MAX_RESULT_SIZE = Setting("spark.driver.maxResultSize", size(), "1g",
    "The most pickled bytes that one action may return; 0 lifts the limit.")
CREDENTIAL_FILE = Setting("spark.authenticate.secret.file", str, None,
    "The cluster's credential. Unset, it is `$MINISPARK_CREDENTIAL` or `~/.minispark/credential`.")

EXECUTOR_CORES = Setting("spark.executor.cores", integer(1), None,
    "Cores of each executor. Unset, an executor takes the free cores of its worker.")
EXECUTOR_INSTANCES = Setting("spark.executor.instances", integer(1), None,
    "The most executors, or the number to start with under dynamic allocation.")
CORES_MAX = Setting("spark.cores.max", integer(1), None,
    "The most cores that the application takes from a cluster.")
EXECUTOR_MEMORY = Setting("spark.executor.memory", size("m", MIN_EXECUTOR_MEMORY), None,
    "Memory of an executor and its tasks together. Unset, it is the worker's memory in "
    "proportion to the cores taken; in local mode, two thirds of the machine's.")
MEMORY_OVERHEAD = Setting("spark.executor.memoryOverhead", size("m"), None,
    "How far an executor may outgrow its memory before a task is stopped. Unset, a quarter.")
PYSPARK_MEMORY = Setting("spark.executor.pyspark.memory", size("m"), "0",
    "More room for the objects of user code, on top of the overhead.")
MEMORY_FRACTION = Setting("spark.memory.fraction", number(0.01, 1), "0.6",
    "The share of executor memory for cached blocks and for sorts, joins and aggregations.")
STORAGE_FRACTION = Setting("spark.memory.storageFraction", number(0, 1), "0.5",
    "The part of that share in which tasks cannot evict cached blocks.")
STATIC_MEMORY = Setting("spark.memory.useLegacyMode", boolean, "false",
    "Splits that share for good: neither side borrows what the other leaves unused.")
OFF_HEAP_SIZE = Setting("spark.memory.offHeap.size", size(), "0",
    "More memory for cached blocks.")
SPILL_THRESHOLD = Setting("spark.python.worker.memory", size("m", MIB), None,
    "The size at which one task spills, if that is less than its share of the executor.")
REUSE_SLOTS = Setting("spark.python.worker.reuse", boolean, "true",
    "Keeps a task's process for the next task.")

DEFAULT_PARALLELISM = Setting("spark.default.parallelism", integer(1), None,
    "Partitions where a call names none. Unset, shuffles follow their inputs and "
    "`parallelize` the cores.")
TASK_CPUS = Setting("spark.task.cpus", integer(1), "1",
    "Cores that each task reserves.")
TASK_MAX_FAILURES = Setting("spark.task.maxFailures", integer(1), "4",
    "Failures of one task that end its job.")
STAGE_MAX_ATTEMPTS = Setting("spark.stage.maxConsecutiveAttempts", integer(1), "4",
    "Attempts of one stage that may end on unreadable shuffle files before its job fails.")
KILL_TIMEOUT = Setting("spark.task.reaper.killTimeout", duration("ms"), "1s",
    "How long a cancelled task has to clean up before its process is killed.")
SCHEDULER_MODE = Setting("spark.scheduler.mode", choice("FIFO", "FAIR"), "FIFO",
    "Whether concurrent jobs queue, or share the cores equally by pool and then by job.")
LOCALITY_WAIT = Setting("spark.locality.wait", duration("ms"), "500ms",
    "How long an executor idles before it takes tasks whose cached data is on another host.")
SPECULATION = Setting("spark.speculation", boolean, "false",
    "Starts a second copy of slow tasks.")
SPECULATION_MULTIPLIER = Setting("spark.speculation.multiplier", number(0, 1e6), "3",
    "A task is slow after this many times the median of its stage.")
SPECULATION_QUANTILE = Setting("spark.speculation.quantile", number(0, 1), "0.9",
    "The share of a stage that must be done before any task counts as slow.")
SPECULATION_MIN_RUNTIME = Setting("spark.speculation.minTaskRuntime", duration("ms"), "100ms",
    "No task counts as slow before this time.")
EXCLUDE_ON_FAILURE = Setting("spark.excludeOnFailure.enabled", boolean, "true",
    "Stops using a worker whose files cannot be fetched, or whose tasks only succeed elsewhere.")
EXCLUDE_TIMEOUT = Setting("spark.excludeOnFailure.timeout", duration("ms"), "10min",
    "How long such a worker is left out.")

DYNAMIC_ALLOCATION = Setting("spark.dynamicAllocation.enabled", boolean, "false",
    "Executors come with the backlog of tasks and go when idle.")
MIN_EXECUTORS = Setting("spark.dynamicAllocation.minExecutors", integer(0), "0",
    "The fewest executors.")
MAX_EXECUTORS = Setting("spark.dynamicAllocation.maxExecutors", integer(1), None,
    "The most executors.")
INITIAL_EXECUTORS = Setting("spark.dynamicAllocation.initialExecutors", integer(0), "0",
    "Executors to start with, if that is more than the fewest.")
BACKLOG_TIMEOUT = Setting("spark.dynamicAllocation.schedulerBacklogTimeout", duration(), "1s",
    "How long tasks wait before each request for executors. Each asks for twice the last.")
IDLE_TIMEOUT = Setting("spark.dynamicAllocation.executorIdleTimeout", duration(), "60s",
    "Idle time after which an executor is released. Its worker keeps its shuffle files.")
CACHED_IDLE_TIMEOUT = Setting("spark.dynamicAllocation.cachedExecutorIdleTimeout", duration(),
    "infinity", "The same, for an executor that holds cached blocks.")

NETWORK_TIMEOUT = Setting("spark.network.timeout", duration("s", 0.1), "120s",
    "Silence after which an executor or a worker counts as gone.")
HEARTBEAT_INTERVAL = Setting("spark.executor.heartbeatInterval", duration("ms", 0.01), "10s",
    "Time between heartbeats; never more than a quarter of the network timeout.")
MAX_IN_FLIGHT = Setting("spark.reducer.maxSizeInFlight", size("m", 1), "48m",
    "Fetched shuffle bytes that one reader holds before it has decoded them.")
FETCH_RETRIES = Setting("spark.shuffle.io.maxRetries", integer(0), "3",
    "Further tries of a fetch whose connection failed.")
FETCH_RETRY_WAIT = Setting("spark.shuffle.io.retryWait", duration(), "100ms",
    "Time between those tries.")

UI_ENABLED = Setting("spark.ui.enabled", boolean, "true",
    "Serves the application's web UI, at `sc.uiWebUrl`.")
UI_HOST = Setting("spark.ui.host", str, "127.0.0.1",
    "The address that the UI listens on. Any but loopback needs `spark.ui.certificate`.")
UI_CERTIFICATE = Setting("spark.ui.certificate", str, None,
    "A PEM file with a certificate and its key. With it, the UI speaks HTTPS.")
UI_PORT = Setting("spark.ui.port", integer(0, 65535), "4040",
    "The first port that the UI tries; 0 takes a free one. Unset, any free one is the last resort.")
PORT_MAX_RETRIES = Setting("spark.port.maxRetries", integer(0), "16",
    "How many of the following ports it tries if that one is taken.")
CONSOLE_PROGRESS = Setting("spark.ui.showConsoleProgress", boolean, "true",
    "Draws a bar for each running stage, if standard error is a terminal.")
RETAINED_JOBS = Setting("spark.ui.retainedJobs", integer(0), "1000",
    "Jobs that the UI and the status tracker remember.")
RETAINED_STAGES = Setting("spark.ui.retainedStages", integer(0), "1000",
    "Stages that they remember.")
RETAINED_TASKS = Setting("spark.ui.retainedTasks", integer(0), "100000",
    "Task attempts that the UI remembers of one stage. Of all stages, it is five times as many.")
RETAINED_DEAD_EXECUTORS = Setting("spark.ui.retainedDeadExecutors", integer(0), "100",
    "Executors that it remembers after they have gone.")
RETAINED_EXECUTIONS = Setting("spark.sql.ui.retainedExecutions", integer(0), "1000",
    "SQL executions that it remembers. It is read when the application starts.")
EVENT_LOG_ENABLED = Setting("spark.eventLog.enabled", boolean, "false",
    "Writes all that the UI shows to a file, for `minispark-history`.")
EVENT_LOG_DIR = Setting("spark.eventLog.dir", str, "~/.minispark/events",
    "The folder for those files. It is made if it is missing.")
EVENT_LOG_COMPRESS = Setting("spark.eventLog.compress", boolean, "true",
    "Compresses them with gzip.")

VALIDATE_OUTPUT = Setting("spark.hadoop.validateOutputSpecs", boolean, "true",
    "Refuses to save into a folder that exists. When false, part files there are replaced.")
RECURSIVE_INPUT = Setting("spark.hadoop.mapreduce.input.fileinputformat.input.dir.recursive",
    boolean, "false", "Reads the folders inside an input folder too.")
# fmt: on

EXECUTOR_ENV_PREFIX = "spark.executorEnv."

# Spark's settings that would change an answer here, so they are refused unless false.
UNSUPPORTED = frozenset(
    {
        "spark.files.ignoreCorruptFiles",
        "spark.files.ignoreMissingFiles",
        "spark.hadoop.mapred.output.compress",
        "spark.hadoop.mapreduce.output.fileoutputformat.compress",
        "spark.hadoop.textinputformat.record.delimiter",
    }
)

# Spark's settings that tune what minispark lacks, or switch on what is always on here.
WITHOUT_EFFECT = frozenset(
    {
        "spark.app.id",
        "spark.app.startTime",
        "spark.authenticate",
        "spark.authenticate.secret",
        "spark.checkpoint.compress",
        "spark.driver.appUIAddress",
        "spark.driver.extraClassPath",
        "spark.driver.extraJavaOptions",
        "spark.driver.extraLibraryPath",
        "spark.driver.memoryOverhead",
        "spark.dynamicAllocation.shuffleTracking.enabled",
        "spark.dynamicAllocation.sustainedSchedulerBacklogTimeout",
        "spark.executor.extraClassPath",
        "spark.executor.extraJavaOptions",
        "spark.executor.id",
        "spark.executor.memoryOverheadFactor",
        "spark.home",
        "spark.io.compression.codec",
        "spark.jars",
        "spark.jars.excludes",
        "spark.jars.packages",
        "spark.jars.repositories",
        "spark.kryoserializer.buffer",
        "spark.kryoserializer.buffer.max",
        "spark.locality.wait.node",
        "spark.locality.wait.process",
        "spark.locality.wait.rack",
        "spark.memory.offHeap.enabled",
        "spark.pyspark.driver.python",
        "spark.rdd.compress",
        "spark.rpc.message.maxSize",
        "spark.scheduler.pool",
        "spark.serializer",
        "spark.shuffle.compress",
        "spark.shuffle.service.enabled",
        "spark.speculation.interval",
    }
)
