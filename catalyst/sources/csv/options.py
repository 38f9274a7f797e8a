"""The options of CSV, checked and grouped by the step that heeds them."""

import codecs
import logging
import re
from typing import NamedTuple

from ....configs.sql_table import CORRUPT_COLUMN
from ... import types as t
from ...context import Context
from ...errors import analysis_error, suggestion, unsupported
from ...functions.legacy_patterns import with_legacy_defaults
from ...functions.patterns import pieces
from ...functions.zones import required_zone
from ..options import Options, bad_option, choice, flag, whole_number

_log = logging.getLogger(__name__)

# fmt: off
_NAMES = (
    "sep", "delimiter", "quote", "escape", "charToEscapeQuoteEscaping", "comment", "lineSep",
    "multiLine", "unescapedQuoteHandling", "ignoreLeadingWhiteSpace", "ignoreTrailingWhiteSpace",
    "nullValue", "emptyValue", "nanValue", "positiveInf", "negativeInf", "locale", "timeZone",
    "dateFormat", "timestampFormat", "timestampNTZFormat", "enableDateTimeParsingFallback",
    "encoding", "charset", "header", "skipRows", "enforceSchema", "inferSchema", "preferDate",
    "samplingRatio", "mode", "columnNameOfCorruptRecord", "columnPruning",
    "quoteAll", "escapeQuotes", "compression", "codec", "extension",
    # These size the buffers of Spark's parser, or belong to Parquet or to a type that we lack.
    "maxColumns", "maxCharsPerColumn", "maxMalformedLogPerPartition", "inputBufferSize",
    "mergeSchema", "overwriteSchema", "timeFormat",
)
# fmt: on
_KNOWN = frozenset(name.lower() for name in _NAMES)
_ESCAPED = {"t": "\t", "r": "\r", "b": "\b", "f": "\f", '"': '"', "'": "'", "\\": "\\"}
_ESCAPED["u0000"] = "\0"
# The languages that write 1.234,5.
_DECIMAL_COMMA = re.compile(r"(?i)da|de|de-DE|es|es-ES|id|it|it-IT|nl(-..)?|pt|pt-BR|tr(-TR)?")
_PATTERN_OPTIONS: dict[t.DataType, str] = {
    t.DATE: "dateFormat",
    t.TIMESTAMP: "timestampFormat",
    t.TIMESTAMP_NTZ: "timestampNTZFormat",
}


class Dialect(NamedTuple):
    """How text is cut into records and fields. An empty mark is one that is not used."""

    separator: str
    quote: str
    # What makes a quote inside quotes plain text: a character before it, or a second quote.
    escape: str
    doubles: bool
    comment: str
    # None is any of LF, CRLF and CR.
    line_end: str | None
    # None lets a quoted value span lines if its quotes are in order.
    multi_line: bool | None
    trims_left: bool
    trims_right: bool
    stray_quotes: str


class Spelling(NamedTuple):
    """How values are written."""

    null: str
    empty: str | None
    nan: str
    infinity: str
    minus_infinity: str
    zone: str
    patterns: tuple[tuple[t.DataType, str], ...]
    # Whether ISO text is read where it is not in the pattern. None: only where there is none.
    falls_back: bool | None
    has_legacy_patterns: bool
    locale: str | None
    # Those of `,` and `.` that could as well stand before thousands as before a fraction.
    doubtful_marks: str = ""

    def pattern(self, kind: t.DataType) -> str | None:
        """The pattern that was given for a type of date or timestamp."""
        return dict(self.patterns).get(kind)

    @property
    def has_decimal_comma(self) -> bool:
        """Whether a decimal is written as 1.234,5."""
        return bool(_DECIMAL_COMMA.fullmatch(self.locale or ""))


class Reading(NamedTuple):
    """All the options of a read. None stands for one that was not given."""

    dialect: Dialect
    spelling: Spelling
    finds_separator: bool
    encoding: str | None
    has_header: bool
    skipped_lines: int | None
    by_position: bool | None
    is_case_sensitive: bool
    infers: bool
    prefers_date: bool
    sampling_ratio: float
    mode: str | None
    corrupt_column: str
    prunes: bool

    @property
    def is_tolerant(self) -> bool:
        """Whether the user has asked to go on past faulty input."""
        return self.mode in ("permissive", "dropmalformed")

    def check_corrupt_column(self, schema: t.StructType) -> None:
        """Raise if it could not hold a record's text."""
        if self.corrupt_column in schema.names and schema[self.corrupt_column].dataType != t.STRING:
            message = f"`{self.corrupt_column}` must be a STRING."
            raise analysis_error("INVALID_CORRUPT_RECORD_TYPE", message)

    def key(self, name: str) -> str:
        """A column's name in the form in which names are compared."""
        return name if self.is_case_sensitive else name.lower()


def warn_of_unknown(options: Options) -> None:
    """Spark passes over options that it does not know, so jobs come with misspelt ones."""
    if "singlevariantcolumn" in options:
        raise unsupported("the CSV option singleVariantColumn")
    for name in sorted(options.keys() - _KNOWN):
        _log.warning(
            "CSV has no option `%s`, so it has no effect.%s", name, suggestion(name, _NAMES)
        )


