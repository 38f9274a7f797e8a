"""From the URL and the properties of PostgreSQL's JDBC driver to libpq's settings."""

import re
from collections.abc import Mapping
from urllib.parse import parse_qsl, unquote

from ...errors import IllegalArgumentException
from ..options import flag
from .database import check_properties

_HOST = r"(?:\[([\w:.%]+)\]|([\w.-]*))(?::(\d+))?"
_URL = re.compile(r"jdbc:postgresql:(?://([^/?@]*)(?:/|(?=\?)|$))?([^/?@]*)(?:\?(.*))?", re.DOTALL)
_KEYWORDS = {
    "applicationname": "application_name",
    "channelbinding": "channel_binding",
    "connecttimeout": "connect_timeout",
    "gssencmode": "gssencmode",
    "logintimeout": "connect_timeout",
    "options": "options",
    "password": "password",
    "sslcert": "sslcert",
    "sslkey": "sslkey",
    "sslmode": "sslmode",
    "sslpassword": "sslpassword",
    "sslrootcert": "sslrootcert",
    "user": "user",
}
_SERVER_TYPES = {
    "any": "any",
    "master": "read-write",
    "primary": "read-write",
    "secondary": "read-only",
    "slave": "read-only",
    "prefersecondary": "prefer-standby",
}
# These tune the Java driver, and change no answer.
_IDLE = {
    "assumeminserverversion",
    "binarytransfer",
    "defaultrowfetchsize",
    "loadbalancehosts",
    "loggerlevel",
    "preparedstatementcachequeries",
    "preparethreshold",
    "rewritebatchedinserts",
    "sockettimeout",
    "tcpkeepalive",
}
_OTHERS = {"currentschema", "ssl", "stringtype", "targetservertype"}


def parse_url(url: str, options: Mapping[str, str]) -> tuple[str, dict[str, str], dict[str, str]]:
    """The URL without its properties, libpq's settings, and all the properties."""
    parts = _URL.fullmatch(url)
    given = (parts[1] or "") if parts else ""
    hosts = [found for each in given.split(",") if (found := re.fullmatch(_HOST, each))]
    if not parts or len(hosts) <= given.count(","):
        # The URL is not shown: what is wrong with it may be a password in the wrong place.
        form = "jdbc:postgresql://host:port/database?user=...&password=..."
        raise IllegalArgumentException("INVALID_OPTIONS", f"The URL must have the form {form}")
    if ";" in parts[2] or "=" in parts[2]:
        message = "The properties of a PostgreSQL URL come after a `?`, with `&` between them."
        raise IllegalArgumentException("INVALID_OPTIONS", message)
    # As in the Java driver, the URL wins.
    properties = {**options, **{k.lower(): v for k, v in parse_qsl(parts[3] or "")}}
    check_properties(properties, _KEYWORDS.keys() | _IDLE | _OTHERS)
    server_type = properties.get("targetservertype", "any")
    settings = {
        "host": ",".join(host[1] or host[2] or "localhost" for host in hosts),
        "port": ",".join(host[3] or "5432" for host in hosts),
        "dbname": unquote(parts[2]),
        "application_name": "minispark",
        "client_encoding": "UTF8",
        "connect_timeout": "10",
        "target_session_attrs": _SERVER_TYPES.get(server_type.lower(), server_type),
        **({"sslmode": "verify-full"} if flag(properties, "ssl") else {}),
        **{_KEYWORDS[name]: value for name, value in properties.items() if name in _KEYWORDS},
    }
    return url.partition("?")[0], settings, properties


def connection_string(settings: Mapping[str, str]) -> str:
    """Every value is quoted, so libpq has no cause to repeat any of it in an error."""
    escaped = {name: re.sub(r"['\\]", r"\\\g<0>", value) for name, value in settings.items()}
    return " ".join(f"{name}='{value}'" for name, value in escaped.items())
