"""Each job under `conformance/` prints what real Spark printed for it."""

import os
import subprocess
from pathlib import Path

import pytest
from support import COMMANDS

JOBS = sorted((Path(__file__).parent / "conformance").glob("*/*.py"))
LOCAL, CLUSTER = "local[2]", "local-cluster[2,1,1024]"
# How the names of the quick jobs begin. The others are among the slow tests.
QUICK = {
    LOCAL: (
        "api/",
        "dataframe/",
        "frames/function_tour",
        "frames/method_tour",
        "io_udf/format_round_trips",
        "io_udf/pandas_udf_scoring",
        "io_udf/python_udfs",
        "ml/vectors",
        "rdd/",
        "streaming/sessions_and_group_state",
    ),
    CLUSTER: ("api/shared_variables", "dataframe/join_kinds", "rdd/ship_dependencies"),
}


def case(job, master):
    name = f"{job.parent.name}/{job.stem}"
    marks = () if name.startswith(QUICK[master]) else pytest.mark.slow
    return pytest.param(job, master, id=f"{name}-{master}", marks=marks)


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
