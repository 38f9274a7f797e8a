"""Vectors and user-defined types as columns, as blocks of numbers, and in files."""

import copy
import gzip
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from minispark.errors import AnalysisException, PySparkException
from minispark.ml import blocks, columns
from minispark.ml.functions import array_to_vector, predict_batch_udf, vector_to_array
from minispark.ml.linalg import Matrices, SparseVector, Vectors, VectorUDT
from minispark.sql import SparkSession
from minispark.sql import functions as F
from minispark.sql.types import ArrayType, DoubleType, StructType

D, S = Vectors.dense, Vectors.sparse
MIXED = [D(1, 0, 3, 0, 0, 0), S(6, {1: 2.0}), S(6, {}), D(1, 2, 3, 4, 5, 6), S(6, {0: 0.0})]


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    warehouse = str(tmp_path_factory.mktemp("warehouse"))
    builder = SparkSession.builder.master("local[2]").config("spark.sql.warehouse.dir", warehouse)
    with builder.config("spark.task.maxFailures", 1).getOrCreate() as spark:
        yield spark


def frame_of(session, vectors):
    return session.createDataFrame(list(enumerate(vectors)), ["id", "v"])


def texts(frame, column="v"):
    """Unlike equality, text tells dense from sparse."""
    return [str(row[column]) for row in frame.orderBy("id").collect()]


def test_vectors_survive_copying_and_can_be_written_to():
    for vector in (D(1, 2), S(3, {1: 2.0})):
        for again in (pickle.loads(pickle.dumps(vector)), copy.deepcopy(vector)):
            assert repr(again) == repr(vector)
            again.values[0] = 9
            assert again != vector


def test_a_column_of_scipy_is_a_vector():
    column = scipy.sparse.csc_array([[0.0], [2.0]])
    assert S(2, {1: 3.0}).dot(column) == 6
    assert Vectors.squared_distance(column, [1, 2]) == 1


@pytest.mark.parametrize(
    ("indices", "error"), [([1, 1], TypeError), ([0, 3], AssertionError), ([-1, 0], AssertionError)]
)
def test_a_sparse_vector_refuses_bad_indices(indices, error):
    with pytest.raises(error):
        SparseVector(3, indices, [1.0, 2.0])


def test_vectors_pass_through_pandas_as_objects(session):
    frame, wanted = frame_of(session, [*MIXED, None]), list(map(str, [*MIXED, None]))
    assert texts(session.createDataFrame(frame.toPandas())) == wanted
    assert texts(frame.groupBy(F.col("id") % 2).applyInPandas(lambda p: p, frame.schema)) == wanted
    assert texts(frame.mapInArrow(lambda batches: batches, frame.schema)) == wanted
    made = F.pandas_udf(lambda ids: pd.Series([D(n, 1) for n in ids]), VectorUDT())
    assert frame.select(made("id")).first()[0] == D(0, 1)


@pytest.mark.parametrize("kind", ["parquet", "json", "orc", "avro"])
def test_files_hold_vectors(session, tmp_path, kind):
    frame = frame_of(session, [*MIXED, None]).withColumn("vs", F.array("v"))
    frame.write.format(kind).save(path := str(tmp_path / "out"))
    back = session.read.format(kind).schema(frame.schema).load(path)
    assert texts(back) == texts(frame)
    assert texts(back, "vs") == texts(frame, "vs")


def test_a_table_keeps_vectors_and_their_metadata(session):
    frame = frame_of(session, MIXED).withMetadata("v", {"ml_attr": {"num_attrs": 6}})
    frame.write.saveAsTable("kept")
    frame.write.insertInto("kept")
    assert session.table("kept").schema == frame.schema
    assert texts(session.table("kept"))[::2] == texts(frame)


def test_parquet_that_spark_wrote_is_read(session):
    frame = session.read.parquet(str(Path(__file__).with_name("vectors_by_spark.parquet")))
    assert frame.schema["v"].metadata == {"ml_attr": {"num_attrs": 3}}
    assert texts(frame) == ["[1.0,0.0,1e-09]", "(3,[1],[2.0])", "None"]
    assert [row.m for row in frame.collect()] == [
        Matrices.dense(1, 2, [1, 2]),
        Matrices.sparse(2, 1, [0, 1], [1], [3]),
        None,
    ]