def reading(context: Context, options: Options) -> Reading:
    """The options of a read."""
    warn_of_unknown(options)
    options = with_legacy_defaults(context, options)
    syntax, values = dialect(options), spelling(context, options)
    for _, pattern in values.patterns:
        pieces(pattern, True)
    infers = flag(options, "inferSchema")
    if infers and values.has_decimal_comma:
        raise unsupported(f"inferSchema with the locale {values.locale}. Give a schema")
    return Reading(
        dialect=syntax,
        spelling=values,
        finds_separator=not options.keys() & {"sep", "delimiter"},
        encoding=encoding(options),
        has_header=flag(options, "header"),
        skipped_lines=whole_number(options, "skipRows", 0) if "skiprows" in options else None,
        by_position=_given_flag(options, "enforceSchema"),
        is_case_sensitive=context.key("A") == "A",
        infers=infers,
        prefers_date=flag(options, "preferDate", not context.has_legacy_patterns),
        sampling_ratio=_ratio(options),
        mode=_mode(options),
        corrupt_column=options.get("columnnameofcorruptrecord", context.settings[CORRUPT_COLUMN]),
        prunes=flag(options, "columnPruning", not syntax.multi_line),
    )


def dialect(options: Options, *, trims: bool = False) -> Dialect:
    """The syntax that some options describe."""
    quote, escape = _character(options, "quote", '"'), _character(options, "escape", "\\")
    if _character(options, "charToEscapeQuoteEscaping", escape) not in (escape, ""):
        raise unsupported("a charToEscapeQuoteEscaping other than the escape character")
    if options.get("linesep") == "":
        raise bad_option("lineSep", "", "some text")
    handlings = ("stop_at_delimiter", "stop_at_closing_quote", "skip_value", "raise_error")
    stray_quotes = choice(options, "unescapedQuoteHandling", handlings, handlings[0])
    return Dialect(
        separator=_separator(options.get("sep", options.get("delimiter", ","))),
        quote=quote,
        escape="" if escape == quote else escape,
        doubles=escape == quote or ("escape" not in options and stray_quotes != handlings[1]),
        comment=_character(options, "comment", ""),
        line_end=options.get("linesep"),
        multi_line=_given_flag(options, "multiLine"),
        trims_left=flag(options, "ignoreLeadingWhiteSpace", trims),
        trims_right=flag(options, "ignoreTrailingWhiteSpace", trims),
        stray_quotes=stray_quotes,
    )


def spelling(context: Context, options: Options) -> Spelling:
    """The forms of values that some options describe."""
    zone, locale = options.get("timezone", context.zone), options.get("locale")
    required_zone(zone)
    patterns = tuple(
        (kind, options[name.lower()])
        for kind, name in _PATTERN_OPTIONS.items()
        if name.lower() in options
    )
    if locale is not None and locale.lower() not in ("en", "en-us"):
        has_words = any(re.search("MMM|LLL|[aEGQqz]", pattern) for _, pattern in patterns)
        if has_words or not _DECIMAL_COMMA.fullmatch(locale):
            raise unsupported(f"the CSV option locale={locale}{' with names in dates' * has_words}")
    return Spelling(
        null=options.get("nullvalue", ""),
        empty=options.get("emptyvalue"),
        nan=options.get("nanvalue", "NaN"),
        infinity=options.get("positiveinf", "Inf"),
        minus_infinity=options.get("negativeinf", "-Inf"),
        zone=zone,
        patterns=patterns,
        falls_back=_given_flag(options, "enableDateTimeParsingFallback"),
        has_legacy_patterns=context.has_legacy_patterns,
        locale=locale,
    )


def is_field_type(kind: t.DataType) -> bool:
    """Whether one field can hold a value of a type."""
    return isinstance(kind, t.AtomicType) and not isinstance(kind, t.VariantType)


def pattern_option(kind: t.DataType) -> str | None:
    """The name of the option that has a type's pattern."""
    return _PATTERN_OPTIONS.get(kind)


def encoding(options: Options) -> str | None:
    """Python's name for the encoding, if one was given."""
    name = options.get("encoding", options.get("charset"))
    try:
        return None if name is None else codecs.lookup(name).name
    except LookupError:
        raise bad_option("encoding", name or "", "one such as UTF-8 or windows-1252") from None


def _mode(options: Options) -> str | None:
    mode = options.get("mode")
    if mode is None or mode.lower() in ("permissive", "dropmalformed", "failfast"):
        return mode and mode.lower()
    _log.warning("The CSV mode %s is not PERMISSIVE, DROPMALFORMED or FAILFAST.", mode)
    return None


def _given_flag(options: Options, name: str) -> bool | None:
    return flag(options, name) if name.lower() in options else None


def _character(options: Options, name: str, default: str) -> str:
    value = options.get(name.lower(), default)
    if len(value) > 1:
        raise bad_option(name, value, "one character")
    return value.strip("\0")


def _separator(text: str) -> str:
    try:
        separator = re.sub(r"\\(u0000|.?)", lambda found: _ESCAPED[found[1]], text)
    except KeyError:
        raise bad_option("sep", text, r"text in which a backslash is written as \\") from None
    if not separator:
        raise bad_option("sep", text, "one or more characters")
    return separator


def _ratio(options: Options) -> float:
    text = options.get("samplingratio", "1")
    try:
        if float(text) > 0:
            return float(text)
    except ValueError:
        pass
    raise bad_option("samplingRatio", text, "a number above 0")
