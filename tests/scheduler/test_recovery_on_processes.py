"""Jobs on real processes that lose workers, executors, files and attempts."""

import os
import signal
from collections import Counter
from operator import add

import pytest
from gates import Gate, attempt, executor_process, executors, watch
from support import Tally, first_is_quick, wait_for

from minispark import BarrierTaskContext, SparkConf, SparkContext, StorageLevel, TaskContext
from minispark.errors import SparkException
from minispark.scheduler import commands, events
from minispark.testing import Fault, StageFinished, TaskFinished, TaskStarted

SPECULATE = {"spark.speculation": "true", "spark.speculation.quantile": "0.5"}


@pytest.fixture
def tally(tmp_path):
    return Tally(tmp_path / "tally")


def tallied(rdd, tally):
    def note(index, rows):
        tally.add(index)
        return rows

    return rdd.mapPartitionsWithIndex(note)


def repeated(tally):
    return {int(label) for label, times in tally.counts().items() if times > 1}


@pytest.mark.cluster(workers=3)
def test_a_killed_worker_costs_only_its_own_blocks_and_map_outputs(cluster, sc, tally):
    cached = tallied(sc.parallelize(range(900), 9), tally).cache()
    assert cached.count() == 900
    sums = cached.map(lambda n: (n % 30, n)).reduceByKey(add, 9)
    totals = sums.map(lambda pair: (pair[0] % 3, pair[1])).reduceByKey(add, 3)
    crash = cluster.inject(Fault.KILL_WORKER, at=TaskFinished(stage=2, count=3))
    assert totals.collectAsMap() == {key: sum(range(key, 900, 3)) for key in range(3)}
    lost = crash.lost_partitions(1)
    assert 0 < len(lost) < 9
    assert cluster.recomputed(stage=1) == lost
    assert cached.sum() == sum(range(900))
    assert repeated(tally) == crash.lost_blocks
    assert 0 < len(crash.lost_blocks) < 9


@pytest.mark.cluster(cores=2)
@pytest.mark.spark_conf({"spark.stage.maxConsecutiveAttempts": "2"})
def test_f1_reducers_that_all_miss_one_file_rerun_its_task_once(cluster, sc, tally):
    damage = cluster.inject(Fault.DELETE_SHUFFLE_FILE, at=StageFinished(0))
    pairs = tallied(sc.parallelize(range(400), 4), tally).map(lambda n: (n % 8, 1))
    assert pairs.reduceByKey(add, 8).collectAsMap() == dict.fromkeys(range(8), 50)
    assert repeated(tally) == damage.lost_partitions(0)
    assert tally.counts().total() == 5


def test_f4_an_executors_death_recomputes_nothing_and_its_workers_death_does(cluster, sc, tally):
    counts = tallied(sc.parallelize(range(80), 8), tally).map(lambda n: (n % 4, 1)).reduceByKey(add)
    death = cluster.inject(Fault.KILL_EXECUTOR, at=StageFinished(0))
    assert counts.collectAsMap() == dict.fromkeys(range(4), 20)
    assert death.struck
    assert repeated(tally) == set()
    crash = cluster.inject(Fault.KILL_WORKER, at=TaskStarted())
    assert counts.collectAsMap() == dict.fromkeys(range(4), 20)
    assert repeated(tally) == crash.lost_partitions(0) != set()


def test_f5_a_file_that_is_always_lost_fails_the_job_by_name(cluster, sc, tally):
    for count in range(1, 10):
        cluster.inject(Fault.DELETE_SHUFFLE_FILE, at=StageFinished(0, count))
    pairs = tallied(sc.parallelize(range(40), 1), tally).map(lambda n: (n, 1))
    with pytest.raises(SparkException, match=r"after 4 attempts .* map output 0 of shuffle 0"):
        pairs.reduceByKey(add, 4).collect()
    assert tally.counts() == {"0": 4}


def test_f6_a_task_that_kills_its_slot_fails_alone(sc, tally):
    def crash_on_zero(n):
        tally.add(n)
        if n == 0:
            os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(SparkException, match=r"partition 0 .* failed 4 times.*SIGKILL"):
        sc.parallelize(range(6), 6).foreach(crash_on_zero)
    assert repeated(tally) == {0}
    assert tally.counts()["0"] == 4


