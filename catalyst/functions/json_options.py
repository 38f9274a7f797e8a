"""The options of JSON, which files and functions share."""

from typing import NamedTuple

from ...configs import sql_table
from ..context import Context
from ..errors import analysis_error, unsupported
from ..sources.options import Options, flag
from ..types import STRING, DataType, StructType
from .json_text import Syntax
from .legacy_patterns import with_legacy_defaults
from .patterns import pieces
from .zones import find_zone

PERMISSIVE, DROP_MALFORMED, FAIL_FAST = "PERMISSIVE", "DROPMALFORMED", "FAILFAST"
# In the order of the fields of `Syntax`.
_SYNTAX_OPTIONS = (
    "allowSingleQuotes",
    "allowUnquotedControlChars",
    "allowNonNumericNumbers",
    "allowComments",
    "allowUnquotedFieldNames",
    "allowNumericLeadingZeros",
    "allowBackslashEscapingAnyCharacter",
)
# Their months, digits and separators are those that Spark uses by default.
_LOCALES = ("en", "en-us", "us")


class JsonOptions(NamedTuple):
    """Options that do not concern JSON are ignored, as in Spark."""

    syntax: Syntax
    # None if the user has not chosen one.
    mode: str | None
    corrupt_column: str
    zone: str
    date_pattern: str | None
    timestamp_pattern: str | None
    wall_clock_pattern: str | None
    # Whether text that is not in its pattern is tried in the default forms.
    falls_back: bool
    has_legacy_patterns: bool
    primitives_as_string: bool
    prefers_decimal: bool
    infers_timestamps: bool
    drops_null_fields: bool
    omits_nulls: bool
    ascii_only: bool
    pretty: bool
    sorts_keys: bool

    def corrupt_position(self, kind: DataType) -> int | None:
        """The field that gets the text of a faulty record, if there is one."""
        if not isinstance(kind, StructType) or self.corrupt_column not in kind.names:
            return None
        if kind[self.corrupt_column].dataType != STRING:
            message = f"`{self.corrupt_column}` must be a STRING."
            raise analysis_error("INVALID_CORRUPT_RECORD_TYPE", message)
        return kind.names.index(self.corrupt_column)

    def check_reading_patterns(self) -> None:
        """Raise for a pattern that nothing could be read with."""
        for pattern in (self.date_pattern, self.timestamp_pattern, self.wall_clock_pattern):
            pieces(pattern or "", True)


def json_options(context: Context, given: Options) -> JsonOptions:
    """Checked options, from their texts by their names in lower case."""
    zone = given.get("timezone", context.zone)
    if find_zone(zone) is None:
        raise analysis_error("INVALID_TIMEZONE", f"There is no time zone {zone}.")
    if given.get("locale", "en").lower() not in _LOCALES:
        raise unsupported(f"the JSON option locale={given['locale']}")
    if "timeformat" in given:
        raise unsupported("the JSON option timeFormat")
    given = with_legacy_defaults(context, given)
    mode = given["mode"].upper() if "mode" in given else None
    defaults = zip(_SYNTAX_OPTIONS, Syntax(), strict=True)
    settings = context.settings
    return JsonOptions(
        syntax=Syntax(*[flag(given, name, default) for name, default in defaults]),
        mode=mode if mode in (None, DROP_MALFORMED, FAIL_FAST) else PERMISSIVE,
        corrupt_column=given.get("columnnameofcorruptrecord", settings[sql_table.CORRUPT_COLUMN]),
        zone=zone,
        date_pattern=given.get("dateformat"),
        timestamp_pattern=given.get("timestampformat"),
        wall_clock_pattern=given.get("timestampntzformat"),
        falls_back=flag(given, "enableDateTimeParsingFallback"),
        has_legacy_patterns=context.has_legacy_patterns,
        primitives_as_string=flag(given, "primitivesAsString"),
        prefers_decimal=flag(given, "prefersDecimal"),
        infers_timestamps=flag(given, "inferTimestamp"),
        drops_null_fields=flag(given, "dropFieldIfAllNull"),
        omits_nulls=flag(given, "ignoreNullFields", settings[sql_table.JSON_OMITS_NULLS]),
        ascii_only=flag(given, "writeNonAsciiCharacterAsCodePoint"),
        pretty=flag(given, "pretty"),
        sorts_keys=flag(given, "sortKeys"),
    )
