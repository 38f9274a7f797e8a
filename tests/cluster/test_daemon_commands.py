"""minispark-master and minispark-worker, as users start them."""

import os
import pty
import signal
import socket
import stat
import sys
from pathlib import Path

import pytest

from minispark.rpc.credential import create_credential

SUM = "print(sc.parallelize(range(100), 4).map(lambda n: (n % 2, n)).reduceByKey(max).count())"


def refusal(command):
    assert command.wait() != 0
    assert "Traceback" not in command.err
    return command.err.splitlines()[-1]


def test_three_commands_with_no_options_run_a_job(shell):
    master = shell.master()
    worker = shell.worker(master)
    job = shell.submit(master.url, SUM)
    assert (job.output(), job.err) == (["2"], "")
    assert master.url.startswith("spark://127.0.0.1:")
    assert master.logged("application ended").keys() >= {"timestamp", "level", "role"}
    credential = Path.home() / ".minispark/credential"
    assert stat.S_IMODE(credential.stat().st_mode) == 0o600
    assert stat.S_IMODE(credential.parent.stat().st_mode) == 0o700
    worker.process.send_signal(signal.SIGINT)
    master.process.terminate()
    assert (worker.output(), master.output(), shell.leftovers()) == ([], [], [])


def test_logs_are_for_people_on_a_terminal(shell):
    screen, terminal = pty.openpty()
    shell.start("minispark-master", "--port=0", stderr=terminal)
    os.close(terminal)
    with open(screen, errors="replace") as lines:
        line = lines.readline()
    assert "listening" in line
    assert "spark://127.0.0.1:" in line
    assert "{" not in line


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("master --port 70000", "'70000' is not"),
        ("master --worker-timeout soon", "'soon' is not"),
        ("master --port 0 --credential file/credential", "Cannot create the credential"),
        ("worker", "required"),
        ("worker local[2]", "A worker joins spark://host:port"),
        ("worker 127.0.0.1:{port}", "spark://host:port"),
        ("worker spark://127.0.0.1:{port} --cores 0", "'0' is not"),
        ("worker spark://127.0.0.1:{port} --cores 4000000000", "'4000000000' is not"),
        ("worker spark://127.0.0.1:{port} --memory lots", "'lots' is not"),
        ("worker spark://127.0.0.1:{port} --work-dir file/work", "(--work-dir)"),
        ("worker spark://127.0.0.1:{port} --log-dir file/logs", "(--log-dir)"),
    ],
)
def test_a_bad_option_is_named(shell, command, cause):
    (shell.folder / "file").touch()
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        role, *arguments = command.format(port=reserved.getsockname()[1]).split()
        assert cause in refusal(shell.start(f"minispark-{role}", *arguments))


def test_a_port_in_use_is_named(shell):
    master = shell.master()
    cause = f"cannot listen on 127.0.0.1:{master.port}: Address already in use"
    assert cause in refusal(shell.start("minispark-master", "--port", master.port))
    assert cause in refusal(shell.start("minispark-worker", master.url, "--port", master.port))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: None, "different credentials"),
        (Path.unlink, "Copy it here"),
        (lambda path: path.chmod(0o644), "chmod 600"),
        (lambda path: path.write_text("hello"), "not a credential file"),
        (lambda path: os.truncate(path, 200), "cut short"),
    ],
    ids=["another", "missing", "readable by others", "not one", "truncated"],
)
def test_a_wrong_credential_is_named(shell, spoil, cause):
    master, path = shell.master(), shell.folder / "other"
    create_credential(str(path))
    spoil(path)
    worker = shell.start("minispark-worker", master.url, "--credential", path)
    job = shell.submit(master.url, SUM, "--conf", f"spark.authenticate.secret.file={path}")
    assert cause in refusal(worker)
    assert job.wait() == 1
    assert cause in job.err
    assert not master.events("worker registered")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("VERSIONS = 'minispark 0.0 on Python 3.9'", "minispark 0.0 on Python 3.9"),
        ("PROTOCOL_VERSION = 99", "99"),
    ],
)
def test_another_version_is_named_on_both_sides(shell, change, cause):
    master = shell.master()
    other_release = (
        f"from minispark.rpc import handshake; handshake.{change}\n"
        "from minispark.cli.worker import main; main()"
    )
    worker = shell.start(Path(sys.executable).name, "-c", other_release, master.url)
    assert cause in refusal(worker)
    assert cause in master.logged("connection refused")["reason"]


def test_a_worker_may_start_before_the_first_master(shell):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        worker = shell.start("minispark-worker", f"spark://127.0.0.1:{port}", "--cores=1")
        worker.logged("waiting for the master")
    master = shell.master(port=port)
    worker.logged("registered")
    assert shell.submit(master.url, SUM).output() == ["2"]


@pytest.mark.slow
def test_a_job_without_a_master_says_where_it_looked(shell):
    create_credential(str(Path.home() / ".minispark/credential"))
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"spark://127.0.0.1:{reserved.getsockname()[1]}"
        job = shell.submit(url, SUM)
        assert job.wait() == 1
    assert f"Cannot join the master at {url}: Connection refused" in job.err


def test_what_tasks_print_is_kept_in_the_log_dir(shell):
    master = shell.master()
    shell.worker(master, "--log-dir", "logs")
    assert shell.submit(master.url, "sc.parallelize(['hello'], 1).foreach(print)").output() == []
    assert [log.read_text() for log in (shell.folder / "logs").iterdir()] == ["hello\n"]


def test_f62_no_secret_shows_in_ps_or_logs(shell):
    master = shell.master()
    worker = shell.worker(master, "--log-dir", "logs")
    (shell.folder / "job.conf").write_text("spark.db.password hunter2\n")
    script = f"{SUM}\nprint(sc.getConf().toDebugString())\nprint('up')\ninput()"
    job = shell.submit(master.url, script, "--properties-file=job.conf", "-c=spark.log.level=ALL")
    job.printed("up\n")
    processes = shell.processes()
    assert len(processes) >= 6
    shown = [f"{process.cmdline()} {process.environ()}" for process in processes]
    job.go_on()
    assert "spark.db.password=*********(redacted)" in job.output()
    shown += [job.out, job.err, master.err, worker.err]
    shown += [log.read_text() for log in (shell.folder / "logs").iterdir()]
    secret = (Path.home() / ".minispark/credential").read_text().splitlines()[1].split()[1]
    for hidden in ("hunter2", secret, repr(bytes.fromhex(secret))[2:-1]):
        assert hidden not in "".join(shown)
