"""Where `repartition` and the sorts put rows."""

import random

import pytest
from support import Tally

from minispark import TaskContext
from minispark.testing import Fault, TaskFinished

pytestmark = pytest.mark.shared_context


def sizes(rdd):
    return rdd.glom().map(len).collect()


def test_f22_repartition_deals_the_rows_of_one_large_partition(sc):
    assert sizes(sc.range(64, numSlices=1).repartition(8)) == [8] * 8


def test_f22_repartition_spreads_many_tiny_partitions(sc):
    # Only every eighth partition has a row, which a start of `index % 8` would pile up.
    sparse = sc.range(1024, numSlices=1024).filter(lambda n: n % 8 == 0)
    spread = sizes(sparse.repartition(8))
    assert sum(spread) == 128
    assert 4 <= min(spread) <= max(spread) <= 32


def test_f22_repartition_places_rows_the_same_way_every_time(sc):
    first, second = (sc.range(50, numSlices=7).repartition(5).glom().collect() for _ in range(2))
    assert first == second


@pytest.mark.parametrize("ascending", [True, False])
def test_f22_sorting_nothing_or_equal_keys(sc, ascending):
    assert sc.emptyRDD().sortBy(abs, ascending).collect() == []
    assert sc.parallelize([], 3).sortBy(abs, ascending, 4).collect() == []
    assert sc.range(500, numSlices=3).sortBy(lambda _: 0, ascending, 4).collect() == [*range(500)]


def test_f22_a_sort_is_stable_and_balanced_and_computes_its_input_once(sc, tmp_path):
    computed = Tally(tmp_path / "computed")
    rows = [(key, n) for n, key in enumerate(random.Random(1).choices(range(999), k=20_000))]

    def counted(partition):
        computed.add(TaskContext.get().partitionId())
        return partition

    parts = sc.parallelize(rows, 3).mapPartitions(counted).sortByKey(True, 4).glom().collect()
    assert [row for part in parts for row in part] == sorted(rows)
    assert max(map(len, parts)) < 6000
    assert computed.counts() == {"0": 1, "1": 1, "2": 1}


def test_f22_range_bounds_survive_the_loss_of_a_worker(cluster):
    numbers = cluster.context.range(6000, numSlices=4).map(lambda n: n * 7919 % 6000)
    ordered = numbers.sortBy(lambda n: n, numPartitions=6).glom()
    clean = ordered.collect()
    cluster.inject(Fault.KILL_WORKER, at=TaskFinished(count=2))
    assert ordered.collect() == clean
    assert [n for part in clean for n in part] == [*range(6000)]
    assert cluster.recomputed(stage=0)
