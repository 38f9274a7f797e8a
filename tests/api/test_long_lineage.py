"""No length of lineage overflows a stack, and no shape of it is walked twice."""

from operator import add

import pytest

pytestmark = pytest.mark.shared_context


def test_f9_five_thousand_maps_run_in_one_task(sc):
    rdd = sc.range(4, numSlices=2)
    for _ in range(5000):
        rdd = rdd.map(lambda n: n + 1)
    assert rdd.collect() == [5000, 5001, 5002, 5003]


def test_f9_five_thousand_partition_steps_do_not_nest(sc):
    rdd = sc.range(2, numSlices=1)
    for _ in range(5000):
        rdd = rdd.mapPartitions(lambda rows: (n + 1 for n in rows))
    assert rdd.collect() == [5000, 5001]


def test_f9_a_chain_of_five_thousand_datasets_is_shipped_flat(sc):
    rdd, nothing = sc.range(3, numSlices=1), sc.emptyRDD()
    for _ in range(2500):
        rdd = rdd.union(nothing).map(lambda n: n + 1)
    assert rdd.collect() == [2500, 2501, 2502]
    assert rdd.toDebugString().count(b"\n") > 5000


def test_f9_a_long_chain_of_joins_without_shuffles(sc):
    ones = sc.parallelize([(0, 1), (1, 1)]).partitionBy(2).cache()
    total = ones
    for _ in range(300):
        total = total.join(ones, 2).mapValues(sum)
    assert total.collect() == [(0, 301), (1, 301)]


def test_f9_forty_stacked_diamonds_are_walked_once(sc):
    rdd = sc.parallelize([(0, 1)], 1)
    for _ in range(40):
        rdd = rdd.map(tuple).union(rdd.map(tuple)).reduceByKey(add, 1)
    assert rdd.collect() == [(0, 2**40)]
    assert rdd.toDebugString().count(b"\n") < 1000


@pytest.mark.slow
def test_f9_five_thousand_shuffles(sc):
    rdd = sc.parallelize([(0, 0)], 1)
    for _ in range(5000):
        rdd = rdd.map(lambda pair: (0, pair[1] + 1)).reduceByKey(add, 1)
    assert rdd.collect() == [(0, 5000)]
    del rdd
    assert sc.range(3).sum() == 3
