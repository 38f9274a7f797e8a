"""The settings of a SQL session. They are rows of the same table as the others."""

from .table import Setting
from .units import boolean, choice, duration, integer, number, size


def _threshold(text: str) -> int:
    return -1 if text.startswith("-") and size()(text[1:]) >= 0 else size()(text)


# fmt: off
ANSI = Setting("spark.sql.ansi.enabled", boolean, "true",
    "Invalid input to an operator or a cast raises an error instead of giving null.")
MAP_KEY_POLICY = Setting("spark.sql.mapKeyDedupPolicy", choice("EXCEPTION", "LAST_WIN"),
    "EXCEPTION", "Whether a function that repeats a key of a map fails, or keeps the last value.")
TIME_PARSER = Setting("spark.sql.legacy.timeParserPolicy", choice("CORRECTED", "LEGACY"),
    "CORRECTED", "With LEGACY, functions take datetime patterns as Spark 2 did.")
CASE_SENSITIVE = Setting("spark.sql.caseSensitive", boolean, "false",
    "Whether names must match in letter case.")
TIME_ZONE = Setting("spark.sql.session.timeZone", str, None,
    "The zone in which timestamps are parsed and shown. Unset, it is the machine's.")
SHUFFLE_PARTITIONS = Setting("spark.sql.shuffle.partitions", integer(1), None,
    "Partitions after each exchange. Unset, they follow the data's size, and data that one "
    "executor holds is not exchanged at all.")
LEAF_PARALLELISM = Setting("spark.sql.leafNodeDefaultParallelism", integer(1), None,
    "Partitions of `range`, `VALUES` and `createDataFrame`. Unset, they follow the data's size.")
WATERMARK_POLICY = Setting("spark.sql.streaming.multipleWatermarkPolicy", choice("MIN", "MAX"),
    "MIN", "Whether a query with several watermarks follows the slowest or the fastest.")
CORE_SHARE = Setting("spark.sql.query.coreShare", number(0, 1), "1",
    "The part of the application's cores that one query plans to use. The rest is left to others.")
MAX_PARTITION_BYTES = Setting("spark.sql.files.maxPartitionBytes", size("b", 1), None,
    "The most file bytes in one scan task. Unset, each executor gets an equal share.")
BROADCAST_THRESHOLD = Setting("spark.sql.autoBroadcastJoinThreshold", _threshold, "64m",
    "The largest side of a join, as Arrow data, that is sent to every task; -1 for none.")
PREFER_SORT_MERGE = Setting("spark.sql.join.preferSortMergeJoin", boolean, "false",
    "Joins by sorting where it would otherwise build a hash table for each partition.")
ADAPTIVE = Setting("spark.sql.adaptive.enabled", boolean, "true",
    "Plans each stage from the real sizes of those before it.")
COALESCE_PARTITIONS = Setting("spark.sql.adaptive.coalescePartitions.enabled", boolean, "true",
    "Gives neighbouring small partitions to one task.")
ADVISORY_BYTES = Setting("spark.sql.adaptive.advisoryPartitionSizeInBytes", size("b", 1), "256m",
    "The size that merged and split partitions aim for.")
SKEW_JOIN = Setting("spark.sql.adaptive.skewJoin.enabled", boolean, "true",
    "Splits a partition of a join that is much larger than the others.")
SKEW_FACTOR = Setting("spark.sql.adaptive.skewJoin.skewedPartitionFactor", number(1, 1e9), "3",
    "A partition is skewed at this many times the median.")
SKEW_BYTES = Setting("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", size(), "16m",
    "No smaller partition counts as skewed.")
RUNTIME_FILTERS = Setting("spark.sql.optimizer.runtime.bloomFilter.enabled", boolean, "true",
    "Before a large side of a join is shuffled, drops its rows whose keys the small side lacks.")
EXCHANGE_REUSE = Setting("spark.sql.exchange.reuse", boolean, "true",
    "Computes identical exchanges of a query once.")
EXCLUDED_RULES = Setting("spark.sql.optimizer.excludedRules", str, "",
    "Optimizer rules to leave out, by name, with commas between them; `*` is all.")
RECURSION_LIMIT = Setting("spark.sql.cteRecursionLevelLimit", integer(-1), "100",
    "The most levels of a recursive query; -1 lifts the limit.")
PIVOT_MAX_VALUES = Setting("spark.sql.pivotMaxValues", integer(1), "10000",
    "The most values that `pivot` finds by itself.")
CORRUPT_COLUMN = Setting("spark.sql.columnNameOfCorruptRecord", str, "_corrupt_record",
    "The column that gets the text of a malformed CSV or JSON record.")
JSON_OMITS_NULLS = Setting("spark.sql.jsonGenerator.ignoreNullFields", boolean, "true",
    "Leaves null fields out of the JSON that is written.")
