"""What only the DataFrame API can ask of structs, arrays and aggregates."""

import math

import pytest

from minispark.catalyst.errors import AnalysisException
from minispark.sql import SparkSession
from minispark.sql import functions as F


@pytest.fixture(scope="module")
def session():
    session = SparkSession.builder.master("local[1]").getOrCreate()
    yield session
    session.stop()


@pytest.fixture
def edit(session):
    """The type and the values of an expression over a struct `s`, with nulls at both levels."""
    rows = [((1, (2, 3)),), ((4, None),), (None,)]
    frame = session.createDataFrame(rows, "s struct<a: int, inner: struct<b: int, c: int>>")

    def edited(column):
        result = frame.select(column)
        return result.schema[0].dataType.simpleString(), [row[0] for row in result.collect()]

    return edited


def test_with_field_replaces_in_place_and_adds_at_the_end(edit):
    kind, values = edit(F.col("s").withField("A", F.lit("x")).withField("z", F.col("s.a") + 1))
    assert kind == "struct<A:string,inner:struct<b:int,c:int>,z:int>"
    assert values == [("x", (2, 3), 2), ("x", None, 5), None]


def test_a_dotted_path_reaches_an_inner_struct_and_keeps_its_nulls(edit):
    kind, values = edit(F.col("s").withField("inner.d", F.lit(9)).dropFields("inner.b", "absent"))
    assert kind == "struct<a:int,inner:struct<c:int,d:int>>"
    assert values == [(1, (3, 9)), (4, None), None]


def test_the_last_field_of_a_struct_cannot_be_dropped(edit):
    with pytest.raises(AnalysisException, match="CANNOT_DROP_ALL_FIELDS"):
        edit(F.col("s").dropFields("a", "inner"))


def test_a_long_chain_of_edits_finishes(edit):
    column = F.col("s")
    for number in range(30):
        column = column.withField(f"n{number}", F.lit(number))
    assert edit(column)[1][0] == (1, (2, 3), *range(30))


def test_shuffle_gives_each_row_a_permutation_of_its_own(session):
    shuffled = session.range(20).select(F.shuffle(F.sequence(F.lit(0), F.lit(29))))
    arrays = [tuple(row[0]) for row in shuffled.collect()]
    assert {tuple(sorted(array)) for array in arrays} == {tuple(range(30))}
    assert len(set(arrays)) == 20


def test_product_multiplies_across_partitions(session):
    assert session.range(1, 11, 1, 3).select(F.product("id")).first()[0] == math.factorial(10)
