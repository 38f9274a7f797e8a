"""Tasks share nothing by accident: no zero, record, class, random stream or variable."""

import collections
import dataclasses
import enum
import gc
import os
import pickle
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from minispark import SparkContext, TaskContext
from minispark.errors import PySparkException, PythonException

pytestmark = pytest.mark.shared_context

one_slot = pytest.mark.spark_conf({"spark.master": "local[1]"})


def append(items, item):
    items[0].append(item)
    return items


def extend(items, more):
    items[0].extend(more[0])
    return items


@one_slot
def test_f41_each_partition_and_the_final_merge_get_their_own_zero(sc):
    zero, rdd = [[]], sc.range(6, numSlices=6)
    assert rdd.aggregate(zero, append, extend) == [[0, 1, 2, 3, 4, 5]]
    assert sorted(rdd.treeAggregate(zero, append, extend)[0]) == [0, 1, 2, 3, 4, 5]
    assert rdd.map(lambda n: [[n]]).fold(zero, extend) == [[0, 1, 2, 3, 4, 5]]
    assert zero == [[]]


def test_f41_each_key_gets_its_own_zero(sc):
    pairs = sc.range(6, numSlices=2).keyBy(lambda n: n % 2)
    expected = {0: [[0, 2, 4]], 1: [[1, 3, 5]]}
    assert pairs.aggregateByKey([[]], append, extend).collectAsMap() == expected
    assert pairs.mapValues(lambda n: [[n]]).foldByKey([[]], extend).collectAsMap() == expected


@one_slot
def test_f42_a_task_cannot_change_cached_records_or_the_drivers(sc):
    records = [[1], [2]]
    source = sc.parallelize(records)
    cached = source.map(lambda row: row).cache()
    for rdd in (source, cached, cached):
        assert rdd.map(lambda row: row.pop()).collect() == [1, 2]
    assert records == [[1], [2]]
    records[0].clear()
    assert source.collect() == [[1], [2]]


@one_slot
def test_f42_each_task_gets_its_own_copy_of_a_closure(sc):
    seen = []
    assert sc.range(3, numSlices=3).map(lambda n: seen.append(n) or len(seen)).collect() == [1] * 3


def test_f42_a_reused_object_is_aliased_within_a_batch_as_in_pyspark(sc):
    def reusing(rows):
        box = [None]
        for box[0] in rows:
            yield box

    rdd = sc.range(3, numSlices=1).mapPartitions(reusing)
    assert rdd.collect() == [[2], [2], [2]]
    assert rdd.map(list).collect() == [[0], [1], [2]]


def test_f43_local_classes_come_back_as_themselves(sc):
    Point = collections.namedtuple("Point", "x y")
    Colour = enum.Enum("Colour", "RED BLUE")

    @dataclasses.dataclass(frozen=True)
    class Key:
        colour: Colour

    pairs = sc.range(4).map(lambda n: (Key(Colour(n % 2 + 1)), Point(n, -n))).cache()
    groups = pairs.groupByKey().mapValues(list).collectAsMap()
    assert groups == {Key(Colour.RED): [(0, 0), (2, -2)], Key(Colour.BLUE): [(1, -1), (3, -3)]}
    assert {type(point) for points in groups.values() for point in points} == {Point}
    assert pairs.filter(lambda pair: pair[0].colour is Colour.RED).count() == 2


def test_f43_results_leave_the_drivers_class_unchanged(sc):
    class Counter:
        made = 0

        def method(self):
            return self

    rdd = sc.range(2).map(lambda _: Counter()).cache()
    Counter.made, method = 5, Counter.method
    assert [type(row) for row in rdd.collect()] == [Counter, Counter]
    assert (Counter.made, Counter.method) == (5, method)


def test_f43_the_standard_library_is_not_patched(submit):
    script = """
        import collections, copyreg, types
        before = collections.namedtuple.__code__
        from pyspark import SparkContext
        Row = collections.namedtuple("Row", "a")
        rows = SparkContext().parallelize([Row(1)]).distinct()
        print(rows.map(lambda r: r._replace(a=2)).first())
        print(collections.namedtuple.__code__ is before, types.CodeType in copyreg.dispatch_table)
        print("__reduce__" in vars(Row))
    """
    assert submit(script).stdout == "Row(a=2)\nTrue False\nFalse\n"


