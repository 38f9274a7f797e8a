"""Keys that are equal in Python meet, in whichever process they are hashed."""

from decimal import Decimal
from fractions import Fraction
from operator import add

import numpy as np
import pytest

from minispark.errors import PythonException

pytestmark = pytest.mark.shared_context

KEYS_OF_MANY_KINDS = """
    import dataclasses, datetime, decimal, enum, pathlib, typing, uuid
    from operator import add
    from pyspark import SparkContext

    class Colour(enum.Enum):
        RED = None

    @dataclasses.dataclass(frozen=True)
    class Place:
        name: str
        parent: object = None

    class Point(typing.NamedTuple):
        x: object

    class Own:
        def __init__(self, a):
            self.a = a
        def __eq__(self, other):
            return isinstance(other, Own) and self.a == other.a
        def __hash__(self):
            return hash((self.a, None))

    keys = [
        "text", b"bytes", None, ("a", None), datetime.date(2024, 2, 29), Colour.RED, int,
        datetime.datetime(2024, 1, 1, tzinfo=datetime.UTC), frozenset({"a", None, (None,)}),
        Place("a"), Place("b", Place("c")), Point(None), Own("a"), decimal.Decimal("1.5"),
        uuid.UUID(int=7), pathlib.PurePath("a/b"),
    ]
    sc = SparkContext()
    # A barrier puts the two map tasks on different executors.
    pairs = sc.range(2, numSlices=2).barrier().mapPartitions(lambda _: [(k, 1) for k in keys])
    counts = pairs.reduceByKey(add, 13)
    print(counts.count() == len(keys), [key for key in keys if counts.lookup(key) != [2]])
"""


def test_f15_equal_keys_meet_across_executors_whatever_the_drivers_seed(submit):
    run = submit(
        KEYS_OF_MANY_KINDS, "--master", "local-cluster[2,1,512]", env={"PYTHONHASHSEED": "random"}
    )
    assert (run.stdout, run.stderr) == ("True []\n", "")


@pytest.mark.parametrize("wrap", [lambda key: key, lambda key: (1, key)], ids=["bare", "in-tuple"])
def test_f15_a_key_hashed_by_identity_is_an_error(sc, wrap):
    class Token:
        pass

    with pytest.raises(PythonException, match="Token cannot be a key"):
        sc.range(4).map(lambda n: (wrap(Token()), n)).groupByKey().collect()


EQUAL_KEYS = [
    [1, 1.0, True, Decimal(1), Fraction(1), 1 + 0j, np.int64(1), np.float32(1), np.bool_(True)],
    [0.0, -0.0, 0, False],
    [-1, -1.0, np.int8(-1), Fraction(-1)],
    [2**70, float(2**70)],
    [0.5, Fraction(1, 2), Decimal("0.50")],
    ["a", np.str_("a")],
    [(2, "a"), (2.0, np.str_("a")), (np.uint8(2), "a")],
    [frozenset({3}), frozenset({3.0})],
]


@pytest.mark.parametrize("partitions", [1, 2, 7, 31])
def test_f16_keys_follow_python_equality_at_any_partition_count(sc, partitions):
    pairs = [(key, number) for number, equal in enumerate(EQUAL_KEYS) for key in equal]
    groups = sc.parallelize(pairs, 3).groupByKey(partitions).values().map(list).collect()
    assert sorted(groups) == [[number] * len(equal) for number, equal in enumerate(EQUAL_KEYS)]


def test_f16_separate_nans_are_separate_keys_in_a_fixed_partition(sc):
    sums = sc.range(6, numSlices=3).map(lambda n: (float("nan"), n)).reduceByKey(add, 5)
    assert sums.values().glom().collect() == [[0, 1, 2, 3, 4, 5], [], [], [], []]


def test_joins_use_the_first_two_items_of_longer_records_as_pyspark_does(sc):
    triples, pairs = sc.parallelize([(1, "a", "extra")]), sc.parallelize([[1, "b"]])
    assert triples.join(pairs).collect() == [(1, ("a", "b"))]
    with pytest.raises(PythonException, match=r"needs records that are \(key, value\) pairs"):
        triples.groupByKey().collect()
