"""From the text of an error in DuckDB to Spark's condition and the user's line."""

import re
from collections.abc import Sequence

from ..errors import (
    ArithmeticException,
    ArrayIndexOutOfBoundsException,
    ConditionError,
    DateTimeException,
    IllegalArgumentException,
    NumberFormatException,
    Origin,
    SparkRuntimeException,
    UnreadableInputError,
)

# What a guard raises: the number of its origin, if any, then the condition and the message.
_GUARD = re.compile(r"@(\d*)@\[([A-Z_][A-Z0-9_.]*)\] (.*)@@", re.DOTALL)
# DuckDB's own checks are free, so they stand in for guards where they mean the same.
_NATIVE = (
    (re.compile(r"Overflow in SUM of DECIMAL.*"), "ARITHMETIC_OVERFLOW"),
    (
        re.compile(r"Overflow in \w+ of DECIMAL.*|.* to DECIMAL\(.*", re.IGNORECASE),
        "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION",
    ),
    (re.compile(r"Overflow in \w+ of INT(8|16) .*"), "BINARY_ARITHMETIC_OVERFLOW"),
    (re.compile(r"Overflow (in|on) .*"), "ARITHMETIC_OVERFLOW"),
    (re.compile(r"(Timestamp( microseconds)?|Date) out of range.*"), "DATETIME_OVERFLOW"),
    (re.compile(r"Map keys must be unique"), "DUPLICATED_MAP_KEY"),
    (re.compile(r"Map keys can ?not be NULL"), "NULL_MAP_KEY"),
)
_CLASSES: tuple[tuple[tuple[str, ...], type[ConditionError]], ...] = (
    (
        (
            "ARITHMETIC_",
            "DIVIDE_BY",
            "REMAINDER_BY",
            "CAST_OVERFLOW",
            "NUMERIC_VALUE",
            "BINARY_ARITH",
            "INTERVAL_",
        ),
        ArithmeticException,
    ),
    (("INVALID_ARRAY_INDEX",), ArrayIndexOutOfBoundsException),
    (("CANNOT_PARSE_TIMESTAMP", "DATETIME_"), DateTimeException),
    (("CAST_INVALID_INPUT",), NumberFormatException),
    (("INVALID_PARAMETER_VALUE",), IllegalArgumentException),
    (("FAILED_READ_FILE",), UnreadableInputError),
)


def translate(text: str, origins: Sequence[Origin | None]) -> ConditionError | None:
    """The error that some text stands for, or None if the data is not to blame."""
    if guard := _GUARD.search(text):
        origin = origins[int(guard[1])] if guard[1] and int(guard[1]) < len(origins) else None
        return _error(guard[2], guard[3], origin)
    for pattern, condition in _NATIVE:
        if found := pattern.search(text):
            return _error(condition, found[0], None)
    return None


def _error(condition: str, message: str, origin: Origin | None) -> ConditionError:
    kind = next(
        (kind for prefixes, kind in _CLASSES if condition.startswith(prefixes)),
        SparkRuntimeException,
    )
    if kind is NumberFormatException and re.search(r'"(DATE|TIMESTAMP\w*)"', message):
        kind = DateTimeException
    return kind(condition, message, str(origin) if origin else "")
