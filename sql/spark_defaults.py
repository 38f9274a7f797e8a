"""Spark's SQL settings that minispark does not act on, with Spark's defaults."""


def _prefixed(defaults: dict[str, str | None]) -> dict[str, str | None]:
    return {f"spark.sql.{name}": value for name, value in defaults.items()}


# Any other value would change results, so it is refused.
FIXED = _prefixed(
    {
        "allowNamedFunctionArguments": "true",
        "ansi.doubleQuotedIdentifiers": "false",
        "ansi.enforceReservedKeywords": "false",
        "ansi.relationPrecedence": "false",
        "binaryOutputStyle": None,
        "chunkBase64String.enabled": "true",
        "decimalOperations.allowPrecisionLoss": "true",
        "defaultCatalog": "spark_catalog",
        "execution.pandas.convertToArrowArraySafely": "true",
        "execution.pandas.inferPandasDictAsMap": "false",
        "execution.pandas.structHandlingMode": "legacy",
        "execution.pyspark.binaryAsBytes": "true",
        "execution.pythonUDTF.arrow.enabled": "true",
        "extensions": None,
        "files.ignoreInvalidPartitionPaths": "false",
        "files.ignoredPathSegmentRegex": "^[._]",
        "function.concatBinaryAsString": "false",
        "function.eltOutputAsString": "false",
        "globalTempDatabase": "global_temp",
        "groupByAliases": "true",
        "groupByOrdinal": "true",
        "icu.caseMappings.enabled": "true",
        "legacy.charVarcharAsString": "false",
        "legacy.ctePrecedencePolicy": "CORRECTED",
        "legacy.sizeOfNull": "true",
        "orderByOrdinal": "true",
        "parquet.binaryAsString": "false",
        "parquet.fieldId.read.enabled": "false",
        "parquet.inferTimestampNTZ.enabled": "true",
        "parquet.int96AsTimestamp": "true",
        "parquet.int96TimestampConversion": "false",
        "parquet.writeLegacyFormat": "false",
        "parser.escapedStringLiterals": "false",
        "parser.quotedRegexColumnNames": "false",
        "pyspark.inferNestedDictAsStruct.enabled": "false",
        "pyspark.toJSON.returnDataFrame": "false",
        "retainGroupColumns": "true",
        "timestampType": "TIMESTAMP_LTZ",
    }
)

# These tune what minispark does not have, or does in a way of its own.
WITHOUT_EFFECT = _prefixed(
    {
        "adaptive.autoBroadcastJoinThreshold": None,
        "adaptive.coalescePartitions.initialPartitionNum": None,
        "adaptive.coalescePartitions.minPartitionNum": None,
        "adaptive.coalescePartitions.minPartitionSize": "1MB",
        "adaptive.coalescePartitions.parallelismFirst": "true",
        "adaptive.forceOptimizeSkewedJoin": "false",
        "adaptive.localShuffleReader.enabled": "true",
        "adaptive.optimizer.excludedRules": None,
        "broadcastTimeout": "300",
        "catalogImplementation": "in-memory",
        "cbo.enabled": "false",
        "cbo.joinReorder.enabled": "false",
        "codegen.wholeStage": "true",
        "constraintPropagation.enabled": "true",
        "crossJoin.enabled": "true",
        "datetime.java8API.enabled": "false",
        "debug.maxToStringFields": "25",
        "execution.arrow.enabled": "true",
        "execution.arrow.pyspark.enabled": "true",
        "execution.arrow.pyspark.fallback.enabled": "true",
        "files.maxPartitionNum": None,
        "files.minPartitionNum": None,
        "files.openCostInBytes": "4194304b",
        "inMemoryColumnarStorage.batchSize": "10000",
        "inMemoryColumnarStorage.compressed": "true",
        "optimizer.dynamicPartitionPruning.enabled": "true",
        "parquet.aggregatePushdown": "false",
        "parquet.enableVectorizedReader": "true",
        "parquet.filterPushdown": "true",
        "parquet.datetimeRebaseModeInWrite": "CORRECTED",
        "parquet.int96RebaseModeInWrite": "CORRECTED",
        "parquet.outputTimestampType": "INT96",
        "pyspark.jvmStacktrace.enabled": "false",
        "repl.eagerEval.enabled": "false",
        "sources.bucketing.enabled": "true",
        "statistics.histogram.enabled": "false",
        "timeType.enabled": "false",
        "variable.substitute": "true",
    }
)


# What `conf.get` says of the settings that minispark works out for itself until they are set.
WHILE_UNSET = _prefixed({"files.maxPartitionBytes": "134217728b", "shuffle.partitions": "200"})

DEFAULTS = FIXED | WITHOUT_EFFECT | WHILE_UNSET
