"""Blocking connections, for tasks and for threads that move bulk data."""

import socket
import threading
import time
from collections import OrderedDict, deque
from contextlib import suppress
from typing import TypeVar

from ..errors import ProtocolError
from .credential import Credential, tls_context
from .frames import FrameDecoder, frame
from .handshake import client_handshake
from .places import Address

T = TypeVar("T")

_READ_BYTES = 256 << 10
_MAX_IDLE_CHANNELS = 32


class Channel:
    """Messages over a blocking socket."""

    def __init__(self, sock: socket.socket) -> None:
        self._socket = sock
        self._decoder = FrameDecoder()
        self._inbox: deque[object] = deque()
        self._lock = threading.RLock()

    @classmethod
    def connect(cls, address: Address, credential: Credential, timeout_s: float) -> "Channel":
        """Connect and authenticate. `timeout_s` bounds each later wait too."""
        sock = socket.create_connection((address.host, address.port), min(timeout_s, 1e6))
        try:
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            handshake = client_handshake(credential, sock.getpeername()[0])
            step = next(handshake)
            with suppress(StopIteration):
                while True:
                    sock.sendall(step.send)
                    if step.start_tls:
                        sock = tls_context(credential, server=False).wrap_socket(sock)
                    step = handshake.send(_read_exactly(sock, step.expect))
        except BaseException:
            sock.close()
            raise
        return cls(sock)

    def send(self, msg: object) -> None:
        """Send one message."""
        with self._lock:
            self._socket.sendall(frame(msg))

    def receive(self) -> object:
        """Wait for the next message."""
        while not self._inbox:
            self._inbox.extend(self._decoder.feed(_read(self._socket, _READ_BYTES)))
        return self._inbox.popleft()

    def call(self, request: object, reply_type: type[T]) -> T:
        """Send a request and wait for its reply."""
        with self._lock:
            self.send(request)
            reply = self.receive()
        if not isinstance(reply, reply_type):
            raise ProtocolError(f"expected {reply_type.__name__}, got {type(reply).__name__}")
        return reply

    def close(self) -> None:
        """Close the socket, and wake a thread that waits on it."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()


class ChannelPool:
    """Makes requests that are safe to repeat, over a bounded set of reused connections."""

    def __init__(
        self, credential: Credential, timeout_s: float, retries: int, retry_wait_s: float
    ) -> None:
        self._credential = credential
        self._timeout_s = timeout_s
        self._retries = retries
        self._retry_wait_s = retry_wait_s
        self._idle: OrderedDict[Address, Channel] = OrderedDict()
        self._lock = threading.Lock()

    def connect(self, address: Address) -> Channel:
        """A connection for the caller alone, who closes it or gives it back."""
        with self._lock:
            channel = self._idle.pop(address, None)
        return channel or Channel.connect(address, self._credential, self._timeout_s)

    def give_back(self, address: Address, channel: Channel) -> None:
        """Keep a healthy connection for later."""
        with self._lock:
            surplus = self._idle.pop(address, None)
            self._idle[address] = channel
            if len(self._idle) > _MAX_IDLE_CHANNELS:
                _, surplus = self._idle.popitem(last=False)
        if surplus:
            surplus.close()

    def call(self, address: Address, request: object, reply_type: type[T]) -> T:
        """One request, tried again if its connection breaks. A timeout is final."""
        for _ in range(self._retries):
            try:
                return self._call_once(address, request, reply_type)
            except TimeoutError:
                raise
            except OSError:  # Under TLS, a broken connection is not a ConnectionError.
                time.sleep(self._retry_wait_s)
        return self._call_once(address, request, reply_type)

    def close(self) -> None:
        """Close the idle connections."""
        with self._lock:
            while self._idle:
                self._idle.popitem()[1].close()

    def _call_once(self, address: Address, request: object, reply_type: type[T]) -> T:
        channel = self.connect(address)
        try:
            reply = channel.call(request, reply_type)
        except BaseException:
            channel.close()
            raise
        self.give_back(address, channel)
        return reply


def _read(sock: socket.socket, at_most: int) -> bytes:
    data = sock.recv(at_most)
    if not data:
        raise ConnectionResetError("the other side closed the connection")
    return data


def _read_exactly(sock: socket.socket, count: int) -> bytes:
    data = b""
    while len(data) < count:
        data += _read(sock, count - len(data))
    return data
