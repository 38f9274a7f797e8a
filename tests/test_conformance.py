"""Each job under `conformance/` prints what real Spark printed for it."""

import os
import subprocess
from pathlib import Path

import pytest
from support import COMMANDS

JOBS = sorted((Path(__file__).parent / "conformance").glob("*/*.py"))


@pytest.mark.parametrize("master", ["local[2]", "local-cluster[2,1,1024]"])
@pytest.mark.parametrize("job", JOBS, ids=lambda job: f"{job.parent.name}/{job.stem}")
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
