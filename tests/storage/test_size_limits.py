"""Very large data, the limits on results and on tasks, and cleanup."""

import gc
import mmap
import os
import subprocess
import sys
import time
import tracemalloc
from zlib import crc32

import psutil
import pytest
from storage_support import MIB, context, files, noise, scratch
from support import Tally, wait_for

from minispark import StorageLevel
from minispark.errors import SparkException
from minispark.rpc.frames import MAX_FRAME_BYTES

SMALL = {"spark.executor.memory": "128m"}
UNLIMITED = {"spark.driver.maxResultSize": "0"}


@pytest.mark.cluster(workers=1, memory="2g")
def test_f23_a_partition_result_broadcast_and_closure_may_exceed_the_largest_message(cluster, sc):
    big = noise(0, MAX_FRAME_BYTES + MIB)
    expected, shared = crc32(big), sc.broadcast(big)
    assert sc.range(1, numSlices=1).map(lambda _: crc32(big)).collect() == [expected]
    rdd = sc.range(1, numSlices=1).map(lambda n: (n, shared.value)).partitionBy(1).cache()
    assert [crc32(value) for _, value in rdd.collect()] == [expected]


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_f23_a_partition_result_and_broadcast_may_exceed_4_gib(tmp_path):
    if psutil.virtual_memory().available < 14 << 30 or psutil.disk_usage(tmp_path).free < 20 << 30:
        pytest.skip("needs 14 GiB of free memory and 20 GiB of disk")
    settings = {**UNLIMITED, "spark.executor.memory": "12g", "spark.local.dir": str(tmp_path)}
    count, block = 4100, noise(0, MIB)
    with context(settings) as sc:
        rows = sc.range(count, numSlices=1).map(lambda n: (n, n.to_bytes(2) + block))
        rdd = rows.partitionBy(1).persist(StorageLevel.DISK_ONLY)
        assert rdd.count() == count
        assert files(tmp_path, "block-*")[0].stat().st_size > 1 << 32
        right = [value == n.to_bytes(2) + block for n, value in rdd.collect()]
        assert right == [True] * count
    with context(settings) as sc:
        shared = sc.broadcast(bytes(count * MIB))
        lengths = sc.range(1, numSlices=1).map(lambda _: shared.value.count(0))
        assert lengths.collect() == [count * MIB]


@pytest.mark.spark_conf({"spark.driver.maxResultSize": "4m"})
def test_f24_results_that_are_too_large_together_are_refused(sc):
    rdd = sc.range(40, numSlices=40).map(lambda n: noise(n, MIB))
    tracemalloc.start()
    try:
        with pytest.raises(SparkException, match=r"spark\.driver\.maxResultSize"):
            rdd.collect()
        assert tracemalloc.get_traced_memory()[1] < 20 * MIB
    finally:
        tracemalloc.stop()
    assert sum(map(len, rdd.toLocalIterator())) == 40 * MIB
    wait_for(lambda: not files(scratch(sc), "result-*"))


@pytest.mark.spark_conf({"spark.driver.maxResultSize": "4m"})
def test_f24_one_task_stops_as_soon_as_its_result_is_too_large(sc, tmp_path):
    tally = Tally(tmp_path / "tally")
    rdd = sc.range(200, numSlices=1).map(lambda n: tally.add("row") or noise(n, MIB))
    with pytest.raises(SparkException, match=r"spark\.driver\.maxResultSize"):
        rdd.collect()
    assert tally.counts()["row"] < 10
    assert len(rdd.first()) == MIB


def hoard(memory):
    memory[:: mmap.PAGESIZE] = b"x" * (len(memory) // mmap.PAGESIZE)
    wait_for(lambda: False, 20)


@pytest.mark.spark_conf({**SMALL, "spark.task.maxFailures": "1"})
@pytest.mark.parametrize(
    "allocate",
    [bytearray, lambda size: mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)],
    ids=["python", "native"],
)
def test_f28_a_task_that_outgrows_the_executor_is_stopped_and_named(sc, allocate):
    with pytest.raises(SparkException, match=r"(?is)stage 0.*spark\.executor\.memory"):
        sc.range(1, numSlices=1).foreach(lambda _: hoard(allocate(300 * MIB)))
    assert sc.range(10).sum() == 45