def test_f44_slots_have_random_streams_of_their_own(sc):
    both = sc.range(2, numSlices=2).barrier()
    draws = both.mapPartitions(lambda _: [random.random(), np.random.random()]).collect()
    assert len(set(draws)) == 4


def test_f44_a_captured_generator_is_copied_to_every_task(sc):
    generator = random.Random(7)
    draws = sc.range(3, numSlices=3).map(lambda _: generator.random()).collect()
    assert draws == [random.Random(7).random()] * 3


@pytest.mark.parametrize("seed", [3, None])
def test_f44_a_retried_sample_is_the_same_sample(sc, seed):
    def fail_once(rows):
        yield from rows
        if TaskContext.get().attemptNumber() == 0:
            raise OSError("once")

    sample = sc.range(1000, numSlices=3).sample(False, 0.5, seed)
    clean = sample.collect()
    assert 350 < len(clean) < 650
    assert sample.mapPartitions(fail_once).collect() == clean


@one_slot
def test_f45_nothing_of_a_cut_short_or_failed_task_reaches_the_next(sc):
    count = sc.accumulator(0)
    rows = sc.range(200_000, numSlices=2).repartition(1)

    def add_and_fail(_):
        count.add(100)
        raise ValueError

    sc.setLocalProperty("job", "earlier")
    slot, _ = rows.map(lambda n: (os.getpid(), n)).first()
    with pytest.raises(PythonException):
        rows.foreach(add_and_fail)
    sc.setLocalProperty("job", None)

    def report(partition):
        count.add(1)
        task = TaskContext.get()
        yield os.getpid(), sum(partition), task.getLocalProperty("job"), task.attemptNumber()

    assert rows.mapPartitions(report).collect() == [(slot, sum(range(200_000)), None, 0)]
    assert count.value == 1


@one_slot
def test_f45_a_generator_left_unread_does_not_add_to_a_later_task(sc):
    count = sc.accumulator(0)

    def adds_when_closed(rows):
        try:
            yield from rows
        finally:
            count.add(1)

    assert sc.range(9).mapPartitions(adds_when_closed).first() == 0
    before = count.value
    sc.range(1).foreach(lambda _: gc.collect())
    assert count.value == before


@pytest.mark.parametrize("survivor", [0, 3])
def test_f46_threads_that_pickle_at_once_keep_their_own_broadcasts(sc, survivor):
    meeting = threading.Barrier(4, timeout=30)

    class Meets:
        """Holds each thread in the middle of its pickling until all are there."""

        def __reduce__(self):
            meeting.wait()
            gc.collect()  # Finalizers run here too.
            return int, ()

    def build(number):
        box = [Meets(), sc.broadcast(number)]
        cycle = [sc.broadcast("garbage"), sc.range(1).repartition(1).cache()]
        cycle.append(cycle)
        del cycle
        rdd = sc.range(1).map(lambda _: box[0] + box[1].value).cache()
        box.clear()
        return rdd

    with ThreadPoolExecutor(4) as pool:
        rdd = list(pool.map(build, range(4)))[survivor]
    gc.collect()  # The pickled closure is now all that keeps its broadcast alive.
    assert rdd.collect() == [survivor]


def test_what_a_stopped_context_made_cannot_enter_a_job_of_the_next():
    with SparkContext("local[1]") as first:
        old, shared = first.parallelize(["old"]).cache(), first.broadcast(1)
        assert old.count() == 1
    with SparkContext("local[1]") as second:
        new = second.parallelize(["new"]).cache()
        for combine in (new.union, new.zip, new.cartesian, new.subtract, new.join):
            with pytest.raises(PySparkException, match="different SparkContexts"):
                combine(old)
        with pytest.raises(pickle.PicklingError, match="its SparkContext has been stopped"):
            new.map(lambda _: shared.value).collect()
