"""Avro: its types and unions, the option avroSchema, codecs and splits."""

import datetime as dt
import json
import uuid
from decimal import Decimal

import fastavro
import pytest

from minispark.errors import ConditionError

pytestmark = pytest.mark.shared_context


def record(name="row", /, **fields):
    listed = [{"name": key, "type": kind} for key, kind in fields.items()]
    return {"type": "record", "name": name, "fields": listed}


def logical(base, name, **more):
    return {"type": base, "logicalType": name, **more}


def saved(path, schema, records, **options):
    with path.open("wb") as file:
        fastavro.writer(file, schema, records, **options)
    return path


def written(folder):
    with next(folder.glob("part-*")).open("rb") as file:
        reader = fastavro.reader(file)
        return reader.codec, json.loads(reader.metadata["avro.schema"]), list(reader)


def test_logical_types_become_sparks(spark, tmp_path):
    moment = dt.datetime(2024, 1, 2, 3, 4, 5, 6000)
    cases = {
        "day": (logical("int", "date"), dt.date(1, 1, 1), "date", "0001-01-01"),
        "wall": (
            logical("long", "local-timestamp-millis"),
            moment,
            "timestamp_ntz",
            "2024-01-02 03:04:05.006",
        ),
        "money": (
            logical("bytes", "decimal", precision=5, scale=2),
            Decimal("-1.50"),
            "decimal(5,2)",
            "-1.50",
        ),
        "key": (logical("string", "uuid"), uuid.UUID(int=1), "string", str(uuid.UUID(int=1))),
        "time": (logical("int", "time-millis"), dt.time(0, 0, 1), "int", "1000"),
        "suit": ({"type": "enum", "name": "suit", "symbols": ["A", "B"]}, "B", "string", "B"),
        "code": ({"type": "fixed", "name": "code", "size": 2}, b"ab", "binary", "ab"),
    }
    schema = record(**{name: ["null", case[0]] for name, case in cases.items()})
    rows = [{name: case[1] for name, case in cases.items()}, dict.fromkeys(cases)]
    frame = spark.read.load(saved(tmp_path / "a", schema, rows), "avro")
    assert frame.dtypes == [(name, case[2]) for name, case in cases.items()]
    texts = frame.selectExpr(*[f"string(`{name}`)" for name in cases]).collect()
    assert texts == [tuple(case[3] for case in cases.values()), (None,) * len(cases)]


def test_a_union_is_widened_or_has_a_field_for_each_member(spark, tmp_path):
    cat, dog = record("cat", lives="int"), record("dog", lives="int")
    pets = {"type": "array", "items": ["null", "string", cat, dog, "boolean"]}
    schema = record(n=["int", "long"], pets=pets, best=["null", "dog"])
    row = {"n": 1, "pets": [None, "fish", ("dog", {"lives": 1}), True], "best": {"lives": 2}}
    frame = spark.read.load(saved(tmp_path / "a", schema, [row]), "avro")
    members = [("fish", None, None, None), (None, None, (1,), None), (None, None, None, True)]
    assert frame.collect() == [(1, [None, *members], (2,))]
    assert frame.dtypes[0] == ("n", "bigint")
    assert frame.schema["pets"].dataType.elementType.names == [f"member{n}" for n in range(4)]


@pytest.mark.parametrize(
    ("kind", "message"),
    [(["null", "row"], "contains itself"), (["int", "long", "string"], "cannot tell apart")],
)
def test_a_schema_without_a_sure_meaning_is_refused(spark, tmp_path, kind, message):
    with pytest.raises(ConditionError, match=message):
        spark.read.load(saved(tmp_path / "a", record(x=kind), []), "avro")


def test_an_avro_schema_evolves_what_is_read(spark, tmp_path):
    path = saved(tmp_path / "a", record(old="int", gone="string"), [{"old": 1, "gone": "x"}])
    evolved = record()
    evolved["fields"] = [
        {"name": "new", "type": "long", "aliases": ["old"]},
        {"name": "added", "type": "string", "default": "none"},
    ]
    frame = spark.read.load(path, "avro", avroSchema=json.dumps(evolved))
    assert (frame.columns, frame.collect()) == (["new", "added"], [(1, "none")])
    unfit = json.dumps(record(old="boolean"))
    with pytest.raises(ConditionError, match="/a cannot be read with the option avroSchema"):
        spark.read.load(path, "avro", avroSchema=unfit, ignoreCorruptFiles=True).collect()
    with pytest.raises(ConditionError, match="avroSchema must be an Avro schema"):
        spark.read.load(path, "avro", avroSchema="{")
    assert spark.read.load(path, "avro", "OLD bigint, other date").collect() == [(1, None)]


def test_an_avro_schema_shapes_what_is_written(spark, tmp_path):
    suit = {"type": "enum", "name": "suit", "symbols": ["A", "B"]}
    schema = record(suit=suit, at=logical("long", "timestamp-millis"), note=["null", "string"])

    def write(columns):
        frame = spark.sql(f"SELECT {columns}, timestamp_millis(1500) AS at")
        frame.write.save(tmp_path / "t", "avro", "overwrite", avroSchema=json.dumps(schema))

    write("'B' AS suit")
    moment = dt.datetime.fromtimestamp(1.5, dt.UTC)
    assert written(tmp_path / "t")[1:] == (schema, [{"suit": "B", "at": moment, "note": None}])
    for columns, message in (
        ("'C' AS suit", "does not fit the Avro schema"),
        ("string(null) AS suit", "does not fit the Avro schema"),
        ("1 AS suit", "`suit` is int, but string"),
        ("'A' AS suit, 1 AS lost", "no field `lost`"),
    ):
        with pytest.raises(ConditionError, match=message):
            write(columns)


@pytest.mark.parametrize("codec", ["uncompressed", "deflate", "snappy", "bzip2", "xz", "zstandard"])
def test_each_codec_is_written_and_read(spark, tmp_path, codec):
    spark.range(2).write.save(tmp_path / "t", "avro", compression=codec, recordName="pair")
    found, schema, _ = written(tmp_path / "t")
    assert (found, schema["name"]) == (codec.replace("uncompressed", "null"), "pair")
    assert spark.read.load(tmp_path / "t", "avro").collect() == [(0,), (1,)]


def test_each_record_is_read_once_at_any_split_size(spark, tmp_path):
    rows = [{"n": n} for n in range(300)]
    path = saved(tmp_path / "a", record(n="long"), rows, sync_interval=40)
    for size in (13, 200):
        session = spark.newSession()
        session.conf.set("spark.sql.files.maxPartitionBytes", size)
        assert [row.asDict() for row in session.read.load(path, "avro").collect()] == rows
