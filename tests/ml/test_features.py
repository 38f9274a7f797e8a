from pathlib import Path

import pytest
from feature_cases import Cases, cases, plain, recorded

from minispark.errors import IllegalArgumentException, PySparkException, SparkException
from minispark.ml import Pipeline, PipelineModel, feature, linalg
from minispark.ml.linalg import Vectors
from minispark.sql import SparkSession, types
from minispark.sql import functions as F

ANSWERS = recorded(Path(__file__).with_name("feature_cases.jsonl"))
# Where an element is always NaN, Spark reports the largest doubles as its range.
DIFFERENT = {"originalMin", "originalMax", "maxAbs"}


@pytest.fixture(scope="module")
def spark():
    with SparkSession.builder.master("local[1]").getOrCreate() as session:
        yield session


@pytest.fixture(scope="module")
def runner(spark):
    return Cases(spark, feature, linalg, types)


def marked(names):
    """Every third case is in the quick run."""
    return [
        pytest.param(name, marks=[pytest.mark.slow] * (at % 3 > 0)) for at, name in enumerate(names)
    ]


@pytest.mark.parametrize("name", marked(cases(feature, linalg)))
def test_a_stage_learns_gives_and_refuses_what_spark_does(runner, name):
    expected = dict(ANSWERS[name])
    answer, error = runner.answer(name)
    if expected.pop("error", None):
        assert isinstance(error, PySparkException)
    elif error:
        raise error
    for key in DIFFERENT & set(expected) if name.endswith("nan vectors") else ():
        expected[key] = {"dense": [*expected[key]["dense"][:2], "nan"]}
    assert answer == expected


@pytest.mark.parametrize(
    "name",
    [
        "VectorAssembler(inputCols=['x'], outputCol='o', handleInvalid='error') on nan",
        "StringIndexer(inputCol='s', outputCol='o', handleInvalid='error') on labels > unseen",
        "OneHotEncoder(inputCol='x', outputCol='o') on negative",
        "Bucketizer(inputCol='x', outputCol='o', splits=[0, 1, 2], handleInvalid='keep') on "
        "negative",
        "StandardScaler(inputCol='v', outputCol='o') on points > thin",
        "HashingTF(inputCol='x', outputCol='o') on no array",
    ],
)
def test_a_bad_row_fails_the_job_and_names_its_column(runner, name):
    _, error = runner.answer(name)
    assert isinstance(error, SparkException)
    assert f"`{name.split(chr(39))[1]}`" in str(error)


def everything():
    def io(source, target):
        return {"inputCol": source, "outputCol": target}

    scalers = (
        feature.StandardScaler,
        feature.MinMaxScaler,
        feature.MaxAbsScaler,
        feature.RobustScaler,
    )
    return [
        feature.SQLTransformer(statement="SELECT *, id % 7 * 1.5D AS x FROM __THIS__"),
        feature.StringIndexer(**io("text", "index")),
        feature.IndexToString(**io("index", "again")),
        feature.OneHotEncoder(**io("index", "flags")),
        feature.Imputer(**io("x", "filled"), missingValue=0, strategy="median"),
        feature.QuantileDiscretizer(**io("id", "bucket"), numBuckets=4),
        feature.Binarizer(**io("x", "large"), threshold=3),
        feature.RegexTokenizer(**io("text", "all")),
        feature.StopWordsRemover(**io("all", "words")),
        feature.NGram(**io("words", "pairs")),
        feature.CountVectorizer(**io("pairs", "counts"), minDF=2),
        feature.HashingTF(**io("words", "hashed"), numFeatures=16),
        feature.IDF(**io("hashed", "weighed")),
        feature.VectorAssembler(inputCols=["flags", "filled", "bucket", "weighed"], outputCol="v"),
        *(scaler(**io("v", scaler.__name__)) for scaler in scalers),
        feature.VectorIndexer(**io("v", "indexed"), maxCategories=6),
        feature.VectorSlicer(**io("v", "sliced"), names=["filled", "bucket"]),
        feature.PolynomialExpansion(**io("sliced", "powers")),
        feature.PCA(**io("powers", "main"), k=1),
        feature.Interaction(inputCols=["sliced", "index"], outputCol="crossed"),
        feature.FeatureHasher(inputCols=["text", "x"], outputCol="mixed", numFeatures=8),
    ]