def test_a_stored_schema_imports_nothing():
    text = {"type": "udt", "pyClass": "this.Zen", "serializedClass": "", "sqlType": "int"}
    with pytest.raises(ValueError, match=r"this\.Zen is not known"):
        StructType.fromJson({"fields": [{"name": "a", "type": text}]})
    assert json.loads(VectorUDT().json())["class"] == "org.apache.spark.ml.linalg.VectorUDT"


def test_a_script_can_define_a_type(submit):
    run = submit("""
import tempfile
from pyspark.sql import SparkSession, functions as F
from pyspark.sql.types import ArrayType, DoubleType, UserDefinedType

class PointUDT(UserDefinedType):
    @classmethod
    def sqlType(cls): return ArrayType(DoubleType(), False)
    def serialize(self, point): return [point.x, point.y]
    def deserialize(self, datum): return Point(*datum)

class Point:
    __UDT__ = PointUDT()
    def __init__(self, x, y): self.x, self.y = x, y

spark = SparkSession.builder.getOrCreate()
points = spark.createDataFrame([(Point(1.0, 2.0),)] * 2, ["p"]).distinct().cache()
with tempfile.TemporaryDirectory() as folder:
    turned = points.select(F.udf(lambda p: Point(p.y, p.x), PointUDT())("p").alias("p"))
    turned.write.parquet(folder + "/p")
    back = spark.read.parquet(folder + "/p")
    print(vars(back.first().p), back.select(F.col("p").cast("string"), F.hash("p") != 0).first()[:])
""")
    assert (run.stderr, run.stdout) == ("", "{'x': 2.0, 'y': 1.0} ('[2.0, 1.0]', True)\n")


def test_a_vector_has_no_parts_in_a_query(session):
    with pytest.raises(AnalysisException, match="INVALID_EXTRACT_BASE_FIELD_TYPE"):
        frame_of(session, MIXED).select("v.values")


def test_conversions_name_the_column_with_a_null(session):
    frame = frame_of(session, [D(1), None])
    with pytest.raises(PySparkException, match="the null in `v`"):
        frame.select(vector_to_array("v")).collect()
    with pytest.raises(PySparkException, match="null element"):
        frame.select(array_to_vector(F.array("id", F.lit(None)))).collect()


@pytest.mark.parametrize("reader", [columns.rows_of, columns.dense_rows_of])
def test_rows_become_vectors_in_each_form(session, reader):
    column = frame_of(session, [D(9), *MIXED]).toArrow()["v"].combine_chunks()[1:]
    rows, sparse = reader(column, "v"), columns.stored_of(column, "v").sparse
    for form, kinds in ((True, [0] * 5), (False, [1] * 5), (sparse, [1, 0, 0, 1, 0])):
        made = columns.vectors_of(rows, form)
        assert made.field("type").to_pylist() == kinds
        assert columns.dense_rows_of(made, "v").tolist() == [list(each) for each in MIXED]
    indices = columns.vectors_of(rows, "compressed").field("indices").to_pylist()
    assert indices == [[0, 2], [1], [], None, []]


def test_spark_keeps_a_vector_dense_when_the_forms_are_equally_small():
    for values in ([0, 0], [0, 1, 0, 0, 4]):
        assert columns.vectors_of(np.array([values]), "compressed").field("type").to_pylist() == [1]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ((None, 1.0, 1.0), "`v` has a null"),
        ((D(1, np.nan), 1.0, 1.0), "`v` has nan"),
        ((S(3, {}), 1.0, 1.0), "`v` has a vector of size 3"),
        ((D(1, 2), None, 1.0), "`y` has a null"),
        ((D(1, 2), np.inf, 1.0), "`y` has inf"),
        ((D(1, 2), 1.0, -1.0), "`w` has -1"),
    ],
)
def test_training_blocks_name_the_bad_column(session, row, message):
    frame = session.createDataFrame([(D(1, 2), 0.0, 1.0), row], ["v", "y", "w"])
    with pytest.raises(PySparkException, match=message):
        blocks.training_blocks(frame, "v", "y", "w").count()


