"""Kafka over its real protocol: librdkafka's mock cluster, on loopback.

The mock makes a topic of four partitions when one is first written to, and keeps 5 MiB of each.
"""

import json
import os
import socket
import uuid

import pytest

from minispark.errors import (
    AnalysisException,
    IllegalArgumentException,
    PySparkException,
    StreamingQueryException,
)

kafka = pytest.importorskip("confluent_kafka")
TEXT = "string(value)"


class Broker:
    def __init__(self):
        self.producer = kafka.Producer({"test.mock.num.brokers": 2, "log_level": 0})
        brokers = self.producer.list_topics(timeout=30).brokers.values()
        self.servers = ",".join(f"{each.host}:{each.port}" for each in brokers)
        self.options = {"kafka.bootstrap.servers": self.servers}

    def send(self, topic, *values, partition=0, **more):
        for value in values:
            self.producer.produce(topic, value, partition=partition, **more)
        assert self.producer.flush(30) == 0


@pytest.fixture(scope="module")
def broker():
    return Broker()


@pytest.fixture
def topic():
    return f"t{uuid.uuid4().hex}"


@pytest.fixture
def read(spark, broker):
    return lambda **options: spark.read.load(format="kafka", **broker.options, **options)


@pytest.fixture
def stream(spark, broker):
    def load(**options):
        return spark.readStream.load(format="kafka", **broker.options, **options).selectExpr(TEXT)

    return load


def texts(frame):
    return sorted(row[0] for row in frame.selectExpr(TEXT).collect())


def test_a_batch_read_has_sparks_columns(broker, topic, read):
    broker.send(
        topic, None, key="k", partition=2, timestamp=1500, headers=[("h", b"1"), ("h", None)]
    )
    broker.send(topic, "plain", partition=3)
    rows = read(subscribe=topic, includeHeaders=True)
    assert rows.schema.simpleString() == (
        "struct<key:binary,value:binary,topic:string,partition:int,offset:bigint,"
        "timestamp:timestamp,timestampType:int,headers:array<struct<key:string,value:binary>>>"
    )
    first, second = (
        rows.withColumn("timestamp", rows.timestamp.cast("double")).sort("partition").collect()
    )
    assert first == (b"k", None, topic, 2, 0, 1.5, 0, [("h", b"1"), ("h", None)])
    assert (second.key, second.value, second.headers) == (None, b"plain", None)
    broker.send(topic, "later")
    assert rows.count() == 3


def test_a_batch_read_keeps_to_its_offsets_in_several_tasks(broker, topic, read):
    broker.send(topic, *"abcdefgh")
    start, end = (json.dumps({topic: {"0": offset}}) for offset in (1, 7))
    assign = json.dumps({topic: [0]})
    rows = read(assign=assign, startingOffsets=start, endingOffsets=end, minPartitions=3)
    assert texts(rows) == list("bcdefg")
    assert rows.rdd.getNumPartitions() == 3
    with pytest.raises(IllegalArgumentException, match="must name every partition"):
        read(subscribe=topic, startingOffsets=start).count()
    with pytest.raises(PySparkException, match="KAFKA_DATA_LOSS"):
        read(assign=assign, endingOffsets=json.dumps({topic: {"0": 9}})).count()


def test_a_time_past_the_last_row_is_an_error_or_the_end(broker, topic, read, stream, batches):
    broker.send(topic, "a", timestamp=1000)
    assert texts(read(subscribe=topic, endingTimestamp=5000)) == ["a"]
    with pytest.raises(IllegalArgumentException, match="startingOffsetsByTimestampStrategy"):
        read(subscribe=topic, startingTimestamp=5000).count()
    rows = stream(
        subscribe=topic, startingTimestamp=5000, startingOffsetsByTimestampStrategy="latest"
    )
    assert batches(rows) == [[]]


