"""DataFrames are read from stores, and written to them, as with local folders."""

import io
import os
import random
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from minispark.errors import AnalysisException, ConditionError, SparkException


def rows(frame):
    return sorted(map(tuple, frame.collect()), key=repr)


@pytest.mark.parametrize("kind", ["parquet", "orc", "csv", "json"])
def test_each_format_makes_the_round_trip(session, bucket, kind):
    frame = session.range(300, numPartitions=1).selectExpr(
        "id", "repeat('é', id + 1) s", "int(id % 2) k"
    )
    frame.write.save(f"{bucket}/t", kind, partitionBy="k")
    back = session.read.load(f"{bucket}/t", kind, "id long, s string")
    assert rows(back) == rows(frame)
    assert session.read.load(f"{bucket}/t", kind).where("k = 1").count() == 150


def test_the_save_modes(session, store):
    def write(mode, *data, **options):
        frame = session.createDataFrame(data, "id int, k int").coalesce(1)
        frame.write.save(f"{store}/t", mode=mode, partitionBy="k", **options)
        return rows(session.read.parquet(f"{store}/t"))

    assert write("error", (1, 1), (2, 2)) == [(1, 1), (2, 2)]
    with pytest.raises(AnalysisException, match="PATH_ALREADY_EXISTS"):
        write("error", (9, 9))
    assert write("ignore", (9, 9)) == [(1, 1), (2, 2)]
    assert write("append", (3, 2)) == [(1, 1), (2, 2), (3, 2)]
    assert write("overwrite", (4, 2), partitionOverwriteMode="dynamic") == [(1, 1), (4, 2)]
    assert write("overwrite", (5, 3)) == [(5, 3)]
    one = session.read.option("basePath", f"{store}/t/").parquet(f"{store}/t/k=3")
    assert rows(one) == [(5, 3)]


def test_a_pattern_finds_partitions_whose_names_look_hidden(session, store):
    session.range(1).selectExpr("id", "id _k").write.parquet(f"{store}/t", partitionBy="_k")
    assert rows(session.read.parquet(f"{store}/t/_k=*")) == [(0,)]


def test_f35_two_jobs_can_append_to_one_table(session, store):
    def append(start):
        session.range(start, start + 2, 1, 2).write.parquet(f"{store}/t", "append")

    with ThreadPoolExecutor() as pool:
        list(pool.map(append, (0, 2)))
    assert rows(session.read.parquet(f"{store}/t")) == [(0,), (1,), (2,), (3,)]


def test_f36_an_overwrite_can_read_its_target_and_a_failed_one_leaves_it(session, s3, bucket):
    session.range(3, numPartitions=1).write.parquet(f"{bucket}/t")
    stale = session.read.parquet(f"{bucket}/t")
    stale.selectExpr("id * 2 id").write.parquet(f"{bucket}/t", "overwrite")
    with pytest.raises(ConditionError, match="FILE_NOT_EXIST"):
        stale.collect()
    keys = s3.keys(bucket)
    with pytest.raises(ConditionError, match="DIVIDE_BY_ZERO"):
        session.range(2).selectExpr("1 div (1 - id) id").write.parquet(f"{bucket}/t", "overwrite")
    assert s3.keys(bucket) == keys
    assert rows(session.read.parquet(f"{bucket}/t")) == [(0,), (2,), (4,)]


def test_f36_an_overwrite_replaces_a_file_and_spares_keys_that_start_alike(session, s3, bucket):
    for key in ("t", "t2/kept", "t.txt"):
        s3.put(f"{bucket}/{key}", b"old")
    session.range(1).write.parquet(f"{bucket}/t", "overwrite")
    assert rows(session.read.parquet(f"{bucket}/t")) == [(0,)]
    assert [key for key in s3.keys(bucket) if key[:2] != "t/"] == ["t.txt", "t2/kept"]


def test_a_whole_bucket_can_be_a_table_but_is_never_overwritten(session, bucket):
    session.range(1).write.parquet(bucket)
    with pytest.raises(SparkException, match="is a whole bucket"):
        session.range(2).write.parquet(f"{bucket}/", "overwrite")
    assert rows(session.read.parquet(bucket)) == [(0,)]
    assert rows(session.read.parquet(f"{bucket}/*.parquet")) == [(0,)]


def test_f37_awkward_partition_values_stay_under_the_table(session, s3, bucket):
    data = list(enumerate(["a/b", "..", "x=y", "100%", "é +?#", None]))
    frame = session.createDataFrame(data, "id int, k string").coalesce(1)
    frame.write.parquet(f"{bucket}/t", partitionBy="k")
    assert rows(session.read.parquet(f"{bucket}/t")) == data
    assert "t/k=a%2Fb" in set(map(os.path.dirname, s3.keys(bucket)))
    assert all(key.startswith("t/") for key in s3.keys(bucket))


def test_only_the_wanted_parts_of_a_parquet_file_are_fetched(session, s3, bucket):
    count, noise = 80_000, random.Random(1)
    table = pa.table({"id": range(count), "wide": [noise.randbytes(100) for _ in range(count)]})
    pq.write_table(table, file := io.BytesIO(), row_group_size=count // 4)
    s3.put(f"{bucket}/one.parquet", file.getvalue())
    frame = session.read.parquet(f"{bucket}/one.parquet")

    def share_fetched():
        ranges = [each["range"][6:].split("-") for each in s3.requests() if each["range"]]
        return sum(int(last) - int(first) + 1 for first, last in ranges) / len(file.getvalue())

    s3.requests()
    assert frame.selectExpr("sum(id)").first()[0] == sum(range(count))
    assert 0 < share_fetched() < 0.2
    assert frame.where("id = 50000").first().wide == table["wide"][50_000].as_py()
    assert 0 < share_fetched() < 0.4


def test_a_changed_file_is_an_error(session, s3, bucket):
    s3.put(f"{bucket}/in.txt", b"one")
    frame = session.read.text(f"{bucket}/in.txt")
    s3.put(f"{bucket}/in.txt", b"two")
    with pytest.raises(ConditionError, match="has changed since it was listed"):
        frame.collect()


def test_a_frame_can_be_checkpointed_on_a_store(session, s3, bucket):
    session.sparkContext.setCheckpointDir(f"{bucket}/checkpoints")
    assert rows(session.range(3).checkpoint()) == [(0,), (1,), (2,)]
    assert any(key.endswith("/_MANIFEST") for key in s3.keys(bucket))