def test_training_blocks_are_bounded_and_in_order(session):
    frame = session.range(100).select("id", array_to_vector(F.array("id", "id")).alias("v"))
    found = blocks.training_blocks(frame, "v", "id", block_values=20).collect()
    assert max(block.X.size for block in found) <= 20
    assert np.vstack([block.X for block in found]).tolist() == [[n, n] for n in range(100)]
    assert np.concatenate([block.y for block in found]).tolist() == list(range(100))


def test_a_sparse_vector_from_a_file_is_checked(session, tmp_path):
    (path := tmp_path / "v.json").write_text('{"v":{"type":0,"size":2,"indices":[9],"values":[1]}}')
    frame = session.read.schema(StructType().add("v", VectorUDT())).json(str(path))
    with pytest.raises(PySparkException, match="indices do not fit"):
        blocks.training_blocks(frame, "v", size=2).count()


def test_a_model_is_given_batches_of_arrays(session):
    def load():
        return lambda x, n: {"total": x.sum(axis=(1, 2)) + n, "rows": np.full((len(x), 1), len(x))}

    kind = StructType().add("total", DoubleType()).add("rows", ArrayType(DoubleType()))
    predict = predict_batch_udf(
        load, return_type=kind, batch_size=3, input_tensor_shapes={0: [2, 3]}
    )
    found = (
        frame_of(session, MIXED).coalesce(1).select(predict(vector_to_array("v"), "id")).collect()
    )
    assert [tuple(row[0]) for row in found] == [(4, [3]), (3, [3]), (2, [3]), (24, [2]), (4, [2])]


LIBSVM = "# A comment\n+1 1:2  3:1e3 \n\n-1\n0\t2:.5 3:0 # Another\n"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("plain", LIBSVM.encode()),
        ("windows", LIBSVM.replace("\n", "\r\n").encode("utf-8-sig")),
        ("packed.gz", gzip.compress(LIBSVM.strip().encode())),
    ],
    ids=["plain", "windows", "gzip"],
)
def test_libsvm_is_read_as_it_is_spelled(session, tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    rows = session.read.format("libsvm").load(str(tmp_path / name)).collect()
    assert [(label, str(vector)) for label, vector in rows] == [
        (1, "(3,[0,2],[2.0,1000.0])"),
        (-1, "(3,[],[])"),
        (0, "(3,[1],[0.5])"),
    ]


@pytest.mark.parametrize(
    "line", ["1 0:1", "1 2:1 2:1", "1 5:1", "1 2", "x 1:1", "1 1:1,5", "1:2 3:4"]
)
def test_libsvm_names_the_bad_line(session, tmp_path, line):
    (path := tmp_path / "bad").write_text("1 1:1\n" * 20 + f"{line}\n" + "1 1:1\n" * 5)
    with pytest.raises(PySparkException, match=f"bad: .* in the line '{line}'"):
        session.read.format("libsvm").load(str(path), numFeatures=4).collect()


def test_libsvm_keeps_every_digit_across_splits(session, tmp_path):
    values = scipy.sparse.random_array((300, 40), density=0.1, rng=1).toarray() ** 9
    rows = [(float(n), D(each)) for n, each in enumerate(values)]
    session.createDataFrame(rows, ["y", "x"]).write.format("libsvm").save(path := f"{tmp_path}/o")
    session.conf.set("spark.sql.files.maxPartitionBytes", 20_000)
    try:
        back = session.read.format("libsvm").load(path, vectorType="dense")
        assert back.rdd.getNumPartitions() > 2
        assert list(map(tuple, back.orderBy("label").collect())) == rows
        assert back.count() == 300
    finally:
        session.conf.unset("spark.sql.files.maxPartitionBytes")
