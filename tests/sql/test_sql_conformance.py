"""SQL gives the schemas, rows and error conditions that real Spark gave."""

import os
import subprocess

import pytest
from support import COMMANDS, ROOT

CASES = ROOT / "tests" / "conformance" / "sql"
EXCHANGES_FORCED = {
    "spark.sql.shuffle.partitions": "3",
    "spark.sql.leafNodeDefaultParallelism": "2",
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.adaptive.enabled": "false",
}
# Spark cuts an emoji in two here: see docs/differences.md.
DELIBERATE_DIFFERENCES = {"regex-041"}


def failures(prefix, master="local[2]", settings=None):
    """The verdict, the id and the reason of each case of some topics that does not pass."""
    topics = [path.stem for path in CASES.glob(f"{prefix}_*.jsonl")]
    options = [word for pair in (settings or {}).items() for word in ("--conf", "=".join(pair))]
    command = [COMMANDS / "minispark-submit", "--master", master, *options]
    run = subprocess.run(
        [*command, CASES.parent / "run_sql.py", CASES, *topics],
        env={**os.environ, "TZ": "UTC"},
        capture_output=True,
        text=True,
    )
    lines = run.stdout.splitlines()
    assert lines[-1:], run.stderr
    assert lines[-1].startswith("pass "), run.stderr
    return [line for line in lines if line.startswith(("WRONG ", "refused ", "other-error "))]


@pytest.mark.timeout(300)
@pytest.mark.parametrize("prefix", ["core", pytest.param("more", marks=pytest.mark.slow)])
def test_every_case_passes(prefix):
    assert failures(prefix) == []


@pytest.mark.slow
@pytest.mark.timeout(400)
def test_every_core_case_passes_on_a_cluster_with_exchanges_forced():
    assert failures("core", "local-cluster[2,1,1024]", EXCHANGES_FORCED) == []


@pytest.mark.timeout(300)
def test_every_function_case_passes_but_the_deliberate_differences():
    assert {line.split()[1].rstrip(":") for line in failures("fn")} == DELIBERATE_DIFFERENCES
