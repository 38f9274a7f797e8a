"""Accepts connections, gives each a thread, and watches over them all.

A connection's thread blocks, on its client or on its job. So whatever must interrupt it is done
from here: the time to authenticate, cancelling, and noticing that a client has gone.
"""

import contextlib
import hmac
import os
import select
import socket
import threading
import time
from dataclasses import dataclass, field
from typing import NoReturn

from ..actors.logs import Log
from ..sql import SparkSession
from .access import Access
from .connection import Connection
from .startup import CancelRequest, greet
from .wire import FatalError, HungUpError, SqlError, Wire

_MAX_UNAUTHENTICATED = 64
_TICK_S = 0.05
# Without POLLRDHUP, which only Linux has, POLLHUP tells that the peer has closed.
_HANG_UP = getattr(select, "POLLRDHUP", select.POLLHUP)


@dataclass(eq=False)
class _Peer:
    address: str
    # A second descriptor of the socket, since TLS takes over the first.
    handle: socket.socket
    deadline: float
    # A process id to clients, so it is positive, and then a secret.
    key: bytes = field(default_factory=lambda: b"\0" + os.urandom(7))
    connection: Connection | None = None

    def has_hung_up(self) -> bool:
        poll = select.poll()
        poll.register(self.handle, _HANG_UP)
        return bool(poll.poll(0))

    def drop(self) -> None:
        with contextlib.suppress(OSError):
            self.handle.shutdown(socket.SHUT_RDWR)


def listen(host: str, port: int) -> socket.socket:
    """A socket that is bound to an address of either family."""
    family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    return socket.create_server(address, family=family)


class Server:
    """Each connection gets a session of its own over the application of `spark`."""

    def __init__(
        self, spark: SparkSession, access: Access, log: Log, max_connections: int, login_s: float
    ) -> None:
        self._spark = spark
        self._access = access
        self._log = log
        self._max_connections = max_connections
        self._login_s = login_s
        self._lock = threading.Lock()
        # Both have the oldest first.
        self._strangers: list[_Peer] = []
        self._clients: list[_Peer] = []

    def serve(self, listener: socket.socket) -> NoReturn:
        """Serve until a signal's handler raises, or the application ends."""
        listener.settimeout(_TICK_S)
        while True:
            self._spark.sparkContext._session.check_running()
            try:
                self._admit(*listener.accept())
            except TimeoutError:
                pass
            except (OSError, RuntimeError) as error:  # Out of descriptors or of threads.
                self._log.warning("cannot accept a connection", reason=str(error))
                time.sleep(_TICK_S)
            self._watch()

    def _admit(self, connection: socket.socket, address: tuple[str, int]) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        peer = _Peer(address[0], connection.dup(), time.monotonic() + self._login_s)
        with self._lock:
            self._strangers.append(peer)
        threading.Thread(target=self._run, args=(peer, Wire(connection)), daemon=True).start()

    def _watch(self) -> None:
        now, strangers = time.monotonic(), self._strangers
        with self._lock:
            # The oldest goes first, so that idle strangers lock nobody out.
            while len(strangers) > _MAX_UNAUTHENTICATED or (
                strangers and strangers[0].deadline < now
            ):
                strangers.pop(0).drop()
            for peer in self._clients:
                if peer.connection and (work := peer.connection.work):
                    if peer.has_hung_up():
                        work.cancel("its client has gone")
                    work.enforce(now)

    def _run(self, peer: _Peer, wire: Wire) -> None:
        try:
            self._talk(peer, wire)
        except HungUpError:
            pass
        except SqlError as error:
            self._log.warning("connection refused", peer=peer.address, state=error.fields["C"])
            with contextlib.suppress(HungUpError):
                wire.send_error(FatalError(error.fields["C"], error.fields["M"]))
                wire.flush()
        finally:
            with self._lock:
                for peers in (self._strangers, self._clients):
                    if peer in peers:
                        peers.remove(peer)
            peer.handle.close()
            wire.socket.close()
            if peer.connection:
                peer.connection.close()

    def _talk(self, peer: _Peer, wire: Wire) -> None:
        greeting = greet(wire, self._access)
        if isinstance(greeting, CancelRequest):
            self._cancel(greeting.key)
            return
        with self._lock:
            if peer not in self._strangers:
                raise HungUpError
            if len(self._clients) >= self._max_connections:
                message = f"The server has its limit of {self._max_connections} connections."
                raise FatalError("53300", message)
            self._strangers.remove(peer)
            self._clients.append(peer)
        peer.connection = Connection(wire, self._spark.newSession(), peer.key, self._log)
        self._log.info("connected", peer=peer.address, user=greeting["user"])
        peer.connection.serve(greeting)

    def _cancel(self, key: bytes) -> None:
        with self._lock:
            for peer in self._clients:
                work = peer.connection and peer.connection.work
                if work and hmac.compare_digest(peer.key, key):
                    work.cancel("its client asked for that")
