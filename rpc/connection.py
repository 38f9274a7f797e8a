"""Connections and listeners on an event loop."""

import asyncio
import os
import socket
import ssl
import weakref
from collections.abc import Callable
from contextlib import suppress

from ..errors import HandshakeError, ProtocolError
from .credential import Credential, tls_context
from .frames import MAX_FRAME_BYTES, FrameDecoder, frame
from .handshake import OTHER_CREDENTIAL, Handshake, client_handshake, server_handshake
from .places import Address

HANDSHAKE_TIMEOUT_S = 10.0
MAX_UNAUTHENTICATED = 256
MAX_UNSENT_BYTES = 2 * MAX_FRAME_BYTES
_READ_BYTES = 1 << 20
_HANDSHAKE_TICKS = 20

_connections: "weakref.WeakSet[Connection]" = weakref.WeakSet()


class Connection:
    """An authenticated, ordered stream of messages in both directions."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        self.transport = writer.transport
        # Seconds without a message, counted by whoever watches this peer.
        self.silent_s = 0.0
        # Whether it ended because the peer sent something that is not a message.
        self.garbled = False
        self._socket = writer.get_extra_info("socket")
        peer = writer.get_extra_info("peername")
        self.peer_name = str(Address(*peer[:2])) if isinstance(peer, tuple) else "unknown"
        _connections.add(self)

    @classmethod
    async def over(cls, sock: socket.socket) -> "Connection":
        """Wrap one end of a socket pair, which needs no authentication."""
        return cls(*await asyncio.open_unix_connection(sock=sock, limit=_READ_BYTES))

    @classmethod
    async def open(
        cls, address: Address, credential: Credential, timeout_s: float, *, busy_s: float = 0.0
    ) -> "Connection":
        """Connect and authenticate. A peer whose machine answers has `busy_s` more to do so."""
        async with asyncio.timeout(timeout_s):
            connection = cls(*await open_streams(address))
        async with asyncio.timeout(timeout_s + busy_s):
            await connection.authenticate(credential, server=False)
        return connection

    @property
    def local_host(self) -> str:
        """This end's address: the one by which the other side can reach this machine."""
        return str(self._writer.get_extra_info("sockname")[0])

    @property
    def peer_host(self) -> str:
        """The other end's address."""
        peer = self._writer.get_extra_info("peername")
        if not peer:
            raise ConnectionResetError("the other side has gone")
        return str(peer[0])

    @property
    def closed(self) -> bool:
        """Whether sending has become pointless."""
        return self.transport.is_closing()

    def send(self, msg: object) -> None:
        """Queue a message. A peer that has stopped reading is cut off, not buffered for."""
        self.send_frame(frame(msg))

    def send_frame(self, data: bytes) -> None:
        """`send` for a message that is encoded already, since it goes to many peers."""
        if not self.closed:
            self.transport.write(data)
            if self.transport.get_write_buffer_size() > MAX_UNSENT_BYTES:
                self.abort()

    async def read(self, deliver: Callable[[object], None]) -> str:
        """Hand over each message until the connection ends, and say why it did."""
        decoder = FrameDecoder()
        try:
            while data := await self._reader.read(_READ_BYTES):
                self.silent_s = 0.0
                for msg in decoder.feed(data):
                    deliver(msg)
            decoder.finish()
        except OSError as error:
            self.garbled = isinstance(error, ProtocolError)
            return str(error) or type(error).__name__
        finally:
            self.abort()
        return "the connection closed"

    def abort(self) -> None:
        """Drop the connection at once. A graceful close would wait on a peer that is stuck."""
        if not self.closed:
            self.transport.abort()

    def give_up_after(self, timeout_s: float) -> None:
        """Let the kernel notice a dead machine or a cut link; a busy peer still acknowledges."""
        seconds = int(min(max(timeout_s, 1), 30_000))
        options = {
            "TCP_KEEPIDLE": max(seconds // 2, 1),
            "TCP_KEEPALIVE": max(seconds // 2, 1),  # macOS's name for the line above.
            "TCP_KEEPINTVL": max(seconds // 8, 1),
            "TCP_KEEPCNT": 4,
            "TCP_USER_TIMEOUT": seconds * 1000,
        }
        with suppress(OSError):
            if not self._writer.transport.is_closing() and (sock := self._socket):
                sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
                for name, value in options.items():
                    if hasattr(socket, name):
                        sock.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)

    def disown(self) -> None:
        """In a forked child: let go of the socket, and leave its number taken."""
        if self._socket and not self._writer.transport.is_closing():
            with suppress(OSError), open(os.devnull, "rb") as nothing:
                os.dup2(nothing.fileno(), self._socket.fileno(), inheritable=False)

    async def authenticate(self, credential: Credential, *, server: bool) -> None:
        """Run one side of the handshake, and close the connection if it fails."""
        try:
            start = server_handshake if server else client_handshake
            await self._follow(start(credential, self.peer_host), credential, server)
        except BaseException as error:
            self.abort()
            if isinstance(error, ssl.SSLCertVerificationError):
                raise HandshakeError(OTHER_CREDENTIAL) from None
            if isinstance(error, asyncio.IncompleteReadError):
                raise ProtocolError("the other side left during the handshake") from None
            raise

    async def _follow(self, handshake: Handshake, credential: Credential, server: bool) -> None:
        step = next(handshake)
        while True:
            if self.closed:
                raise ConnectionResetError("the other side left during the handshake")
            self.transport.write(step.send)
            if step.start_tls:
                await self._start_tls(tls_context(credential, server=server), server)
            received = await self._reader.readexactly(step.expect)
            if not step.expect:
                await asyncio.sleep(0)  # Lets a refusal leave before the connection is dropped.
            try:
                step = handshake.send(received)
            except StopIteration:
                return

    async def _start_tls(self, context: ssl.SSLContext, server: bool) -> None:
        protocol = self.transport.get_protocol()
        secure = await asyncio.get_running_loop().start_tls(
            self.transport,
            protocol,
            context,
            server_side=server,
            ssl_handshake_timeout=1e6,  # The caller keeps the deadline.
        )
        if secure is None:
            raise ConnectionResetError("the other side left during the handshake")
        self.transport = secure


def _disown_all() -> None:
    for connection in list(_connections):
        connection.disown()


# A connection is a lease, which a script's `multiprocessing` children must not keep alive.
os.register_at_fork(after_in_child=_disown_all)


class _StreamProtocol(asyncio.StreamReaderProtocol):
    def eof_received(self) -> bool:
        super().eof_received()
        return False  # Nothing uses a half-open connection, and TLS has none.


async def open_streams(address: Address) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    """A plain TCP connection. Every failure is an OSError."""
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(_READ_BYTES)
    try:
        transport, protocol = await loop.create_connection(
            lambda: _StreamProtocol(reader), address.host, address.port
        )
    except (ValueError, OverflowError):
        raise OSError(f"{address} is not a valid address") from None
    return reader, asyncio.StreamWriter(transport, protocol, reader, loop)


class Listener:
    """Accepts connections, and passes on only those that authenticate."""

    def __init__(
        self,
        credential: Credential,
        accepted: Callable[[Connection], None],
        refused: Callable[[str, str], None],
    ) -> None:
        self._credential = credential
        self._accepted = accepted
        self._refused = refused
        self._strangers: dict[Connection, None] = {}
        self._server: asyncio.Server | None = None

    async def bind(self, host: str, port: int = 0) -> Address:
        """Start listening, and return the address that was bound."""
        # One socket: a name with two addresses would get a different free port on each.
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            sock = socket.create_server((host, port), family=family)
        except (OSError, TypeError) as error:
            why = (getattr(error, "strerror", None) or str(error)).partition(" (while")[0]
            raise OSError(f"cannot listen on {Address(host, port)}: {why}") from None
        self._server = await asyncio.get_running_loop().create_server(
            lambda: _StreamProtocol(asyncio.StreamReader(_READ_BYTES), self._greet),
            sock=sock,
            backlog=1024,
        )
        return Address(host, self._server.sockets[0].getsockname()[1])

    def close(self) -> None:
        """Stop accepting. Connections that were passed on stay open."""
        if self._server:
            self._server.close()
        for stranger in list(self._strangers):
            stranger.abort()

    async def _greet(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = Connection(reader, writer)
        peer = connection.peer_name
        if len(self._strangers) >= MAX_UNAUTHENTICATED:
            # The oldest goes, so that idle strangers cannot lock out a real peer.
            oldest = next(iter(self._strangers))
            del self._strangers[oldest]
            oldest.abort()
        self._strangers[connection] = None
        try:
            async with asyncio.timeout(None) as deadline:
                countdown = asyncio.create_task(_count_down(deadline))
                try:
                    await connection.authenticate(self._credential, server=True)
                finally:
                    countdown.cancel()
        except OSError as error:
            self._refused(peer, str(error) or "it did not finish the handshake in time")
        else:
            self._accepted(connection)
        finally:
            self._strangers.pop(connection, None)


async def _count_down(deadline: asyncio.Timeout) -> None:
    # In steps, so that time in which this loop stood still is not held against the peer.
    for _ in range(_HANDSHAKE_TICKS):
        await asyncio.sleep(HANDSHAKE_TIMEOUT_S / _HANDSHAKE_TICKS)
    deadline.reschedule(0)
