"""Arrays of floats as vectors. One that has a null is null as a whole."""

from ..errors import IllegalArgumentException
from ..expressions import Expr, Literal
from ..types import DOUBLE, FLOAT, ArrayType
from .aggregates import gathered
from .building import call, fail
from .coercion import coerce, unexpected
from .python_values import python_call
from .registry import Invocation, function
from .text_calls import with_defaults

_VECTOR = ArrayType(FLOAT)
_EUCLIDEAN = Literal(2.0, FLOAT)
_MISMATCH = "VECTOR_DIMENSION_MISMATCH"


def _vector(at: Invocation, value: Expr) -> Expr:
    if not isinstance(value.type, ArrayType) or value.type.elementType != FLOAT:
        raise unexpected(at, value, _VECTOR)
    return value


def _narrowed(at: Invocation, double: Expr) -> Expr:
    return coerce(at.context, double, FLOAT)


def _is_whole(sql: str) -> str:
    return f"list_count({sql}) = len({sql})"


def _doubles(sql: str) -> str:
    """DuckDB refuses a null element even in a row that it has been told to skip."""
    return f"list_transform({sql}, lambda e_: coalesce(CAST(e_ AS DOUBLE), 0))"


def _product(left: str, right: str) -> str:
    return f"list_inner_product({_doubles(left)}, {_doubles(right)})"


_MEASURES = {
    "vector_inner_product": _product("{0}", "{1}"),
    "vector_l2_distance": f"list_distance({_doubles('{0}')}, {_doubles('{1}')})",
    "vector_cosine_similarity": (
        f"{_product('{0}', '{1}')} / nullif(sqrt({_product('{0}', '{0}')} * "
        f"{_product('{1}', '{1}')}), 0)"
    ),
}


@function(*_MEASURES)
def measure(at: Invocation, left: Expr, right: Expr) -> Expr:
    sizes = "concat(len({0}), ' and ', len({1}))"
    failure = fail(_MISMATCH, "The vectors have %s elements.", sizes)
    sql = (
        f"CASE WHEN len({{0}}) <> len({{1}}) THEN {failure} "
        f"WHEN {_is_whole('{0}')} AND {_is_whole('{1}')} THEN {_MEASURES[at.name]} END"
    )
    return _narrowed(
        at, call(at, sql, [_vector(at, left), _vector(at, right)], DOUBLE, nullable=True)
    )


def _norm(at: Invocation, vector: Expr, degree: Expr) -> Expr:
    failure = fail("INVALID_VECTOR_NORM_DEGREE", "A norm's degree is 1, 2 or inf, not %s.", "{1}")
    sizes = "list_transform({0}, lambda e_: abs(e_))"
    sql = (
        "CASE WHEN {0} IS NULL OR {1} IS NULL THEN NULL "
        f"WHEN {{1}} NOT IN (1, 2, 'inf'::FLOAT) THEN {failure} "
        f"WHEN NOT {_is_whole('{0}')} THEN NULL WHEN len({{0}}) = 0 THEN 0 "
        f"WHEN {{1}} = 1 THEN list_sum({sizes}) WHEN {{1}} = 2 THEN sqrt({_product('{0}', '{0}')}) "
        f"ELSE list_max({sizes}) END"
    )
    if degree.type != FLOAT:
        raise unexpected(at, degree, FLOAT)
    return call(at, sql, [_vector(at, vector), degree], DOUBLE, nullable=True)


@function("vector_norm", text=with_defaults(None, "2.0"))
def norm(at: Invocation, vector: Expr, degree: Expr = _EUCLIDEAN) -> Expr:
    return _narrowed(at, _norm(at, vector, degree))


@function("vector_normalize", text=with_defaults(None, "2.0"))
def normalize(at: Invocation, vector: Expr, degree: Expr = _EUCLIDEAN) -> Expr:
    scaled = (
        "CASE WHEN norm_ <> 0 OR len({0}) = norm_ THEN list_transform({0}, lambda e_: e_ / "
        "norm_) END"
    )
    args = [vector, _norm(at, vector, degree)]
    return call(at, f"invoke(lambda norm_: {scaled}, {{1}})", args, _VECTOR)


def _total(averages: bool, vectors: list[list[float]] | None) -> list[float] | None:
    whole = [vector for vector in vectors or () if None not in vector]
    if len(sizes := set(map(len, whole))) > 1:
        raise IllegalArgumentException(_MISMATCH, f"The vectors have {sorted(sizes)} elements.")
    divisor = len(whole) if averages else 1
    return [sum(parts) / divisor for parts in zip(*whole, strict=True)] if whole else None


@function("vector_sum", "vector_avg")
def total(at: Invocation, vector: Expr) -> Expr:
    vectors = gathered(_vector(at, vector))
    return python_call(at, _total, [vectors], ArrayType(FLOAT, False), at.name == "vector_avg")
