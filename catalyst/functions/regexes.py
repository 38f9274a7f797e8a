"""Regular expressions. RE2 runs a constant pattern wherever it gives Java's answer."""

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..errors import IllegalArgumentException, SparkRuntimeException
from ..expressions import Expr
from ..types import BOOLEAN, INT, STRING, ArrayType, DataType
from .building import in_template
from .coercion import mismatch
from .constants import constant_value
from .java_regex import Pattern, compile_java
from .registry import Invocation, function
from .text_calls import by_row, int_of, known, text_of, with_defaults

# DuckDB numbers groups with one digit.
_MAX_GROUP = 9
_REPLACEMENT_PART = re.compile(r"\$(\d+)|\$\{(\w+)\}|\\(.)|([^$\\]+)|.", re.DOTALL | re.ASCII)


def _regex_call(
    at: Invocation,
    of_row: Callable[..., Any],
    args: Sequence[Expr],
    returns: DataType,
    template: Callable[[Pattern, str], str | None],
    nullable: bool | None = None,
) -> Expr:
    """`args` start with the text and the pattern. `template` gets that and its text for RE2."""
    args = [text_of(at, args[0]), text_of(at, args[1]), *args[2:]]
    written, sql, unless = known(args[1]), None, None
    pattern = None if written is None else compile_java(written)
    if pattern and pattern.re2 is not None:
        sql = template(pattern, in_template(pattern.re2))
        unless = pattern.except_for and f"regexp_matches({{0}}, {in_template(pattern.except_for)})"
    return by_row(at, of_row, args, returns, sql=sql, unless=unless, nullable=nullable)


def _matches(value: str, pattern: str) -> Iterator[re.Match[str]]:
    """Unlike Python, Java moves on after an empty match."""
    search, start = compile_java(pattern).python.search, 0
    while start <= len(value) and (found := search(value, start)):
        yield found
        start = max(found.end(), found.start() + 1)


def _first(value: str, pattern: str) -> re.Match[str] | None:
    return compile_java(pattern).python.search(value)


def _group(found: re.Match[str], index: int) -> str:
    if not 0 <= index <= found.re.groups:
        message = f"The pattern has the groups 0 to {found.re.groups}, and no group {index}."
        raise IllegalArgumentException("INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX", message)
    return found[index] or ""


def _has_group(pattern: Pattern, index: int | None) -> bool:
    return index is not None and 0 <= index <= min(pattern.python.groups, _MAX_GROUP)


def _is_found(value: str, pattern: str) -> bool:
    return _first(value, pattern) is not None


def _rlike_text(at: Invocation, args: Sequence[Expr]) -> str:
    return f"{at.name.upper()}({args[0].text}, {args[1].text})"


@function("rlike", "regexp", "regexp_like", text=_rlike_text)
def rlike(at: Invocation, value: Expr, pattern: Expr) -> Expr:
    return _regex_call(
        at, _is_found, [value, pattern], BOOLEAN, lambda _, re2: f"regexp_matches({{0}}, {re2})"
    )


def _extracted(value: str, pattern: str, index: int) -> str:
    found = _first(value, pattern)
    return _group(found, index) if found else ""


@function("regexp_extract", text=with_defaults(None, None, "1"))
def regexp_extract(at: Invocation, value: Expr, pattern: Expr, index: Expr | None = None) -> Expr:
    index = int_of(at, index, 1)
    group = known(index)

    def template(parsed: Pattern, re2: str) -> str | None:
        return f"regexp_extract({{0}}, {re2}, {group})" if _has_group(parsed, group) else None

    return _regex_call(at, _extracted, [value, pattern, index], STRING, template)


def _all_extracted(value: str, pattern: str, index: int) -> list[str]:
    return [_group(found, index) for found in _matches(value, pattern)]


@function("regexp_extract_all", text=with_defaults(None, None, "1"))
def regexp_extract_all(
    at: Invocation, value: Expr, pattern: Expr, index: Expr | None = None
) -> Expr:
    index = int_of(at, index, 1)
    group = known(index)

    def template(parsed: Pattern, re2: str) -> str | None:
        if parsed.can_be_empty or not _has_group(parsed, group):
            return None
        found = f"regexp_extract_all({{0}}, {re2}, {group})"
        return f"list_transform({found}, lambda group_: coalesce(group_, ''))"

    return _regex_call(at, _all_extracted, [value, pattern, index], ArrayType(STRING), template)


def _count(value: str, pattern: str) -> int:
    return sum(1 for _ in _matches(value, pattern))


@function("regexp_count")
def regexp_count(at: Invocation, value: Expr, pattern: Expr) -> Expr:
    def template(parsed: Pattern, re2: str) -> str | None:
        return None if parsed.can_be_empty else f"len(regexp_extract_all({{0}}, {re2}))"

    return _regex_call(at, _count, [value, pattern], INT, template)


