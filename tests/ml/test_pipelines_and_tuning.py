"""Params, pipelines and tuning. Spark's own answers are in conformance/ml."""

import threading
from unittest import mock

import pytest
from support import Tally

from minispark.errors import IllegalArgumentException
from minispark.ml import Estimator, Pipeline, Transformer
from minispark.ml.evaluation import Evaluator, RegressionEvaluator
from minispark.ml.feature import StandardScaler, VectorAssembler
from minispark.ml.param.shared import HasMaxIter
from minispark.ml.regression import LinearRegression
from minispark.ml.tuning import CrossValidator, ParamGridBuilder, TrainValidationSplit
from minispark.sql import SparkSession
from minispark.sql import functions as F


@pytest.fixture(scope="module")
def spark():
    with SparkSession.builder.master("local[2]").getOrCreate() as session:
        yield session


class Remembering(Transformer):
    def __init__(self, ids):
        super().__init__()
        self.ids = ids

    def _transform(self, dataset):
        return dataset.withColumn("seen", F.col("id").isin(self.ids))


class Remember(Estimator, HasMaxIter):
    def __init__(self, before=lambda: None):
        super().__init__()
        self.before = before

    def _fit(self, dataset):
        self.before()
        assert dataset.columns in (["id"], ["id", "fold"])
        return Remembering([row.id for row in dataset.collect()])


class Unseen(Evaluator):
    def _evaluate(self, dataset):
        assert not dataset.where("seen").count()
        return dataset.count()


def tuner(kind, estimator, values=(1,), **more):
    grid = ParamGridBuilder().addGrid(estimator.maxIter, values).build()
    return kind(estimator=estimator, estimatorParamMaps=grid, evaluator=Unseen(), **more)


def line(spark):
    rows = spark.range(60, numPartitions=2)
    return rows.selectExpr("id * 1D AS x", "id % 7 * 1D AS z", "3D * id + id % 2 AS label")


def regression_stages():
    return [
        VectorAssembler(inputCols=["x", "z"], outputCol="raw"),
        StandardScaler(inputCol="raw", outputCol="features"),
        LinearRegression(),
    ]


def test_each_row_is_held_out_once_and_is_computed_once_for_all_folds(spark, tmp_path):
    tally = Tally(tmp_path / "rows")
    counted = F.udf(lambda n: tally.add(str(n)) or n, "long")
    rows = spark.range(30).repartition(3).select(counted("id").alias("id"))
    tuned = tuner(CrossValidator, Remember(), numFolds=3).fit(rows)
    assert tuned.avgMetrics == [10]
    assert sorted(tuned.bestModel.ids) == list(range(30))
    assert set(tally.counts().values()) == {2}  # The second time is for the best model.


def test_parallel_fits_overlap_and_keep_the_callers_job_group(spark):
    together, groups, context = threading.Barrier(3, timeout=60), [], spark.sparkContext

    def meet():
        groups.append(context.getLocalProperty("spark.jobGroup.id"))
        if threading.current_thread() is not threading.main_thread():
            together.wait()

    context.setJobGroup("tuning", "")
    tuner(TrainValidationSplit, Remember(meet), (1, 2, 3), parallelism=3).fit(spark.range(9))
    assert groups == ["tuning"] * 4


@pytest.mark.parametrize("parallelism", [1, 2])
def test_a_failed_fit_is_raised_and_the_users_cache_stays(spark, parallelism):
    rows = spark.range(9).withColumn("fold", F.col("id") % 3).cache()
    failing = Remember(lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        tuner(CrossValidator, failing, (1, 2), parallelism=parallelism, foldCol="fold").fit(rows)
    assert rows.storageLevel.useMemory


@pytest.mark.parametrize(
    ("fold", "message"),
    [
        ("id % 4", r"`fold` has 3, .* range \[0, 3\)"),
        ("nullif(id % 4, 3)", "`fold` has None"),
        ("id % 2", "fold 2 is empty"),
        ("id / 3", "`fold` has the type double"),
    ],
)
def test_a_bad_fold_column_is_named(spark, fold, message):
    rows = spark.range(9).withColumn("fold", F.expr(fold))
    with pytest.raises(ValueError, match=message):
        tuner(CrossValidator, Remember(), foldCol="fold").fit(rows)


def test_values_are_checked_when_they_are_used_and_only_on_our_own_stages(spark):
    with pytest.raises(IllegalArgumentException, match=r"`numFolds` .* invalid value 1"):
        tuner(CrossValidator, Remember(), numFolds=1).fit(spark.range(3))
    with pytest.raises(IllegalArgumentException, match="estimatorParamMaps"):
        tuner(CrossValidator, Remember(), ()).fit(spark.range(3))
    assert Remember().setMaxIter(-1).fit(spark.range(2)).ids == [0, 1]


def test_a_stage_that_skips_its_bases_constructor_runs_in_a_pipeline(spark):
    class Dropping(Transformer):
        def __init__(self, name):
            self.name = name

        def _transform(self, dataset):
            return dataset.drop(self.name)

    model = Pipeline(stages=[Dropping("z")]).fit(line(spark))
    assert model.transform(line(spark)).columns == ["x", "label"]


def test_stages_that_no_param_map_changes_are_fitted_once(spark):
    _, scaler, regression = stages = regression_stages()
    pipeline, rows = Pipeline(stages=stages), line(spark)
    for tuned, values, fits in (
        (regression.regParam, [0, 9], 1),
        (scaler.withStd, [True, False], 2),
    ):
        grid = ParamGridBuilder().addGrid(tuned, values).build()
        with mock.patch.object(StandardScaler, "fit", autospec=True) as fit:
            fit.side_effect = Estimator.fit
            first, second = pipeline.fit(rows, grid)
        alone = pipeline.fit(rows, grid[1])
        assert fit.call_count == fits
        assert first.stages[2].coefficients != second.stages[2].coefficients
        assert second.stages[2].coefficients == alone.stages[2].coefficients


def test_a_tuned_pipeline_transforms_a_stream_as_it_does_a_table(spark, tmp_path):
    stages, rows = regression_stages(), line(spark)
    model = TrainValidationSplit(
        estimator=Pipeline(stages=stages),
        estimatorParamMaps=ParamGridBuilder().addGrid(stages[2].regParam, [50, 0]).build(),
        evaluator=RegressionEvaluator(),
    ).fit(rows)
    assert model.bestModel.stages[2].getRegParam() == 0
    rows.write.parquet(str(tmp_path / "rows"))
    stream = model.transform(spark.readStream.schema(rows.schema).parquet(str(tmp_path / "rows")))
    writer = stream.writeStream.format("memory").queryName("scored").trigger(availableNow=True)
    writer.start().awaitTermination()
    assert spark.table("scored").sort("x").collect() == model.transform(rows).sort("x").collect()


def test_a_class_that_is_lacking_can_be_imported_and_refuses_by_name():
    from minispark.ml.clustering import LDA

    for use in (LDA, lambda: LDA.load("path")):
        with pytest.raises(NotImplementedError, match=r"pyspark\.ml\.clustering\.LDA"):
            use()
    with pytest.raises(ImportError):
        from minispark.ml.clustering import Nonsense  # noqa: F401
