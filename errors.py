"""The exceptions that minispark raises. PySpark's class names are kept, so handlers carry over."""

import enum
from collections.abc import Mapping
from pickle import PicklingError
from typing import Any, Self


class QueryContextType(enum.Enum):
    """Where a query was written."""

    SQL = 0
    DataFrame = 1


class QueryContext:
    """For annotations. An error shows its place in its text, and has none of these."""


class PySparkException(Exception):
    """The base of every error that minispark raises on purpose."""

    _parameters: Mapping[str, str] | None = None

    def __init__(
        self,
        *args: Any,
        message: str | None = None,
        errorClass: str | None = None,
        messageParameters: Mapping[str, str] | None = None,
        **more: Any,
    ) -> None:
        args = args if message is None else (message,)
        if errorClass is not None:
            args = (f"[{errorClass}] {args[0] if args else messageParameters or ''}",)
        super().__init__(*args, **more)
        if messageParameters is not None:
            self._parameters = messageParameters

    def with_parameters(self, **parameters: str) -> Self:
        """Give the error the values that Spark has for it by name."""
        self._parameters = parameters
        return self

    def getMessage(self) -> str:
        """The text, with the condition in front."""
        return str(self)

    def getMessageParameters(self) -> dict[str, str] | None:
        """The names in the message, for errors about a table, a database or a column."""
        if self._parameters is None:
            return {} if self.getCondition() else None
        return dict(self._parameters)

    def getSqlState(self) -> str | None:
        """The SQLSTATE that Spark has for the condition."""
        from .sql_states import STATES

        return STATES.get(str(self.getCondition()).partition(".")[0])

    def getQueryContext(self) -> list[QueryContext]:
        """Always empty: the text shows the place."""
        return []

    def getCondition(self) -> str | None:
        """Spark's name for this kind of error, if the message starts with one."""
        condition, bracket, _ = str(self).partition("] ")
        return condition[1:] if bracket and condition[:1] == "[" and condition.isupper() else None

    getErrorClass = getCondition


class PySparkValueError(PySparkException, ValueError):
    """An argument or a setting has a value that cannot be used."""


class PySparkTypeError(PySparkException, TypeError):
    """An argument or a key has a type that cannot be used."""


class SparkNoSuchElementException(PySparkException):
    """A setting has no value."""


class PySparkRuntimeError(PySparkException, RuntimeError):
    """A call is not allowed in this state or in this process."""


class PySparkAssertionError(PySparkException, AssertionError):
    """An argument breaks a precondition that PySpark checks with `assert`."""


class PySparkNotImplementedError(PySparkException, NotImplementedError):
    """The feature needs Hadoop or the JVM, or does not exist yet."""


class PySparkAttributeError(PySparkException, AttributeError):
    """An object lacks what was asked of it."""


class PySparkImportError(PySparkException, ImportError):
    """Something that a feature needs cannot be imported."""


class NoCounterpartError(PySparkImportError, ModuleNotFoundError):
    """A module of PySpark's has no counterpart here."""


class PySparkIndexError(PySparkException, IndexError):
    """A position is out of range."""


class PySparkKeyError(PySparkException, KeyError):
    """A name is not among those that exist."""


class PySparkPicklingError(PySparkException, PicklingError):
    """Code or data cannot be sent to executors."""


class ConditionError(PySparkException):
    """An error with a condition such as `UNRESOLVED_COLUMN.WITH_SUGGESTION`."""

    # The same rows would raise it again, so its task is not retried.
    is_final = True

    def __init__(
        self,
        condition: str = "",
        message: str | None = None,
        place: str = "",
        *,
        errorClass: str | None = None,
        messageParameters: Mapping[str, str] | None = None,
    ) -> None:
        if message is None:  # As users make one in their tests: with a message alone.
            condition, message = "", condition or str(messageParameters or "")
        condition = errorClass or condition
        super().__init__(condition, message, place, messageParameters=messageParameters)
        self.condition, self.message, self.place = condition, message, place

    def __str__(self) -> str:
        return self.getMessage() + (f"\n{self.place}" if self.place else "")

    def getCondition(self) -> str | None:
        """Spark's name for this kind of error."""
        return self.condition or None

    getErrorClass = getCondition

    def getMessage(self) -> str:
        """The text, with the condition in front."""
        return f"[{self.condition}] {self.message}" if self.condition else self.message


class AnalysisException(ConditionError):
    """A query is wrong, whatever the data."""


class TempTableAlreadyExistsException(AnalysisException):
    """For handlers that name it. As in Spark 4, its base is what is raised."""


class ParseException(AnalysisException):
    """SQL text cannot be parsed."""


class IllegalArgumentException(ConditionError, PySparkValueError):
    """An argument or a setting has a value that cannot be used."""


class NumberFormatException(IllegalArgumentException):
    """Text is not a number."""


class ArithmeticException(ConditionError):
    """An overflow, or a division by zero."""


class ArrayIndexOutOfBoundsException(ConditionError):
    """An index is outside its array."""


class DateTimeException(ConditionError):
    """A value is not a valid date or time."""


class SparkRuntimeException(ConditionError):
    """Any other error that the data causes."""


class UnsupportedOperationException(ConditionError):
    """A table's format lacks an operation, such as MERGE."""


class QueryExecutionException(ConditionError):
    """A query failed for no more exact reason. It and the next five are only for handlers."""


class SparkUpgradeException(ConditionError):
    """A result would differ from that of an older Spark."""


class UnknownException(ConditionError):
    """An error of the JVM's that PySpark has no class for."""


class PickleException(ConditionError):
    """The JVM cannot read a pickle."""


class SessionNotSameException(ConditionError):
    """DataFrames of two remote sessions were combined."""


class StreamingQueryException(ConditionError):
    """A streaming query has stopped with an error."""


CapturedException = ConditionError


class SparkException(PySparkException):
    """A job could not start or could not finish."""


class PythonException(SparkException):
    """User code raised in a task. The original exception is the `__cause__`."""

    def getCondition(self) -> str:
        """The same for whatever was raised."""
        return "PYTHON_EXCEPTION"

    getErrorClass = getCondition


class JobCancelledError(SparkException):
    """The job was cancelled before it ended."""


class PathNotFoundError(SparkException, FileNotFoundError):
    """An input path matches no file."""


class PathExistsError(SparkException, FileExistsError):
    """An output path is already taken."""


class BadInputError(SparkException):
    """A file cannot be read as the format that was asked for."""


class UnreadableInputError(SparkRuntimeException, SparkException):
    """A source's records cannot be read. PySpark reports that as a failed job."""


class InvalidRowError(IllegalArgumentException, SparkException):
    """A stage of machine learning cannot take a row. PySpark reports that as a failed job."""


class CorruptDataError(SparkException):
    """Bytes that minispark wrote fail their length check or their checksum."""


class ClusterError(SparkException):
    """A daemon cannot be reached, or cannot be started."""


class ProtocolError(PySparkException, ConnectionError):
    """A peer sent bytes that are not a valid message."""


class HandshakeError(ProtocolError):
    """A peer has another credential or another version, so trying again cannot help."""
