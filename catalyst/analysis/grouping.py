"""GROUP BY: from expressions over rows to expressions over groups."""

from collections.abc import Collection, Mapping, Sequence

from .. import plans
from ..context import Context
from ..errors import Origin, analysis_error, unsupported
from ..expressions import (
    AggregateCall,
    Alias,
    Attribute,
    Call,
    Expr,
    GroupingFlags,
    Literal,
    Named,
    alias,
    new_column,
)
from ..functions.registry import apply
from ..phases import ROW_COUNT, split_phases
from ..plans import Plan
from ..predicates import choose
from ..syntax import JoinKind
from ..types import BOOLEAN, INT, DoubleType, FloatType, MapType, VariantType, contains
from .subqueries import is_correlated_scalar

_COMMUTATIVE = {"+", "*", "=", "<=>", "and", "or", "&", "|", "^"}
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}


def group_key(expr: Expr) -> Named:
    """An expression as a key. The two zeros are one group, and it shows as the positive one."""
    if contains(expr.type, VariantType):
        message = f"Rows cannot be grouped by `{expr.text}`, which has a variant in it."
        raise analysis_error("GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE", message)
    if isinstance(expr.type, MapType) and not contains(expr.type.valueType, MapType):
        ordered = expr
        for name in ("map_entries", "sort_array", "map_from_entries"):
            ordered = apply(Context(), name, ordered)
        return alias(ordered, expr.text)
    if contains(expr.type, MapType):
        raise unsupported(f"grouping by `{expr.text}`, which has a map in it")
    if isinstance(expr.type, FloatType | DoubleType):
        sql = "CASE WHEN {0} = 0 THEN abs({0}) ELSE {0} END"
        return alias(Call("normalize", (expr,), expr.type, expr.nullable, sql, text=expr.text))
    return expr if isinstance(expr, Attribute) else alias(expr)


def distinct(plan: Plan) -> Plan:
    """Each row once."""
    for kind in (MapType, VariantType):
        if names := [column.name for column in plan.output if contains(column.type, kind)]:
            word = kind.typeName()
            message = f"Rows cannot be compared, since `{names[0]}` has a {word} in it."
            condition = f"UNSUPPORTED_FEATURE.SET_OPERATION_ON_{word.upper()}_TYPE"
            raise analysis_error(condition, message)
    keys = {column.id: group_key(column) for column in plan.output}
    grouped = plans.Aggregate(tuple(keys.values()), (), plan)
    return plans.Project(
        tuple([keeping(column, keys[column.id].attribute) for column in plan.output]),
        grouped,
        sealed=True,
    )


def keeping(column: Attribute, value: Expr) -> Named:
    """An item with a new value, which `df.column` still finds."""
    return column if value == column else Alias(value, column)


def _is_same(left: Expr, right: Expr) -> bool:
    """Whether two expressions are equal but for the order of operands, as `a + b` and `b + a`."""
    if left == right:
        return True
    if not (isinstance(left, Call) and isinstance(right, Call)) or left.size != right.size:
        return False
    if _MIRRORED.get(left.operator) == right.operator and len(left.args) == len(right.args) == 2:
        return all(map(_is_same, left.args, right.args[::-1]))
    if left.changed(args=right.args) != right or len(left.args) != len(right.args):
        return False
    return all(map(_is_same, left.args, right.args)) or (
        left.operator in _COMMUTATIVE and all(map(_is_same, left.args, right.args[::-1]))
    )