@pytest.mark.cluster(workers=1, cores=2)
@pytest.mark.spark_conf({"spark.task.maxFailures": "2"})
def test_f6_a_task_that_kills_every_executor_fails_its_job_and_not_the_cluster(cluster, sc):
    def kill_executor_on_one(n):
        if n == 1:
            executor_process().kill()
        if n == 1 or attempt() < 2:  # The other task is a bystander of the first two deaths.
            signal.pause()

    with pytest.raises(SparkException, match=r"partition 1 .* failed 2 times.*was lost"):
        sc.parallelize(range(2), 2).foreach(kill_executor_on_one)
    assert sc.parallelize(range(10), 4).sum() == 45


def test_f7_executors_that_die_at_start_fail_the_job_with_their_own_error(cluster, tmp_path):
    cluster.conf["spark.executorEnv.PYTHONHOME"] = str(tmp_path)
    with pytest.raises(SparkException, match=r"(?s)executors fail to start.*encodings"):
        cluster.context.parallelize(range(4)).count()


def test_f11_failed_attempts_never_count_and_each_partition_counts_once(sc):
    rows = sc.accumulator(0)

    def count_then_fail(part):
        rows.add(len(list(part)))
        if attempt() < 2:
            raise OSError("flaky")

    sc.parallelize(range(100), 4).foreachPartition(count_then_fail)
    assert rows.value == 100


def test_f11_recomputed_map_outputs_and_blocks_do_not_count_again(cluster, sc):
    in_cache, in_map = sc.accumulator(0), sc.accumulator(0)
    cached = sc.parallelize(range(80), 8).map(lambda n: in_cache.add(1) or n).cache()
    pairs = cached.map(lambda n: in_map.add(1) or (n % 2, 1))
    cluster.inject(Fault.KILL_WORKER, at=StageFinished(0))
    assert pairs.reduceByKey(add).collectAsMap() == {0: 40, 1: 40}
    assert cluster.recomputed(stage=0)
    assert (in_cache.value, in_map.value) == (80, 80)


@pytest.mark.spark_conf(SPECULATE)
def test_f11_a_twin_overtakes_a_stuck_task_and_the_partition_counts_once(cluster, sc):
    rows = sc.accumulator(0)
    launches = watch(sc, commands.LaunchTask)

    def stick_once(n):
        rows.add(1)
        if n == 0 and attempt() == 0:
            signal.pause()
        return n

    assert sc.parallelize(range(4), 4).map(stick_once).collect() == [0, 1, 2, 3]
    assert rows.value == 4
    assert len({task.executor for task in launches if task.partition == 0}) == 2


@pytest.mark.cluster(workers=3)
def test_f12_positions_after_a_shuffle_survive_a_loss_halfway(cluster, sc):
    def numbered():
        shuffled = sc.parallelize(range(600), 6).map(lambda n: (n % 7, n)).partitionBy(6)
        return shuffled.values().repartition(8).sample(False, 0.7, seed=1).zipWithUniqueId()

    crash = cluster.inject(Fault.KILL_WORKER, at=TaskFinished(stage=2, count=4))
    ends = watch(sc, commands.TaskFinished)
    through_the_loss = numbered().collect()
    assert crash.lost_partitions(0) | crash.lost_partitions(1)
    assert through_the_loss == numbered().collect()
    # Had a rerun met its rows in another order, finished results would have been redone.
    assert sum(end.accepted and end.stage == 2 for end in ends) == 8


def randomly_keyed(sc):
    return sc.parallelize(range(400), 4).map(lambda n: (os.urandom(1)[0], n)).partitionBy(8)


def test_f13_random_keys_lose_and_double_no_row_when_a_map_task_reruns(cluster, sc):
    rows = randomly_keyed(sc).values().cache()
    crash = cluster.inject(Fault.KILL_WORKER, at=TaskFinished(stage=1, count=4))
    first = rows.collect()
    assert crash.lost_partitions(0)
    assert sorted(first) == list(range(400))
    assert rows.collect() == first


def test_f13_a_job_with_side_effects_fails_rather_than_mix_two_versions(cluster, sc):
    cluster.inject(Fault.KILL_WORKER, at=TaskFinished(stage=1, count=4))
    with pytest.raises(SparkException, match="not deterministic"):
        randomly_keyed(sc).foreach(lambda _: None)


