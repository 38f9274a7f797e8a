"""The differences that docs/differences.md lists, as patterns of the lines that `check` prints."""

KNOWN = {
    "an invalid argument beside a null one": (
        r"raised \w+ (i32 [-+*] digits|(d \+ )?make_interval\(n|(date_|time_)?trunc\("
        r"|convert_timezone\(tz, tz_2|make_timestamp(_ltz)?\(2000)"
    ),
    "which of two errors comes first": (
        r"(condition|no-error) \w+ ((try_)?make_timestamp(_ltz)?\(2000|map_from_arrays)"
    ),
    "the condition of a rare error": (
        r"condition \w+ (dec div |to_(var)?char\(stamp|to_time\(stamp|current_time\(n"
        r"|percentile\(d,|histogram_numeric\(tm)|raised \w+ try_to_time\(stamp"
    ),
    "an invalid constant is found before the query runs": (
        r"refused (python \w+\('\w+', 'layout'|\w+ \w+_sketch_agg\(n, 3)"
    ),
    "the ends of a type's range": (
        r"(raised|value) \w+ (timestamp(_seconds|_micros)?\((i64|f32|f64)|from_unixtime\(i64"
        r"|date_from_unix_date\(i32|pmod\(i64)"
    ),
    "a sum that overflows only on the way": r"value \w+ try_sum\((i64|wide)",
    "the sign of a zero": (
        r"value \w+ ((array_)?(min|max|sort)|sort_array|greatest|least|first|last)"
        r"\((doubles\)|f32\)|i64, f32)"
    ),
    "statistics of infinities and NaN, and the last digits of statistics": (
        r"value \w+ ((covar_\w+|regr_(sxy|intercept)|percentile)\(f64"
        r"|percentile_\w+\(0.3\).* f64 DESC|skewness\(n|vector_(sum|avg))"
    ),
    "flags in the bytes of a small Theta sketch": r"value \w+ (\(SELECT )?theta_.*'010303",
    "malformed text": (
        r"value \w+ (right\(b|from_base32|xpath\(xml, 'r/v/text|xpath_string\(xml, 'sum)"
    ),
    "a null threshold or bound": r"value \w+ levenshtein\(.*, n\)|nullable \w+ uniform\(NULL",
    "steps across a change of a zone's offset by seconds": r"value ansi sequence\(ts",
    "text as a time or a number of seconds": r"accepted \w+ time_(to|from)_",
    "refused by name": r"refused \w+ (shuffle|format_string|printf|timestamp\(tm)",
}
