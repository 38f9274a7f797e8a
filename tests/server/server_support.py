"""A SQL server that a test starts, and a client that speaks the protocol by hand."""

import contextlib
import json
import os
import socket
import struct
import subprocess

import psycopg
from support import COMMANDS, wait_for

SLOW_QUERY = "SELECT max(hash(a.id, b.id)) FROM range(100000000) a, range(1000000) b"


class RunningServer:
    def __init__(self, process, folder, listening):
        self.process = process
        self.folder = folder
        self.port = listening["port"]
        self.certificate = listening["certificate"]
        with open(listening["password_file"]) as file:
            self.password = file.readline().strip()

    def connect(self, **options):
        defaults = {"user": "ada", "dbname": "default", "password": self.password}
        options = {**defaults, "autocommit": True, "gssencmode": "disable", **options}
        return psycopg.connect(host="127.0.0.1", port=self.port, **options)

    def socket(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=60)

    def log(self):
        return (self.folder / "log").read_text()


@contextlib.contextmanager
def running_server(folder, *options):
    def listening():
        text = (folder / "log").read_text()
        assert process.poll() is None, text
        lines = [line for line in text.splitlines(keepends=True) if '"listening"' in line]
        return lines and lines[0].endswith("\n") and json.loads(lines[0])

    with open(folder / "log", "w") as log:
        process = subprocess.Popen(
            [COMMANDS / "minispark-sql-server", "--port", "0", *options],
            cwd=folder,
            env={**os.environ, "HOME": str(folder), "TZ": "UTC"},
            stdout=log,
            stderr=log,
        )
    try:
        yield RunningServer(process, folder, wait_for(listening, 90))
    finally:
        process.terminate()
        assert process.wait(60) == 0, (folder / "log").read_text()


class Raw:
    """Takes over a connection that libpq has authenticated."""

    def __init__(self, connection):
        self.socket = socket.socket(fileno=os.dup(connection.fileno()))
        self.socket.settimeout(60)
        self._file = self.socket.makefile("rb")

    def close(self):
        self._file.close()
        self.socket.close()

    def send(self, kind, *fields):
        body = b"".join(f"{f}\0".encode() if isinstance(f, str) else f for f in fields)
        self.socket.sendall(kind.encode() + struct.pack("!i", len(body) + 4) + body)

    def parse(self, text, name=""):
        self.send("P", name, text, bytes(2))

    def bind(self, *values, portal="", statement=""):
        given = [struct.pack("!i", len(value)) + value for value in values]
        self.send("B", portal, statement, struct.pack("!hh", 0, len(values)), *given, bytes(2))

    def execute(self, limit=0, portal=""):
        self.send("E", portal, struct.pack("!i", limit))

    def receive(self):
        kind, size = struct.unpack("!ci", self._file.read(5))
        return kind.decode(), self._file.read(size - 4)

    def sync(self):
        """The kinds of the answers up to ReadyForQuery, and their bodies."""
        self.send("S")
        answers = [self.receive()]
        while answers[-1][0] != "Z":
            answers.append(self.receive())
        return "".join(kind for kind, _ in answers), [body for _, body in answers]
