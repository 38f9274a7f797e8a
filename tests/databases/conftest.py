"""A private PostgreSQL server, and a SQLite file, behind one small interface."""

import contextlib
import glob
import os
import pwd
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import wait_for

PASSWORD = "s3cr'et\\ p@ss"


class Postgres:
    def __init__(self, programs, port):
        self.port = port
        self.url = f"jdbc:postgresql://127.0.0.1:{port}/postgres"
        self.properties = {"user": "owner", "password": PASSWORD}
        self._psql = [programs / "psql", f"host=127.0.0.1 port={port} user=owner dbname=postgres"]

    def run(self, script):
        """The lines that a script prints."""
        done = subprocess.run(
            [*self._psql, "-qAtX", "-v", "ON_ERROR_STOP=1"],
            input=script,
            env={"PGPASSWORD": PASSWORD, "PGCLIENTENCODING": "UTF8"},
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()


class Sqlite:
    def __init__(self, path):
        self.path = path
        self.url = f"jdbc:sqlite:{path}"
        self.properties = {}

    def run(self, script):
        with contextlib.closing(sqlite3.connect(self.path)) as connection:
            if not script.startswith("SELECT"):
                connection.executescript(script)
                return []
            rows = connection.execute(script).fetchall()
        return ["|".join("" if value is None else str(value) for value in row) for row in rows]


@pytest.fixture(scope="session")
def postgres_server():
    found = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default="")
    if not found:
        pytest.skip("PostgreSQL is not installed")
    programs = Path(found).resolve().parent
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    # Not under pytest's folder, which another user cannot enter.
    with tempfile.TemporaryDirectory(prefix="minispark-postgres-", dir="/tmp") as folder:
        Path(folder, "password").write_text(PASSWORD)
        owner = {"cwd": folder, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:  # The server refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            owner |= {"user": nobody.pw_uid, "group": nobody.pw_gid}
        setup = "--no-sync -U owner --pwfile password -A md5 -E UTF8 --locale C data"
        subprocess.run([programs / "initdb", *setup.split()], check=True, **owner)
        serving = ["-D", "data", "-F", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        with subprocess.Popen(
            [programs / "postgres", *serving], stderr=subprocess.DEVNULL, **owner
        ) as server:
            try:
                ready = [programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port)]
                wait_for(lambda: subprocess.run(ready).returncode == 0, 60)
                yield Postgres(programs, port)
            finally:
                server.send_signal(3)  # SIGQUIT does not wait for clients.


@pytest.fixture
def postgres(postgres_server):
    postgres_server.run("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return postgres_server


@pytest.fixture
def sqlite(tmp_path):
    return Sqlite(tmp_path / "a 100% file.db")


@pytest.fixture(params=["postgres", "sqlite"])
def database(request):
    return request.getfixturevalue(request.param)
