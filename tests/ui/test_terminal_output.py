"""What a job shows on a terminal, and what it does not show in a pipe."""

import contextlib
import os
import pty
import re
import socket
import subprocess
import termios

import pytest
from support import COMMANDS

from minispark import SparkConf, SparkContext

# The second task ends when the file `go` exists, or after the seconds given.
JOB = """
import os, sys, time, pyspark

patience_s = float(sys.argv[1])

def wait(n):
    deadline = time.monotonic() + patience_s
    while n and not os.path.exists("go") and time.monotonic() < deadline:
        time.sleep(0.01)

pyspark.SparkContext("local[2]").range(2, numSlices=2).foreach(wait)
print("done")
"""
BAR = rb"\[Stage 0:=+> +\(1 \+ 1\) / 2\]"


def on_terminal(folder, *arguments):
    (folder / "job.py").write_text(JOB)
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 60))
    command = [COMMANDS / "minispark-submit", *arguments]
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=theirs, stderr=theirs):
        os.close(theirs)
        seen = b""
        with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
            while piece := terminal.read(4096):
                seen += piece
                if re.search(BAR, seen):
                    (folder / "go").touch()
    return seen


def test_a_terminal_gets_one_link_and_a_bar_that_is_erased_before_the_job_prints(tmp_path):
    link, rest = on_terminal(tmp_path, "job.py", "60").split(b"\r\n", 1)
    assert re.fullmatch(rb"minispark: the UI is at http://127.0.0.1:\d+/\?token=\w+", link)
    *bars, last = rest.split(b"\r\x1b[K")[1:]
    assert re.search(BAR, rest)
    assert {len(bar) for bar in bars} == {59}
    assert last == b"done\r\n"


def test_both_can_be_switched_off(tmp_path):
    off = ["--conf", "spark.ui.showConsoleProgress=false", "--conf", "spark.ui.enabled=false"]
    assert on_terminal(tmp_path, *off, "job.py", "1") == b"done\r\n"


def test_a_pipe_gets_neither(submit):
    run = submit(JOB, arguments=["1"])
    assert (run.stdout, run.stderr) == ("done\n", "")


@pytest.mark.parametrize(("master", "shown"), [("local[1]", 1), ("local-cluster[1,1,512]", 0)])
def test_print_in_a_task_reaches_the_console_only_in_local_mode(submit, master, shown):
    script = """
        import pyspark
        from minispark.ui.model import LogUnavailableError
        sc = pyspark.SparkContext()
        sc.range(1).foreach(lambda _: print("from a task"))
        with sc._session.monitor.reading() as app:
            (executor,) = app.executors
        try:
            print("log:", sc._session.monitor.executor_log(executor).strip())
        except LogUnavailableError as error:
            print(error)
    """
    run = submit(script, "--master", master)
    assert run.stderr == "from a task\n" * shown
    assert ("driver's own console" if shown else "log: from a task") in run.stdout


def test_a_taken_port_costs_the_ui_and_not_the_application(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        conf = SparkConf().set("spark.ui.port", str(taken.getsockname()[1]))
        with SparkContext("local[1]", conf=conf.set("spark.port.maxRetries", "0")) as sc:
            assert (sc.uiWebUrl, sc.range(3).count()) == (None, 3)
    assert "There is no web UI" in capsys.readouterr().err
