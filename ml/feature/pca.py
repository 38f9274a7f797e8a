"""Principal component analysis."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from ...errors import IllegalArgumentException
from ...sql import DataFrame
from ..arrays import Array
from ..base import Estimator, Model
from ..blocks import vector_size
from ..builtin import BuiltIn
from ..columns import rows_of, vectors_of
from ..linalg import DenseMatrix, DenseVector
from ..param.declare import INT, above, param
from ..stat.correlation import covariance
from .scalers import ScalerParams
from .stages import VectorFunction, summary


class _PCAParams(ScalerParams):
    k = param(INT, "the number of principal components (> 0).", check=above(0))


class PCA(Estimator["PCAModel"], _PCAParams, BuiltIn):
    """Learns the `k` directions in which vectors vary most."""

    def _fit(self, dataset: DataFrame) -> PCAModel:
        name, count = self._checked_input(dataset), self.getK()
        if (size := vector_size(dataset, name)) < count:
            raise IllegalArgumentException(
                f"The vectors in `{name}` have {size} elements, fewer than k={count}."
            )
        if not np.isfinite(matrix := covariance(dataset, name)).all():
            raise IllegalArgumentException(f"The column `{name}` has a NaN or an infinity.")
        # An eigensolver is quicker, but this routine mostly gives the same signs as Spark.
        directions, variances, _ = np.linalg.svd(matrix)
        with np.errstate(invalid="ignore"):
            shares = variances / variances.sum()
        return self._fitted(PCAModel(directions[:, :count].copy(), shares[:count]))


class PCAModel(VectorFunction, Model, _PCAParams):
    """Projects vectors on the principal components. As in Spark, it does not centre them."""

    def __init__(self, components: Array, shares: Array) -> None:
        super().__init__()
        self._components, self._shares = components, shares

    @property
    def pc(self) -> DenseMatrix:
        """The components, as columns."""
        size, count = self._components.shape
        return DenseMatrix(size, count, self._components.flatten("F"))

    @property
    def explainedVariance(self) -> DenseVector:
        """Each component's share of the variance."""
        return DenseVector(self._shares.copy())

    def _data(self) -> Mapping[str, Any]:
        return {"components": self._components, "shares": self._shares}

    def __repr__(self) -> str:
        return summary(self, "k")

    def _output_size(self, input_size: int | None) -> int:
        return len(self._shares)

    def _function(self, name: str) -> Callable[[pa.Array], pa.Array]:
        components = self._components
        return lambda column: vectors_of(rows_of(column, name, len(components)) @ components)
