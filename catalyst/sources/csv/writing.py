"""Rows as lines of CSV. The query computes each line, so that a task only copies bytes."""

import codecs
import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

from ....api.files.compression import codec_suffix, compressing
from ... import types as t
from ...context import Context
from ...errors import SparkRuntimeException
from ...expressions import Attribute, Expr, Lambda, Literal, Variable
from ...functions.access import field_at
from ...functions.building import call, in_template
from ...functions.cast_printing import Printer
from ...functions.coercion import coerce
from ...functions.nested import UNUSED_DEPTH, is_nested, slots, unless_null
from ...functions.registry import Invocation, apply
from ...functions.user_types import unwrapped
from ..file_format import Encoding
from ..options import Options, bad_option, flag
from ..schemas import unfit_column
from .grammar import BLANKS
from .options import dialect, encoding, is_field_type, spelling, warn_of_unknown

# Spark's patterns, and the same with the microseconds that those would drop.
_PATTERNS: dict[t.DataType, tuple[str, ...]] = {
    t.DATE: ("yyyy-MM-dd",),
    t.TIMESTAMP: ("yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX"),
    t.TIMESTAMP_NTZ: ("yyyy-MM-dd'T'HH:mm:ss.SSS", "yyyy-MM-dd'T'HH:mm:ss.SSSSSS"),
}
# Java's bytes for these, since Python's would follow the machine.
_BYTE_ORDERS = {"utf-16": ("utf-16-be", codecs.BOM_UTF16_BE), "utf-32": ("utf-32-be", b"")}


def _one_of(characters: str) -> str:
    return "[" + "".join(rf"\x{{{ord(each):x}}}" for each in characters) + "]"


class LineWriter:
    """Builds the expression of a line. A file's lines lose nothing unless an option says so."""

    def __init__(self, at: Invocation, options: Options, *, for_file: bool) -> None:
        warn_of_unknown(options)
        self._at, self._for_file = at, for_file
        self.dialect = dialect(options, trims=not for_file)
        self._spelling = spelling(at.context, options)
        self._quotes_all = flag(options, "quoteAll")
        self._escapes_quotes = flag(options, "escapeQuotes", True)

    def line(self, values: Sequence[Expr], end: str = "") -> Expr:
        """Some values with separators between them."""
        fields = [self._field(value, n, len(values)) for n, value in enumerate(values)]
        between = f", {in_template(self.dialect.separator)}, "
        parts = between.join(f"{{{n}}}" for n in range(len(fields)))
        line, (separator, quote, *_) = f"concat({parts or 'NULL'})", self.dialect
        if self._for_file and (len(values) == 1 or not separator.strip(BLANKS)):
            # A blank line would not be read as a row of nulls.
            is_blank = f"ltrim(line_, {in_template(separator)}) = ''"
            marked = f"CASE WHEN {is_blank} THEN {in_template(quote * 2)} ELSE '' END || line_"
            line = f"invoke(lambda line_: {marked}, {line})"
        return self._sql(f"{line} || {in_template(end)}", *fields)

    def _sql(self, template: str, *args: Expr) -> Expr:
        return call(self._at, template, args, t.STRING, nullable=True, exact=True)

    def _field(self, value: Expr, position: int, width: int) -> Expr:
        text, null, quote = self._text(value), self._spelling.null, self.dialect.quote
        marks = self.dialect.separator + quote + (self.dialect.line_end or "")
        is_plain = not (self._quotes_all or self._spelling.pattern(value.type) or null)
        is_plain = is_plain and not any(c.isalnum() or c in "+-.:" for c in marks)
        nothing = quote * 2 * self._quotes_all
        if not (
            is_plain and isinstance(value.type, t.NumericType | t.BooleanType | t.DatetimeType)
        ):
            text = self._sql(f"coalesce({{0}}, {in_template(null)})", text) if null else text
            text = self._quoted(self._trimmed(text), position, width)
        return self._sql(f"coalesce({{0}}, {in_template(nothing)})", text) if nothing else text

    def _text(self, value: Expr) -> Expr:
        kind, context = value.type, self._at.context
        if kind == t.STRING:
            return value
        if isinstance(kind, t.UserDefinedType):
            return self._text(unwrapped(value))
        if is_nested(kind):
            return self._nested(value)
        if not isinstance(kind, t.DatetimeType):
            printer = Printer(context, for_show=kind == t.BINARY, plain=False)
            return self._sql(printer.text("{0}", kind), value)
        zone = self._spelling.zone if kind == t.TIMESTAMP else "UTC"
        context, given = dataclasses.replace(context, zone=zone), self._spelling.pattern(kind)
        if kind == t.DATE and given is None:
            return coerce(context, value, t.STRING)
        instant = coerce(context, value, t.TIMESTAMP)
        usual, *exact = (
            apply(context, "date_format", instant, Literal(pattern, t.STRING))
            for pattern in (_PATTERNS[kind] if given is None else [given])
        )
        if not (exact and self._for_file):
            return usual
        choice = "CASE WHEN epoch_us({0}) % 1000 = 0 THEN {1} ELSE {2} END"
        return self._sql(choice, value, usual, *exact)

    def _nested(self, value: Expr) -> Expr:
        """As a cast prints it, but with the options' patterns and their text for null."""
        kind, null = value.type, self._spelling.null

        def spaced(part: Expr) -> Expr:
            sql = f"coalesce(' ' || {{0}}, {in_template(null and ' ' + null)})"
            return self._sql(sql, self._text(part))

        items = (
            apply(self._at.context, "map_entries", value) if isinstance(kind, t.MapType) else value
        )
        if isinstance(items.type, t.ArrayType):
            item = Variable(UNUSED_DEPTH, 0, items.type.elementType)
            each = (
                spaced(item)
                if items is value
                else self._sql(
                    "{0} || ' ->' || {1}", *(spaced(field_at(item, n)) for n in range(2))
                )
            )
            sql = "array_to_string(list_transform({0}, {1}), ',')"
            inside = self._sql(sql, items, Lambda((item,), each))
        else:
            parts = [spaced(field_at(value, n)) for n in range(len(t.inner_types(kind)))]
            inside = self._sql(f"concat_ws(',', {', '.join(slots(len(parts))) or 'NULL'})", *parts)
        left, right = map(in_template, "[]" if isinstance(kind, t.ArrayType) else "{}")
        sql = f"concat({left}, regexp_replace({{1}}, '^ ', ''), {right})"
        return self._sql(unless_null([value], sql), value, inside)

    def _trimmed(self, text: Expr) -> Expr:
        left, right = self.dialect.trims_left, self.dialect.trims_right
        if not (left or right):
            return text
        name = "trim" if left and right else "ltrim" if left else "rtrim"
        return self._sql(f"{name}({{0}}, {in_template(BLANKS)})", text)

    def _quoted(self, text: Expr, position: int, width: int) -> Expr:
        separator, quote, escape = self.dialect[:3]
        empty = quote * 2 if self._spelling.empty is None else self._spelling.empty
        if self._quotes_all and self._spelling.empty is not None:
            empty = quote + empty + quote
        # Readers take a CRLF in a value of such a file for a plain line break.
        is_crlf = self.dialect.line_end == "\r\n"
        escaped = "replace({0}, chr(10), chr(13) || chr(10))" if is_crlf else "{0}"
        for mark in filter(None, (escape, quote)):
            pair = in_template((escape or quote) + mark)
            escaped = f"replace({escaped}, {in_template(mark)}, {pair})"
        marks = {separator, "\n", "\r", self.dialect.line_end, quote * self._escapes_quotes}
        reasons = [f"contains({{0}}, {in_template(mark)})" for mark in sorted(filter(None, marks))]
        if not position:
            reasons.append(f"prefix({{0}}, {in_template(self.dialect.comment or '#')})")
        if not self._escapes_quotes:
            reasons.append(f"prefix({{0}}, {in_template(quote)})")
        if self._for_file and (width == 1 or not separator.strip(BLANKS)):
            reasons.append(f"regexp_full_match({{0}}, {in_template(_one_of(BLANKS) + '+')})")
        needed = "true" if self._quotes_all else " OR ".join(reasons) if quote else "false"
        mark = in_template(quote)
        return self._sql(
            f"CASE WHEN {{0}} = '' THEN {in_template(empty)} "
            f"WHEN {needed} THEN {mark} || {escaped} || {mark} ELSE {{0}} END",
            text,
        )


