"""PostgreSQL's run-time parameters. Each is obeyed, or has only the values that are true here."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ..catalyst import statements
from ..configs.sql_table import TIME_ZONE
from ..configs.units import duration
from ..sql import SparkSession, commands
from ..version import __version__
from .wire import BAD_VALUE, NOT_SUPPORTED, SqlError

SERVER_VERSION = "15.0"
QUOTED_NAMES = "spark.sql.ansi.doubleQuotedIdentifiers"
_ON, _OFF = "on|true|yes|1", "off|false|no|0"
_OFFSET = re.compile(r"(?:GMT|UTC)?([+-])(\d\d?(?::\d\d)?)", re.IGNORECASE)


class Parameter(NamedTuple):
    """`accepts` matches the values that it can be given. A `fixed` one stays as it is even so."""

    name: str
    default: str
    accepts: str = "(?s).*"
    fixed: bool = False
    # Whether clients are told of its value without asking.
    reported: bool = False


def _fixed(name: str, value: str, accepts: str = "", *, reported: bool = False) -> Parameter:
    return Parameter(name, value, accepts or re.escape(value), True, reported)


_READ_COMMITTED = "read (un)?committed"
PARAMETERS = {
    each.name.lower(): each
    for each in (
        Parameter("application_name", "", reported=True),
        _fixed("bytea_output", "hex"),
        # SQL_ASCII asks for the server's bytes as they are.
        _fixed("client_encoding", "UTF8", "'?(utf-?8|unicode|sql_ascii)'?", reported=True),
        Parameter("client_min_messages", "notice", r"debug\d?|log|info|notice|warning|error"),
        _fixed("DateStyle", "ISO, MDY", r"iso(,\s*(mdy|ymd|dmy))?", reported=True),
        _fixed("default_transaction_isolation", "read committed", _READ_COMMITTED),
        Parameter("default_transaction_read_only", "off", f"{_ON}|{_OFF}", reported=True),
        Parameter("extra_float_digits", "1", "[0-3]"),
        _fixed("idle_in_transaction_session_timeout", "0"),
        _fixed("in_hot_standby", "off", reported=True),
        _fixed("integer_datetimes", "on", reported=True),
        _fixed("IntervalStyle", "postgres", reported=True),
        _fixed("is_superuser", "off", reported=True),
        _fixed("jit", "off"),
        _fixed("lc_collate", "C"),
        _fixed("lock_timeout", "0"),
        _fixed("max_identifier_length", "252"),
        _fixed("max_index_keys", "32"),
        Parameter("search_path", ""),
        _fixed("server_encoding", "UTF8", reported=True),
        _fixed("server_version", f"{SERVER_VERSION} (minispark {__version__})", reported=True),
        _fixed("server_version_num", "150000"),
        Parameter(QUOTED_NAMES, "true", "true|false"),
        # In Spark's strings a backslash escapes. Drivers must know that to quote values safely.
        _fixed("standard_conforming_strings", "off", _OFF, reported=True),
        Parameter("statement_timeout", "0", r"\d+\s*(ms|s|min|h|d)?"),
        Parameter("TimeZone", "", reported=True),
        _fixed("transaction_isolation", "read committed", _READ_COMMITTED),
        _fixed("transaction_read_only", "off"),
    )
}


def _mirrored(zone: str) -> str:
    """PostgreSQL, like POSIX, counts offsets to the west."""
    found = _OFFSET.fullmatch(zone)
    return f"GMT{'+' if found[1] == '-' else '-'}{found[2]}" if found else zone


def check_own_setting(key: str) -> None:
    """Refuse a setting of Spark's that would change other connections too."""
    if key.removeprefix("spark.hadoop.").startswith("fs.s3a."):
        message = f"{key} holds for all connections, so it is set when the server starts."
        raise SqlError(NOT_SUPPORTED, message)


class Parameters:
    """The values of one connection. The zone and the search path are those of its session."""

    def __init__(self, session: SparkSession, block_read_only: Callable[[], bool | None]) -> None:
        self._session = session
        self._block_read_only = block_read_only
        self._values = {key: each.default for key, each in PARAMETERS.items()}
        self._at_start: dict[str, str] = {}
        self._reported: dict[str, str] = {}

    def __getitem__(self, name: str) -> str:
        match name.lower():
            case "timezone":
                return _mirrored(self._session.conf._zone)
            case "search_path":
                return self._session._database
            case "transaction_read_only":
                return "on" if self.read_only else "off"
        return self._values[name.lower()]

    def set(self, name: str, value: str) -> None:
        """Change one of PostgreSQL's parameters, or else a setting of Spark's."""
        key = name.lower()
        if key not in PARAMETERS:
            if "." not in name:
                raise SqlError("42704", f"There is no parameter `{name}`.")
            check_own_setting(name)
            self._session.conf.set(name, value)
        elif not re.fullmatch(PARAMETERS[key].accepts, value, re.IGNORECASE):
            message = f"{name} cannot be {value!r} here. Its default is {PARAMETERS[key].default}."
            raise SqlError(NOT_SUPPORTED if PARAMETERS[key].fixed else BAD_VALUE, message)
        elif key == "timezone":
            self._session.conf.set(TIME_ZONE.name, _mirrored(value))
        elif key == "search_path":
            self._search(value)
        elif key == "default_transaction_read_only":
            self._values[key] = "on" if re.fullmatch(_ON, value.lower()) else "off"
        elif not PARAMETERS[key].fixed:
            self._values[key] = value

    def _search(self, path: str) -> None:
        """As in PostgreSQL, names that are no schema are passed over."""
        databases = self._session._warehouse().store.contents().databases
        names = [name.strip().strip('"').lower() for name in path.split(",")]
        found = {name for name in names if name in databases}
        if len(found) > 1 or not (found or "public" in names):
            raise SqlError("3F000", f"search_path must name one database, and it is {path!r}.")
        self.use(found.pop() if found else "default")

    def use(self, database: str) -> None:
        """Change the session's database."""
        commands.run(self._session, statements.Use((database,)), {})

    def remember(self) -> None:
        """Make the present values those that RESET gives."""
        self._at_start = {key: self[key] for key, each in PARAMETERS.items() if not each.fixed}

    def reset(self, name: str | None = None) -> None:
        """Give one parameter, or all, the value that the connection started with."""
        for key, value in self._at_start.items():
            if name is None or key == name.lower():
                self.set(key, value)

    def news(self) -> dict[str, str]:
        """The reported values that the client has not been told yet."""
        now = {each.name: self[key] for key, each in PARAMETERS.items() if each.reported}
        told, self._reported = self._reported, now
        return {name: value for name, value in now.items() if told.get(name) != value}

    @property
    def read_only(self) -> bool:
        """Whether writes are refused now."""
        own = self._block_read_only()
        return self["default_transaction_read_only"] == "on" if own is None else own

    @property
    def quoted_names(self) -> bool:
        """Whether double quotes hold names, as drivers assume, or strings, as in Spark."""
        return self[QUOTED_NAMES].lower() == "true"

    @property
    def timeout_s(self) -> float:
        """The time that a statement may take, or 0."""
        return duration("ms")("".join(self["statement_timeout"].split()))
