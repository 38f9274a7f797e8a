"""Rates, sockets, the memory sink, and Python data sources after a failure."""

import socket

import pytest
from support import wait_for

from minispark.errors import AnalysisException, PySparkException, StreamingQueryException
from minispark.sql import datasource


def test_the_rate_ramps_up_and_goes_on_after_a_restart(spark, tmp_path, batches, monkeypatch):
    from minispark.streaming.sources import rate

    class Clock:
        now_s = 1000

        def time_ns(self):
            return self.now_s * 10**9

    monkeypatch.setattr(rate, "time", clock := Clock())
    rows = spark.readStream.load(format="rate", rowsPerSecond=4, rampUpTime="1s")
    rows = rows.selectExpr("array(value, unix_millis(timestamp) - 1000000)")
    assert batches(rows) == [[]]
    clock.now_s += 1
    assert batches(rows) == [[[0, 0], [1, 500]]]
    clock.now_s += 1
    assert batches(rows) == [[[2, 1000], [3, 1250], [4, 1500], [5, 1750]]]


def test_the_lines_of_a_socket_reach_a_view_that_sees_later_batches(spark):
    with socket.create_server(("127.0.0.1", 0)) as server:
        options = {"host": "127.0.0.1", "port": server.getsockname()[1], "includeTimestamp": True}
        stream = spark.readStream.load(format="socket", **options)
        query = stream.writeStream.start(format="memory", queryName="heard")
        heard = spark.sql("SELECT value FROM heard WHERE timestamp IS NOT NULL").cache()
        with server.accept()[0] as peer:
            peer.sendall("é\r\n\nhal".encode())
            wait_for(lambda: heard.count() == 2)
            peer.sendall(b"f\n\xff\n")
            wait_for(lambda: heard.count() == 4)
            query.stop()
            assert peer.recv(1) == b""
        assert [row.value for row in heard.collect()] == ["é", "", "half", "\ufffd"]


def test_a_socket_that_nobody_listens_on_is_named(spark):
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        port = bound.getsockname()[1]
        stream = spark.readStream.load(format="socket", host="127.0.0.1", port=port)
        with pytest.raises(PySparkException, match=f"Cannot connect to 127.0.0.1:{port}"):
            stream.writeStream.start(format="noop")


def test_the_memory_sink_needs_a_name(spark):
    with pytest.raises(AnalysisException, match="queryName"):
        spark.readStream.load(format="rate").writeStream.start(format="memory")


def test_a_failed_batch_of_python_sources_is_aborted_and_read_again(spark, drain, batches):
    calls = []

    class Reader(datasource.SimpleDataSourceStreamReader):
        def initialOffset(self):
            return {"at": 0}

        def read(self, start):
            return iter([(start["at"],), (start["at"] + 1,)]), {"at": start["at"] + 2}

        def readBetweenOffsets(self, start, end):
            calls.append(("again", start, end))
            return ((n,) for n in range(start["at"], end["at"]))

        def commit(self, end):
            calls.append(("commit", end))

    class Writer(datasource.DataSourceStreamArrowWriter):
        def write(self, iterator):
            raise ValueError(next(iterator).schema.names)

        def abort(self, messages, batchId):
            calls.append(("abort", set(messages), batchId))

    class Pairs(datasource.DataSource):
        def schema(self):
            return "n int"

        def simpleStreamReader(self, schema):
            return Reader()

        def streamWriter(self, schema, overwrite):
            return Writer()

    spark.dataSource.register(Pairs)
    stream = spark.readStream.load(format="pairs")
    with pytest.raises(StreamingQueryException, match=r"\['n'\]"):
        drain(stream.writeStream.format("pairs"))
    assert batches(stream) == [[0, 1], [2, 3]]
    assert calls == [
        ("abort", {None}, 0),
        ("again", {"at": 0}, {"at": 2}),
        ("commit", {"at": 2}),
        ("commit", {"at": 4}),
    ]
