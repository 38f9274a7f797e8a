"""The password and the certificate of a server."""

import os
import secrets
import ssl
from pathlib import Path

from cryptography import x509
from scramp import ScramMechanism

from ..errors import PySparkValueError
from ..rpc.credential import create_private_file, self_signed_pem

MECHANISM = "SCRAM-SHA-256"
_CERTIFICATE_START = b"-----BEGIN CERTIFICATE-----"


def _read_private(path: str) -> bytes:
    with open(path, "rb") as file:
        if os.fstat(file.fileno()).st_mode & 0o077:
            raise PySparkValueError(f"Other users can open {path}. Run: chmod 600 {path}")
        return file.read()


def read_password(path: str) -> str:
    """The first line of a private file, which is made with a random one if it is missing."""
    if not os.path.exists(path):
        create_private_file(path, f"{secrets.token_hex(16)}\n".encode())
    try:
        return _read_private(path).splitlines()[0].decode() or _no_password(path)
    except (IndexError, UnicodeDecodeError):
        return _no_password(path)


def _no_password(path: str) -> str:
    raise PySparkValueError(f"The first line of {path} must be a password, in UTF-8.")


def generated_certificate(folder: str) -> tuple[str, str]:
    """The paths of a self-signed certificate and of its key, which are made once."""
    certificate, key = (os.path.join(folder, f"sql-server.{end}") for end in ("crt", "key"))
    if not os.path.exists(key):
        create_private_file(key, self_signed_pem())
    both = _read_private(key)
    Path(certificate).write_bytes(_CERTIFICATE_START + both.partition(_CERTIFICATE_START)[2])
    return certificate, key


class Access:
    """What a client must know and use. Of the password, only SCRAM's verifier is kept."""

    def __init__(self, password: str, certificate: str | None, key: str | None) -> None:
        self.verifier = ScramMechanism(MECHANISM).make_auth_info(password)
        self.tls: ssl.SSLContext | None = None
        # Ties the proof of the password to the certificate, so that no relay can sit between.
        self.binding: tuple[str, str] | None = None
        if certificate:
            self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            try:
                self.tls.load_cert_chain(certificate, key, password="")
            except OSError as error:
                raise PySparkValueError(
                    f"{certificate} and {key or 'its key'} must be a certificate and its "
                    f"unencrypted key, in PEM files: {error.strerror}"
                ) from None
            pem = Path(certificate).read_text("ascii", "ignore")
            # It is not defined for a signature that names no hash, such as Ed25519.
            if x509.load_pem_x509_certificate(pem.encode()).signature_hash_algorithm:
                self.binding = "tls-server-end-point", pem
