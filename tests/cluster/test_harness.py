"""minispark.testing and minispark-chaos."""

import shlex
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from operator import add
from pathlib import Path

import psutil
import pytest
from support import Tally, first_is_quick, wait_for

from minispark import StorageLevel
from minispark.testing import (
    ChaosCluster,
    Fault,
    JobFinished,
    JobStarted,
    StageFinished,
    StageStarted,
    TaskFinished,
    TaskStarted,
)

SUMS = {key: sum(range(key, 6000, 7)) for key in range(7)}
IMPATIENT = pytest.mark.spark_conf({"spark.network.timeout": "2s"})


def pairs_of(sc):
    return sc.range(6000, numSlices=6).map(lambda n: (n % 7, n))


@pytest.mark.parametrize(
    "fault", first_is_quick([Fault.KILL_SLOT, Fault.KILL_EXECUTOR, Fault.FILL_DISK])
)
def test_a_fault_in_a_task_costs_an_attempt(cluster, sc, tmp_path, fault):
    def gated(index, rows):
        (tmp_path / f"running-{index}").touch()
        wait_for((tmp_path / "go").exists)
        return rows

    sums = pairs_of(sc).mapPartitionsWithIndex(gated).reduceByKey(add)
    with ThreadPoolExecutor() as threads:
        job = threads.submit(sums.collectAsMap)
        wait_for(lambda: len(list(tmp_path.iterdir())) == 2)
        assert cluster.inject(fault).struck
        (tmp_path / "go").touch()
        assert job.result() == SUMS
    assert cluster.recomputed(stage=0)


@pytest.mark.parametrize(
    "fault",
    first_is_quick(
        [
            Fault.KILL_WORKER,
            Fault.STOP_WORKER,
            Fault.CORRUPT_SHUFFLE_FILE,
            Fault.DELETE_SHUFFLE_FILE,
        ]
    ),
)
def test_lost_map_outputs_and_only_those_are_recomputed(cluster, sc, fault):
    strike = cluster.inject(fault, at=JobFinished())
    sums = pairs_of(sc).groupByKey(2).mapValues(sum)
    assert sums.collectAsMap() == SUMS
    if fault is Fault.STOP_WORKER:
        wait_for(lambda: any(w.process.poll() == 0 for w in cluster.daemons.workers.values()))
    assert sums.collectAsMap() == SUMS
    # The flipped bit may lie in an index that its readers have in memory.
    assert cluster.recomputed(stage=0) <= strike.lost_partitions(0) != set()
    if fault is not Fault.CORRUPT_SHUFFLE_FILE:
        assert cluster.recomputed(stage=0) == strike.lost_partitions(0)


@pytest.mark.parametrize(
    ("fault", "level"),
    first_is_quick(
        [
            (Fault.CORRUPT_BLOCK, StorageLevel.DISK_ONLY),
            (Fault.DELETE_BLOCK, StorageLevel.DISK_ONLY),
            (Fault.DELETE_BLOCK, StorageLevel.MEMORY_ONLY),
        ]
    ),
)
def test_a_lost_block_and_only_that_is_recomputed(cluster, sc, tmp_path, fault, level):
    tally = Tally(tmp_path / "tally")
    cached = pairs_of(sc).mapPartitionsWithIndex(lambda i, rows: tally.add(i) or rows)
    cached.persist(level).count()
    strike = cluster.inject(fault)
    assert cached.reduceByKey(add).collectAsMap() == SUMS
    again = {int(partition) for partition, times in tally.counts().items() if times > 1}
    assert again == strike.lost_blocks != set()


@IMPATIENT
@pytest.mark.parametrize(
    "fault",
    first_is_quick(
        [
            Fault.FREEZE_EXECUTOR,
            Fault.FREEZE_WORKER,
            Fault.CUT_CONNECTION,
            Fault.DELAY_CONNECTION,
            Fault.DROP_CONNECTION,
        ]
    ),
)
def test_f50_a_peer_that_falls_silent_is_given_up(cluster, sc, capfd, fault):
    cluster.inject(fault, at=TaskFinished(count=2))
    sums = pairs_of(sc).reduceByKey(add)
    assert sums.collectAsMap() == SUMS
    wait_for(lambda: "minispark: Lost " in capfd.readouterr().err)
    assert sums.collectAsMap() == SUMS


@pytest.mark.cluster(workers=1)
def test_a_frozen_slot_holds_its_task_until_it_is_healed(cluster, sc):
    sc.range(1, numSlices=1).count()
    strike = cluster.inject(Fault.FREEZE_SLOT, at=TaskStarted(), heal_after=1)
    assert pairs_of(sc).reduceByKey(add).collectAsMap() == SUMS
    wait_for(lambda: strike.healed, timeout_s=0.5)
    assert not cluster.recomputed(stage=1)


