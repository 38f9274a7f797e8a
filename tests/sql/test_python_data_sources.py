"""Formats that users write in Python."""

import datetime as dt
import json
import os

import pyarrow as pa
import pytest

from minispark.errors import AnalysisException, PySparkException, PythonException
from minispark.sql import Row, SparkSession
from minispark.sql import datasource as ds


@pytest.fixture(scope="module")
def spark():
    with SparkSession.builder.master("local[2,2]").getOrCreate() as session:
        yield session


def source_of(spark, read, schema="id int, s string", **methods):
    reader = type("Reader", (ds.DataSourceReader,), {"read": read, **methods})

    class Own(ds.DataSource):
        def schema(self):
            return schema

        def reader(self, schema):
            made = reader()
            made.options = self.options
            return made

    spark.dataSource.register(Own)
    return spark.read.format("OWN")


def test_each_partition_is_a_task_that_sees_the_options(spark):
    def read(self, partition):
        yield partition.value, self.options["NAME"]
        yield Row(id=None, s=self.options.get("path") or self.options["paths"])

    reader = source_of(spark, read, partitions=lambda _: list(map(ds.InputPartition, range(2))))
    frame = reader.option("Name", True).load("p")
    assert frame.rdd.map(tuple).glom().collect() == [[(n, "true"), (None, "p")] for n in range(2)]
    assert frame.count() == 4
    last = reader.schema("a long, b string").load(["p", "q"]).select("b").collect()[-1]
    assert last == Row(b='["p","q"]')


def test_arrow_batches_are_matched_by_name_and_numbers_widen(spark):
    def read(self, partition):
        yield pa.record_batch({"s": [{"x": "a"}], "f": [1.5]})
        yield 2, {"x": "b"}

    frame = source_of(spark, read, "f double, s struct<x: string>").load()
    assert frame.collect() == [Row(f=1.5, s=Row(x="a")), Row(f=2.0, s=Row(x="b"))]


def test_each_query_offers_its_own_filters_to_a_new_reader(spark):
    offered = []

    def pushFilters(self, filters):
        offered.append(filters)
        self.start = next((each.value for each in filters if type(each) is ds.GreaterThan), 0)
        yield from (each for each in filters if type(each) is not ds.GreaterThan)

    def read(self, partition):
        return ((n, f"s{n}", dt.date(2024, 1, 1)) for n in range(getattr(self, "start", 0), 5))

    frame = source_of(spark, read, "id short, s string, d date", pushFilters=pushFilters).load()
    condition = (
        "1 < id AND id IN (2, 3) AND s <> 's3' AND s LIKE 's%' AND d IS NOT NULL "
        "AND d <= '2024-01-01' AND (id = 2 OR s = '') AND length(s) = 2"
    )
    assert [row.id for row in frame.where(condition).collect()] == [2]
    assert offered[0] == [
        ds.GreaterThan(("id",), 1),
        ds.In(("id",), [2, 3]),
        ds.Not(ds.EqualTo(("s",), "s3")),
        ds.StringStartsWith(("s",), "s"),
        ds.IsNotNull(("d",)),
        ds.LessThanOrEqual(("d",), dt.date(2024, 1, 1)),
    ]
    assert frame.count() == 5


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ("text", "must yield tuples"),
        ((1,), "1 values for 2 fields"),
        (("x", "s"), "`id`"),
        (pa.record_batch({"id": [1]}), "A batch has the columns"),
    ],
)
def test_rows_that_do_not_fit_the_schema_are_an_error(spark, item, message):
    with pytest.raises(PySparkException, match=message):
        source_of(spark, lambda self, partition: iter([item])).load().collect()


def test_a_timestamp_in_a_filter_is_an_instant_in_utc(spark):
    offered = []
    reader = source_of(
        spark,
        lambda *_: [],
        "t timestamp",
        pushFilters=lambda _, given: offered.extend(given) or [],
    )
    assert reader.load().where("t < '2025-01-01 02:00:00+02:00'").collect() == []
    assert offered == [ds.LessThan(("t",), dt.datetime(2025, 1, 1, tzinfo=dt.UTC))]


def test_an_error_shows_the_readers_own_line(spark):
    def read(self, partition):
        yield 1 // 0, ""

    with pytest.raises(PythonException, match=r"(?s)yield 1 // 0.*ZeroDivisionError"):
        source_of(spark, read).load().collect()


def sink_of(spark, write, base=ds.DataSourceWriter):
    """Registers the format `sink`, and returns what its driver side hears."""
    heard = []

    class Writer(base):
        def write(self, iterator):
            message = ds.WriterCommitMessage()
            message.value = write(iterator)
            return message

        def commit(self, messages):
            heard.append(("commit", [message.value for message in messages]))

        def abort(self, messages):
            heard.append(("abort", [message and message.value for message in messages]))

    class Sink(ds.DataSource):
        def writer(self, schema, overwrite):
            heard.append((schema.names, overwrite, dict(self.options)))
            return Writer()

    spark.dataSource.register(Sink)
    return heard


def test_f34_commit_gets_one_message_for_each_partition_after_a_retry(spark, tmp_path):
    marker = tmp_path / "died"

    def write(rows):
        ids = [row.id for row in rows]
        if 3 in ids and not marker.exists():
            marker.touch()
            os._exit(1)
        return ids

    heard = sink_of(spark, write)
    spark.range(0, 4, 1, 2).write.format("sink").mode("overwrite").save("p")
    assert marker.exists()
    assert heard == [(["id"], True, {"path": "p"}), ("commit", [[0, 1], [2, 3]])]


def test_abort_gets_the_messages_of_the_partitions_that_were_written(spark):
    heard = sink_of(spark, lambda rows: 6 // (2 - next(rows).id))
    with pytest.raises(PythonException, match="ZeroDivisionError"):
        spark.range(0, 3, 1, 3).write.format("sink").mode("append").save()
    [(outcome, values)] = heard[1:]
    assert (outcome, len(values), values[2]) == ("abort", 3, None)
    assert values[0] == 3 or values[1] == 6


def test_an_arrow_writer_gets_batches_with_the_names_of_the_columns(spark):
    def write(batches):
        return json.dumps([row for batch in batches for row in batch.to_pylist()])

    heard = sink_of(spark, write, ds.DataSourceArrowWriter)
    spark.sql("SELECT named_struct('x', 1) AS s").write.format("sink").mode("append").save()
    assert heard[1] == ("commit", ['[{"s": {"x": 1}}]'])


def test_what_a_source_cannot_do_is_named(spark):
    sink_of(spark, list)
    with pytest.raises(AnalysisException, match="needs the mode append or overwrite"):
        spark.range(1).write.format("sink").mode("ignore").save()
    with pytest.raises(NotImplementedError, match="Sink has no `schema` method"):
        spark.read.format("sink").load()
    with pytest.raises(TypeError, match="a subclass of DataSource"):
        spark.dataSource.register(dict)
