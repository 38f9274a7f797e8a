"""Who may connect, and how."""

import contextlib
import os
import stat
import subprocess

import psutil
import psycopg
import pytest
from server_support import SLOW_QUERY, running_server
from support import COMMANDS, wait_for


def test_f56_the_server_is_on_loopback_and_needs_its_password(server):
    listening = psutil.Process(server.process.pid).net_connections()
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        server.connect(password="a guess")


def test_f62_the_generated_password_is_only_in_its_private_file(server):
    assert stat.S_IMODE((server.folder / ".minispark/sql-password").stat().st_mode) == 0o600
    process = psutil.Process(server.process.pid)
    assert len(server.password) == 32
    assert server.password not in f"{server.log()} {process.cmdline()} {process.environ()}"


def test_f56_idle_strangers_lock_nobody_out(server):
    with contextlib.ExitStack() as sockets:
        strangers = [sockets.enter_context(server.socket()) for _ in range(70)]
        server.connect().close()
        assert strangers[0].recv(1) == b""


@pytest.mark.parametrize(
    ("text", "mode", "complaint"), [("secret", 0o644, "chmod 600"), ("\n", 0o600, "first line")]
)
def test_a_password_file_that_is_open_or_empty_is_refused(tmp_path, text, mode, complaint):
    (tmp_path / "password").write_text(text)
    os.chmod(tmp_path / "password", mode)
    command = [COMMANDS / "minispark-sql-server", "--port", "0", "--password-file", "password"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert run.returncode == 1
    assert complaint in run.stderr


@pytest.mark.slow
def test_f56_beyond_loopback_only_tls_is_served_and_the_limits_hold(tmp_path):
    options = "--host", "0.0.0.0", "--max-connections", "1", "--login-timeout", "3s"
    with running_server(tmp_path, *options) as server, server.socket() as silent:
        with pytest.raises(psycopg.OperationalError, match="needs TLS"):
            server.connect(sslmode="disable")
        checked = {"sslmode": "verify-ca", "sslrootcert": server.certificate}
        with server.connect(channel_binding="require", **checked) as connection:
            assert connection.execute("SELECT sum(id) FROM range(5)").fetchone() == (10,)
            with pytest.raises(psycopg.OperationalError, match="limit of 1 connections"):
                server.connect(sslmode="require")

        def connects():
            with contextlib.suppress(psycopg.OperationalError):
                server.connect(sslmode="require", channel_binding="disable").close()
                return True

        wait_for(connects)
        assert silent.recv(1) == b""
        assert "PRIVATE" not in (tmp_path / ".minispark/sql-server.crt").read_text()


@pytest.mark.slow
def test_sigterm_ends_a_busy_server_and_all_its_processes(tmp_path):
    with contextlib.ExitStack() as connections:
        with running_server(tmp_path) as server:
            *busy, idle = (
                connections.enter_context(contextlib.closing(server.connect())) for _ in range(3)
            )
            for connection in busy:
                connection.pgconn.send_query(SLOW_QUERY.encode())
            assert idle.execute("SELECT count(*) FROM pg_class").fetchone() == (0,)
            assert idle.execute("SELECT count(*) FROM range(7)").fetchone() == (7,)
            children = psutil.Process(server.process.pid).children(recursive=True)
        with pytest.raises(psycopg.OperationalError):
            idle.execute("SELECT 1")
    assert psutil.wait_procs(children, 30)[1] == []
    assert "Traceback" not in server.log()
