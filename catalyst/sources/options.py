"""The options of a read or a write. Their names are in lower case, and their values are text."""

from collections.abc import Collection, Mapping

from ...configs.units import duration
from ..errors import IllegalArgumentException, unsupported

Options = Mapping[str, str]

_SHARED_OPTIONS = {
    "basepath",
    "recursivefilelookup",
    "pathglobfilter",
    "modifiedbefore",
    "modifiedafter",
} | {"ignorecorruptfiles", "ignoremissingfiles", "maxrecordsperfile", "partitionoverwritemode"}

# Jobs pass one set of options to several formats. These mean nothing where they are not obeyed.
IDLE_OPTIONS = frozenset(
    {"header", "inferschema", "sep", "delimiter", "quote", "escape", "multiline", "encoding"}
    | {"nullvalue", "emptyvalue", "dateformat", "timestampformat", "timezone", "samplingratio"}
    | {"mode", "compression", "mergeschema", "overwriteschema"}
)


def own_options(options: Options) -> Options:
    """The options that are left for a format of files. A table has one set to read and write."""
    return {name: value for name, value in options.items() if name not in _SHARED_OPTIONS}


def check_options(
    format_name: str, options: Options, known: Collection[str], fixed: Options | None = None
) -> None:
    """Refuse all but the `known` options, and those that have the value which `fixed` gives."""
    for name, value in options.items():
        if name not in known and (fixed or {}).get(name) != value.lower():
            raise unsupported(f"the {format_name} option {name}={value}")


def flag(options: Options, name: str, default: bool = False) -> bool:
    """An option that is true or false."""
    return choice(options, name, ("true", "false"), str(default)) == "true"


def choice(options: Options, name: str, choices: Collection[str], default: str) -> str:
    """An option that is one of some words, in lower case."""
    value = options.get(name.lower(), default)
    if value.lower() not in choices:
        raise bad_option(name, value, " or ".join(choices))
    return value.lower()


def whole_number(options: Options, name: str, default: int) -> int:
    """An option that is an integer."""
    value = options.get(name.lower(), str(default))
    try:
        return int(value)
    except ValueError:
        raise bad_option(name, value, "a whole number") from None


def positive_number(options: Options, name: str) -> int | None:
    """An option that is an integer above zero, if it is set."""
    if name.lower() not in options:
        return None
    if (number := whole_number(options, name, 0)) <= 0:
        raise bad_option(name, options[name.lower()], "a positive whole number")
    return number


def duration_s(options: Options, name: str, bare_unit: str = "ms") -> float | None:
    """An option such as `30s` or `7d`, if it is set."""
    if (value := options.get(name.lower())) is None:
        return None
    try:
        return duration(bare_unit)(value)
    except ValueError:
        raise bad_option(name, value, "a time such as 500ms, 30s or 7d") from None


def codec_choice(name: str, codecs: Collection[str]) -> str:
    """The name of one of a format's codecs, in lower case."""
    if name.lower() not in codecs:
        raise IllegalArgumentException(
            "CODEC_NOT_AVAILABLE.WITH_AVAILABLE_CODECS_SUGGESTION",
            f"The codec {name} is not one of {', '.join(codecs)}.",
        )
    return name.lower()


def bad_option(name: str, value: str, wanted: str) -> IllegalArgumentException:
    """The error for an option with a value that it cannot have."""
    return IllegalArgumentException(
        "INVALID_OPTIONS", f"The option {name} must be {wanted}, not {value!r}."
    )
