"""The start of a connection: TLS, the client's parameters and the proof of the password."""

import ssl
from typing import NamedTuple

from scramp import ScramException, ScramMechanism

from .access import MECHANISM, Access
from .wire import (
    MAX_STARTUP_BYTES,
    NOT_SUPPORTED,
    PROTOCOL_VIOLATION,
    Body,
    FatalError,
    HungUpError,
    Wire,
    decoded,
    string,
)

_VERSION = 3 << 16
_CANCEL, _TLS, _KERBEROS = (1234 << 16 | code for code in (5678, 5679, 5680))
_OK, _SASL, _SASL_CONTINUE, _SASL_FINAL = (code.to_bytes(4) for code in (0, 10, 11, 12))
_NOT_AUTHORIZED, _WRONG_PASSWORD = "28000", "28P01"


class CancelRequest(NamedTuple):
    """It needs no password and no TLS: only the key that its connection was given."""

    key: bytes


def greet(wire: Wire, access: Access) -> dict[str, str] | CancelRequest:
    """The parameters of a client that has proved the password, or a request to cancel."""
    asked = set()
    body = wire.read_body(MAX_STARTUP_BYTES)
    while (code := body.number("I")) in (_TLS, _KERBEROS) and code not in asked:
        asked.add(code)
        _answer_encryption(wire, access.tls if code == _TLS else None)
        body = wire.read_body(MAX_STARTUP_BYTES)
    if code == _CANCEL:
        return CancelRequest(body.rest())
    if code >> 16 != _VERSION >> 16:
        raise FatalError(NOT_SUPPORTED, "This server speaks version 3.0 of PostgreSQL's protocol.")
    if access.tls and _TLS not in asked:
        raise FatalError(_NOT_AUTHORIZED, "This server needs TLS. Connect with sslmode=require.")
    given = {name: body.string() for name in iter(body.string, "")}
    extensions = [name for name in given if name.startswith("_pq_.")]
    if extensions or code != _VERSION:
        refused = len(extensions).to_bytes(4) + b"".join(map(string, extensions))
        wire.send(b"v", _VERSION.to_bytes(4) + refused)
    if not given.get("user"):
        raise FatalError(_NOT_AUTHORIZED, "The connection names no user.")
    _authenticate(wire, access)
    return {name: value for name, value in given.items() if name not in extensions}


def _answer_encryption(wire: Wire, tls: ssl.SSLContext | None) -> None:
    wire.write(b"S" if tls else b"N")
    wire.flush()
    if tls:
        try:
            wire.socket = tls.wrap_socket(wire.socket, server_side=True)
        except OSError:
            raise HungUpError from None


def _authenticate(wire: Wire, access: Access) -> None:
    offered = [f"{MECHANISM}-PLUS", MECHANISM] if access.binding else [MECHANISM]
    first = _ask(wire, _SASL + b"".join(map(string, offered)) + b"\0")
    if (chosen := first.string()) not in offered:
        raise FatalError(PROTOCOL_VIOLATION, f"The mechanism must be {' or '.join(offered)}.")
    scram = ScramMechanism(chosen).make_server(lambda _: access.verifier, access.binding)
    try:
        # libpq leaves the name empty, which scramp refuses. The proof covers what was sent.
        opening = decoded(first.value() or b"")
        scram.set_client_first(opening.replace(",n=,", ",n=*,", 1))
        scram.client_first_bare = opening.split(",", 2)[2]
        proof = _ask(wire, _SASL_CONTINUE + scram.get_server_first().encode())
        scram.set_client_final(decoded(proof.rest()))
    except ScramException:
        # Tools look for PostgreSQL's own words.
        raise FatalError(_WRONG_PASSWORD, "password authentication failed") from None
    wire.send(b"R", _SASL_FINAL + scram.get_server_final().encode())
    wire.send(b"R", _OK)


def _ask(wire: Wire, challenge: bytes) -> Body:
    wire.send(b"R", challenge)
    wire.flush()
    if wire.read(1) != b"p":
        raise FatalError(PROTOCOL_VIOLATION, "Expected the proof of the password.")
    return wire.read_body(MAX_STARTUP_BYTES)
