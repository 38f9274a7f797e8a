"""Where and when the tasks of real jobs run."""

from concurrent.futures import ThreadPoolExecutor
from operator import add

import pytest
from gates import Gate, executors, watch
from support import Tally, wait_for

from minispark import TaskContext
from minispark.scheduler import commands, events


def test_a_finished_shuffle_is_skipped_by_later_jobs(sc):
    launches = watch(sc, commands.LaunchTask)
    counts = sc.parallelize(range(60), 6).map(lambda n: (n % 3, 1)).reduceByKey(add, 2)
    assert counts.count() == 3
    assert counts.values().sum() == 60
    assert [task.stage for task in launches] == [0] * 6 + [1] * 2 + [2] * 2


@pytest.mark.spark_conf({"spark.locality.wait": "100s"})
def test_tasks_run_where_their_blocks_are(cluster, sc):
    launches = watch(sc, commands.LaunchTask)
    cached = sc.parallelize(range(120), 12).cache()
    for _ in range(4):
        assert cached.count() == 120
    assert len({(task.partition, task.executor) for task in launches}) == 12
    assert len({task.executor for task in launches}) == 2


@pytest.mark.cluster(workers=1, cores=5)
@pytest.mark.spark_conf({"spark.task.cpus": "2"})
def test_tasks_of_two_cores_run_two_at_a_time_on_five(cluster, sc):
    news = watch(sc, commands.LaunchTask | commands.TaskFinished)
    assert sc.parallelize(range(6), 6).map(lambda _: TaskContext.get().cpus()).collect() == [2] * 6
    changes = [1 if isinstance(item, commands.LaunchTask) else -1 for item in news]
    assert max(sum(changes[:end]) for end in range(len(changes))) == 2


def test_jobs_from_two_threads_run_at_the_same_time(sc, tmp_path):
    gates = [Gate(tmp_path / name) for name in "ab"]

    def meet(n):
        gates[n].open()
        gates[1 - n].wait()
        return n

    with ThreadPoolExecutor() as threads:
        ends = threads.map(lambda n: sc.parallelize([n], 1).map(meet).collect(), range(2))
        assert list(ends) == [[0], [1]]


def test_concurrent_jobs_compute_a_shared_shuffle_once(sc, tmp_path):
    tally = Tally(tmp_path / "tally")
    pairs = sc.parallelize(range(8), 4).map(lambda n: tally.add(n) or (n % 2, n))
    sums = pairs.reduceByKey(add).values()
    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(lambda k: sums.map(lambda n: n * k).sum(), range(16)))
    assert answers == [28 * k for k in range(16)]
    assert set(tally.counts().values()) == {1}


def stages_in_launch_order(sc, gate):
    """A job of six tasks has both cores when a job of one task arrives."""
    wait_for(lambda: executors(sc))
    submitted, launches = watch(sc, events.JobSubmitted), watch(sc, commands.LaunchTask)
    with ThreadPoolExecutor() as threads:
        long = threads.submit(sc.parallelize(range(6), 6).map(lambda _: gate.wait()).count)
        wait_for(lambda: len(submitted) == 1)
        short = threads.submit(sc.parallelize([1], 1).count)
        wait_for(lambda: len(submitted) == 2)
        gate.open()
        assert (long.result(), short.result()) == (6, 1)
    return [task.stage for task in launches]


def test_fifo_runs_a_later_job_after_the_earlier(sc, tmp_path):
    assert stages_in_launch_order(sc, Gate(tmp_path / "gate")) == [0, 0, 0, 0, 0, 0, 1]


@pytest.mark.spark_conf({"spark.scheduler.mode": "FAIR"})
def test_fair_gives_a_later_job_the_first_free_core(sc, tmp_path):
    assert stages_in_launch_order(sc, Gate(tmp_path / "gate")) == [0, 0, 1, 0, 0, 0, 0]


@pytest.mark.cluster(workers=3)
@pytest.mark.spark_conf(
    {
        "spark.dynamicAllocation.enabled": "true",
        "spark.dynamicAllocation.schedulerBacklogTimeout": "100ms",
        "spark.dynamicAllocation.executorIdleTimeout": "300ms",
    }
)
def test_f8_executors_come_with_the_backlog_and_go_without_their_output(cluster, sc, tmp_path):
    tally = Tally(tmp_path / "tally")

    def wait_for_three_executors(n):
        tally.add(n)
        wait_for(lambda: len(tally.counts()) >= 3, timeout_s=100)
        return (n % 2, n)

    assert executors(sc) == []
    sums = sc.parallelize(range(6), 6).map(wait_for_three_executors).reduceByKey(add, 2)
    added = watch(sc, events.ExecutorAdded)
    assert sums.collectAsMap() == {0: 6, 1: 9}
    wait_for(lambda: not executors(sc))
    wait_for(lambda: not any(cluster.daemons.executor_process(e.executor) for e in added))
    assert sums.collectAsMap() == {0: 6, 1: 9}
    assert set(tally.counts().values()) == {1}