def texts(spark, partitions):
    text = F.concat(
        F.lit("The word"), F.col("id") % 3, F.lit(" and w"), F.col("id") * F.col("id") % 5
    )
    return spark.range(0, 60, 1, partitions).withColumn("text", text)


def as_plain(frame):
    return [plain(row) for row in frame.orderBy("id").collect()]


@pytest.fixture(scope="module")
def fitted(spark):
    model = Pipeline(stages=everything()).fit(texts(spark, 1))
    return model, as_plain(model.transform(texts(spark, 1)))


@pytest.mark.slow
def test_results_do_not_depend_on_partitions_or_batches(spark, fitted):
    spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", 7)
    try:
        # Some partitions are empty.
        rows = texts(spark, 1).repartition(4, F.col("id") % 2)
        assert as_plain(Pipeline(stages=everything()).fit(rows).transform(rows)) == fitted[1]
    finally:
        spark.conf.unset("spark.sql.execution.arrow.maxRecordsPerBatch")


def test_a_loaded_pipeline_gives_the_same_rows(spark, fitted, tmp_path):
    model, rows = fitted
    model.save(str(tmp_path / "model"))
    loaded = PipelineModel.load(str(tmp_path / "model"))
    assert list(map(repr, loaded.stages)) == list(map(repr, model.stages))
    assert as_plain(loaded.transform(texts(spark, 1))) == rows


def test_a_fitted_pipeline_transforms_a_stream(spark, fitted, tmp_path):
    model, rows = fitted
    texts(spark, 1).write.parquet(str(tmp_path / "in"))
    stream = spark.readStream.schema("id long, text string").parquet(str(tmp_path / "in"))
    writer = model.transform(stream).writeStream.format("memory").queryName("featured")
    writer.trigger(availableNow=True).start().awaitTermination()
    assert as_plain(spark.table("featured")) == rows


def test_a_query_stage_leaves_its_input_cached_and_no_view(spark):
    rows, views = spark.range(3).cache(), spark.catalog.listTables()
    doubled = feature.SQLTransformer(statement="SELECT id * 2 FROM __THIS__").transform(rows)
    assert [row[0] for row in doubled.collect()] == [0, 2, 4]
    assert rows.storageLevel.useMemory
    assert spark.catalog.listTables() == views
    rows.unpersist()


def test_models_can_be_made_from_labels_and_from_a_vocabulary(spark):
    rows = spark.createDataFrame([("b", ["b", "c", "b"])], ["s", "words"])
    rows = feature.StringIndexerModel.from_labels(["a", "b"], "s", "one").transform(rows)
    rows = feature.StringIndexerModel.from_arrays_of_labels([["b"]], ["s"], ["many"]).transform(
        rows
    )
    rows = feature.CountVectorizerModel.from_vocabulary(["a", "b"], "words", "counts").transform(
        rows
    )
    assert rows.first()[2:] == (1.0, 0.0, Vectors.sparse(2, {1: 2}))


@pytest.mark.parametrize("words", [[], ["a", "b", "a"]])
def test_a_vocabulary_that_is_empty_or_repeats_a_word_is_refused(words):
    with pytest.raises(IllegalArgumentException, match="each once"):
        feature.CountVectorizerModel.from_vocabulary(words, "words")


def test_wide_sparse_vectors_are_scaled_a_few_rows_at_a_time(spark):
    rows = spark.createDataFrame(
        [(Vectors.sparse(2**18, {n: n + 1.0, 99: 1 + n % 2}),) for n in range(20)], ["v"]
    )
    scaled = feature.MinMaxScaler(inputCol="v", outputCol="o", min=-1).fit(rows).transform(rows)
    for n, row in enumerate(scaled.collect()):
        expected = {**dict.fromkeys(range(20), -1), n: 1, 99: n % 2 * 2 - 1}
        assert row.o == Vectors.sparse(2**18, expected)


def test_stop_words_come_by_language():
    assert "und" in feature.StopWordsRemover.loadDefaultStopWords("german")
    with pytest.raises(IllegalArgumentException, match=r"klingon .* english"):
        feature.StopWordsRemover.loadDefaultStopWords("klingon")
