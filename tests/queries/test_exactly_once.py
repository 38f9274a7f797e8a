"""Whatever is killed and whenever, the file sink ends with each row once.

MINISPARK_STREAM_CHAOS=100 makes 100 chaos runs, and kills at every moment and not at a sample.
"""

import itertools
import os
import random
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from query_support import QUERIES, expected, finish, writer, written

from minispark.sql import SparkSession
from minispark.testing import (
    ChaosCluster,
    Fault,
    JobFinished,
    JobStarted,
    StageFinished,
    TaskFinished,
    TaskStarted,
)

pytestmark = pytest.mark.slow

RUNS = int(os.environ.get("MINISPARK_STREAM_CHAOS", "0"))
MOMENTS = (JobStarted, TaskStarted, TaskFinished, StageFinished, JobFinished)
KILLS = (Fault.KILL_EXECUTOR, Fault.KILL_WORKER)
FAULTS = (
    *KILLS,
    Fault.KILL_SLOT,
    Fault.CUT_CONNECTION,
    Fault.DELETE_SHUFFLE_FILE,
    Fault.DELETE_BLOCK,
)


@pytest.mark.timeout(600)
def test_f63_a_driver_killed_at_each_step_of_a_batch_loses_and_repeats_nothing(feed, tmp_path):
    command = [sys.executable, Path(__file__).with_name("killed_driver.py"), tmp_path]
    logs = [tmp_path / f"{kind}.steps" for kind in QUERIES]
    for log in logs:
        log.touch()
    steps = None
    while steps != (steps := [log.read_text() for log in logs]):
        assert steps[0].count("\n") < 50, "A step's name has a part that `VARYING` must hide."
        feed.add(3)
        run = subprocess.run(command, text=True, capture_output=True, timeout=100)
        assert run.returncode == -signal.SIGKILL, run.stderr
        for kind in QUERIES:  # Even now, no row is there twice.
            rows = written(tmp_path / kind)
            assert len(rows) == len(set(rows))
            assert set(rows) <= set(expected(kind, feed.files))
    for taken, name in itertools.product(steps, ("offsets/", "out/part", "commits/")):
        assert name in taken
    with SparkSession.builder.master("local[1]").getOrCreate() as spark:
        for kind in QUERIES:
            finish(writer(spark, kind, feed, tmp_path / kind))
            assert written(tmp_path / kind) == expected(kind, feed.files)


@pytest.fixture(scope="module")
def chaos():
    conf = {"spark.sql.shuffle.partitions": "2", "spark.task.maxFailures": "8"}
    with ChaosCluster(conf=conf) as cluster:
        yield cluster, SparkSession(cluster.context)


def calm(cluster):
    strikes, cluster.injector.strikes = cluster.injector.strikes, []
    cluster.context._session.driver.ask(lambda _: None)  # None is still being struck.
    for strike in strikes:
        strike.heal()


EVERY_KILL = list(itertools.product(QUERIES, KILLS, MOMENTS))


@pytest.mark.parametrize(
    ("kind", "fault", "moment"), EVERY_KILL if RUNS else random.Random(1).sample(EVERY_KILL, 2)
)
def test_f63_an_executor_or_a_worker_killed_during_a_batch_loses_and_repeats_nothing(
    chaos, feed, tmp_path, kind, fault, moment
):
    cluster, spark = chaos
    query = writer(spark, kind, feed.add(), tmp_path).start()
    query.processAllAvailable()
    for count in itertools.count(1) if RUNS else [1]:
        strike = cluster.inject(fault, moment(count=count))
        feed.add()
        query.processAllAvailable()
        calm(cluster)
        assert written(tmp_path) == expected(kind, feed.files)
        if not strike.struck:
            assert count > 1
            break
    query.stop()


@pytest.mark.parametrize("seed", range(RUNS or 2))
def test_a_chaos_run_ends_with_each_row_once(chaos, feed, tmp_path, seed):
    cluster, spark = chaos
    rng, kind = random.Random(seed), list(QUERIES)[seed % 2]
    stream = writer(spark, kind, feed.add(4), tmp_path)
    strikes = [
        cluster.inject(fault, rng.choice(MOMENTS)(count=rng.randint(1, 4)))
        for fault in (rng.choice(FAULTS[:4]), rng.choice(FAULTS[2:]))
    ]
    interrupted = stream.start()
    interrupted.awaitTermination(rng.uniform(0.01, 0.5))
    interrupted.stop()
    finish(stream)
    calm(cluster)
    assert written(tmp_path) == expected(kind, 4)
    assert any(strike.struck for strike in strikes)
