"""The estimator ALS, and its model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, Self

from ...errors import IllegalArgumentException
from ...sql import functions as F
from ...sql.types import FloatType
from ..base import Estimator, Model
from ..blocks import block_column
from ..builtin import BuiltIn
from ..param.converters import TypeConverters
from ..param.declare import BOOL, FLOAT, INT, STRING, at_least, between, one_of, param
from ..param.shared import (
    KEEPING_LEVELS,
    HasBlockSize,
    HasCheckpointInterval,
    HasIntermediateStorageLevel,
    HasMaxIter,
    HasPredictionCol,
    HasRegParam,
    HasSeed,
)
from ..schemas import column_named, require_new
from . import frames
from .solvers import Objective
from .top_k import best_partners
from .training import factorize

if TYPE_CHECKING:
    from ...sql import DataFrame

_COUNT = between(1, 2**31 - 1)


class _ALSModelParams(HasPredictionCol, HasBlockSize):
    userCol = param(STRING, "the column of users' ids, which must fit an integer.", "user")
    itemCol = param(STRING, "the column of items' ids, which must fit an integer.", "item")
    coldStartStrategy = param(
        STRING,
        "for a user or item that training did not see: predict 'nan', or 'drop' the row.",
        "nan",
        one_of("nan", "drop", any_case=True),
    )
    _param_defaults: ClassVar[dict[str, Any]] = {"blockSize": 4096}


class _ALSParams(
    _ALSModelParams,
    HasMaxIter,
    HasRegParam,
    HasCheckpointInterval,
    HasSeed,
    HasIntermediateStorageLevel,
):
    rank = param(INT, "the number of factors of each user and item (>= 1).", 10, at_least(1))
    numUserBlocks = param(INT, "the number of blocks of users (>= 1).", 10, _COUNT)
    numItemBlocks = param(INT, "the number of blocks of items (>= 1).", 10, _COUNT)
    implicitPrefs = param(BOOL, "whether a rating is the strength of implicit feedback.", False)
    alpha = param(FLOAT, "the confidence in a unit of implicit feedback (>= 0).", 1.0, at_least(0))
    ratingCol = param(STRING, "the column of ratings. If it is empty, each is 1.", "rating")
    nonnegative = param(BOOL, "whether to keep the factors from being negative.", False)
    finalStorageLevel = param(
        STRING,
        "has no effect: factors are mapped files.",
        "MEMORY_AND_DISK",
        one_of("NONE", *KEEPING_LEVELS),
    )
    _param_defaults: ClassVar[dict[str, Any]] = {
        "maxIter": 10,
        "regParam": 0.1,
        "checkpointInterval": 10,
    }


class ALS(Estimator["ALSModel"], _ALSParams, BuiltIn):
    """Finds a vector for each user and item, whose products are near the ratings.

    With `implicitPrefs`, they are near 1 for a positive rating and 0 for any other pair.
    """

    def setNumBlocks(self, value: int) -> Self:
        """Set both `numUserBlocks` and `numItemBlocks`."""
        return self._set(numUserBlocks=value, numItemBlocks=value)

    def _fit(self, dataset: DataFrame) -> ALSModel:
        get = self.getOrDefault
        ratings = frames.ratings_of(
            dataset, get(self.userCol), get(self.itemCol), get(self.ratingCol)
        )
        require_new(dataset, get(self.predictionCol))
        objective = Objective(
            rank=get(self.rank),
            regularization=get(self.regParam),
            implicit=get(self.implicitPrefs),
            alpha=get(self.alpha),
            nonnegative=get(self.nonnegative),
        )
        factors = factorize(
            ratings,
            objective,
            user_blocks=get(self.numUserBlocks),
            item_blocks=get(self.numItemBlocks),
            iterations=get(self.maxIter),
            checkpoint_interval=get(self.checkpointInterval),
            seed=get(self.seed),
        )
        users, items = (frames.factor_frame(dataset.sparkSession, each) for each in factors)
        return self._fitted(ALSModel(objective.rank, users, items))


class ALSModel(Model, _ALSModelParams, BuiltIn):
    """The factors that ALS found: DataFrames of `id` and `features`, which has `rank` floats."""

    def __init__(self, rank: int, userFactors: DataFrame, itemFactors: DataFrame) -> None:
        super().__init__()
        self.rank, self.userFactors, self.itemFactors = rank, userFactors, itemFactors

    def __repr__(self) -> str:
        return f"ALSModel: uid={self.uid}, rank={self.rank}"

    def recommendForAllUsers(self, numItems: int) -> DataFrame:
        """Each user's best items, best first. Those that the user has rated are not left out."""
        return self._recommend(numItems, for_users=True)

    def recommendForAllItems(self, numUsers: int) -> DataFrame:
        """Each item's best users, best first."""
        return self._recommend(numUsers, for_users=False)

    def recommendForUserSubset(self, dataset: DataFrame, numItems: int) -> DataFrame:
        """The best items of each known user in the column `userCol` of `dataset`."""
        return self._recommend(numItems, dataset, for_users=True)

    def recommendForItemSubset(self, dataset: DataFrame, numUsers: int) -> DataFrame:
        """The best users of each known item in the column `itemCol` of `dataset`."""
        return self._recommend(numUsers, dataset, for_users=False)

    def _recommend(
        self, count: int, subset: DataFrame | None = None, *, for_users: bool
    ) -> DataFrame:
        self._check_params()
        if (count := TypeConverters.toInt(count)) < 1:
            raise IllegalArgumentException(
                f"The number of recommendations must be at least 1, not {count}."
            )
        sides = self._sides()
        (own_name, own), (other_name, others) = sides if for_users else reversed(sides)
        if subset is not None:
            wanted = subset.select(column_named(subset, own_name).alias("wanted"))
            own = own.join(wanted, F.col("id") == F.col("wanted"), "left_semi")
        width = self.getOrDefault(self.blockSize)
        best = best_partners(frames.factors_of(own), frames.factors_of(others), count, width)
        return frames.recommendation_frame(own.sparkSession, best, own_name, other_name)

    def _sides(self) -> list[tuple[str, DataFrame]]:
        return [
            (self.getOrDefault(self.userCol), self.userFactors),
            (self.getOrDefault(self.itemCol), self.itemFactors),
        ]

    def _transform(self, dataset: DataFrame) -> DataFrame:
        prediction = self.getOrDefault(self.predictionCol)
        require_new(dataset, prediction)
        drops = self.getOrDefault(self.coldStartStrategy).lower() == "drop"
        ids = {name: frames.checked_ids(dataset, name) for name, _ in self._sides()}
        joined, added = dataset, []
        for number, (name, factors) in enumerate(self._sides()):
            key, features = (f"{self.uid}_{number}_{part}" for part in factors.columns)
            matches = ids[name] == F.col(key)
            joined = joined.join(factors.toDF(key, features), matches, "inner" if drops else "left")
            added += [key, features]
        score = block_column(frames.dot_products, FloatType(), *added[1::2], name=prediction)
        never_null = F.coalesce(score, F.lit(float("nan")).cast("float"))
        # As in Spark, the ids come out as integers.
        replaced = {name: column for name, column in ids.items() if name in dataset.columns}
        return joined.withColumns({**replaced, prediction: never_null}).drop(*added)

    def _data(self) -> dict[str, Any]:
        return {"rank": self.rank, "userFactors": self.userFactors, "itemFactors": self.itemFactors}
