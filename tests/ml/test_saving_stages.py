"""Saved stages: what they can hold, what a failure leaves, and what loading refuses."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from minispark.errors import BadInputError, PathExistsError
from minispark.ml import Pipeline, PipelineModel, Transformer
from minispark.ml.evaluation import RegressionEvaluator
from minispark.ml.linalg import Matrices, Vectors
from minispark.ml.param import Param, Params
from minispark.ml.tuning import CrossValidatorModel
from minispark.ml.util import (
    DefaultParamsReadable,
    DefaultParamsReader,
    DefaultParamsWritable,
    DefaultParamsWriter,
    MLReadable,
    MLReader,
    MLWritable,
    MLWriter,
)
from minispark.sql import SparkSession


@pytest.fixture(scope="module")
def spark():
    with SparkSession.builder.master("local[1]").getOrCreate() as session:
        yield session


class Holder(Transformer, DefaultParamsReadable, DefaultParamsWritable):
    held = Param(Params._dummy(), "held", "anything")

    def _transform(self, dataset):
        return dataset


def holding(value):
    return Holder()._set(held=value)


def held_at(path):
    return Holder.load(path).getOrDefault("held")


def edit_metadata(folder, **fields):
    file = folder / "metadata" / "part-00000"
    file.write_text(json.dumps(json.loads(file.read_text()) | fields))


def test_values_come_back_as_they_were(tmp_path):
    values = [
        {"dict": 1, 2: [None, True, "é\n"], (1, 2): float("-inf")},
        *(Vectors.dense(1, 2), Vectors.sparse(5, {3: 1.0})),
        *(Matrices.dense(1, 2, [3, 4]), Matrices.sparse(2, 1, [0, 1], [1], [5.0])),
    ]
    holding(values).save(tmp_path / "stage")
    assert repr(held_at(tmp_path / "stage")) == repr(values)


@pytest.mark.parametrize("name", ["plain", "odd [1] {a,b} *"])
@pytest.mark.parametrize("scheme", ["", "local://"])
def test_a_frame_can_be_saved_over_the_folder_that_it_is_read_from(spark, tmp_path, scheme, name):
    path = f"{scheme}{tmp_path}/{name}"
    PipelineModel([holding([spark.range(5), np.arange(3)])]).save(path)
    PipelineModel.load(path).write().overwrite().save(path)
    frame, array = PipelineModel.load(path).stages[0].getOrDefault("held")
    assert (frame.count(), array.tolist()) == (5, [0, 1, 2])
    assert os.listdir(tmp_path) == [name]


def test_a_refused_or_failed_save_leaves_the_old_stage_and_nothing_else(tmp_path):
    holding(1).save(path := tmp_path / "stage")
    with pytest.raises(PathExistsError, match=r"write\(\).overwrite\(\)"):
        holding(2).save(path)
    with pytest.raises(TypeError, match=r"Cannot save held of Holder_\w+: a set"):
        Pipeline(stages=[holding(np.ones(2)), holding({3})]).write().overwrite().save(path)
    assert (held_at(path), os.listdir(tmp_path)) == (1, ["stage"])


class Table(Transformer, MLWritable, MLReadable):
    """Saves itself as PySpark's users do."""

    def _transform(self, dataset):
        return self.rows

    def write(self):
        class Writer(MLWriter):
            def saveImpl(writer, path):
                DefaultParamsWriter.saveMetadata(self, path, writer.sc, {"note": "mine"})
                self.rows.write.parquet(os.path.join(path, "rows"))

        return Writer()

    @classmethod
    def read(cls):
        class Reader(MLReader):
            def load(reader, path):
                metadata = DefaultParamsReader.loadMetadata(path, reader.sc)
                table = cls()._resetUid(metadata["uid"])
                table.note = metadata["note"]
                table.rows = reader.sparkSession.read.parquet(os.path.join(path, "rows"))
                return table

        return Reader()


def test_a_stage_with_its_own_writer_and_reader_is_saved_in_a_pipeline(spark, tmp_path):
    table = Table()
    table.rows = spark.range(4)
    PipelineModel([table]).save(tmp_path / "model")
    [loaded] = PipelineModel.load(tmp_path / "model").stages
    assert (loaded.uid, loaded.note, loaded.rows.count()) == (table.uid, "mine", 4)


def test_sub_models_are_saved_unless_the_option_says_not_to(tmp_path):
    tuned = CrossValidatorModel(holding(0), [0.5], [[holding(1)], [holding(2)]], [0.1])
    tuned.copy().save(tmp_path / "all")
    tuned.write().option("persistSubModels", False).save(tmp_path / "best")
    whole, best = (CrossValidatorModel.load(tmp_path / name) for name in ("all", "best"))
    assert [model.getOrDefault("held") for [model] in whole.subModels] == [1, 2]
    assert (best.subModels, best.avgMetrics, best.stdMetrics) == (None, [0.5], [0.1])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"format": None, "class": "org.apache.spark.ml.PipelineModel"}, "that Apache Spark saved"),
        ({"formatVersion": 2}, "format version 2"),
        ({"class": "pathlib.Path"}, "no such subclass of Params"),
        ({"class": "absent.Stage"}, "make its module importable"),
        ({"class": "unittest.__main__.Stage"}, "no such subclass of Params"),
        ({"class": "minispark.ml.Pipeline"}, "Pipeline, not a .*RegressionEvaluator"),
        ({"paramMap": {"labelCol": {"array": "../other"}}}, "is damaged"),
    ],
)
def test_loading_says_what_is_wrong_with_the_folder(tmp_path, fields, message):
    RegressionEvaluator().save(path := tmp_path / "stage")
    edit_metadata(path, **fields)
    with pytest.raises(Exception, match=message):
        RegressionEvaluator.load(path)


def test_loading_never_unpickles(tmp_path):
    holding(np.ones(2)).save(path := tmp_path / "stage")
    np.save(path / "data" / "0.npy", np.array([Path()], object), allow_pickle=True)
    with pytest.raises(BadInputError, match=r"0\.npy is damaged"):
        Holder.load(path)
