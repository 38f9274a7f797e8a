"""Functions that match text against patterns, or take it apart. Regular expressions are Java's."""

from ..column import Column, ColumnOrName
from .arguments import (
    call,
    name_or_value,
    optional,
)
from .basics import lit


def like(str: ColumnOrName, pattern: ColumnOrName, escapeChar: Column | None = None) -> Column:
    """Whether the text fits a pattern of `%` and `_`."""
    return call("like", str, pattern, escapeChar)


def ilike(str: ColumnOrName, pattern: ColumnOrName, escapeChar: Column | None = None) -> Column:
    """`like`, ignoring case."""
    return call("ilike", str, pattern, escapeChar)


def regexp(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    """Whether a regular expression matches somewhere."""
    return call("regexp", str, regexp)


def regexp_like(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    """Whether a regular expression matches somewhere."""
    return call("regexp_like", str, regexp)


def rlike(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    """Whether a regular expression matches somewhere."""
    return call("rlike", str, regexp)


def regexp_count(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    """The number of matches."""
    return call("regexp_count", str, regexp)


def regexp_extract(str: ColumnOrName, pattern: str, idx: int) -> Column:
    """A group of the first match, or empty text."""
    return call("regexp_extract", str, lit(pattern), lit(idx))


def regexp_extract_all(
    str: ColumnOrName, regexp: ColumnOrName, idx: Column | int | None = None
) -> Column:
    """A group of every match."""
    return call("regexp_extract_all", str, regexp, optional(idx))


def regexp_instr(
    str: ColumnOrName, regexp: ColumnOrName, idx: Column | int | None = None
) -> Column:
    """The position of the first match, or 0."""
    return call("regexp_instr", str, regexp, optional(idx))


def regexp_replace(
    string: ColumnOrName,
    pattern: str | Column,
    replacement: str | Column,
    position: Column | int | None = None,
) -> Column:
    """The text with every match replaced. `$1` is the first group."""
    return call("regexp_replace", string, lit(pattern), lit(replacement), optional(position))


def regexp_substr(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    """The first match, or NULL."""
    return call("regexp_substr", str, regexp)


def split(str: ColumnOrName, pattern: Column | str, limit: ColumnOrName | int = -1) -> Column:
    """The parts between the matches of a regular expression."""
    return call("split", str, lit(pattern), name_or_value(limit))


def parse_url(
    url: ColumnOrName, partToExtract: ColumnOrName, key: ColumnOrName | None = None
) -> Column:
    """A part of a URL, such as HOST, or one key of its QUERY."""
    return call("parse_url", url, partToExtract, key)


def try_parse_url(
    url: ColumnOrName, partToExtract: ColumnOrName, key: ColumnOrName | None = None
) -> Column:
    """`parse_url`, with NULL for an invalid URL."""
    return call("try_parse_url", url, partToExtract, key)


def url_decode(str: ColumnOrName) -> Column:
    """Text from the form that it has in a URL."""
    return call("url_decode", str)


def try_url_decode(str: ColumnOrName) -> Column:
    """`url_decode`, with NULL for invalid text."""
    return call("try_url_decode", str)


def url_encode(str: ColumnOrName) -> Column:
    """Text in the form that it has in a URL."""
    return call("url_encode", str)
