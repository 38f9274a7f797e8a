"""Shuffles with damaged files, few descriptors, or a disk that fails."""

import contextlib
import operator
import os
import resource
import shutil
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest
from storage_support import MIB, TINY, files, noise, outcomes, scratch
from support import Tally, wait_for

from minispark.errors import SparkException
from minispark.scheduler.outcomes import Failed, FetchFailed
from minispark.storage.chunks import HEADER_BYTES


def flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 3] ^= 4
    path.write_bytes(data)


def cut_after_first_batch(path):
    os.truncate(path, HEADER_BYTES + int.from_bytes(path.read_bytes()[1:5], "little"))


DAMAGES = {
    "flipped": flip,
    "cut": lambda path: os.truncate(path, path.stat().st_size // 2),
    "cut at a batch boundary": cut_after_first_batch,
    "empty": lambda path: os.truncate(path, 0),
    "missing": os.unlink,
}


def counted_shuffle(sc, tally):
    def rows(partition):
        tally.add(partition)
        return ((n, partition) for n in range(3000))

    return sc.parallelize(range(4), 4).flatMap(rows).partitionBy(4)


def check_every_damage(sc, folder, tmp_path):
    for shuffle_id, (name, damage) in enumerate(DAMAGES.items()):
        tally = Tally(tmp_path / f"tally {name}")
        rdd = counted_shuffle(sc, tally)
        expected = rdd.collect()  # The readers now remember the indexes.
        damage(files(folder, f"shuffle-{shuffle_id}/*")[0])
        assert rdd.collect() == expected, name
        assert sorted(tally.counts().values()) == [1, 1, 1, 2], name


def test_f18_a_damaged_local_file_is_recomputed(sc, tmp_path):
    check_every_damage(sc, scratch(sc), tmp_path)


def test_f18_a_damaged_file_is_recomputed_on_a_cluster(cluster, sc, tmp_path):
    wait_for(lambda: len(sc.statusTracker().getExecutorInfos()) == 2)
    check_every_damage(sc, cluster.daemons.scratch, tmp_path)


def test_f18_bytes_that_are_damaged_on_the_way_are_fetched_again(sc):
    def garble_one_read(rows):
        real, calls = os.pread, []

        def pread(*arguments):
            data = real(*arguments)
            calls.extend([None] * (len(data) == MIB))
            return data[:-1] + bytes([data[-1] ^ 1]) if len(calls) == 3 else data

        os.pread = pread
        try:
            return [([key for key, _ in rows], len(calls))]
        finally:
            os.pread = real

    rdd = sc.range(100, numSlices=2).map(lambda n: (n, noise(n, 100_000))).partitionBy(1)
    with outcomes(sc) as seen:
        ((keys, reads),) = rdd.mapPartitions(garble_one_read).collect()
    assert keys == list(range(100))
    assert reads > 3
    assert len(seen) == 3


@pytest.mark.spark_conf({"spark.task.maxFailures": "1"})
@pytest.mark.parametrize("cached", [False, True])
@pytest.mark.parametrize("wraps", [False, True])
def test_f19_user_code_cannot_hide_a_fetch_failure(sc, tmp_path, wraps, cached):
    def careless(rows):
        try:
            yield from rows
        except Exception:
            if wraps:
                raise ValueError("something else") from None

    shuffled = counted_shuffle(sc, Tally(tmp_path / "tally"))
    expected = shuffled.collect()
    files(scratch(sc), "shuffle-0/*")[-1].unlink()
    rdd = shuffled.mapPartitions(careless)
    with outcomes(sc) as seen:
        assert (rdd.cache() if cached else rdd).collect() == expected
    assert any(isinstance(outcome, FetchFailed) for outcome in seen)
    assert rdd.collect() == expected


WIDE_SHUFFLE = """
    import pathlib, resource, sys, time
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
    from minispark import SparkContext, TaskContext

    def count(rows):
        if TaskContext.get().partitionId() == 0:
            return [sum(time.sleep(0.01) or 1 for _ in rows)]
        return [sum(1 for _ in rows)]

    width = int(sys.argv[1])
    sc = SparkContext(sys.argv[2])
    rdd = sc.range(width * 20, numSlices=width).map(lambda n: (n * 7919, n)).partitionBy(width)
    print(rdd.mapPartitions(count).sum())
    hosts = sc._session.driver.ask(lambda d: [link.host for link in d.links.hosts.values()])
    print(sum(len(list(pathlib.Path(host.folder).glob("shuffle-0/*"))) for host in hosts))
"""


@pytest.mark.parametrize(
    ("width", "master"),
    [(400, "local-cluster[2,1,512]"), pytest.param(2000, "local[2]", marks=pytest.mark.slow)],
)
@pytest.mark.timeout(900)
def test_f21_a_wide_shuffle_needs_few_descriptors_and_one_file_a_map(width, master):
    command = [sys.executable, "-c", textwrap.dedent(WIDE_SHUFFLE), str(width), master]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout.split() == [str(width * 20), str(width)], done.stderr


@pytest.mark.spark_conf({"spark.reducer.maxSizeInFlight": "1m"})
def test_f21_a_slow_reader_holds_few_bytes_and_stalls_no_other(cluster, sc, tmp_path):
    def read(index, rows):
        import tracemalloc

        tracemalloc.start()
        count = len([next(rows)])
        if index == 0:
            wait_for((tmp_path / "done").exists, 100)
        count += sum(1 for _ in rows)
        (tmp_path / "done").touch()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return [(count, peak)]

    wait_for(lambda: len(sc.statusTracker().getExecutorInfos()) == 2)
    rdd = sc.range(1600, numSlices=4).map(lambda n: (n, noise(n, 50_000))).partitionBy(2)
    counts, peaks = zip(*rdd.mapPartitionsWithIndex(read).collect(), strict=True)
    assert counts == (800, 800)
    assert max(peaks) < 12 * MIB


@contextlib.contextmanager
def full_disk():
    """The kernel refuses this process's writes, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (MIB, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


WRITERS = {
    "spilled sort": lambda rdd: rdd.sortByKey(numPartitions=1),
    "spilled table": lambda rdd: rdd.groupByKey(1),
    "shuffle": lambda rdd: rdd.partitionBy(2),
}


@pytest.mark.spark_conf(TINY)
@pytest.mark.parametrize("writer", WRITERS)
def test_f27_a_full_disk_fails_the_task_by_name_and_leaves_nothing(sc, tmp_path, writer):
    def limit_files(rows):
        size = MIB if (tmp_path / "full").exists() else resource.RLIM_INFINITY
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
        return rows

    source = sc.range(4000, numSlices=1).map(lambda n: (n, noise(n, 1000))).partitionBy(1)
    rdd = WRITERS[writer](source.mapPartitions(limit_files, preservesPartitioning=True))
    (tmp_path / "full").touch()
    with pytest.raises(SparkException, match=r"spark\.local\.dir") as caught:
        rdd.count()
    assert scratch(sc) in str(caught.value)
    assert not files(scratch(sc), "temp-*")
    (tmp_path / "full").unlink()
    assert rdd.count() == 4000


def test_f27_a_broadcast_that_fills_the_disk_names_the_folder_and_leaves_nothing(sc):
    folder = sc._session.driver.folder
    with full_disk(), pytest.raises(SparkException, match=r"spark\.local\.dir") as caught:
        sc.broadcast(noise(0, 2 * MIB))
    assert folder in str(caught.value)
    assert not files(folder, "broadcast-*")
    shared = sc.broadcast(noise(0, 2 * MIB))
    assert sc.range(1).map(lambda _: len(shared.value)).collect() == [2 * MIB]


@pytest.mark.spark_conf(TINY)
def test_f27_a_scratch_folder_that_vanishes_in_mid_write_is_named_and_made_again(sc, tmp_path):
    waiting, removed = tmp_path / "waiting", tmp_path / "removed"

    def row(n):
        if n == 3000:
            waiting.touch()
            wait_for(removed.exists)
        return n % 1000, noise(n, 1000)

    folder = scratch(sc)
    rdd = sc.range(4000, numSlices=1).map(row).groupByKey(1).mapValues(len)
    with outcomes(sc) as seen, ThreadPoolExecutor(1) as thread:
        result = thread.submit(rdd.values().reduce, operator.add)
        wait_for(waiting.exists)
        shutil.rmtree(folder)
        removed.touch()
        assert result.result() == 4000
    (failure,) = (outcome for outcome in seen if isinstance(outcome, Failed))
    assert folder in failure.summary
    assert os.stat(folder).st_mode & 0o777 == 0o700
