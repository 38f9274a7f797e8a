"""Folders named `column=value`: their names, and the columns and values that they stand for."""

import datetime as dt
import os
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple
from urllib.parse import unquote

from ...api.files.paths import InputFile
from ...configs.sql_table import PARTITION_TYPES
from .. import types as t
from ..context import Context
from ..errors import SparkRuntimeException
from ..expressions import Expr, Literal
from ..functions.coercion import coerce
from ..functions.constants import constant_value

_NULL_FOLDER = "__HIVE_DEFAULT_PARTITION__"
_ESCAPED = re.compile(r"""[\x00-\x1f\x7f"#%'*/:=?\\{\[\]^]""")
_WHOLE = re.compile(r"[+-]?[0-9]+")
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,9})?")
_DOUBLE = re.compile(rf" *({_NUMBER.pattern}[dDfF]?|[+-]?(NaN|Infinity)) *")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d)?)?", re.ASCII)
_MAX_DIGITS = 38
_DIGITS: dict[t.DataType, int] = {t.INT: 10, t.LONG: 20}


class Partitioning(NamedTuple):
    """`values` has a row for each folder that holds files of the table."""

    fields: list[t.StructField]
    values: dict[str, tuple[Literal, ...]]


def folder_name(column: str, value: str | None) -> str:
    """One level of a path, whatever the text. Empty text counts as null."""
    return f"{_escape(column)}={_escape(value) if value else _NULL_FOLDER}"


def _escape(text: str) -> str:
    return _ESCAPED.sub(lambda found: f"%{ord(found[0]):02X}", text)


def _unescape(text: str) -> str:
    try:
        return unquote(text, errors="strict")
    except UnicodeDecodeError:
        return unquote(text, encoding="latin-1")


def discover(
    context: Context,
    files: Sequence[InputFile],
    bases: frozenset[str],
    given: Mapping[str, t.StructField],
) -> Partitioning:
    """The columns between the `bases` and the files. `given` is the user's schema, by key."""
    folders = dict.fromkeys(os.path.dirname(file.path) for file in files)
    parsed = {folder: _parse(folder, bases) for folder in folders}
    if not any(pairs for pairs, _ in parsed.values()):
        return Partitioning([], {})
    _check_agreement(context, parsed)
    fields, columns = [], []
    for same in zip(*[pairs for pairs, _ in parsed.values()], strict=True):
        name, texts = same[0][0], {text for _, text in same}
        kind = _common_type(texts) if context.settings[PARTITION_TYPES] else t.STRING
        field = given.get(context.key(name)) or t.StructField(name, kind)
        literals = {text: _literal(context, text, field) for text in texts}
        fields.append(t.StructField(field.name, field.dataType))
        columns.append([literals[text] for _, text in same])
    return Partitioning(fields, dict(zip(folders, zip(*columns, strict=True), strict=True)))


def _parse(folder: str, bases: frozenset[str]) -> tuple[list[tuple[str, str]], str]:
    """The last run of names and escaped values in a path, and the folder above that."""
    pairs: list[tuple[str, str]] = []
    while folder not in bases and folder not in ("", "/"):
        parent, last = os.path.split(folder)
        name, equals, text = last.partition("=")
        if equals and not (name and text):
            raise SparkRuntimeException(
                f"EMPTY_PARTITION_COLUMN_{'VALUE' if name else 'NAME'}",
                f"{folder} is not named column=value.",
            )
        if equals:
            pairs.insert(0, (_unescape(name), text))
        elif pairs:
            break
        folder = parent
    return pairs, folder


def _check_agreement(
    context: Context, parsed: Mapping[str, tuple[list[tuple[str, str]], str]]
) -> None:
    tops = {top if pairs else None: folder for folder, (pairs, top) in parsed.items()}
    if len(tops) > 1:
        first, second, *_ = tops.values()
        raise SparkRuntimeException(
            "CONFLICTING_DIRECTORY_STRUCTURES",
            f"The files in {first} and in {second} are not partitions of one table. Name the "
            "table's folder in the option basePath, or read them apart and use union.",
        )
    names = {
        tuple([context.key(name) for name, _ in pairs]): folder
        for folder, (pairs, _) in parsed.items()
    }
    if len(names) > 1:
        first, second, *_ = names.values()
        raise SparkRuntimeException(
            "CONFLICTING_PARTITION_COLUMN_NAMES",
            f"{first} and {second} have different partition columns.",
        )


def _own_type(text: str) -> t.DataType:
    if _WHOLE.fullmatch(text) and -(2**63) <= int(text) < 2**63:
        return t.INT if -(2**31) <= int(text) < 2**31 else t.LONG
    if _NUMBER.fullmatch(text):
        _, digits, exponent = Decimal(text).as_tuple()
        if 0 <= int(exponent) <= _MAX_DIGITS - len(digits):
            return t.DecimalType(len(digits) + int(exponent), 0)
    if _DOUBLE.fullmatch(text):
        return t.DOUBLE
    if moment := _MOMENT.fullmatch(_unescape(text)):
        try:
            dt.datetime.fromisoformat(moment[0])
        except ValueError:
            return t.STRING
        return t.TIMESTAMP if moment[1] else t.DATE
    return t.STRING


def _common_type(texts: set[str]) -> t.DataType:
    """The type that holds every value exactly, or else string."""
    kinds = {_own_type(text) for text in texts - {_NULL_FOLDER}}
    if len(kinds) <= 1:
        return kinds.pop() if kinds else t.NULL
    for narrow, wide in ((t.INT, t.LONG), (t.INT, t.DOUBLE), (t.DATE, t.TIMESTAMP)):
        if kinds == {narrow, wide}:
            return wide
    digits = [
        kind.precision if isinstance(kind, t.DecimalType) else _DIGITS.get(kind, 0)
        for kind in kinds
    ]
    return t.DecimalType(max(digits), 0) if all(digits) else t.STRING


def _literal(context: Context, escaped: str, field: t.StructField) -> Literal:
    kind, text = field.dataType, _unescape(escaped)
    if escaped == _NULL_FOLDER or kind == t.NULL:
        return Literal(None, kind)
    try:
        value = _value(context, text, kind)
    except Exception:  # Whatever a cast raises.
        value = None
    if value is None:
        raise SparkRuntimeException(
            "INVALID_PARTITION_VALUE",
            f"{text!r} is not a value of the partition column `{field.name}`, "
            f"which is {kind.simpleString()}.",
        )
    return Literal(value, kind)


def _value(context: Context, text: str, kind: t.DataType) -> object:
    """The usual types are read here: a cast in DuckDB for each of many folders would be slow."""
    if kind == t.STRING:
        return text
    if isinstance(kind, t.IntegralType) and _WHOLE.fullmatch(text):
        return int(text) if -(2 ** (kind.bits - 1)) <= int(text) < 2 ** (kind.bits - 1) else None
    if kind == t.DOUBLE and _DOUBLE.fullmatch(text):
        return float(text.strip().rstrip("dDfF"))
    if kind == t.DATE and _own_type(text) == t.DATE:
        return dt.date.fromisoformat(text)
    cast: Expr = coerce(context, Literal(text, t.STRING), kind)
    return constant_value(cast, "A partition's value")
