"""The exact syntax of CSV, a record at a time. `quick.py` must agree with it.

Spark's syntax is in no library: its escape counts only inside quotes, text with stray quotes is
kept as it stands, and `""` differs from nothing. Each line of a quoted value is read by itself, so
all that a reader must know at the start of a line is whether it is inside quotes.
"""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from .options import Dialect

# What Java trims.
BLANKS = "".join(map(chr, range(33)))
UNCLOSED = "a quote is not closed"
STRAY = "a quoted value has a quote that is not escaped"
_NEVER = "(?!)"


class Record(NamedTuple):
    """A field that is empty and has no quotes is None."""

    start: int
    text: str
    fields: list[str | None]
    flaw: str | None = None

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing but separators."""
        return self.fields.count(None) == len(self.fields)


def _until(*stops: str) -> str:
    """A pattern for all the text before the first of some marks."""
    marks = [stop for stop in stops if stop]
    others = f"[^{re.escape(''.join(mark[0] for mark in marks))}]"
    if all(len(mark) == 1 for mark in marks):
        return f"{others}*+"
    return f"(?:{others}++|(?!{'|'.join(map(re.escape, marks))}).)*+"


class Grammar:
    """The patterns of one dialect."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        separator, quote, escape = dialect[:3]
        ends = (dialect.line_end,) if dialect.line_end else ("\r", "\n")
        end = re.escape(dialect.line_end) if dialect.line_end else r"\r\n?+|\n"
        sep, q, e = re.escape(separator), re.escape(quote) or _NEVER, re.escape(escape) or _NEVER
        self._blanks = "".join(c for c in BLANKS if c not in separator + "".join(ends))
        blanks = f"[{re.escape(self._blanks)}]*+"
        bare = _until(separator, *ends)
        # The text of one line inside quotes, in each of the two ways to escape a quote.
        close = rf"{q}{blanks}(?={sep}|{end}|\Z)"
        plain, marked = _until(quote, escape, *ends), f"{e}(?:{q}|{e})?+"
        if dialect.stray_quotes == "stop_at_closing_quote":
            marked += f"|{q}{q}" * dialect.doubles + f"|(?!{close}){q}"
        escaped = f"{plain}(?:(?:{marked}){plain})*+"
        plain = _until(quote, *ends)
        doubled = f"{plain}(?:{q}{q}{plain})*+" if dialect.doubles else _NEVER
        whole_line = f"(?:{escaped}|(?!{escaped}{close}){doubled})(?:{end})"
        inside = escaped if escape or not dialect.doubles else doubled
        opening = (blanks if dialect.trims_left else "") + q

        def field(lines: str) -> re.Pattern[str]:
            last = f"({escaped}){close}|({doubled}){close}|({inside})(?:{q}({bare}))?"
            return re.compile(f"(?:{opening}({lines})(?:{last})|({bare}))({sep})?", re.DOTALL)

        lines = f"(?:{whole_line})*+"
        self._field_in_line = field("")
        self._field = self._field_in_line if dialect.multi_line is False else field(lines)
        self._line = re.compile(f"({_until(*ends)})(?:{end})?", re.DOTALL)
        self._inner_line = re.compile(f"(?:({escaped})|({doubled}))({end})", re.DOTALL)
        self._escapes = re.compile(f"{e}({q}|{e})")
        self._end = re.compile(end)
        closed = f"{opening}{lines}(?>{escaped}{close}|{doubled}{close}|{inside}{q}{bare})"
        any_field = f"(?>{closed}|(?!{opening}){bare})"
        record = rf"{any_field}(?:{sep}{any_field})*+(?:{end}|\Z)"
        comment = f"{re.escape(dialect.comment) or _NEVER}{_until(*ends)}(?:{end})?"
        self._record = re.compile(record, re.DOTALL)
        self._closed_records = re.compile(f"(?>{comment}|{record})*+", re.DOTALL)

    def records(self, text: str, *, in_lines: bool = False) -> Iterator[Record]:
        """The records of some whole ones. Blank lines and comments are left out."""
        position, quote, comment = 0, self.dialect.quote, self.dialect.comment
        while position < len(text):
            start, (line, position) = position, self.line_at(text, position)
            if not line.strip(BLANKS) or line[0] == comment:
                continue
            if not quote or quote not in line:
                yield Record(start, line, self._bare_fields(line))
                continue
            record = self._quoted(text, start, self._field_in_line if in_lines else self._field)
            if len(record.text) <= len(line):
                yield record
                continue
            position = self.line_at(text, start + len(record.text))[1]
            if record.flaw and self.dialect.multi_line is None:
                # The quote was a stray one, so it must not swallow the lines after it.
                for each in self.records(record.text, in_lines=True):
                    yield each._replace(start=start + each.start)
            else:
                yield record

    def record(self, text: str) -> Record:
        """The one record that some text starts with, even if it is blank."""
        if not self.dialect.quote or self.dialect.quote not in text:
            return Record(0, text, self._bare_fields(self.line_at(text, 0)[0]))
        return self._quoted(text, 0, self._field)._replace(text=text)

    def line_at(self, text: str, position: int) -> tuple[str, int]:
        """The rest of a line, and where the next one starts."""
        found = self._line.match(text, position)
        assert found
        return found[1], found.end()

    def line_count(self, text: str) -> int:
        """The number of line ends."""
        return len(self._end.findall(text))

    def ends_in_quotes(self, lines: str, starts_in_quotes: bool) -> bool:
        """Whether a quoted value is open after some lines."""
        return not self._closed_records.fullmatch(self.dialect.quote * starts_in_quotes + lines)

    def closed_records(self, lines: str) -> str:
        """All that comes before a record that ends in quotes."""
        found = self._closed_records.match(lines)
        return found[0] if found else ""

    def rest_of_record(self, lines: str) -> str | None:
        """Of lines that start inside quotes, those that end the record, if it does end."""
        found = self._record.match(self.dialect.quote + lines)
        return found[0][1:] if found else None

    def _bare_fields(self, line: str) -> list[str | None]:
        fields = line.split(self.dialect.separator)
        if self.dialect.trims_left or self.dialect.trims_right:
            fields = list(map(self._trimmed, fields))
        return [field or None for field in fields]

    def _trimmed(self, field: str) -> str:
        field = field.lstrip(BLANKS) if self.dialect.trims_left else field
        return field.rstrip(BLANKS) if self.dialect.trims_right else field

    def _quoted(self, text: str, start: int, pattern: re.Pattern[str]) -> Record:
        fields: list[str | None] = []
        position, flaw = start, None
        while True:
            found = pattern.match(text, position)
            assert found
            lines, escaped, doubled, before, after, bare, separator = found.groups()
            earlier = self._inner_line.sub(self._whole_line, lines) if lines else ""
            if bare is not None:
                fields.append(self._trimmed(bare) or None)
            elif before is None:
                fields.append(earlier + self._unescaped(escaped, doubled))
            else:
                value, own_flaw = self._ill_quoted(earlier, before, after)
                fields.append(value)
                flaw = flaw or own_flaw
            position = found.end()
            if separator is None:
                return Record(start, text[start:position], fields, flaw)

    def _ill_quoted(
        self, earlier: str, before: str, after: str | None
    ) -> tuple[str | None, str | None]:
        """A value and its flaw. `after` follows a quote that does not end the field, if any."""
        quote, handling = self.dialect.quote, self.dialect.stray_quotes
        value, flaw = earlier + self._unescaped(before, None), UNCLOSED if earlier else None
        if after is None:
            return (value, UNCLOSED) if value else (quote, None)
        if after.rstrip(BLANKS) == quote:
            return value + quote, flaw
        if handling == "skip_value":
            return None, flaw
        kept = self._trimmed(quote + value + quote + after)
        return kept, STRAY if handling == "raise_error" else flaw

    def _whole_line(self, found: re.Match[str]) -> str:
        end = "\n" if self.dialect.line_end == "\r\n" else found[3]
        return self._unescaped(found[1], found[2]) + end

    def _unescaped(self, escaped: str | None, doubled: str | None) -> str:
        _, quote, escape, doubles = self.dialect[:4]
        if escaped is None or (doubles and not escape):
            return (escaped or doubled or "").replace(quote * 2, quote)
        return self._escapes.sub(r"\1", escaped) if escape and escape in escaped else escaped


@functools.lru_cache(maxsize=64)
def grammar_of(dialect: Dialect) -> Grammar:
    """The grammar of a dialect, compiled once."""
    return Grammar(dialect)
