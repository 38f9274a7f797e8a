"""A cluster's shared secret, and the certificate for traffic that leaves the machine."""

import contextlib
import functools
import os
import re
from typing import TYPE_CHECKING

from ..errors import ClusterError
from .codec import message

if TYPE_CHECKING:
    import ssl

PATH_VARIABLE = "MINISPARK_CREDENTIAL"
_FORMAT_VERSION = 1
_MAX_FILE_BYTES = 64 << 10
# OpenSSL skips text above the PEM blocks, so one file serves both purposes.
_HEADER = re.compile(rb"minispark credential (\d+)\r?\nsecret ([0-9a-f]{64})\r?\n")


@message
class Credential:
    """The secret, and the file that holds the certificate. Without one, only loopback works."""

    secret: bytes
    path: str | None = None

    def __repr__(self) -> str:
        return f"Credential(path={self.path!r})"


def temporary_credential() -> Credential:
    """A secret for processes that all run on this machine."""
    return Credential(os.urandom(32))


def credential_path(given: str | None) -> str:
    """The file that was asked for, or the default one."""
    path = given or os.environ.get(PATH_VARIABLE) or "~/.minispark/credential"
    return os.path.abspath(os.path.expanduser(path))


def load_credential(path: str) -> Credential:
    """Read a credential file, which nobody but its owner may be able to read."""
    try:
        with open(path, "rb") as file:
            mode = os.fstat(file.fileno()).st_mode
            text = file.read(_MAX_FILE_BYTES)
    except OSError as error:
        raise ClusterError(
            f"Cannot read the cluster's credential at {path}: {error.strerror}. The master "
            f"creates this file when it first starts. Copy it here, or set {PATH_VARIABLE}."
        ) from None
    header = _HEADER.match(text)
    if header is None or int(header[1]) != _FORMAT_VERSION:
        raise ClusterError(f"{path} is not a credential file that this minispark can read.")
    if b"-----END CERTIFICATE-----" not in text:
        raise ClusterError(f"The credential at {path} is cut short. Copy the whole file.")
    if mode & 0o077:
        raise ClusterError(f"Other users can open the credential. Run: chmod 600 {path}")
    return Credential(bytes.fromhex(header[2].decode()), path)


def create_credential(path: str) -> None:
    """Write a new credential file, unless another process has just done so."""
    header = f"minispark credential {_FORMAT_VERSION}\nsecret {os.urandom(32).hex()}\n"
    try:
        create_private_file(path, header.encode() + self_signed_pem())
    except OSError as error:
        raise ClusterError(f"Cannot create the credential at {path}: {error.strerror}.") from None


def create_private_file(path: str, content: bytes) -> None:
    """Write a whole file that only its owner can open, unless there is one."""
    import tempfile

    folder = os.path.dirname(path)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=folder) as draft:
        draft.write(content)
        draft.flush()
        with contextlib.suppress(FileExistsError):
            os.link(draft.name, path)


def self_signed_pem() -> bytes:
    """A new private key, and then its certificate."""
    import datetime

    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "minispark")])
    certificate = x509.CertificateBuilder(
        issuer_name=name,
        subject_name=name,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        # The certificate is pinned, so dates would only add a way for a wrong clock to hurt.
        not_valid_before=datetime.datetime(2000, 1, 1),
        not_valid_after=datetime.datetime(9999, 1, 1),
    ).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return private + certificate.public_bytes(pem)


@functools.cache
def tls_context(credential: Credential, *, server: bool) -> "ssl.SSLContext":
    """Each side presents the cluster's certificate and trusts no other."""
    import ssl

    assert credential.path is not None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER if server else ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    context.check_hostname = False
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_cert_chain(credential.path)
    context.load_verify_locations(credential.path)
    return context
