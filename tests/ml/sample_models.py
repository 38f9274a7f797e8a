"""One small fitted model of every class, as `saved_models.zip` holds them.

Run this file with minispark-submit to add the classes that the archive lacks. What it has stays as
it was saved, since that is what users' folders look like.
"""

import json
import tempfile
import zipfile
from pathlib import Path

import numpy as np

from minispark.ml import (
    Estimator,
    Model,
    classification,
    clustering,
    feature,
    pipeline,
    recommendation,
    regression,
    tuning,
)
from minispark.ml.evaluation import RegressionEvaluator
from minispark.ml.linalg import Vectors
from minispark.ml.util import MLReadable
from minispark.sql import SparkSession

ARCHIVE = Path(__file__).with_name("saved_models.zip")
_MODULES = (classification, clustering, feature, pipeline, recommendation, regression, tuning)


def classes_of(base):
    """The public classes of a kind that can be saved, by name."""
    offered = {name: getattr(module, name) for module in _MODULES for name in module.__all__}
    return {
        name: kind
        for name, kind in offered.items()
        if issubclass(kind, base) and issubclass(kind, MLReadable) and not kind.__abstractmethods__
    }


def sample_rows(spark):
    rows = [
        (n % 4, n % 3, n / 2, "abc"[n % 3], list("abca"[n % 3 :]), n % 2 * 1.0, vector)
        for n in range(12)
        for vector in [Vectors.dense(n % 2 + n / 9, n % 3, 7 * n % 5)]
    ]
    return spark.createDataFrame(
        rows, ["user", "item", "rating", "word", "words", "label", "features"]
    )


def outputs(model, rows):
    """The numbers in the columns that a model adds."""
    added = model.transform(rows).sort("rating").drop(*rows.columns).collect()
    return np.hstack(
        [getattr(v, "toArray", lambda v=v: v)() for row in added for v in row]
    ).tolist()


def _arguments(name):
    line = regression.LinearRegression()
    search = {
        "estimator": line,
        "estimatorParamMaps": tuning.ParamGridBuilder().addGrid(line.regParam, [0.1, 1]).build(),
        "evaluator": RegressionEvaluator(),
    }
    return {
        "ALS": {"rank": 2, "numUserBlocks": 1, "numItemBlocks": 1},
        "CountVectorizer": {"inputCol": "words"},
        "CrossValidator": {**search, "foldCol": "item"},
        "Imputer": {"inputCol": "rating"},
        "OneHotEncoder": {"inputCol": "item"},
        "OneVsRest": {"classifier": classification.LogisticRegression(regParam=0.1)},
        "PCA": {"k": 2},
        "Pipeline": {"stages": [feature.Normalizer(inputCol="features", outputCol="out"), line]},
        "QuantileDiscretizer": {"inputCol": "rating"},
        "StringIndexer": {"inputCol": "word"},
        "TrainValidationSplit": {**search, "trainRatio": 0.6, "collectSubModels": True},
    }.get(name, {})


def _fitted(name, kind, rows):
    estimator = kind()
    common = {"inputCol": "features", "outputCol": "out", "maxIter": 3, "numTrees": 3}
    common = {key: value for key, value in common.items() if estimator.hasParam(key)}
    return estimator.setParams(**common | _arguments(name)).fit(rows)


if __name__ == "__main__":
    with (
        SparkSession.builder.getOrCreate() as spark,
        zipfile.ZipFile(ARCHIVE, "a", zipfile.ZIP_DEFLATED) as archive,
    ):
        rows = sample_rows(spark)
        for name, kind in classes_of(Estimator).items():
            model = _fitted(name, kind, rows)
            saved = type(model).__name__
            if isinstance(model, Model) and f"{saved}.json" not in archive.namelist():
                with tempfile.TemporaryDirectory() as folder:
                    model.save(Path(folder, saved))
                    for path in filter(Path.is_file, sorted(Path(folder).rglob("*"))):
                        archive.write(path, path.relative_to(folder))
                archive.writestr(f"{saved}.json", json.dumps(outputs(model, rows)))
                print("added", saved)