PARQUET_CODEC = Setting("spark.sql.parquet.compression.codec", str, "snappy",
    "The compression of written Parquet files.")
PARQUET_MERGE_SCHEMA = Setting("spark.sql.parquet.mergeSchema", boolean, "false",
    "Reads the columns of all Parquet files, and not only those of the first.")
_REBASE = choice("CORRECTED", "LEGACY", "EXCEPTION")
PARQUET_REBASE = Setting("spark.sql.parquet.datetimeRebaseModeInRead", _REBASE, "CORRECTED",
    "With LEGACY or EXCEPTION, an early date in a file that Spark has not marked is an error.")
PARQUET_INT96_REBASE = Setting("spark.sql.parquet.int96RebaseModeInRead", _REBASE, "CORRECTED",
    "The same for INT96 timestamps.")
ORC_CODEC = Setting("spark.sql.orc.compression.codec", str, "zstd",
    "The compression of written ORC files.")
ORC_MERGE_SCHEMA = Setting("spark.sql.orc.mergeSchema", boolean, "false",
    "Reads the columns of all ORC files, and not only those of the first.")
AVRO_CODEC = Setting("spark.sql.avro.compression.codec", str, "snappy",
    "The compression of written Avro files.")
DEFAULT_FORMAT = Setting("spark.sql.sources.default", str, "parquet",
    "The format of `load` and `save` when none is named.")
IGNORE_CORRUPT_FILES = Setting("spark.sql.files.ignoreCorruptFiles", boolean, "false",
    "Skips the rest of a damaged file, with a warning.")
IGNORE_MISSING_FILES = Setting("spark.sql.files.ignoreMissingFiles", boolean, "false",
    "Skips a file that has gone since it was listed, with a warning.")
MAX_RECORDS_PER_FILE = Setting("spark.sql.files.maxRecordsPerFile", integer(-2**63, 2**63), "0",
    "The most rows in a written file; 0 for no limit.")
PARTITION_OVERWRITE_MODE = Setting("spark.sql.sources.partitionOverwriteMode",
    choice("STATIC", "DYNAMIC"), "STATIC",
    "`dynamic` makes an overwrite replace only the partition folders that it has rows for.")
PARTITION_TYPES = Setting("spark.sql.sources.partitionColumnTypeInference.enabled", boolean, "true",
    "Infers the types of partition columns. Otherwise they are strings.")
STREAM_SCHEMA_INFERENCE = Setting("spark.sql.streaming.schemaInference", boolean, "false",
    "Lets a stream of files take its schema from the files that are there when it is made.")
CHECKPOINT_LOCATION = Setting("spark.sql.streaming.checkpointLocation", str, None,
    "Where a streaming query with no `checkpointLocation` gets a folder, named as the query is.")
NO_DATA_BATCHES = Setting("spark.sql.streaming.noDataMicroBatches.enabled", boolean, "true",
    "Runs a batch with no new rows when the watermark has moved or a timeout may be due.")
RECENT_PROGRESS = Setting("spark.sql.streaming.numRecentProgressUpdates", integer(1), "100",
    "How many reports a streaming query keeps in `recentProgress`.")
IDLE_EVENT_INTERVAL = Setting("spark.sql.streaming.noDataProgressEventInterval", duration("ms"),
    "10s", "How often a streaming query reports that it has no data.")
ARROW_BATCH_ROWS = Setting("spark.sql.execution.arrow.maxRecordsPerBatch", integer(-1), "10000",
    "The most rows that a function of pandas or Arrow data gets at once; 0 for no limit.")
ARROW_UDFS = Setting("spark.sql.execution.pythonUDF.arrow.enabled", boolean, "true",
    "A `udf`'s result of another type is converted, or is an error. If false, it is null.")
WAREHOUSE = Setting("spark.sql.warehouse.dir", str, "spark-warehouse",
    "The folder or URL that holds the catalog and the managed tables.")
STORE_ASSIGNMENT = Setting("spark.sql.storeAssignmentPolicy", choice("ANSI", "LEGACY", "STRICT"),
    "ANSI", "The conversions that INSERT may make. `legacy` allows any cast, with ANSI off.")
EAGER_EVAL = Setting("spark.sql.repl.eagerEval.enabled", boolean, None,
    "Whether a DataFrame shows its first rows in a shell or a notebook. Unset, a notebook shows "
    "them if they come within 3 seconds.")
EAGER_ROWS = Setting("spark.sql.repl.eagerEval.maxNumRows", integer(0), "20",
    "How many rows it shows.")
EAGER_TRUNCATE = Setting("spark.sql.repl.eagerEval.truncate", integer(0), "20",
    "The most characters in each of those cells; 0 for no limit.")
# fmt: on
