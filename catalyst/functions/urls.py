"""The parts of URLs, as RFC 2396 defines them, and form encoding."""

import functools
import re

from ..errors import IllegalArgumentException
from ..expressions import Expr
from ..types import STRING
from .java_regex import compile_java
from .registry import Invocation, function
from .text_calls import by_row, text_of

_PARTS = r"(?:([^:/?#]*):)?((?://([^/?#]*))?([^?#]*)(?:\?([^#]*))?)(?:#(.*))?"
_LABEL = r"[A-Za-z0-9](?:[A-Za-z0-9-]*[A-Za-z0-9])?"
_BYTE = r"0*(?:25[0-5]|2[0-4]\d|1?\d?\d)"
_SERVER = (
    rf"(?:([^@]*)@)?(\[.*\]|(?:{_BYTE}\.){{3}}{_BYTE}|(?:(?:{_LABEL}\.)+(?=[A-Za-z]))?{_LABEL}\.?)"
    r"(?::([0-9]*))?"
)
# What no part can hold, and a `%` that does not start an escape.
_ILLEGAL = r'[\s\x00-\x1f\x7f-\x9f"<>\\^`{|}]|%(?![0-9A-Fa-f]{2})|#.*#'


def _is_ipv6(host: str) -> bool:
    import ipaddress

    try:
        return bool(ipaddress.IPv6Address(host[1:-1]))
    except ValueError:
        return False


@functools.lru_cache(maxsize=64)
def _parts(url: str) -> dict[str, str | None] | None:
    """None if the URL is not valid."""
    found = re.fullmatch(_PARTS, url)
    if not found or re.search(_ILLEGAL, url):
        return None
    scheme, rest, authority, path, query, fragment = found.groups()
    parts = {"PROTOCOL": scheme, "REF": fragment}
    if scheme is not None:
        if not rest or not re.fullmatch("[A-Za-z][A-Za-z0-9+.-]*", scheme):
            return None
        if not rest.startswith("/"):
            return parts
    if re.search(r"[][]", path) or (rest == "//" and fragment is None):
        return None
    # An authority that is not a valid host and port is only a name.
    server = re.fullmatch(_SERVER, authority or "", re.ASCII)
    if server and int(server[3] or 0) < 2**31:
        parts |= {"USERINFO": server[1], "HOST": server[2]}
    if re.search(r"[][]", authority or "") and not (server and _is_ipv6(server[2])):
        return None
    file = path if query is None else f"{path}?{query}"
    return parts | {"AUTHORITY": authority or None, "PATH": path, "QUERY": query, "FILE": file}


def _part_or_null(url: str, name: str, key: str | None = None) -> str | None:
    part = (_parts(url) or {}).get(name)
    if key is None or part is None:
        return part
    found = name == "QUERY" and compile_java(f"(&|^){key}=([^&]*)").python.search(part)
    return found[2] if found else None


def _part(url: str, name: str, key: str | None = None) -> str | None:
    if (key is None or name == "QUERY") and _parts(url) is None:
        message = f"'{url}' is not a valid URL. `try_parse_url` gives NULL for it."
        raise IllegalArgumentException("INVALID_URL", message)
    return _part_or_null(url, name, key)


@function("parse_url", "try_parse_url")
def parse_url(at: Invocation, url: Expr, name: Expr, key: Expr | None = None) -> Expr:
    args = [text_of(at, arg) for arg in (url, name, key) if arg is not None]
    strict = at.ansi and at.name == "parse_url"
    return by_row(at, _part if strict else _part_or_null, args, STRING, nullable=True)


def _encoded(value: str) -> str:
    import urllib.parse

    return urllib.parse.quote_plus(value, safe="*").replace("~", "%7E")


@function("url_encode")
def url_encode(at: Invocation, value: Expr) -> Expr:
    sql = "replace(replace(replace(url_encode({0}), '%20', '+'), '%2A', '*'), '~', '%7E')"
    return by_row(at, _encoded, [text_of(at, value)], STRING, sql=sql, nullable=True)


def _decoded_or_null(value: str) -> str | None:
    import urllib.parse

    return None if re.search("%(?![0-9A-Fa-f]{2})", value) else urllib.parse.unquote_plus(value)


def _decoded(value: str) -> str:
    decoded = _decoded_or_null(value)
    if decoded is None:
        message = f"In '{value}', a % is not followed by two hexadecimal digits."
        raise IllegalArgumentException("CANNOT_DECODE_URL", message)
    return decoded


@function("url_decode", "try_url_decode")
def url_decode(at: Invocation, value: Expr) -> Expr:
    decode = _decoded if at.name == "url_decode" else _decoded_or_null
    return by_row(at, decode, [text_of(at, value)], STRING, nullable=True)