def test_f63_a_restart_replays_its_batch_and_then_goes_on(broker, topic, stream, drain, batches):
    broker.send(topic, "before the start")
    rows = stream(subscribe=topic)
    assert batches(rows) == [[]]
    broker.send(topic, "a", "b")
    with pytest.raises(StreamingQueryException):
        drain(rows.writeStream.foreachBatch(lambda *_: 1 / 0))
    broker.send(topic, "c", partition=1)
    assert batches(rows) == [["a", "b"], ["c"]]
    assert batches(rows) == []


def test_a_limit_is_shared_by_the_backlogs(broker, topic, stream, batches):
    broker.send(topic, *"abcdef")
    broker.send(topic, *"xyz", partition=1)
    rows = stream(subscribe=topic, startingOffsets="earliest", maxOffsetsPerTrigger=3)
    assert batches(rows) == [list("abx"), list("cdy"), list("efz")]


def test_new_partitions_are_read_from_their_start(spark, broker, topic, stream):
    broker.send(f"{topic}-1", "old")
    query = stream(subscribePattern=f"{topic}-.").writeStream.start(
        format="memory", queryName=topic
    )
    broker.send(f"{topic}-2", "a", "b", partition=3)
    broker.send(f"{topic}-22", "no match")
    broker.send(f"{topic}-1", "c")
    query.processAllAvailable()
    query.stop()
    assert texts(spark.table(topic)) == ["a", "b", "c"]
    ends = query.lastProgress["sources"][0]["endOffset"]
    assert f"{topic}-2" in str(ends)


def test_the_markers_of_transactions_are_passed_over(broker, topic, stream, batches):
    settings = {"bootstrap.servers": broker.servers, "transactional.id": topic, "log_level": 0}
    producer = kafka.Producer(settings)
    producer.init_transactions(30)
    for value in "ab":
        producer.begin_transaction()
        producer.produce(topic, value, partition=0)
        producer.commit_transaction(30)
    unchecked = {"kafka.check.crcs": False}  # The mock's markers have no checksums.
    rows = stream(subscribe=topic, startingOffsets="earliest", maxOffsetsPerTrigger=1, **unchecked)
    assert list(filter(None, batches(rows))) == [["a"], ["b"]]


def test_lost_offsets_fail_the_query_unless_that_is_waived(broker, topic, stream, batches):
    broker.send(topic, "a")
    assert batches(stream(subscribe=topic, startingOffsets="earliest")) == [["a"]]
    for _ in range(8):
        broker.send(topic, "big", key=os.urandom(900_000))
    with pytest.raises(StreamingQueryException, match=r"offsets 1 to 9 .*failOnDataLoss"):
        batches(stream(subscribe=topic))
    assert batches(stream(subscribe=topic, failOnDataLoss=False)) == [["big"] * 5]


def test_a_partition_that_is_gone_is_lost_data(broker, topic, stream, batches):
    broker.send(topic, "a")
    broker.send(f"{topic}-other", "b")
    batches(stream(subscribe=f"{topic},{topic}-other"))
    with pytest.raises(StreamingQueryException, match="-other-3 are gone"):
        batches(stream(subscribe=topic))


def test_a_write_sends_every_column_and_places_keys_as_java_does(spark, broker, topic, read):
    spark.sql(
        """SELECT :topic topic, * FROM VALUES
        ('k', binary('a'), 1, array(struct('h' AS key, binary('v') AS value))),
        ('foobar', NULL, NULL, NULL), ('abc', binary('c'), NULL, NULL)
        AS rows(key, value, partition, headers)""",
        {"topic": topic},
    ).write.save(format="kafka", **broker.options)
    rows = read(subscribe=topic, includeHeaders=True).select("key", "value", "partition", "headers")
    # Java's murmur2 gives -790332482 for foobar, and 479470107 for abc.
    assert rows.sort("key").collect() == [
        (b"abc", b"c", 3, None),
        (b"foobar", None, 2, None),
        (b"k", b"a", 1, [("h", b"v")]),
    ]


