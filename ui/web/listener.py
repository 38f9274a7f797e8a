"""A port and a token. The web server is not even imported until somebody connects."""

import errno
import os
import select
import socket
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from ...rpc.handshake import is_loopback
from ...rpc.places import WILDCARD_HOSTS, Address

if TYPE_CHECKING:
    from .tls import Certificate
    from .views import Site

_LAST_PORT = 65535
_STOP_TIMEOUT_S = 2.0


class Listener:
    """Serves a site from a thread of its own. Raises OSError if it cannot, or may not, listen."""

    def __init__(
        self,
        make_site: "Callable[[], Site]",
        host: str,
        port: int,
        *,
        retries: int = 0,
        certificate: str | None = None,
    ) -> None:
        self._certificate: Certificate | None = None
        if certificate:
            from .tls import load_certificate

            self._certificate = load_certificate(certificate)
        self._socket = _bind(host, port, retries)
        bound, port = self._socket.getsockname()[:2]
        if not certificate and not is_loopback(bound):
            self._socket.close()
            raise OSError(
                f"{host!r} is not loopback, so the pages need a certificate for TLS. Give a PEM "
                "file with a certificate and its key, or stay on loopback and use an SSH tunnel"
            )
        self._host = socket.gethostname() if host in WILDCARD_HOSTS else host
        self._token = os.urandom(16).hex()
        # This one is no secret.
        self.address = f"{'https' if certificate else 'http'}://{Address(self._host, port)}"
        self.url = f"{self.address}/?token={self._token}"
        self._stop_sender, self._stop_receiver = socket.socketpair()
        self._thread = threading.Thread(
            target=self._run, args=(make_site,), name="minispark-web", daemon=True
        )
        self._thread.start()

    def stop(self) -> None:
        """Close the port and its connections. It may be called twice."""
        with self._stop_sender as sender:
            if sender.fileno() >= 0 and self._thread.is_alive():
                sender.send(b"\0")
        self._thread.join(_STOP_TIMEOUT_S)

    def _run(self, make_site: "Callable[[], Site]") -> None:
        with self._socket, self._stop_receiver:
            poll = select.poll()
            poll.register(self._socket, select.POLLIN)
            poll.register(self._stop_receiver, select.POLLIN)
            if self._stop_receiver.fileno() in dict(poll.poll()):
                return
            from .guard import Guard
            from .server import serve

            guard = Guard(self._token, self._host, self._certificate)
            serve(make_site(), guard, self._socket, self._stop_receiver)


def _bind(host: str, port: int, retries: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    last = min(port + retries, _LAST_PORT) if port else 0
    for candidate in range(port, last + 1):
        try:
            return socket.create_server((host, candidate), family=family)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
    taken = f"port {port} is" if last == port else f"ports {port} to {last} are"
    raise OSError(errno.EADDRINUSE, f"{taken} in use on {host}")