@pytest.mark.parametrize("fault", first_is_quick([Fault.KILL_MASTER, Fault.FREEZE_MASTER]))
def test_f54_jobs_do_not_need_the_master(cluster, sc, fault):
    master = psutil.Process(cluster.daemons.master.process.pid)
    strike = cluster.inject(fault, at=JobStarted())
    assert pairs_of(sc).reduceByKey(add).collectAsMap() == SUMS
    wait_for(lambda: master.status() in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE))
    strike.heal()
    cluster.add_worker()
    wait_for(lambda: len(sc.statusTracker().getExecutorInfos()) >= 3)


@pytest.mark.cluster(workers=1)
def test_a_fault_waits_for_its_moment(cluster, sc):
    early = [JobStarted(), StageStarted(1), StageFinished(0), TaskFinished(0, count=6)]
    late = [JobFinished(count=2), StageStarted(2), TaskFinished(0, count=7), TaskStarted(count=9)]
    strikes = [cluster.inject(Fault.FREEZE_MASTER, at, heal_after=0) for at in early + late]
    assert pairs_of(sc).reduceByKey(add, 2).collectAsMap() == SUMS
    assert [strike.struck for strike in strikes] == [True] * 4 + [False] * 4


def test_a_cluster_reports_what_is_left_behind(monkeypatch):
    monkeypatch.setattr("minispark.testing.daemon_set._SETTLE_S", 0)
    with pytest.raises(AssertionError, match=r"file .*forgotten"), ChaosCluster(0) as cluster:
        (cluster.daemons.scratch / "forgotten").touch()
    assert not cluster.daemons.folder.exists()


def test_the_fixtures_work_in_a_users_own_project(shell):
    (shell.folder / "test_mine.py").write_text(
        """
import pytest

pytestmark = pytest.mark.spark_conf({"spark.mine": "module", "spark.default.parallelism": "5"})

@pytest.mark.spark_conf({"spark.mine": "test"})
def test_local(sc):
    assert (sc.master, sc.getConf().get("spark.mine")) == ("local[2]", "test")
    assert sc.range(9).getNumPartitions() == 5

@pytest.mark.cluster(workers=1, cores=3)
def test_on_a_cluster(sc, cluster):
    assert (sc.master, sc.getConf().get("spark.mine")) == (cluster.url, "module")
    assert len(cluster.daemons.workers) == 1
    assert sc.range(9).sum() == 36
"""
    )
    run = shell.start(Path(sys.executable).name, "-m", "pytest", "--strict-markers", "test_mine.py")
    assert "2 passed" in run.output()[-1]


@pytest.mark.slow
def test_chaos_passes_a_safe_job(shell):
    shutil.copy(Path(__file__).with_name("shuffles_and_caches.py"), shell.folder / "job.py")
    lines = shell.start("minispark-chaos", "--seed=0", "--runs=4", "job.py").output()
    assert lines[-1] == "4 of 4 runs gave the clean run's output"
    assert "no fault struck" not in "".join(lines)
    assert not (shell.folder / "saved").exists()
    assert shell.leftovers() == []


@pytest.mark.slow
def test_chaos_catches_a_job_that_is_not_safe_under_retries(shell):
    (shell.folder / "job.py").write_text(
        """
import sys
from pyspark import SparkContext

path = sys.argv[1]

def charge(customer):
    with open(path, "a") as ledger:
        print(customer, file=ledger)
    return customer % 2, customer

charged = SparkContext().range(12, numSlices=12).map(charge).groupByKey(2)
for _ in range(8):
    charged.count()
print(len(open(path).readlines()), "charges")
"""
    )
    one_worker = "--master=local-cluster[1,1,256]"
    run = shell.start("minispark-chaos", "--seed", 1, "--runs=1", one_worker, "job.py", "ledger")
    assert run.wait() == 1
    assert "seed 1: DIFFERENT OUTPUT; kill worker" in run.out
    assert "-12 charges" in run.out
    replay = run.out.splitlines()[-1].removeprefix("Replay: ")
    assert replay == f"minispark-chaos '{one_worker}' --seed 1 --runs 1 job.py ledger"
    assert shell.start(*shlex.split(replay)).wait() == 1


def test_chaos_does_not_blame_faults_for_a_job_that_fails_anyway(shell):
    (shell.folder / "job.py").write_text("raise KeyError('mine')")
    run = shell.start("minispark-chaos", "job.py")
    assert run.wait() == 1
    assert "even without faults" in run.err
    assert "KeyError: 'mine'" in run.err
