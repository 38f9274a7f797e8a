"""minispark-shell, as a person at a terminal uses it."""

import subprocess
from pathlib import Path

import pexpect
import pytest
from support import COMMANDS, wait_for

PROMPT = r">>> |In \[\d+\]: "


def enter(shell, text):
    shell.sendline(text)
    shell.expect(PROMPT)
    return shell.before


@pytest.mark.parametrize("options", [["--no-ipython"], pytest.param([], marks=pytest.mark.slow)])
def test_the_shell_runs_what_is_typed_and_outlives_errors_and_ctrl_c(terminal, tmp_path, options):
    (tmp_path / "beside.py").write_text("OFFSET = 100")
    shell = terminal("minispark-shell", "--conf", "spark.my.key=given", *options)
    shell.expect(PROMPT)
    assert ("In [" in shell.after) == (not options)
    assert shell.before.count("http://127.0.0.1:") == 1
    enter(shell, "from pyspark.sql import functions as F; import beside, time")
    enter(shell, "class Box:\n    size = beside.OFFSET\n")
    enter(shell, "def grow(n):\n    return n + Box.size\n")
    assert "[100, 101]" in enter(shell, "sc.range(2).map(grow).collect()")
    assert "True" in enter(shell, "type(sc.range(1).map(lambda _: Box()).first()) is Box")
    assert "|102|" in enter(shell, "spark.range(2, 3).select(F.udf(grow)('id').alias('n')).show()")
    assert "'given'" in enter(shell, "spark.conf.get('spark.my.key')")

    for mistake, complaint in (
        ("spark.range(1).select('nope')", "AnalysisException: [UNRESOLVED_COLUMN"),
        ("sc.range(1).map(lambda n: 1 / n).count()", "ZeroDivisionError"),
    ):
        error = enter(shell, mistake)
        assert complaint in error
        assert "Traceback" not in error

    shell.sendline(f"sc.range(1).foreach(lambda _: [open('{tmp_path}/on', 'w'), time.sleep(999)])")
    wait_for((tmp_path / "on").exists)
    shell.sendintr()
    shell.expect("KeyboardInterrupt")
    shell.expect(PROMPT)
    assert "4950" in enter(shell, "sc.range(100).sum()")  # On the only core.
    if options:
        assert "'local[1]'" in enter(shell, "sc.maste\t")
    shell.sendline("exit()")
    shell.expect(pexpect.EOF)
    assert shell.wait() == 0
    if options:
        history = Path.home() / ".minispark/shell-history"
        assert "sum()" in history.read_text()
        assert history.stat().st_mode & 0o077 == 0


def test_piped_input_is_a_script_that_ends_at_its_first_error():
    script = "for n in (1, 2):\n\n    print(sc.range(n).count())\nspark.table('absent')\nprint(3)"
    command = [COMMANDS / "minispark-shell", "--master", "local[1]"]
    run = subprocess.run(command, input=script, capture_output=True, text=True, timeout=100)
    assert (run.returncode, run.stdout) == (1, "1\n2\n")
    assert "TABLE_OR_VIEW_NOT_FOUND" in run.stderr