def _first_text(value: str, pattern: str) -> str | None:
    return _extracted(value, pattern, 0) or None


@function("regexp_substr")
def regexp_substr(at: Invocation, value: Expr, pattern: Expr) -> Expr:
    def template(parsed: Pattern, re2: str) -> str:
        return f"nullif(regexp_extract({{0}}, {re2}), '')"

    return _regex_call(at, _first_text, [value, pattern], STRING, template, nullable=True)


def _first_position(value: str, pattern: str, index: int) -> int:
    """Spark ignores the group's index."""
    found = _first(value, pattern)
    return found.start() + 1 if found else 0


@function("regexp_instr", text=with_defaults(None, None, "0"))
def regexp_instr(at: Invocation, value: Expr, pattern: Expr, index: Expr | None = None) -> Expr:
    args = [value, pattern, int_of(at, index)]
    return _regex_call(at, _first_position, args, INT, lambda *_: None)


@functools.lru_cache(maxsize=256)
def _replacement_parts(pattern: re.Pattern[str], replacement: str) -> list[str | int] | None:
    """Text, and the numbers of groups. None if the replacement is not valid."""
    parts: list[str | int] = []
    for found in _REPLACEMENT_PART.finditer(replacement):
        if digits := found[1]:
            # A number takes as many digits as still name a group.
            sizes = range(1, len(digits) + 1)
            size = sum(int(digits[:size]) <= pattern.groups for size in sizes)
            if not size:
                return None
            parts += [int(digits[:size]), digits[size:]]
        elif part := pattern.groupindex.get(found[2]) or found[3] or found[4]:
            parts.append(part)
        else:
            return None
    return parts


def _replaced(value: str, pattern: str, replacement: str) -> str:
    pieces, done = [], 0
    for found in _matches(value, pattern):
        parts = _replacement_parts(found.re, replacement)
        if parts is None:
            message = f"'{replacement}' names no group of '{pattern}', or has a lone $ or \\."
            raise SparkRuntimeException("INVALID_REGEXP_REPLACE", message)
        pieces.append(value[done : found.start()])
        pieces += [part if isinstance(part, str) else found[part] or "" for part in parts]
        done = found.end()
    return "".join(pieces) + value[done:]


def _replaced_from(value: str, pattern: str, replacement: str, position: int) -> str:
    """The text before the position is kept, and the pattern cannot see it."""
    if position > max(len(value), 1):
        return value
    return value[: position - 1] + _replaced(value[position - 1 :], pattern, replacement)


@function("regexp_replace", text=with_defaults(None, None, None, "1"))
def regexp_replace(
    at: Invocation, value: Expr, pattern: Expr, replacement: Expr, position: Expr | None = None
) -> Expr:
    args = [value, pattern, text_of(at, replacement), int_of(at, position, 1)]
    written, start = known(args[2]), constant_value(args[3], "The position")
    if start is not None and start < 1:
        raise mismatch("VALUE_OUT_OF_RANGE", f"The position must be positive, not {start}.", at)

    def template(parsed: Pattern, re2: str) -> str | None:
        if written is None or start != 1 or parsed.can_be_empty:
            return None
        parts = _replacement_parts(parsed.python, written)
        if parts is None or parsed.python.groups > _MAX_GROUP:
            return None
        rewrite = "".join(
            part.replace("\\", "\\\\") if isinstance(part, str) else f"\\{part}" for part in parts
        )
        return f"regexp_replace({{0}}, {re2}, {in_template(rewrite)}, 'g')"

    return _regex_call(at, _replaced_from, args, STRING, template)


def _split(value: str, pattern: str, limit: int) -> list[str]:
    if value and not pattern:
        return [*value[: limit - 1], value[limit - 1 :]] if 0 < limit < len(value) else list(value)
    parts: list[str] = []
    done = 0
    for found in _matches(value, pattern):
        if len(parts) == limit - 1:
            break
        if found.end():
            parts.append(value[done : found.start()])
            done = found.end()
    return [*parts, value[done:]]


@function("split", text=with_defaults(None, None, "-1"))
def split(at: Invocation, value: Expr, pattern: Expr, limit: Expr | None = None) -> Expr:
    limit = int_of(at, limit, -1)
    most = known(limit)

    def template(parsed: Pattern, re2: str) -> str | None:
        if most is None or most > 0:
            return None
        if parsed.plain:
            return f"string_split({{0}}, {in_template(parsed.plain)})"
        if known(pattern) == "":
            return "CASE WHEN {0} = '' THEN [''] ELSE string_split({0}, '') END"
        # DuckDB matches each part as if it were the whole text.
        is_exact = not parsed.can_be_empty and not parsed.has_anchors
        return f"string_split_regex({{0}}, {re2})" if is_exact else None

    return _regex_call(at, _split, [value, pattern, limit], ArrayType(STRING, False), template)
