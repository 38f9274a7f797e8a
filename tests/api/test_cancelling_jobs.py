"""Cancelling ends the caller's wait and the task, and nothing else."""

import os
import signal
import subprocess
import textwrap
from concurrent.futures import ThreadPoolExecutor
from operator import add

import psutil
import pytest
from support import COMMANDS, Tally, wait_for

from minispark.errors import JobCancelledError


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_f10_a_task_spinning_in_c_is_killed_and_the_context_goes_on(sc, tmp_path):
    spinners = Tally(tmp_path / "spinners")
    sums = sc.range(10).map(lambda n: (n % 2, n)).reduceByKey(add, 1)

    def spin(_):
        spinners.add(os.getpid())
        return sum(range(10**18))

    with ThreadPoolExecutor() as pool:
        doomed = pool.submit(sums.map(spin).collectWithJobGroup, "doomed", "")
        (pid,) = wait_for(spinners.counts)
        slot = psutil.Process(int(pid))
        sc.cancelJobGroup("doomed")
        with pytest.raises(JobCancelledError, match="group doomed"):
            doomed.result(30)
    wait_for(lambda: is_gone(slot))
    assert sums.collectAsMap() == {0: 20, 1: 25}
    # A barrier stage needs both cores at once, so the slot has been replaced.
    assert sc.range(2, numSlices=2).barrier().mapPartitions(list).collect() == [0, 1]


def test_f10_a_job_that_shares_the_map_stage_of_a_cancelled_one_finishes(sc, tmp_path):
    started, gate = Tally(tmp_path / "started"), tmp_path / "gate"

    def held(n):
        started.add(n)
        wait_for(gate.exists)
        return 0, n

    sums = sc.parallelize([1, 2], 2).map(held).reduceByKey(add)
    with ThreadPoolExecutor() as pool:
        doomed = pool.submit(sums.collectWithJobGroup, "doomed", "")
        wait_for(lambda: len(started.counts()) == 2)
        spared = pool.submit(sums.collectWithJobGroup, "spared", "")
        wait_for(lambda: len(sc.statusTracker().getActiveJobsIds()) == 2)
        sc.cancelJobGroup("doomed")
        with pytest.raises(JobCancelledError):
            doomed.result(30)
        gate.touch()
        assert spared.result(30) == [(0, 3)]
    assert started.counts() == {"1": 1, "2": 1}


def start_spinning_job(folder, master, ending):
    (folder / "scratch").mkdir()
    script = """
        import pathlib
        from pyspark import SparkContext
        sc = SparkContext()
        def spin(n):
            pathlib.Path("spinning").touch()
            return sum(range(10**18))
        rdd = sc.range(1, numSlices=1).repartition(1).map(spin)
    """
    (folder / "job.py").write_text(textwrap.dedent(script) + textwrap.dedent(ending))
    driver = subprocess.Popen(
        [COMMANDS / "minispark-submit", "--master", master, "job.py"],
        cwd=folder,
        env={**os.environ, "TMPDIR": str(folder / "scratch")},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    wait_for((folder / "spinning").exists)
    return driver


@pytest.mark.parametrize("master", ["local[2]", "local-cluster[1,1,512]"])
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM], ids=["ctrl-c", "sigterm"])
def test_f10_ctrl_c_leaves_no_process_and_no_file(tmp_path, master, how):
    driver = start_spinning_job(tmp_path, master, "rdd.saveAsTextFile('out')")
    family = psutil.Process(driver.pid).children(recursive=True)
    assert list((tmp_path / "scratch").iterdir())
    os.killpg(driver.pid, how)  # As a terminal does.
    _, errors = driver.communicate(timeout=60)
    assert driver.returncode == 128 + how
    assert [process for process in family if not is_gone(process)] == []
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["job.py", "scratch", "spinning"]
    if how == signal.SIGINT:
        assert errors.count("File ") == 1
        assert errors.endswith("KeyboardInterrupt\n")
    else:
        assert errors == ""


def test_f10_a_script_that_catches_ctrl_c_can_run_another_job(tmp_path):
    ending = """
        try:
            rdd.collect()
        except KeyboardInterrupt:
            print(sc.range(5).sum())
    """
    driver = start_spinning_job(tmp_path, "local[1]", ending)
    os.killpg(driver.pid, signal.SIGINT)
    assert driver.communicate(timeout=60) == ("10\n", "")
