"""minispark fits into the programs that people already have."""

import asyncio
import subprocess
import sys

import numpy as np
import pytest

pytestmark = pytest.mark.shared_context


async def test_jobs_run_inside_a_running_asyncio_loop():
    from minispark import SparkContext

    loop = asyncio.get_running_loop()
    with SparkContext("local[1]") as sc:
        assert sc.range(5).sum() == 10
        assert await asyncio.to_thread(sc.range(4).distinct().count) == 4
    assert asyncio.get_event_loop() is loop


def test_neither_the_driver_nor_a_slot_loads_numpy_or_pandas():
    script = """if True:
        import sys
        from minispark import *
        def heavy(_):
            return sys.modules.keys() & {"numpy", "pandas", "pyarrow", "duckdb", "pyspark"}
        print(SparkContext("local[1]").range(1).distinct().map(heavy).first(), heavy(None))
    """
    run = subprocess.run(
        [sys.executable, "-Pc", script], capture_output=True, text=True, timeout=60
    )
    assert (run.stdout, run.stderr) == ("set() set()\n", "")


def test_numpy_arrays_are_records_and_stay_writable(sc):
    rows = sc.parallelize(np.arange(12.0).reshape(6, 2), np.int64(3)).cache()
    sums = rows.keyBy(lambda row: row[0] % 4).reduceByKey(np.ndarray.__iadd__, np.int64(2))
    assert sums.mapValues(list).collectAsMap() == {0: [12, 15], 2: [18, 21]}
    assert rows.sum().tolist() == [30, 36]
    assert rows.stats().max().tolist() == [10, 11]
    assert rows.sortBy(lambda row: -row[0]).first().tolist() == [10, 11]


def test_a_closure_larger_than_any_message_reaches_tasks(sc):
    table = np.random.default_rng(0).integers(0, 2**62, 3_000_000)
    assert sc.range(4).map(lambda n: table[-n]).collect() == [table[-n] for n in range(4)]


def test_a_script_may_change_its_environment_while_an_executor_starts(submit):
    run = submit("""
        import os, sys, threading
        from pyspark import SparkContext

        def churn():
            while not done.is_set():
                os.environ.update({f"CHURN_{n}": "1" for n in range(500)})
                for n in range(500):
                    del os.environ[f"CHURN_{n}"]

        done = threading.Event()
        sys.setswitchinterval(1e-5)
        threading.Thread(target=churn, daemon=True).start()
        for _ in range(3):
            with SparkContext("local[1]") as sc:
                print(sc.range(3).sum())
        done.set()
    """)
    assert (run.stdout.split(), run.stderr) == (["3"] * 3, "")