def test_a_stream_goes_from_one_topic_to_another(broker, topic, read, stream, drain):
    broker.send(topic, "a", "b")
    rows = stream(subscribe=topic, startingOffsets="earliest").selectExpr("upper(value) AS value")
    query = drain(rows.writeStream.format("kafka").options(topic=f"{topic}-out", **broker.options))
    assert texts(read(subscribe=f"{topic}-out")) == ["A", "B"]
    assert query.lastProgress["sink"]["numOutputRows"] == 2


@pytest.mark.parametrize(
    ("columns", "error", "message"),
    [
        ("'t' topic, 'k' key", AnalysisException, "'value' not found"),
        ("'t' topic, 1 value", AnalysisException, "binary or string, not int"),
        ("'v' value", AnalysisException, "option topic"),
        ("string(NULL) topic, 'v' value", PySparkException, "topic is null"),
        ("'t' topic, 'v' value, 99 partition", PySparkException, "Unknown partition"),
    ],
)
def test_rows_that_cannot_be_sent_fail_the_write(spark, broker, columns, error, message):
    with pytest.raises(error, match=message):
        spark.sql(f"SELECT {columns}").write.save(format="kafka", **broker.options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "one of the options subscribe"),
        ({"assign": "[1]"}, "assign must be like"),
        ({"subscribe": "missing"}, "no topic or partition missing"),
        ({"subscribe": "t", "startingOffsets": "soon"}, "startingOffsets must be like"),
        ({"subscribe": "t", "startingOffsets": "latest"}, "in a batch query"),
        (
            {"subscribe": "t", "kafka.auto.offset.reset": "earliest"},
            "use the option startingOffsets",
        ),
        ({"subscribe": "t", "kafka.no.such": "1"}, "No such configuration property"),
    ],
)
def test_bad_options_of_a_read_are_named(read, options, message):
    with pytest.raises(IllegalArgumentException, match=message):
        read(**options).count()


@pytest.mark.parametrize(
    "jaas",
    [
        "org.apache.kafka.common.security.plain.PlainLoginModule required "
        'username="u" password="a \\"b;";',
        "kafkashaded.org.apache.kafka.common.security.scram.ScramLoginModule required\n"
        " username=u password='a \"b;' ;",
    ],
)
def test_jaas_logins_become_librdkafkas_settings(jaas):
    from minispark.catalyst.sources.kafka.settings import client_settings

    settings = client_settings({"kafka.bootstrap.servers": "b", "kafka.sasl.jaas.config": jaas})
    assert settings == {"bootstrap.servers": "b", "sasl.username": "u", "sasl.password": 'a "b;'}


def test_no_password_is_shown_or_stored(spark, broker, topic, tmp_path, read, stream, drain, capfd):
    secret = "hunter2-" + topic[::-1]
    jaas = f'x.PlainLoginModule required username="u" password="{secret}";'
    login = {"kafka.sasl.jaas.config": jaas, "sasl.jaas.config": jaas}
    broker.send(topic, "a")
    rows = stream(subscribe=topic, startingOffsets="earliest", **login)
    query = drain(rows.writeStream.format("kafka").options(topic=topic, **broker.options, **login))
    query.explain(True)
    read(subscribe=topic, **login).explain(True)
    shown = [str(query.recentProgress)]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        unreachable = {
            "kafka.bootstrap.servers": f"127.0.0.1:{closed.getsockname()[1]}",
            "kafka.default.api.timeout.ms": 300,
            "fetchOffset.numRetries": 1,
        }
        for more, message in (
            ({"kafka.sasl.jaas.config": jaas[:-3]}, "must look like"),
            (unreachable, "Kafka at 127.0.0.1"),
        ):
            with pytest.raises(PySparkException, match=message) as caught:
                spark.read.load(
                    format="kafka", subscribe=topic, **broker.options | login | more
                ).count()
            shown.append(str(caught.value))
    shown += [path.read_text() for path in tmp_path.rglob("*") if path.is_file()]
    assert secret not in "".join([*shown, *capfd.readouterr()])
