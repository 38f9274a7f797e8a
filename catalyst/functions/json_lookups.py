"""Functions that look into JSON text. DuckDB answers where it is sure to agree with Spark."""

import re
from collections.abc import Sequence

from ..expressions import Call, Expr, Generator
from ..types import INT, STRING, ArrayType, StructField, StructType
from .arrays import make_array
from .building import call, in_template
from .coercion import expect
from .generators import struct_columns
from .json_paths import Step, at_path, path_steps
from .json_text import as_text, parse_or_malformed
from .nested import mismatch, packed, slots
from .python_values import python_call
from .registry import Invocation, function
from .rowwise import literal_of

# DuckDB takes commas at the end of a list, NaN and infinities, and Spark does not.
_LENIENT = r",\s*[\]}]|(^|[:,\[])\s*-?(?i:nan|inf)(?:inity)?\s*([,\]}]|$)"
_IS_STANDARD = f"json_valid({{0}}) AND NOT regexp_matches({{0}}, {in_template(_LENIENT)})"
# In what DuckDB has rewritten: escapes, and numbers that Java would print in another way.
_REWRITTEN = r"\\|\d[eE]|\d{8}\.|0\.000|\.\d{15}|\d{19}|-0\b"
_PLAIN_KEY = re.compile(r"[\w -]+")


def _with_shortcut(exact: Call, steps: Sequence[Step] | None) -> Call:
    """The text at some steps. `exact` is computed only for the rows that DuckDB is not sure of."""
    keys = [step for step in steps or () if not isinstance(step, int)]
    if not steps or not all(key and _PLAIN_KEY.fullmatch(key) for key in keys):
        return exact
    if any(isinstance(step, int) and step >= 2**31 for step in steps):
        return exact
    path = "$" + "".join(f"[{step}]" if isinstance(step, int) else f'."{step}"' for step in steps)
    # An escape could spell a key in another way.
    repeats = "|".join([*(f'"{key}"\\s*:.*"{key}"\\s*:' for key in keys), r"\\u00[2-7]"])
    if not path.isascii():
        repeats += r"|\\u"
    null = "NULL" if isinstance(steps[-1], str) else "part_"
    answer = (
        f"CASE WHEN part_ IS NULL THEN NULL WHEN part_ = 'null' THEN {null} "
        "WHEN starts_with(part_, '\"') THEN json_extract_string(part_, '$') "
        f"WHEN regexp_matches(part_, {in_template(_REWRITTEN)}) THEN {exact.sql} ELSE part_ END"
    )
    part = f"CAST(json_extract({{0}}, {in_template(path)}) AS VARCHAR)"
    sql = (
        f"CASE WHEN {_IS_STANDARD} AND NOT regexp_matches({{0}}, {in_template(f'(?s){repeats}')}) "
        f"THEN invoke(lambda part_: {answer}, {part}) WHEN {{0}} IS NOT NULL THEN {exact.sql} END"
    )
    return exact.changed(sql=sql)


def _known(text: Expr) -> str | None:
    literal = literal_of(text)
    return literal.value if literal else None


@function("get_json_object")
def _get_json_object(at: Invocation, text: Expr, path: Expr) -> Expr:
    text, path = expect(at, text, STRING), expect(at, path, STRING)
    exact = python_call(at, at_path, [text, path], STRING)
    return _with_shortcut(exact, path_steps(_known(path) or ""))


def _member(text: str | None, name: str | None) -> str | None:
    value = parse_or_malformed(text or "")
    pairs = value if isinstance(value, tuple) else ()
    found = [part for key, part in pairs if key == name and part is not None]
    return as_text(found[-1]) if found else None


@function("json_tuple")
def _json_tuple(at: Invocation, text: Expr, name: Expr, *more: Expr) -> Expr:
    names = (name, *more)
    if any(arg.type != STRING for arg in (text, *names)):
        raise mismatch(at, "NON_STRING_TYPE", "takes only strings")
    members = [
        _with_shortcut(python_call(at, _member, [text, each], STRING), [_known(each)])
        for each in names
    ]
    kind = StructType([StructField(f"c{n}", STRING) for n in range(len(names))])
    row = call(at, packed(slots(len(names))), members, kind, nullable=False, exact=True)
    return Generator(make_array(at, [row]), struct_columns, origin=at.origin)


def _if_standard(exact: Call, json_type: str, sql: str) -> Call:
    answer = f"CASE WHEN json_type({{0}}) = '{json_type}' THEN {sql} END"
    return exact.changed(
        sql=f"CASE WHEN {_IS_STANDARD} THEN {answer} WHEN {{0}} IS NOT NULL THEN {exact.sql} END"
    )


def _array_length(text: str | None) -> int | None:
    return len(value) if isinstance(value := parse_or_malformed(text or ""), list) else None


@function("json_array_length")
def _json_array_length(at: Invocation, text: Expr) -> Expr:
    exact = python_call(at, _array_length, [expect(at, text, STRING)], INT)
    return _if_standard(exact, "ARRAY", "CAST(json_array_length({0}) AS INTEGER)")


def _object_keys(text: str | None) -> list[str] | None:
    value = parse_or_malformed(text or "")
    return [as_text(key) for key, _ in value] if isinstance(value, tuple) else None


@function("json_object_keys")
def _json_object_keys(at: Invocation, text: Expr) -> Expr:
    exact = python_call(at, _object_keys, [expect(at, text, STRING)], ArrayType(STRING))
    return _if_standard(exact, "OBJECT", "json_keys({0})")