def file_encoding(context: Context, options: Options, columns: Sequence[Attribute]) -> Encoding:
    """How some columns become a file."""
    for column in columns:
        if not is_field_type(column.type):
            raise unfit_column("CSV", column.name, column.type)
    writer = LineWriter(Invocation("csv", context), options, for_file=True)
    end, header = writer.dialect.line_end or "\n", ""
    if flag(options, "header"):
        from ...functions.constants import constant_value

        names = [Literal(column.name, t.STRING) for column in columns]
        header = constant_value(writer.line(names, end), "A header")
    codec, extension = options.get("compression", options.get("codec")), options.get("extension")
    if extension is not None and not extension.isalpha():
        raise bad_option("extension", extension, "letters, such as tsv")
    write = functools.partial(_write, header, encoding(options) or "utf-8", codec)
    suffix = f".{extension or 'csv'}{codec_suffix(codec)}"
    return Encoding(suffix, [writer.line(columns, end)], write)


def _write(
    header: str, charset: str, codec: str | None, file: BinaryIO, batches: Iterator[Any]
) -> None:
    from .arrays import characters

    charset, mark = _BYTE_ORDERS.get(charset, (charset, b""))
    encode = codecs.getincrementalencoder(charset)().encode
    try:
        with compressing(file, codec) as sink:
            sink.write(mark + encode(header))
            for batch in batches:
                data = characters(batch.column(0))
                sink.write(data if charset == "utf-8" else encode(str(data, "utf-8")))
    except UnicodeEncodeError as error:
        raise SparkRuntimeException(
            "MALFORMED_CHARACTER_CODING",
            f"The encoding {charset} cannot hold {error.object[error.start : error.end][:20]!r}. "
            "Write UTF-8, or replace such characters first.",
        ) from None
