"""The certificate with which pages may leave the machine."""

import os
import ssl
from pathlib import Path
from typing import NamedTuple

from cryptography import x509


class Certificate(NamedTuple):
    context: ssl.SSLContext
    # The host names that it is for, which may have wildcards.
    names: tuple[str, ...]


def load_certificate(path: str) -> Certificate:
    """Read a PEM file that holds a certificate chain and its key, or raise OSError."""
    path = os.path.expanduser(path)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        # Without a password here, OpenSSL would ask the terminal for that of a locked key.
        context.load_cert_chain(path, password="")
    except OSError as error:
        raise OSError(
            f"{path} is not a PEM file with a certificate and its unlocked key: {error.strerror}"
        ) from None
    names = (
        name.lower()
        for extension in x509.load_pem_x509_certificate(Path(path).read_bytes()).extensions
        if isinstance(extension.value, x509.SubjectAlternativeName)
        for name in extension.value.get_values_for_type(x509.DNSName)
    )
    return Certificate(context, tuple(names))