def test_f13_an_iterator_fails_rather_than_go_on_with_another_version(cluster, sc):
    rows = randomly_keyed(sc).toLocalIterator()
    next(rows)
    cluster.inject(Fault.DELETE_SHUFFLE_FILE)
    with pytest.raises(SparkException, match="not deterministic"):
        list(rows)


@pytest.mark.cluster(workers=1, cores=3)
@pytest.mark.spark_conf({**SPECULATE, "spark.task.reaper.killTimeout": "100s"})
def test_f14_a_twin_that_finishes_late_on_the_same_executor_changes_nothing(cluster, sc, tmp_path):
    started, overtaken = Gate(tmp_path / "started"), Gate(tmp_path / "overtaken")
    ends = watch(sc, commands.TaskFinished)

    def label(n):
        if n == 0 and attempt() == 0:
            signal.signal(signal.SIGUSR1, signal.SIG_IGN)
            started.open()
            overtaken.wait()
            return (n, "late")
        started.wait()
        return (n, "first")

    pairs = sc.parallelize(range(2), 2).map(label).partitionBy(1)
    assert pairs.collect() == [(0, "first"), (1, "first")]
    overtaken.open()
    wait_for(lambda: any(end.task_id == 0 for end in ends))
    assert pairs.collect() == [(0, "first"), (1, "first")]
    assert Counter(end.stage for end in ends if end.accepted)[0] == 2


@pytest.mark.parametrize("level", first_is_quick(["MEMORY_ONLY_2", "DISK_ONLY_2"]))
@pytest.mark.cluster(workers=3)
def test_a_replicated_cache_survives_a_worker_without_recomputing(cluster, sc, tally, level):
    cached = tallied(sc.parallelize(range(60), 6), tally).persist(getattr(StorageLevel, level))
    assert cached.count() == 60
    crash = cluster.inject(Fault.KILL_WORKER, at=TaskStarted())
    assert cached.collect() == list(range(60))
    assert crash.lost_blocks
    assert repeated(tally) == set()


def test_a_barrier_stage_restarts_whole_when_a_cached_block_has_gone(cluster, sc):
    def gather(rows):
        return [sorted(BarrierTaskContext.get().allGather(str(sum(rows))))]

    gathered = sc.parallelize(range(4), 2).barrier().mapPartitions(gather).cache()
    assert gathered.collect() == [["1", "5"]] * 2
    assert cluster.inject(Fault.DELETE_BLOCK).struck
    assert gathered.collect() == [["1", "5"]] * 2


def test_a_barrier_stage_on_a_local_cluster_waits_for_a_dead_executors_replacement():
    def die_once(rows):
        if TaskContext.get().taskAttemptId() == 0:
            executor_process().kill()
            signal.pause()
        BarrierTaskContext.get().barrier()
        return rows

    with SparkContext(conf=SparkConf().setMaster("local-cluster[2,1,1024]")) as sc:
        assert sc.parallelize(range(4), 2).barrier().mapPartitions(die_once).sum() == 6


def test_a_worker_on_which_every_task_fails_is_left_out(cluster, sc):
    bad = cluster.daemons.executor_process(executors(sc)[0]).pid
    launches = watch(sc, commands.LaunchTask)

    def fail_on_bad_worker(n):
        if executor_process().pid == bad:
            raise OSError("bad disk")
        return n

    rdd = sc.parallelize(range(20), 20).map(fail_on_bad_worker)
    warnings = watch(sc, commands.Warn)
    wait_for(lambda: rdd.sum() == 190 and warnings)
    assert "Avoiding worker" in warnings[0].text
    launches.clear()
    assert rdd.sum() == 190
    assert len(launches) == 20
    assert len({task.executor for task in launches}) == 1


def test_a_stopping_worker_finishes_its_task_and_takes_no_other(cluster, sc, tally, tmp_path):
    gate = Gate(tmp_path / "gate")
    sc._session.driver.observers.append(
        lambda news: isinstance(news, events.HostDraining) and gate.open()
    )
    ends = watch(sc, commands.TaskFinished)
    cluster.inject(Fault.STOP_WORKER, at=TaskStarted(count=2))
    assert tallied(sc.parallelize(range(8), 8), tally).map(lambda n: gate.wait() or n).sum() == 28
    assert repeated(tally) == set()
    assert sorted(Counter(end.executor for end in ends).values()) == [1, 7]
