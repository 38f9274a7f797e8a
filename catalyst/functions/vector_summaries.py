"""The aggregate behind `ml.stat.Summarizer`: it gathers partial moments, and merges them.

By itself each row gives moments of its own. The rule `combine_moments` has them combined first.
"""

import dataclasses
from typing import Any

from ..expressions import Expr
from ..linalg_types import VECTOR
from ..types import DOUBLE, LONG, ArrayType, StructField, StructType
from .aggregates import gathered
from .building import kernel_call
from .coercion import expect
from .constants import constant_value
from .registry import Invocation, function
from .user_types import as_vector

MOMENTS = "vector_moments"


def _of_rows(names: tuple[str, str], vectors: Any, weights: Any) -> Any:
    from ..vector_moments import partial_moments

    return partial_moments(names, vectors, weights)


def _merged(name: str, metrics: tuple[str, ...], gathered: Any) -> Any:
    from ..vector_moments import summaries

    return summaries(name, metrics, gathered)


@function("vector_summary_", text="aggregate_metrics({0}, {1})")
def _summary(at: Invocation, vector: Expr, weight: Expr, *wanted: Expr) -> Expr:
    at = dataclasses.replace(at, name="Summarizer")
    metrics = tuple(constant_value(each, "A metric") for each in wanted)
    args, names = [as_vector(at, vector), expect(at, weight, DOUBLE)], (vector.text, weight.text)
    moments = kernel_call(at, _of_rows, args, ArrayType(DOUBLE), constants=(names,), nullable=True)
    kind = StructType([StructField(m, LONG if m == "count" else VECTOR, False) for m in metrics])
    parts = gathered(moments.changed(operator=MOMENTS))
    return kernel_call(at, _merged, [parts], kind, constants=(vector.text, metrics), nullable=False)
