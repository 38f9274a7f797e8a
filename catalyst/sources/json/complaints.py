"""The errors for records that cannot be read. Each says where, why, and what tolerates it."""

import json

from ...errors import SparkRuntimeException
from ...functions.casts import type_sql
from ...functions.json_records import Fault, Misfit
from ...functions.json_text import written
from ...types import DatetimeType

_SHOWN_CHARACTERS = 100
_MODES = (
    'Use .option("mode", "PERMISSIVE") for nulls in its place, or "DROPMALFORMED" to skip the '
    "record, or add the column `_corrupt_record STRING` to the schema to keep its text."
)
SEVERAL_LINES = 'If a record takes several lines, use .option("multiLine", True).'


def malformed(place: str, problem: str) -> SparkRuntimeException:
    """An error that is not retried."""
    condition = "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION"
    return SparkRuntimeException(condition, f"Cannot read {place}: {problem}")


def described(fault: Fault, text: str, *, is_document: bool) -> str:
    """What is wrong with a text, and the ways out."""
    if isinstance(fault, Misfit):
        value = shortened(written(fault.value))
        if not fault.column:
            return f"{value} is not an object. {'' if is_document else SEVERAL_LINES + ' '}{_MODES}"
        advice = ""
        if isinstance(fault.kind, DatetimeType):
            advice = " The options dateFormat and timestampFormat name other patterns."
        kind = shortened(type_sql(fault.kind))
        return f"{value} in the column `{fault.column}` is not of the type {kind}.{advice} {_MODES}"
    reason = str(fault)
    if isinstance(fault, json.JSONDecodeError):
        line = f"line {fault.lineno}, " if is_document else ""
        column = fault.colno if is_document else min(fault.pos, len(text)) + 1
        reason = f"{fault.msg.removesuffix(' at')} at {line}character {column}"
    if is_document:
        return f"it is not JSON ({reason}). {_MODES}"
    return f"`{shortened(text)}` is not JSON ({reason}). {SEVERAL_LINES} {_MODES}"


def second_value(rest: str, *, is_document: bool) -> str:
    """The problem of a text that has more records after its first."""
    cure = "For one on each line, leave out multiLine" if is_document else "Put one on each line"
    return (
        f"`{shortened(rest.strip())}` follows the first record. {cure}, or use "
        '.option("mode", "PERMISSIVE") to read only the first.'
    )


def shortened(text: str) -> str:
    """The start of a text, on one line."""
    return " ".join(text[:_SHOWN_CHARACTERS].splitlines()) + "..." * (len(text) > _SHOWN_CHARACTERS)
