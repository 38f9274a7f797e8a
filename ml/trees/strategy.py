"""How trees are to be grown: the values of an estimator's Params, in a form that tasks can use."""

from dataclasses import dataclass
from typing import Final

import numpy as np

EPSILON: Final = float(np.finfo(float).eps)


@dataclass(frozen=True)
class Strategy:
    classes: int
    """0 for regression."""
    impurity: str
    max_depth: int
    max_bins: int
    min_rows: int
    min_weight_fraction: float
    min_gain: float
    memory_bytes: int
    seed: int
    trees: int = 1
    """How many are grown side by side."""
    feature_subset: str = "all"
    sampling_rate: float = 1.0
    bootstrap: bool = False
    prune: bool = True

    @property
    def statistics(self) -> int:
        """How many numbers describe some rows' labels.

        They are the weight of each class, or the weighted sums of 1, the label and its square.
        """
        return self.classes or 3