class Grouper:
    """Collects the aggregates of some expressions, and then builds the plan that computes them."""

    def __init__(
        self,
        keys: Sequence[Expr],
        sets: Sequence[Sequence[int]] | None,
        also_allowed: Collection[int] = (),
    ) -> None:
        self._keys = {key: group_key(key) for key in keys}
        self._sets = (
            None if sets is None else [{keys[position] for position in each} for each in sets]
        )
        self._columns = {key: named.attribute for key, named in self._keys.items()}
        if sets is not None:
            self._columns = {key: new_column(key.text, key.type) for key in self._keys}
        self._allowed = also_allowed
        # For the clause in hand: where it names each column, and its error for an ungrouped one.
        self._places: Mapping[int, Origin | None] = {}
        self._error: str | None = None
        self._aggregates: dict[AggregateCall, Alias] = {}
        self._set_number = new_column("grouping_set", INT, False)

    def over_groups(
        self,
        expr: Expr,
        places: Mapping[int, Origin | None] | None = None,
        error: str | None = None,
    ) -> Expr:
        """The expression in terms of the keys and the aggregates."""
        self._places, self._error = places or {}, error
        return expr.rewrite(self._replace).changed(text=expr.text)

    def _replace(self, node: Expr) -> Expr | None:
        if node in self._columns and (self._sets is not None or not node.is_constant):
            return self._columns[node]
        if isinstance(node, Call) and node.references:
            return next(
                (column for key, column in self._columns.items() if _is_same(node, key)), None
            )
        if self._error is None and is_correlated_scalar(node):
            message = "A correlated scalar subquery must be in GROUP BY or inside an aggregate."
            raise analysis_error(
                "SCALAR_SUBQUERY_IS_IN_GROUP_BY_OR_AGGREGATE_FUNCTION", message, node.origin
            )
        if isinstance(node, AggregateCall):
            return self._aggregates.setdefault(node, alias(node)).attribute
        if isinstance(node, GroupingFlags):
            return self._flags(node)
        if isinstance(node, Attribute) and node.id not in self._allowed:
            if not self._keys:
                message = (
                    f"`{node.name}` is used outside an aggregate, and the query has no GROUP BY."
                )
                raise analysis_error(
                    self._error or "MISSING_GROUP_BY", message, self._places.get(node.id)
                )
            message = (
                f"`{node.name}` is neither in GROUP BY nor inside an aggregate such as any_value()."
            )
            raise analysis_error(
                self._error or "MISSING_AGGREGATION", message, self._places.get(node.id)
            )
        return None

    def _flags(self, flags: GroupingFlags) -> Expr:
        if self._sets is None:
            raise misplaced_grouping()
        keys = flags.args or tuple(self._keys)
        one_key = flags.type.simpleString() == "tinyint"
        if (one_key and keys[0] not in self._keys) or (not one_key and keys != tuple(self._keys)):
            condition = "GROUPING_COLUMN_MISMATCH" if one_key else "GROUPING_ID_COLUMN_MISMATCH"
            raise analysis_error(
                condition, f"`{flags.text}` does not name the columns of GROUP BY."
            )
        values = [
            sum(1 << bit for bit, key in enumerate(reversed(keys)) if key not in each)
            for each in self._sets
        ]
        sql = f"CAST({values}[{{0}} + 1] AS {'TINYINT' if one_key else 'BIGINT'})"
        return Call("grouping", (self._set_number,), flags.type, False, sql, text=flags.text)

    def build(self, child: Plan) -> Plan:
        """The plan. Call it after every expression has been through `over_groups`."""
        keys, aggregates = tuple(self._keys.values()), tuple(self._aggregates.values())
        if self._sets is None:
            return plans.Aggregate(keys, aggregates, child)
        if not keys and len(self._sets) == 1:  # As without GROUP BY, no rows are still a group.
            whole = plans.Aggregate((), aggregates or (alias(ROW_COUNT),), child)
            return plans.Project((*whole.output, Alias(Literal(0, INT), self._set_number)), whole)
        # Each row is repeated for each set, so it pays to have few rows first.
        if keys and (phases := split_phases(aggregates)):
            child, aggregates = plans.Aggregate(keys, phases[0], child), phases[1]
            values: list[Expr] = [key.attribute for key in keys]
        else:
            values = [key.child if isinstance(key, Alias) else key for key in keys]
        numbers = plans.Values(
            (self._set_number,), tuple((Literal(n, INT),) for n in range(len(self._sets)))
        )
        masked = []
        for key, value in zip(self._keys, values, strict=True):
            sets = (
                ", ".join(str(number) for number, each in enumerate(self._sets) if key in each)
                or "-1"
            )
            present = Call("in_sets", (self._set_number,), BOOLEAN, False, f"{{0}} IN ({sets})")
            masked.append(Alias(choose(present, value), self._columns[key]))
        expanded = plans.Join(child, numbers, JoinKind.INNER, hints=(None, "BROADCAST"))
        return plans.Aggregate((*masked, self._set_number), aggregates, expanded)


def misplaced_grouping() -> Exception:
    """The error for `grouping` in a query without grouping sets."""
    message = "grouping() and grouping_id() need ROLLUP, CUBE or GROUPING SETS."
    return analysis_error("UNSUPPORTED_GROUPING_EXPRESSION", message)
