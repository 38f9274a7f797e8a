"""The exchange that opens every connection. No I/O happens here.

The sides agree on TLS, prove to each other that they know the secret, and compare versions.
Every step has a fixed size, so a stranger cannot make either side allocate or decode anything.
"""

import hmac
import ipaddress
import os
import sys
from collections.abc import Generator
from typing import NamedTuple

from ..errors import HandshakeError, ProtocolError
from ..version import __version__
from .credential import Credential

MAGIC = b"minispk"
PROTOCOL_VERSION = 1
VERSIONS = f"minispark {__version__} on Python {sys.version_info[0]}.{sys.version_info[1]}"
OTHER_CREDENTIAL = "the two sides have different credentials; copy the master's credential file"

_NONCE_BYTES = _PROOF_BYTES = 32
_VERSIONS_BYTES = 128
_GREETING_BYTES = len(MAGIC) + 2


class Step(NamedTuple):
    """Send some bytes, then start TLS if told to, then read exactly `expect` bytes."""

    send: bytes = b""
    start_tls: bool = False
    expect: int = 0


Handshake = Generator[Step, bytes, None]


def is_loopback(host: str) -> bool:
    """Whether an address is known to stay on this machine."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def client_handshake(credential: Credential, peer: str) -> Handshake:
    """The steps of the side that connects."""
    remote = not is_loopback(peer)
    greeting = yield Step(_greeting(remote), expect=_GREETING_BYTES)
    tls = _uses_tls(greeting, remote, credential)
    nonce = os.urandom(_NONCE_BYTES)
    yield Step(start_tls=tls)
    challenge = yield Step(nonce, expect=_NONCE_BYTES)
    transcript = bytes([tls]) + nonce + challenge
    answer = yield Step(
        _proof(credential, b"client", transcript) + _versions(),
        expect=_PROOF_BYTES + _VERSIONS_BYTES,
    )
    if not hmac.compare_digest(answer[:_PROOF_BYTES], _proof(credential, b"server", transcript)):
        raise HandshakeError(OTHER_CREDENTIAL)
    _compare_versions(answer[_PROOF_BYTES:])


def server_handshake(credential: Credential, peer: str) -> Handshake:
    """The steps of the side that listens."""
    remote = not is_loopback(peer)
    greeting = yield Step(expect=_GREETING_BYTES)
    try:
        tls = _uses_tls(greeting, remote, credential)
    except HandshakeError:
        yield Step(_greeting(remote))  # Lets a client of another release name the mismatch.
        raise
    nonce = yield Step(_greeting(tls), start_tls=tls, expect=_NONCE_BYTES)
    challenge = os.urandom(_NONCE_BYTES)
    transcript = bytes([tls]) + nonce + challenge
    answer = yield Step(challenge, expect=_PROOF_BYTES + _VERSIONS_BYTES)
    if not hmac.compare_digest(answer[:_PROOF_BYTES], _proof(credential, b"client", transcript)):
        yield Step(bytes(_PROOF_BYTES + _VERSIONS_BYTES))
        raise HandshakeError(OTHER_CREDENTIAL)
    yield Step(_proof(credential, b"server", transcript) + _versions())
    _compare_versions(answer[_PROOF_BYTES:])


def _greeting(tls: bool) -> bytes:
    return MAGIC + bytes([PROTOCOL_VERSION, tls])


def _uses_tls(greeting: bytes, remote: bool, credential: Credential) -> bool:
    if not greeting.startswith(MAGIC):
        raise ProtocolError("the other side is not minispark")
    version, wanted = greeting[len(MAGIC) :]
    if version != PROTOCOL_VERSION:
        raise HandshakeError(f"the other side speaks protocol {version}, not {PROTOCOL_VERSION}")
    # Behind a port forward only one side sees that the other is remote.
    tls = remote or bool(wanted)
    if tls and credential.path is None:
        raise HandshakeError("a local application does not talk to other machines")
    return tls


def _proof(credential: Credential, role: bytes, transcript: bytes) -> bytes:
    return hmac.digest(credential.secret, role + transcript, "sha256")


def _versions() -> bytes:
    return VERSIONS.encode().ljust(_VERSIONS_BYTES)


def _compare_versions(field: bytes) -> None:
    if field != _versions():
        theirs = field.decode(errors="replace").strip()
        raise HandshakeError(f"the other side runs {theirs}, and this side runs {VERSIONS}")
