"""Tables that Spark wrote for benchmarks/round_trip.py, with what it read from them in UTC."""

import json
from pathlib import Path

import pytest

from minispark.errors import AnalysisException

pytestmark = pytest.mark.shared_context

FIXTURES = Path(__file__).parent / "written_by_spark"
RECORDED = json.loads((FIXTURES / "round_trip.json").read_text(encoding="utf-8"))


def described(frame):
    texts = [f"{'hex' if kind == 'binary' else 'string'}(`{name}`)" for name, kind in frame.dtypes]
    rows = frame.orderBy("id").selectExpr(*texts).collect()
    return [
        (name, [kind, *[row[n] for row in rows]]) for n, (name, kind) in enumerate(frame.dtypes)
    ]


@pytest.mark.parametrize("name", RECORDED)
def test_a_table_from_spark_is_read_and_rewritten_unchanged(spark, monkeypatch, tmp_path, name):
    monkeypatch.setenv("TZ", "UTC")
    session, source = spark.newSession(), name.partition(".")[2]
    session.conf.set("spark.sql.session.timeZone", "UTC")
    frame = session.read.load(FIXTURES / name, source)
    assert described(frame) == list(RECORDED[name].items())
    keys = frame.columns[1:] if (FIXTURES / name).is_dir() else []
    frame.write.save(tmp_path / "t", source, partitionBy=keys)
    assert described(session.read.load(tmp_path / "t", source)) == list(RECORDED[name].items())


def test_the_time_of_day_is_kept_by_parquet_and_refused_by_the_others(spark, tmp_path):
    frame = spark.sql("SELECT time'12:34:56.789' AS at, array(time'00:00:01') AS more")
    frame.write.parquet(tmp_path / "t")
    back = spark.read.parquet(tmp_path / "t")
    assert (back.dtypes, back.collect()) == (frame.dtypes, frame.collect())
    for source in ("orc", "avro"):
        with pytest.raises(AnalysisException, match="cannot hold the column `at`"):
            frame.write.save(tmp_path / source, source)


@pytest.mark.parametrize("source", ["parquet", "orc", "avro"])
def test_a_variant_is_not_written_as_text(spark, tmp_path, source):
    with pytest.raises(AnalysisException, match="`v`, which is variant"):
        spark.sql("SELECT parse_json('1') AS v").write.save(tmp_path / "t", source)
