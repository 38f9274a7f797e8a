"""A spill changes no answer, and keeps a task within its memory."""

import math
import operator
import random
from dataclasses import dataclass

import pytest
from storage_support import MIB, STRICT, TINY, context, noise, outcomes, spilled_bytes
from support import first_is_quick

ROWS = 40_000


def pairs(sc, seed, make_key=lambda rng: rng.randrange(ROWS // 2)):
    def generate(part):
        rng = random.Random(seed * 10 + part)
        return ((make_key(rng), f"{seed}-{part}-{n},") for n in range(ROWS // 2))

    return sc.parallelize(range(2), 2).flatMap(generate)


def few_keys(rng):
    return rng.randrange(7)


def often_nan(rng):
    return rng.choice([math.nan, math.inf, rng.randrange(50), rng.random()])


def nested_nan(rng):
    return rng.choice("ab"), (often_nan(rng), rng.randrange(3))


def skewed(rng):
    return int(rng.paretovariate(0.15)) % 100_000


def unordered(rng):
    @dataclass(frozen=True)
    class Local:
        number: int

    def make_key(rng):
        n = rng.randrange(6000)
        return rng.choice([None, n, float(n), str(n), (n, None), frozenset({n}), Local(n)])

    return make_key


def wide(rdd):
    return rdd.mapValues(lambda value: value.rjust(700))


def unpadded(row):
    return repr(row).replace(" ", "")


def lists(groups):
    return [list(group) for group in groups]


def appended(values, value):
    values.append(value)
    return values


OPERATIONS = {
    "sort": lambda sc: pairs(sc, 1).sortByKey(True, 2),
    "sort descending": lambda sc: pairs(sc, 1).sortByKey(False, 2),
    "sort ties": lambda sc: pairs(sc, 1, few_keys).sortByKey(True, 2),
    "sort ties descending": lambda sc: pairs(sc, 1, few_keys).sortByKey(False, 1),
    "sort nan": lambda sc: pairs(sc, 1, often_nan).sortByKey(True, 3),
    "sort nan descending": lambda sc: pairs(sc, 1, often_nan).sortByKey(False, 1),
    "sort nested nan": lambda sc: pairs(sc, 1, nested_nan).sortByKey(False, 2),
    "sortBy": lambda sc: pairs(sc, 1).sortBy(lambda pair: pair[1][::-1]),
    "sort within": lambda sc: pairs(sc, 1).repartitionAndSortWithinPartitions(2),
    "reduceByKey": lambda sc: pairs(sc, 1).reduceByKey(operator.add, 1),
    "reduceByKey in place": lambda sc: pairs(sc, 1).partitionBy(1).reduceByKey(operator.add, 1),
    "combineByKey": lambda sc: pairs(sc, 1, skewed).combineByKey(
        lambda value: [value], appended, operator.iadd, 1
    ),
    "aggregateByKey": lambda sc: pairs(sc, 1).aggregateByKey([], appended, operator.iadd, 1),
    "groupByKey": lambda sc: pairs(sc, 1).groupByKey(2).mapValues(list),
    "groupByKey skewed": lambda sc: pairs(sc, 1, skewed).groupByKey(1).mapValues(list),
    "groupByKey few": lambda sc: pairs(sc, 1, few_keys).groupByKey(1).mapValues(list),
    "groupByKey unordered": lambda sc: pairs(sc, 1, unordered(0)).groupByKey(1).mapValues(list),
    "groupByKey nan": lambda sc: pairs(sc, 1, often_nan).groupByKey(1).mapValues(list),
    "cogroup": lambda sc: pairs(sc, 1, skewed).cogroup(pairs(sc, 2), 2).mapValues(lists),
    "groupWith": lambda sc: (
        pairs(sc, 1, few_keys).groupWith(pairs(sc, 2), pairs(sc, 3, skewed)).mapValues(lists)
    ),
    "join": lambda sc: pairs(sc, 1).join(pairs(sc, 2), 2),
    "leftOuterJoin": lambda sc: pairs(sc, 1, skewed).leftOuterJoin(pairs(sc, 2), 2),
    "rightOuterJoin": lambda sc: pairs(sc, 1).rightOuterJoin(pairs(sc, 2, skewed), 2),
    "fullOuterJoin": lambda sc: pairs(sc, 1).fullOuterJoin(pairs(sc, 2), 2),
    "subtractByKey": lambda sc: pairs(sc, 1).subtractByKey(pairs(sc, 2, skewed), 2),
    "intersection": lambda sc: pairs(sc, 1).keys().intersection(pairs(sc, 2).keys()),
    "distinct": lambda sc: pairs(sc, 1).keys().distinct(1),
    "several in one task": lambda sc: (
        pairs(sc, 1)
        .groupByKey(1)
        .flatMapValues(iter)
        .join(pairs(sc, 2).reduceByKey(max, 1), 1)
        .reduceByKey(max, 1)
        .sortByKey(False, 1)
    ),
    "wide join": lambda sc: wide(pairs(sc, 1)).fullOuterJoin(pairs(sc, 2), 2).map(unpadded),
    "wide reduceByKey": lambda sc: wide(pairs(sc, 1)).reduceByKey(operator.add, 1).map(unpadded),
    "repartition": lambda sc: pairs(sc, 1).repartition(3),
}


def rows_and_spills(settings):
    found = {}
    with context(settings) as sc:
        for name, build in OPERATIONS.items():
            with outcomes(sc) as seen:
                rdd = build(sc).map(repr)
                # The bounds of a sort's partitions come from samples of its runs.
                rows = rdd.collect() if name.startswith("sort") else rdd.glom().collect()
            found[name] = rows, spilled_bytes(seen)
    return found


@pytest.fixture(scope="module")
def ample():
    return rows_and_spills({})


@pytest.fixture(scope="module")
def tiny():
    return rows_and_spills(TINY)


@pytest.mark.slow
@pytest.mark.parametrize("name", OPERATIONS)
def test_a_spill_gives_the_very_same_sequence(name, ample, tiny):
    (expected, unspilled), (rows, spilled) = ample[name], tiny[name]
    same = rows == expected  # A diff of these would take minutes.
    assert same
    assert any(rows)
    assert unspilled == 0
    assert spilled > 0 or name == "repartition"  # It streams, and has nothing to spill.


@pytest.mark.spark_conf(TINY)
@pytest.mark.parametrize("ascending", [True, False])
def test_nan_sorts_above_every_number_and_ties_keep_their_order(sc, ascending):
    # Most runs have no NaN, and are sorted on the fast path.
    rdd = pairs(sc, 1, lambda rng: math.nan if rng.random() < 1e-4 else rng.randrange(99) / 2)
    rows = rdd.collect()
    assert any(math.isnan(key) for key, _ in rows)
    rows.sort(key=lambda row: math.inf if math.isnan(row[0]) else row[0], reverse=not ascending)
    for partitions in (1, 4):
        same = rdd.sortByKey(ascending, partitions).values().collect() == [v for _, v in rows]
        assert same


@pytest.mark.spark_conf(TINY)
def test_f20_keys_with_one_hash_and_no_order_are_kept_apart_in_a_spill(sc):
    @dataclass(frozen=True)
    class Clash:
        number: int

        def __hash__(self):
            return -2

    keys = [-1, -2, *map(Clash, range(60))]
    rdd = sc.range(6200, numSlices=2).map(lambda n: (keys[n % 62], (n, "x" * 1000 + str(n))))
    with outcomes(sc) as seen:
        groups = rdd.groupByKey(1).mapValues(lambda values: [n for n, _ in values]).collect()
    assert groups == [(key, list(range(i, 6200, 62))) for i, key in enumerate(keys)]
    assert spilled_bytes(seen)


HUGE_ROWS = 150_000


def one_huge_key(sc):
    """300 MB under key 0, among some small keys."""
    numbers = sc.range(HUGE_ROWS, numSlices=2)
    return numbers.map(lambda n: (0 if n % 100 else n + 1, (n, b"%8d" % n * 250)))


def length_and_sum(values):
    return len(values), sum(n for n, _ in values), sum(1 for _ in values)


@pytest.mark.spark_conf(STRICT)
def test_f20_one_key_may_be_larger_than_memory(sc):
    numbers = [n for n in range(HUGE_ROWS) if n % 100]
    expected = len(numbers), sum(numbers), len(numbers)
    huge, small = one_huge_key(sc).partitionBy(1), sc.parallelize([(0, 1), (0, 2), (-5, 3)], 1)
    assert huge.groupByKey(1).mapValues(length_and_sum).lookup(0) == [expected]
    cogrouped = small.cogroup(huge, 1).mapValues(lambda g: (list(g[0]), length_and_sum(g[1])))
    assert cogrouped.lookup(0) == [([1, 2], expected)]
    assert small.join(huge, 1).values().map(lambda v: v[0] * v[1][0]).sum() == 3 * sum(numbers)
    assert huge.join(small, 1).values().map(lambda v: v[1] * v[0][0]).sum() == 3 * sum(numbers)


def rare_huge_rows(sc):
    """400 MB, nearly all of it in one row of each 499."""

    def row(n):
        return n * 7919 % 200_000, b"%8d" % n * (MIB // 8 if n % 499 == 250 else 1)

    return sc.range(200_000, numSlices=2).map(row)


@pytest.mark.spark_conf(STRICT)
@pytest.mark.parametrize(
    "operation",
    first_is_quick(
        [
            lambda rdd: rdd.sortByKey(True, 2),
            lambda rdd: rdd.reduceByKey(max, 2),
            lambda rdd: rdd.groupByKey(2).flatMapValues(iter),
            lambda rdd: rdd.repartition(2),
            lambda rdd: rdd.cache(),
        ]
    ),
    ids=["sort", "reduceByKey", "groupByKey", "repartition", "cache"],
)
def test_rare_huge_rows_that_samples_miss_do_not_outgrow_the_executor(sc, operation):
    rows = operation(rare_huge_rows(sc))
    checksum = rows.map(lambda row: row[0] * len(row[1]) + int(row[1][:8])).sum()
    sizes = (MIB if n % 499 == 250 else 8 for n in range(200_000))
    assert checksum == sum(n * 7919 % 200_000 * size + n for n, size in enumerate(sizes))


@pytest.mark.spark_conf(STRICT)
def test_several_spilling_operators_share_the_memory_of_one_task(sc):
    rdd = sc.range(80_000, numSlices=2).map(lambda n: (n, noise(0, 8) * 250)).partitionBy(2)
    chained = rdd.reduceByKey(max, 2).groupByKey(2).flatMapValues(iter).join(rdd, 2)
    assert chained.sortByKey(False, 2).keys().collect() == list(reversed(range(80_000)))


@pytest.mark.spark_conf({"spark.executor.memory": "256m", "spark.python.worker.memory": "16m"})
def test_wide_rows_are_spilled_once_even_if_the_reader_of_the_groups_grows(sc):
    def grow_then_count(groups):
        next(groups)
        ballast = b"x" * 110 * MIB
        return [(1 + sum(1 for _ in groups), len(ballast) // MIB)]

    rdd = sc.range(6000, numSlices=2).map(lambda n: (n % 1500, noise(n, 10_000)))
    with outcomes(sc) as seen:
        assert rdd.groupByKey(1).mapPartitions(grow_then_count).collect() == [(1500, 110)]
    assert 60e6 < spilled_bytes(seen) < 66e6
