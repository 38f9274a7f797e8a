"""Each job under `conformance/` prints what real Spark printed for it."""

import os
import subprocess
from pathlib import Path

import pytest
from support import COMMANDS

JOBS = sorted((Path(__file__).parent / "conformance").glob("*/*.py"))
LOCAL, CLUSTER = "local[2]", "local-cluster[2,1,1024]"
# On a cluster, the others are among the slow tests.
QUICK_ON_A_CLUSTER = {
    "api/shared_variables",
    "dataframe/join_kinds",
    "io_udf/parquet_daily_partitions",
    "io_udf/python_udfs",
    "rdd/order_joins",
    "rdd/ship_dependencies",
}


def case(job, master):
    name = f"{job.parent.name}/{job.stem}"
    quick = master == LOCAL or name in QUICK_ON_A_CLUSTER
    return pytest.param(job, master, id=f"{name}-{master}", marks=() if quick else pytest.mark.slow)


@pytest.mark.parametrize(
    ("job", "master"), [case(job, master) for job in JOBS for master in (LOCAL, CLUSTER)]
)
def test_job_prints_what_spark_printed(job, master, tmp_path):
    run = subprocess.run(
        [COMMANDS / "minispark-submit", "--master", master, job],
        cwd=tmp_path,
        env={**os.environ, "TZ": "UTC"},
        capture_output=True,
        text=True,
        timeout=100,
    )
    assert run.stderr == ""
    assert run.stdout.splitlines() == job.with_suffix(".out").read_text().splitlines()
    assert run.returncode == 0