@pytest.mark.spark_conf(SMALL)
def test_f28_a_slot_that_keeps_much_memory_is_replaced_and_a_lean_one_is_not(sc):
    def leak(size):
        sys.leaked = b"x" * size
        time.sleep(0.5)  # The executor looks at its slots only while tasks run.
        return os.getpid()

    first, second, third = (sc.parallelize([n], 1).map(leak).first() for n in (0, 90 * MIB, 0))
    assert first == second != third


def iterate(sc, n):
    shared = sc.broadcast(noise(n, 1000))
    rdd = sc.range(4, numSlices=2).map(lambda k: (k % 2, len(shared.value)))
    cached = rdd.persist(StorageLevel.DISK_ONLY)
    assert sorted(cached.reduceByKey(max).collect()) == [(0, 1000), (1, 1000)]


def leftovers(*folders):
    patterns = ("block-*", "shuffle-*/*", "broadcast-*", "temp-*", "result-*")
    return [path for folder in folders for name in patterns for path in files(folder, name)]


def test_f29_a_loop_leaves_no_blocks_shuffle_files_or_broadcasts(cluster, sc):
    kept = sc.range(10, numSlices=2).map(lambda n: (n, n)).partitionBy(2)
    assert kept.count() == 10
    needed = leftovers(cluster.daemons.scratch)
    gc.disable()  # Cleanup must not wait for the cyclic collector.
    try:
        for n in range(40):
            iterate(sc, n)
        wait_for(lambda: leftovers(cluster.daemons.scratch) == needed)
    finally:
        gc.enable()
    assert kept.count() == 10
    assert len(needed) == 2
    assert not cluster.recomputed(0)


def test_f29_shuffle_files_go_even_after_their_executor_has(cluster, sc):
    rdd = sc.range(10, numSlices=4).map(lambda n: (n, n)).partitionBy(2)
    rdd.count()
    for name in sc._session.driver.ask(lambda driver: list(driver.links.executors)):
        cluster.daemons.executor_process(name).kill()
    assert rdd.count() == 10
    assert len(leftovers(cluster.daemons.scratch)) == 4
    del rdd
    wait_for(lambda: not leftovers(cluster.daemons.scratch))


@pytest.mark.parametrize("jobs", [300, pytest.param(10_000, marks=pytest.mark.slow)])
@pytest.mark.timeout(600)
@pytest.mark.spark_conf({"spark.ui.retainedJobs": "50", "spark.ui.retainedStages": "50"})
def test_f29_memory_and_descriptors_level_off_over_many_jobs(sc, jobs):
    def usage():
        wait_for(lambda: not leftovers(scratch(sc), sc._session.driver.folder))
        sc.statusTracker().getActiveJobsIds()  # Folds the records that wait.
        gc.collect()
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        return len(gc.get_objects()), sum(process.num_fds() for process in processes)

    for n in range(jobs // 5):
        iterate(sc, n)
    objects, descriptors = usage()
    for n in range(jobs - jobs // 5):
        iterate(sc, n)
    later_objects, later_descriptors = usage()
    assert later_descriptors <= descriptors + 4
    assert later_objects <= objects + 500


def test_f29_a_killed_application_leaves_no_scratch_files(tmp_path):
    script = (
        "import minispark, sys; sc = minispark.SparkContext('local[2]', conf=minispark.SparkConf()"
        ".set('spark.local.dir', sys.argv[1])); rdd = sc.range(9).repartition(2);"
        "print(rdd.count(), flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], **pipes) as application:
        assert application.stdout.readline() == b"9\n"
        assert leftovers(tmp_path)
        application.kill()
    wait_for(lambda: not os.listdir(tmp_path))
