"""Saved models on a store."""

import pytest

from minispark.errors import PathExistsError
from minispark.ml import Pipeline, PipelineModel
from minispark.ml.recommendation import ALS


def test_a_model_with_frames_is_saved_replaced_and_loaded(session, bucket):
    ratings = session.range(12).selectExpr("id % 4 AS user", "id % 3 AS item", "id AS rating")
    als = ALS(maxIter=1, numUserBlocks=1, numItemBlocks=1)
    first, second = Pipeline(stages=[als]).fit(ratings, [{als.rank: 1}, {als.rank: 2}])
    first.save(path := f"{bucket}/model")
    with pytest.raises(PathExistsError):
        second.save(path)
    second.write().overwrite().save(path)
    loaded, fitted = PipelineModel.load(path).stages[0], second.stages[0]
    assert sorted(loaded.userFactors.collect()) == sorted(fitted.userFactors.collect())
