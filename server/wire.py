"""The frames of version 3.0 of PostgreSQL's protocol, and the errors that travel in them."""

import socket
import struct
from collections.abc import Iterable
from typing import Any

from ..configs.units import KIB, MIB, format_size

MAX_MESSAGE_BYTES = 16 * MIB
# Until a client has proved the password.
MAX_STARTUP_BYTES = 10 * KIB
_CHUNK_BYTES = 64 * KIB

PROTOCOL_VIOLATION = "08P01"
NOT_SUPPORTED = "0A000"
BAD_VALUE = "22023"
BAD_ENCODING = "22021"
SYNTAX_ERROR = "42601"
LIMIT_EXCEEDED = "54000"
CANCELLED = "57014"


class SqlError(Exception):
    """An error for the client. `fields` are more parts of the message, by their letters."""

    severity = "ERROR"

    def __init__(self, state: str, message: str, **fields: str) -> None:
        super().__init__(message)
        self.fields = {"C": state, "M": message, **fields}


class FatalError(SqlError):
    """An error that ends the connection."""

    severity = "FATAL"


class HungUpError(Exception):
    """The client has gone. It is no OSError, which a statement may raise too."""


def string(text: str) -> bytes:
    """Text as the protocol writes it."""
    return text.replace("\0", "\\0").encode(errors="replace") + b"\0"


def counted(items: Iterable[bytes]) -> bytes:
    """Some items, after their number."""
    listed = list(items)
    return len(listed).to_bytes(2) + b"".join(listed)


def decoded(data: bytes) -> str:
    """The client's text."""
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise SqlError(BAD_ENCODING, f"The text is not UTF-8, at byte {error.start}.") from None


class Body:
    """Reads the fields of one message in turn."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._at = 0

    def take(self, size: int) -> bytes:
        """The next bytes."""
        if not 0 <= size <= len(self._data) - self._at:
            raise SqlError(PROTOCOL_VIOLATION, "The message ends before its fields do.")
        self._at += size
        return self._data[self._at - size : self._at]

    def rest(self) -> bytes:
        """All that is left."""
        return self.take(len(self._data) - self._at)

    def number(self, code: str) -> Any:
        """A number, by its code in `struct`."""
        return struct.unpack(f"!{code}", self.take(struct.calcsize(f"!{code}")))[0]

    def numbers(self, code: str) -> list[int]:
        """A count, and so many numbers."""
        return [self.number(code) for _ in range(self.number("H"))]

    def string(self) -> str:
        """Text that a zero ends."""
        return decoded(self.take(self._data.find(0, self._at) + 1 - self._at or -1)[:-1])

    def value(self) -> bytes | None:
        """A length and so many bytes, or a null."""
        size = self.number("i")
        return None if size == -1 else self.take(size)


class Wire:
    """A blocking socket. It never reads ahead, so no plain byte can pass for an encrypted one."""

    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self._output = bytearray()

    def read(self, size: int) -> bytes:
        """Exactly so many bytes. Memory is taken as they arrive, not as they are announced."""
        data = bytearray()
        while len(data) < size:
            try:
                piece = self.socket.recv(min(size - len(data), _CHUNK_BYTES))
            except OSError:
                raise HungUpError from None
            if not piece:
                raise HungUpError
            data += piece
        return bytes(data)

    def read_body(self, limit: int) -> Body:
        """A length and what follows it."""
        size = int.from_bytes(self.read(4)) - 4
        if not 0 <= size <= limit:
            message = f"A message of {size} bytes is invalid: the limit is {format_size(limit)}."
            raise FatalError(PROTOCOL_VIOLATION, message)
        return Body(self.read(size))

    def write(self, data: bytes | memoryview) -> None:
        """Queue bytes. This waits for the client when enough are queued."""
        self._output += data
        if len(self._output) >= _CHUNK_BYTES:
            self.flush()

    def send(self, kind: bytes, body: bytes = b"") -> None:
        """Queue a message."""
        self.write(kind + (len(body) + 4).to_bytes(4) + body)

    def send_error(self, error: SqlError) -> None:
        """Queue an ErrorResponse."""
        self._report(b"E", error.severity, error.fields)

    def send_warning(self, state: str, message: str) -> None:
        """Queue a NoticeResponse."""
        self._report(b"N", "WARNING", {"C": state, "M": message})

    def _report(self, kind: bytes, severity: str, fields: dict[str, str]) -> None:
        every = {"S": severity, "V": severity, **fields}
        self.send(kind, b"".join(string(key + text) for key, text in every.items()) + b"\0")

    def flush(self) -> None:
        """Send what is queued."""
        output, self._output = self._output, bytearray()
        try:
            self.socket.sendall(output)
        except OSError:
            raise HungUpError from None
