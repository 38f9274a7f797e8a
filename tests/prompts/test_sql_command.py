"""minispark-sql, in scripts and at a terminal."""

import os
import subprocess

import pexpect
import pytest
from support import COMMANDS

from minispark.catalyst.parser.scripts import split_script

# What Spark 4.3 prints for each.
PRINTED = {
    "SELECT 1, NULL, 'a b', true, 1.50, 1e10, 0.1F, 0.00000001BD, X'6162', DATE'2024-02-29'": (
        "1\tNULL\ta b\ttrue\t1.50\t1.0E10\t0.1\t0.00000001\tab\t2024-02-29"
    ),
    "SELECT TIMESTAMP'2024-01-02 03:04:05.120', array(TIMESTAMP'2024-01-02 03:04:05')": (
        "2024-01-02 03:04:05.12\t[2024-01-02 03:04:05]"
    ),
    """SELECT array(1,NULL), array('a','b"c',NULL), map('b',1,'a',NULL), map(10,'x',9,'y')""": (
        '[1,null]\t["a","b"c",null]\t{"a":null,"b":1}\t{10:"x",9:"y"}'
    ),
    "SELECT named_struct('a',1,'b',array(DATE'2024-01-01'),'c','s','d',NULL), array(array())": (
        '{"a":1,"b":[2024-01-01],"c":"s","d":null}\t[[]]'
    ),
    "SELECT INTERVAL '-1' YEAR, INTERVAL '-1 02:03:04.5' DAY TO SECOND, array(INTERVAL 1 DAY)": (
        "-1-0\t-1 02:03:04.500000000\t[1 00:00:00.000000000]"
    ),
    "SELECT CAST(NULL AS ARRAY<INT>), make_interval(1,2,0,3), array(parse_json('\"a\"'))": (
        'NULL\t1 years 2 months 3 days\t["a"]'
    ),
    "CREATE TABLE t (id INT COMMENT 'key', s STRING); SHOW TABLES": "t",
    "DESCRIBE t": f"{'id':20}\t{'int':20}\t{'key':20}\n{'s':20}\t{'string':20}\t{'':20}",
    "SET a=b": "a\tb",
}


@pytest.fixture
def run_sql(tmp_path):
    def run(*options, piped=""):
        return subprocess.run(
            [COMMANDS / "minispark-sql", "--master", "local[1]", *options],
            cwd=tmp_path,
            env={**os.environ, "TZ": "UTC"},
            input=piped,
            capture_output=True,
            text=True,
            timeout=100,
        )

    return run


@pytest.mark.parametrize(
    ("script", "ended", "left"),
    [
        ("a ';\\';' `;`; ;b", ["a ';\\';' `;`"], "b"),
        ("-- it's;\na /* ; /* ; */ ; */;\n-- b;", ["a /* ; /* ; */ ; */"], None),
        ("a; b ';", ["a"], "b ';"),
        ("a; /* ;", ["a"], "/* ;"),
        ("SET a = ${b};x'zz'; c;", ["SET a = ${b}"], "x'zz'; c;"),
    ],
)
def test_only_a_bare_semicolon_ends_a_statement(script, ended, left):
    pieces, rest = split_script(script)
    assert ([piece.text for piece in pieces], rest and rest.text) == (ended, left)


def test_piped_results_are_printed_as_spark_sql_prints_them(run_sql):
    run = run_sql("-S", piped=";\n".join(PRINTED))
    assert (run.returncode, run.stderr) == (0, "")
    assert run.stdout == "".join(f"{text}\n" for text in PRINTED.values())


def test_a_file_has_variables_and_ends_at_its_first_error(run_sql, tmp_path):
    assert (
        run_sql("-e", "CREATE DATABASE shop; CREATE TABLE shop.t AS SELECT 5 AS n").returncode == 0
    )
    (tmp_path / "first.sql").write_text("CREATE TEMP VIEW v AS SELECT n + ${more} AS n FROM t")
    (tmp_path / "job.sql").write_text(
        "SELECT n, '${hivevar:word}' w FROM v;\n\nSELECT nope;\nSELECT 2"
    )
    variables = "-d", "more=1", "--hivevar", "word=a;b", "--hiveconf", "hive.cli.print.header=true"
    run = run_sql("--database", "shop", "-i", "first.sql", "-f", "job.sql", *variables)
    assert (run.returncode, run.stdout) == (1, "n\tw\n6\ta;b\n")
    assert "Fetched 1 row(s)\nIn the statement at line 3: [UNRESOLVED_COLUMN" in run.stderr


def test_a_missing_file_is_named(run_sql):
    run = run_sql("-f", "absent.sql")
    assert (run.returncode, run.stderr.count("\n"), "absent.sql" in run.stderr) == (1, 1, True)


def test_the_prompt_shows_tables_and_outlives_errors_and_ctrl_c(terminal):
    prompt = terminal("minispark-sql", kind="vt100")
    prompt.expect_exact("spark-sql (default)> ")
    for line, answer in (
        ("CREATE DATABASE shop; USE shop;", "spark-sql (shop)> "),
        ("SELECT nope;", "UNRESOLVED_COLUMN"),
        ("CREATE TEMP VIEW long_name AS SELECT 'a;", "    > "),
        ("b' AS s;", "Time taken"),
        ("SELECT * FROM long_n\t;", "|s    |\r\n+-----+\r\n|a;\\nb|"),
        ("SELECT max(hash(a.id, b.id)) FROM range(100000000) a, range(1000000) b;", "Stage"),
    ):
        prompt.sendline(line)
        prompt.expect_exact(answer)
    prompt.sendintr()  # The progress bar has shown that the job runs.
    prompt.expect_exact("Cancelled.")
    prompt.sendline("SELECT sum(id) FROM range(100);")  # On the only core.
    prompt.expect_exact("|4950")
    prompt.sendline("quit;")
    prompt.expect(pexpect.EOF)
    assert prompt.wait() == 0
