"""What the models of one tree, and of many, have whether they classify or not."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, Final

import numpy as np

from ...sql.literals import double_text
from ...sql.types import DoubleType
from ..arrays import Array, Rows
from ..attributes import Attribute, vector_metadata
from ..blocks import Block as Examples
from ..blocks import with_column
from ..linalg import DenseVector, SparseVector, Vector, VectorUDT
from ..prediction import ScoringModel, one_row
from ..schemas import no_weight
from .fitting import boosting_examples
from .forest import Forest
from .losses import LOSSES
from .params import BoostingParams, TreeParams
from .router import Router
from .text import tree_text

if TYPE_CHECKING:
    from ...sql import DataFrame

_PAIRS_AT_ONCE: Final = 1 << 16
"""Of a row and a tree."""


def _leaves_by_part(router: Router, matrix: Rows) -> Iterator[tuple[slice, Array]]:
    """For a few rows at a time, their leaves in each tree."""
    step = max(_PAIRS_AT_ONCE // len(router.roots), 1)
    for start in range(0, matrix.shape[0], step):
        rows = slice(start, start + step)
        yield rows, router.leaves(matrix[rows])


def _summed(router: Router, values: Array, divisor: float, matrix: Rows) -> Array:
    sums = np.empty((matrix.shape[0], *values.shape[1:]))
    for rows, leaves in _leaves_by_part(router, matrix):
        # Unlike `sum`, this adds in one order however many rows there are.
        sums[rows] = values.take(leaves, axis=0).cumsum(axis=0)[-1] / divisor
    return sums


def _listed(router: Router, values: Array, matrix: Rows) -> Array:
    listed = np.empty((matrix.shape[0], len(router.roots)))
    for rows, leaves in _leaves_by_part(router, matrix):
        listed[rows] = values.take(leaves).T
    return listed


class TreesModel(ScoringModel, TreeParams):
    _trees_count_equally: ClassVar[bool] = True

    def __init__(
        self, nodes: Forest | Mapping[str, Array], features: int, weights: Sequence[float]
    ) -> None:
        super().__init__()
        self._forest = nodes if isinstance(nodes, Forest) else Forest(**nodes)
        self._features, self._weights = features, list(weights)

    def _data(self) -> Mapping[str, Any]:
        nodes = self._forest.columns()
        return {"nodes": nodes, "features": self._features, "weights": self._weights}

    @property
    def numFeatures(self) -> int:
        """The size of the vectors that it was fitted to."""
        return self._features

    @property
    def featureImportances(self) -> Vector:
        """Each feature's share of the fall in impurity, over all the splits."""
        return SparseVector(self._features, *self._forest.importances(self._trees_count_equally))

    @cached_property
    def _router(self) -> Router:
        return self._forest.router()

    @cached_property
    def _leaf_numbers(self) -> Array:
        return self._forest.leaf_numbers()

    def _sum_over_trees(self, values: Array, divisor: float = 1) -> Callable[[Rows], Array]:
        """The function that adds up the values of each row's leaves."""
        return partial(_summed, self._router, values, divisor)

    def _described(self, **sizes: int) -> str:
        if hasattr(type(self), "numClasses"):
            sizes["numClasses"] = self.numClasses
        sizes["numFeatures"] = self._features
        listed = ", ".join(f"{name}={size}" for name, size in sizes.items())
        return f"{type(self).__name__}: uid={self.uid}, {listed}"

    def _leaf_attributes(self) -> list[Attribute]:
        counts = np.bincount(self._forest.tree[self._forest.feature < 0])
        return [Attribute("nominal", count=count) for count in counts.tolist()]


