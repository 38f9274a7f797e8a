"""The estimator KMeans, its model and its summary."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

from ...sql.types import IntegerType
from ..arrays import Array
from ..attributes import Attribute
from ..base import Estimator, Model
from ..blocks import Block, kept, training_blocks, with_column
from ..builtin import BuiltIn
from ..columns import rows_of, vectors_of
from ..linalg.vectors import as_vector
from ..param.declare import INT, STRING, above, one_of, param
from ..param.shared import (
    HasDistanceMeasure,
    HasFeaturesCol,
    HasIntermediateStorageLevel,
    HasMaxBlockSizeInMB,
    HasMaxIter,
    HasPredictionCol,
    HasSeed,
    HasSolver,
    HasTol,
    HasWeightCol,
)
from ..schemas import column_named, no_weight, require_new, require_vectors
from ..util import HasTrainingSummary
from .centers import Centers, Points, measurable, squared_norms, summed
from .starts import parallel_start, random_start

if TYPE_CHECKING:
    import pyarrow as pa

    from ...api.rdd import RDD
    from ...sql import DataFrame


class _KMeansParams(
    HasMaxIter,
    HasFeaturesCol,
    HasSeed,
    HasPredictionCol,
    HasTol,
    HasDistanceMeasure,
    HasWeightCol,
    HasSolver,
    HasMaxBlockSizeInMB,
    HasIntermediateStorageLevel,
):
    k = param(INT, "the number of clusters (> 1).", 2, above(1))
    initMode = param(
        STRING, "how to start: k-means|| or random.", "k-means||", one_of("k-means||", "random")
    )
    initSteps = param(INT, "the passes in which k-means|| draws candidates (> 0).", 2, above(0))
    solver = param(
        STRING,
        "auto, row or block, which are all the same.",
        "auto",
        one_of("auto", "row", "block"),
    )
    _param_defaults: ClassVar[dict[str, Any]] = {"maxIter": 20, "tol": 1e-4}

    @property
    def _is_cosine(self) -> bool:
        return self.getOrDefault(self.distanceMeasure) == "cosine"


class ClusteringSummary:
    """How a clustering of the training rows came out."""

    def __init__(
        self, predictions: DataFrame, predictionCol: str, featuresCol: str, k: int, numIter: int
    ) -> None:
        self.predictions, self.k, self.numIter = predictions, k, numIter
        self.predictionCol, self.featuresCol = predictionCol, featuresCol

    @property
    def cluster(self) -> DataFrame:
        """The cluster of each row."""
        return self.predictions.select(column_named(self.predictions, self.predictionCol))

    @functools.cached_property
    def clusterSizes(self) -> list[int]:
        """The number of rows in each cluster."""
        sizes: dict[int, int] = dict(
            self.cluster.toDF("cluster").groupBy("cluster").count().collect()
        )
        return [sizes.get(cluster, 0) for cluster in range(self.k)]


class KMeansSummary(ClusteringSummary):
    """`trainingCost` is the weighted sum of squared or cosine distances in the last iteration."""

    trainingCost: float


def _points(column: str, cosine: bool, block: Block) -> Points:
    return Points(measurable(block.X, column, cosine), block.w)


class KMeans(Estimator["KMeansModel"], _KMeansParams, BuiltIn):
    """Finds `k` centres that are near the rows, by Lloyd's iterations."""

    def _fit(self, dataset: DataFrame) -> KMeansModel:
        features, prediction = map(self.getOrDefault, (self.featuresCol, self.predictionCol))
        require_new(dataset, prediction)
        weight = self._optional(self.weightCol)
        rows = training_blocks(dataset, features, weight=weight)
        with kept(rows.map(functools.partial(_points, features, self._is_cosine))) as blocks:
            if not blocks.filter(lambda points: bool(points.weights.any())).count():
                raise no_weight(features, weight)
            centers, iterations, cost = self._iterate(blocks, self._start(blocks))
        model = self._fitted(KMeansModel(centers.rows))
        k = self.getOrDefault(self.k)
        summary = KMeansSummary(model.transform(dataset), prediction, features, k, iterations)
        summary.trainingCost = cost
        model._summary = summary
        return model

    def _start(self, blocks: RDD[Points]) -> Centers:
        k, steps, seed = map(self.getOrDefault, (self.k, self.initSteps, self.seed))
        if self.getOrDefault(self.initMode) == "random":
            return random_start(blocks, k, seed)
        return parallel_start(blocks, k, steps, seed, cosine=self._is_cosine)

    def _iterate(self, blocks: RDD[Points], centers: Centers) -> tuple[Centers, int, float]:
        """The last centres, the iterations, and the cost of the centres before the last."""
        tol, cosine = self.getOrDefault(self.tol), self._is_cosine
        # Between unit vectors, the cosine distance is half the squared distance.
        scale, least_move = (0.5, tol) if cosine else (1.0, tol * tol)
        before, iterations = None, 0
        while iterations < self.getOrDefault(self.maxIter):
            totals = summed(blocks, centers.totals)
            before, centers = centers, centers.moved(totals, cosine=cosine)
            iterations += 1
            if scale * squared_norms(centers.rows - before.rows).max() <= least_move:
                break
        return centers, iterations, scale * summed(blocks, before.cost) if before else 0.0


def _predicted(centers: Centers, name: str, cosine: bool, column: pa.Array) -> Array:
    return centers.nearest(measurable(rows_of(column, name, centers.rows.shape[1]), name, cosine))


class KMeansModel(Model, _KMeansParams, BuiltIn, HasTrainingSummary[KMeansSummary]):
    """The centres that KMeans found. It predicts the number of the nearest."""

    def __init__(self, centers: Array) -> None:
        super().__init__()
        self._centers = Centers(centers)

    def __repr__(self) -> str:
        return (
            f"KMeansModel: uid={self.uid}, k={self._centers.count}, distanceMeasure="
            f"{self.getOrDefault(self.distanceMeasure)}, numFeatures={self.numFeatures}"
        )

    @property
    def numFeatures(self) -> int:
        """The size of the centres."""
        return int(self._centers.rows.shape[1])

    def clusterCenters(self) -> list[Array]:
        """The centres. There are fewer than `k` if there were fewer distinct points."""
        return list(self._centers.rows.copy())

    def predict(self, value: Any) -> int:
        """The cluster of one vector."""
        column = vectors_of(as_vector(value).toArray()[None, :])
        return int(self._predictor()(column)[0])

    def _predictor(self) -> Callable[[pa.Array], Array]:
        features = self.getOrDefault(self.featuresCol)
        return functools.partial(_predicted, self._centers, features, self._is_cosine)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        features, prediction = map(self.getOrDefault, (self.featuresCol, self.predictionCol))
        require_vectors(dataset, features, arrays=True)
        metadata = Attribute("nominal", count=self._centers.count).metadata()
        return with_column(
            dataset,
            prediction,
            IntegerType(),
            self._predictor(),
            [features],
            metadata,
            nullable=False,
        )

    def _data(self) -> dict[str, Any]:
        return {"centers": self._centers.rows}
