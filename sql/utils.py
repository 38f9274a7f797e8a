"""The exceptions, where older scripts look for them, and what libraries ask of PySpark."""

from ..errors import (
    AnalysisException,
    CapturedException,
    IllegalArgumentException,
    ParseException,
    PySparkImportError,
    PySparkNotImplementedError,
    PySparkRuntimeError,
    PythonException,
    QueryExecutionException,
    SparkUpgradeException,
    StreamingQueryException,
    UnknownException,
)

__all__ = [
    "AnalysisException",
    "CapturedException",
    "IllegalArgumentException",
    "ParseException",
    "PySparkImportError",
    "PySparkNotImplementedError",
    "PySparkRuntimeError",
    "PythonException",
    "QueryExecutionException",
    "SparkUpgradeException",
    "StreamingQueryException",
    "UnknownException",
    "is_remote",
    "is_timestamp_ntz_preferred",
]


def is_remote() -> bool:
    """False: there is no Spark Connect."""
    return False


def is_timestamp_ntz_preferred() -> bool:
    """False: TIMESTAMP always means an instant."""
    return False