class DecisionTreeModel(TreesModel):
    """A model of one tree."""

    @property
    def numNodes(self) -> int:
        """How many splits and leaves it has."""
        return len(self._forest.place)

    @property
    def depth(self) -> int:
        """The most splits on the way to a leaf."""
        return self._router.depth

    @property
    def toDebugString(self) -> str:
        """The whole tree, as text."""
        return f"{self!r}\n{tree_text(self._forest, 2)}"

    def predictLeaf(self, value: Vector) -> float:
        """The leaf that one vector reaches, counting from the left."""
        return float(self._sum_over_trees(self._leaf_numbers)(one_row(value, self._features))[0])

    def __repr__(self) -> str:
        return self._described(depth=self.depth, numNodes=self.numNodes)

    def _with_numbers(
        self, dataset: DataFrame, name: str, values: Array, attribute: Attribute
    ) -> DataFrame:
        """With a column of the value of each row's leaf."""
        score = self._column_scorer(dataset, self._sum_over_trees(values))
        inputs, metadata = [self.getFeaturesCol()], attribute.metadata()
        return with_column(dataset, name, DoubleType(), score, inputs, metadata, nullable=False)

    def _with_leaves(self, dataset: DataFrame) -> DataFrame:
        if not (name := self.getLeafCol()):
            return dataset
        return self._with_numbers(dataset, name, self._leaf_numbers, self._leaf_attributes()[0])


class TreeEnsembleModel(TreesModel):
    """A model of several trees."""

    _tree_class: ClassVar[type[DecisionTreeModel]]

    @cached_property
    def trees(self) -> list[DecisionTreeModel]:
        """Each tree, as a model of its own."""
        return [self._tree_class(tree, self._features, [1.0]) for tree in self._forest.each_tree()]

    @property
    def getNumTrees(self) -> int:
        """How many trees there are. As in PySpark, it is a property."""
        return len(self._weights)

    @property
    def treeWeights(self) -> list[float]:
        """What each tree counts for."""
        return list(self._weights)

    @property
    def totalNumNodes(self) -> int:
        """How many splits and leaves all the trees have."""
        return len(self._forest.place)

    @property
    def toDebugString(self) -> str:
        """All the trees, as text."""
        pairs = enumerate(zip(self._forest.each_tree(), self._weights, strict=True))
        return f"{self!r}\n" + "".join(
            f"  Tree {number} (weight {double_text(weight)}):\n{tree_text(tree, 4)}"
            for number, (tree, weight) in pairs
        )

    def predictLeaf(self, value: Vector) -> DenseVector:
        """The leaf that one vector reaches in each tree, counting from the left."""
        row = one_row(value, self._features)
        return DenseVector(_listed(self._router, self._leaf_numbers, row)[0])

    def __repr__(self) -> str:
        return self._described(numTrees=self.getNumTrees)

    def _with_leaves(self, dataset: DataFrame) -> DataFrame:
        if not (name := self.getLeafCol()):
            return dataset
        score = self._column_scorer(dataset, partial(_listed, self._router, self._leaf_numbers))
        metadata = vector_metadata(self._leaf_attributes())
        return with_column(dataset, name, VectorUDT(), score, [self.getFeaturesCol()], metadata)


class BoostedModel(TreeEnsembleModel, BoostingParams):
    """A model whose trees' predictions are weighted and added."""

    _trees_count_equally = False

    @cached_property
    def _margins(self) -> Array:
        """What each node adds."""
        margins: Array = self._forest.prediction * np.take(self._weights, self._forest.tree)
        return margins

    def _losses(self, dataset: DataFrame, loss: str) -> list[float]:
        router, margins = self._router, self._margins

        def sums(block: Examples) -> Array:
            errors = np.zeros(len(router.roots))
            for rows, leaves in _leaves_by_part(router, block.X):
                each = LOSSES[loss].error(block.y[rows], margins.take(leaves).cumsum(axis=0))
                errors += each @ block.w[rows]
            return np.append(errors, block.w.sum())

        parts = boosting_examples(self, loss, dataset, self._features).map(sums).collect()
        *errors, weight = sum(parts, np.zeros(len(router.roots) + 1))
        if not weight:
            raise no_weight(self.getLabelCol(), self._optional(self.weightCol))
        return [float(error / weight) for error in errors]
