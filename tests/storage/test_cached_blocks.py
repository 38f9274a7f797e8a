"""Storage levels, eviction, and how cached blocks share memory with tasks."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from storage_support import MIB, files, noise, outcomes, scratch, spilled_bytes
from support import Tally, first_is_quick, wait_for

from minispark import StorageLevel

LEVELS = [name for name, level in vars(StorageLevel).items() if isinstance(level, StorageLevel)]
# (128m - 32m) * 0.25 leaves 24 MiB for blocks and tasks, with a floor of 12 MiB for blocks.
SMALL = {"spark.executor.memory": "128m", "spark.memory.fraction": "0.25"}
STATIC = {"spark.memory.useLegacyMode": "true"}


@pytest.fixture
def tally(tmp_path):
    return Tally(tmp_path / "tally")


def blocks(sc, tally, name, mebibytes, partitions=1):
    """Partitions of a known stored size, each of which notes when it is computed."""

    def compute(partition):
        tally.add(name)
        return (noise(partition * 10_000 + n, MIB // 16) for n in range(16 * mebibytes))

    return sc.parallelize(range(partitions), partitions).flatMap(compute)


def checksum(rdd):
    return rdd.map(hash).sum()


def cached_mebibytes(sc):
    return sum(info.cacheSize for info in sc.statusTracker().getExecutorInfos()) // MIB


@pytest.mark.cluster(workers=3)
def test_every_storage_level_keeps_its_copies_in_its_tier(cluster, sc, tally):
    wait_for(lambda: len(sc.statusTracker().getExecutorInfos()) == 3)
    for name in LEVELS:
        level = getattr(StorageLevel, name)
        copies = 0 if name == "NONE" else 2 * level.replication
        rdd = blocks(sc, tally, name, 1, 2).persist(level)
        assert checksum(rdd) == checksum(rdd)
        assert tally.counts()[name] == (2 if copies else 4)
        wait_for(lambda copies=copies: cached_mebibytes(sc) == copies)
        on_disk = files(cluster.daemons.scratch, "block-*")
        assert len(on_disk) == (0 if level.useMemory else copies), name
        rdd.unpersist()
        wait_for(lambda: not cached_mebibytes(sc) and not files(cluster.daemons.scratch, "block-*"))


@pytest.mark.spark_conf(SMALL)
@pytest.mark.parametrize("level", ["MEMORY_ONLY", "MEMORY_AND_DISK"])
def test_the_least_recently_used_block_is_evicted(sc, tally, level):
    a, b, c = (blocks(sc, tally, n, 10).persist(getattr(StorageLevel, level)) for n in "abc")
    assert len({checksum(rdd) for rdd in (a, b, a, c, a, c)}) == 1
    assert tally.counts() == {"a": 1, "b": 1, "c": 1}
    assert len(files(scratch(sc), "block-*")) == (level == "MEMORY_AND_DISK")
    assert checksum(b) == checksum(c)
    assert tally.counts()["b"] == (2 if level == "MEMORY_ONLY" else 1)


@pytest.mark.spark_conf(SMALL)
def test_a_dataset_larger_than_the_cache_does_not_evict_its_own_partitions(sc, tally):
    rdd = blocks(sc, tally, "a", 5, partitions=6).cache()
    assert checksum(rdd) == checksum(rdd)
    assert tally.counts()["a"] == 6 + 2


@pytest.mark.spark_conf(SMALL)
@pytest.mark.parametrize(
    "kept",
    [
        pytest.param(20, id="unified"),
        pytest.param(10, id="static", marks=pytest.mark.spark_conf(STATIC)),
        pytest.param(
            30, id="off heap", marks=pytest.mark.spark_conf({"spark.memory.offHeap.size": "8m"})
        ),
    ],
)
def test_blocks_borrow_idle_memory_unless_the_split_is_static(sc, tally, kept):
    rdd = blocks(sc, tally, "a", 5, partitions=8).cache()
    rdd.count()
    assert cached_mebibytes(sc) == kept


@pytest.mark.spark_conf(SMALL)
@pytest.mark.parametrize(
    "spills", [False, pytest.param(True, marks=pytest.mark.spark_conf(STATIC))]
)
def test_tasks_borrow_idle_memory_unless_the_split_is_static(sc, tally, spills):
    with outcomes(sc) as seen:
        assert blocks(sc, tally, "a", 9).sortBy(len, numPartitions=1).count() == 9 * 16
    assert bool(spilled_bytes(seen)) == spills


@pytest.mark.spark_conf({**SMALL, "spark.task.cpus": "2"})
def test_tasks_evict_blocks_down_to_the_floor_and_give_the_memory_back(sc, tally):
    cached = blocks(sc, tally, "a", 2, partitions=11).cache()
    expected = checksum(cached)
    assert cached_mebibytes(sc) == 22
    assert blocks(sc, tally, "b", 30).sortBy(len, numPartitions=1).count() == 30 * 16
    assert 10 <= cached_mebibytes(sc) <= 12
    assert checksum(cached) == expected
    assert cached_mebibytes(sc) == 22


@pytest.mark.parametrize("damage", ["deleted", "emptied", "cut", "flipped"])
def test_f25_a_damaged_block_is_recomputed_once_and_cached_again(sc, tally, damage):
    rdd = blocks(sc, tally, "a", 3, partitions=2).persist(StorageLevel.DISK_ONLY)
    expected = checksum(rdd)
    path = files(scratch(sc), "block-*")[0]
    data = bytearray(path.read_bytes())
    data[-100] ^= 1
    if damage == "deleted":
        path.unlink()
    else:
        path.write_bytes({"emptied": b"", "cut": data[: 2 * MIB], "flipped": data}[damage])
    assert [checksum(rdd) for _ in range(3)] == [expected] * 3
    assert tally.counts()["a"] == 3


def test_f25_a_block_file_that_has_grown_gives_no_extra_rows(sc):
    rdd = sc.range(100, numSlices=1).persist(StorageLevel.DISK_ONLY)
    rdd.count()
    (path,) = files(scratch(sc), "block-*")
    path.write_bytes(path.read_bytes() * 2)
    assert rdd.collect() == list(range(100))


@pytest.mark.parametrize("level", ["MEMORY_ONLY", "DISK_ONLY"])
def test_f26_a_reader_finishes_a_block_that_is_dropped_meanwhile(sc, tally, tmp_path, level):
    rdd = blocks(sc, tally, "a", 8).persist(getattr(StorageLevel, level))
    expected = checksum(rdd)
    reading, dropped = tmp_path / "reading", tmp_path / "dropped"

    def pause(rows):
        yield next(rows)
        reading.touch()
        wait_for(dropped.exists)
        yield from rows

    with ThreadPoolExecutor(1) as thread:
        result = thread.submit(checksum, rdd.mapPartitions(pause))
        wait_for(reading.exists)
        rdd.unpersist()
        wait_for(lambda: not cached_mebibytes(sc) and not files(scratch(sc), "block-*"))
        sc.range(1, numSlices=1).cache().count()  # The block manager answers in order.
        dropped.touch()
        assert result.result() == expected
    assert tally.counts()["a"] == 1


@pytest.mark.spark_conf({**SMALL, "spark.task.maxFailures": "1"})
@pytest.mark.parametrize(
    ("level", "computed"), first_is_quick([("MEMORY_ONLY", 2), ("MEMORY_AND_DISK", 1)])
)
def test_f26_a_partition_larger_than_the_store_goes_to_disk_or_stays_uncached(
    sc, tally, level, computed
):
    small = blocks(sc, tally, "small", 1).cache()
    small.count()
    huge = blocks(sc, tally, "huge", 170).persist(getattr(StorageLevel, level))
    assert [huge.count(), huge.count(), small.count()] == [170 * 16, 170 * 16, 16]
    assert tally.counts() == {"small": 1, "huge": computed}


def test_f26_a_partition_that_was_partly_read_or_failed_is_never_stored_as_whole(sc, tmp_path):
    def fail_once(n):
        if n == 40_000 and not os.path.exists(tmp_path / "failed"):
            (tmp_path / "failed").touch()
            raise ValueError
        return n

    rdd = sc.range(50_000, numSlices=1).map(fail_once).cache()
    assert rdd.take(1) == [0]
    assert rdd.collect() == list(range(50_000))
    assert (tmp_path / "failed").exists()
