"""Which plans can stream, and which of their parts need state."""

from collections.abc import Iterator
from dataclasses import dataclass

from ...catalyst import plans
from ...catalyst.context import Context
from ...catalyst.errors import analysis_error
from ...catalyst.expressions import Call, Has, Subquery
from ...catalyst.phases import call_of
from ...catalyst.plans import Plan
from ...catalyst.syntax import JoinKind
from ..operators.preparing import prepared
from ..protocols import is_streaming
from .key_filters import is_grouping_sets, with_key_filters
from .operators import Operator, operator_for
from .refusals import cannot_stream, wrong_mode


@dataclass(frozen=True, eq=False)
class Part:
    """One use of a node. A DataFrame that a query uses twice has state twice."""

    node: Plan
    inputs: "tuple[Part, ...]" = ()
    operator: Operator | None = None

    def walk(self) -> "Iterator[Part]":
        """This part and all below it, parents first."""
        yield self
        for each in self.inputs:
            yield from each.walk()

    @property
    def has_aggregation(self) -> bool:
        """Whether a stream is aggregated here or below."""
        return any(part.operator and part.operator.is_aggregation for part in self.walk())

    def input_watermark(self, query_ms: int) -> int:
        """The watermark of its input when the query's is `query_ms`. A join holds it back."""
        return max(self.least_input(query_ms) or 0, 0)

    def least_input(self, query_ms: int) -> int | None:
        """The least watermark of its inputs, if any has one."""
        marks = [each._output_watermark(query_ms) for each in self.inputs]
        return min((mark for mark in marks if mark is not None), default=None)

    def _output_watermark(self, query_ms: int) -> int | None:
        if isinstance(self.node, plans.Watermarked) and self.inputs:
            return query_ms
        mark = self.least_input(query_ms)
        return self.operator.output_watermark(mark) if self.operator and mark is not None else mark


def parts_of_stream(plan: Plan, mode: str, context: Context) -> Part:
    """The parts of a plan, or the reason that it cannot stream in an output mode."""
    aggregated = (type(node) is plans.Aggregate and is_streaming(node) for node in plan.walk())
    if mode == "complete" and not any(aggregated):
        raise wrong_mode(mode, "a query that aggregates no stream")
    return _part(with_key_filters(prepared(plan, mode)), mode, context)


def _part(node: Plan, mode: str, context: Context, *, is_partial: bool = False) -> Part:
    if not is_streaming(node):
        return Part(node)
    _check_expressions(node)
    if is_grouping_sets(node):
        expanded = node.children[0]
        rows, sets = expanded.children
        first_phase = _part(rows, mode, context, is_partial=_is_first_phase(rows, node))
        inputs: tuple[Part, ...] = (Part(expanded, (first_phase, Part(sets))),)
    else:
        inputs = tuple([_part(child, mode, context) for child in node.children])
    stateless = Part(node, inputs)
    # Each batch of the complete mode has all of an aggregation's rows, as a table has.
    is_whole = mode == "complete" and stateless.has_aggregation
    if is_partial or (is_whole and isinstance(node, plans.Sort | plans.Limit)):
        return stateless
    operator = operator_for(node, mode, context)
    if operator is None:
        _check_stateless(stateless)
    elif mode != "append" and stateless.has_aggregation and not isinstance(node, plans.Deduplicate):
        raise cannot_stream(
            f"In the {mode} mode an aggregation gives its rows again as they change, so they "
            "cannot be aggregated or joined again. Use the append mode, with a watermark."
        )
    return Part(node, inputs, operator)


def _is_first_phase(rows: Plan, final: Plan) -> bool:
    """Whether the analyzer has split an aggregation. The first phase then needs no memory."""
    assert isinstance(final, plans.Aggregate)
    if type(rows) is not plans.Aggregate or len(rows.keys) + 1 != len(final.keys):
        return False
    merged = [(call.text, call.args) for call in map(call_of, final.aggregates)]
    return merged == [(each.child.text, (each.attribute,)) for each in rows.aggregates]


def _check_expressions(node: Plan) -> None:
    for expr in node.expressions:
        for part in expr.walk() if expr.has(Has.SUBQUERY | Has.ORDINAL) else ():
            if isinstance(part, Subquery) and is_streaming(part.plan):
                raise cannot_stream("A subquery cannot read a stream. Use a join.")
            if isinstance(part, Call) and part.operator == "monotonically_increasing_id":
                raise cannot_stream("monotonically_increasing_id() would repeat in each batch.")


def _check_stateless(part: Part) -> None:
    match node := part.node:
        case plans.Sort():
            raise cannot_stream(
                "Sorting is not supported on a stream, except after an aggregation in the "
                "complete mode."
            )
        case plans.Window():
            raise analysis_error(
                "NON_TIME_WINDOW_NOT_SUPPORTED_IN_STREAMING",
                "A function with OVER needs rows that have not come yet. Group by window().",
            )
        case plans.Union() if not all(map(is_streaming, node.inputs)):
            raise cannot_stream("A union cannot mix streams with tables.")
        case plans.Recursion():
            raise cannot_stream("A recursive query cannot read a stream.")
        case plans.Watermarked() if part.least_input(0) is not None:
            raise cannot_stream("Redefining watermark is disallowed: the stream has one already.")
        case plans.Join():
            _check_join(node)


def _check_join(join: plans.Join) -> None:
    """Each batch is joined by itself, so a table's row must not depend on having no match."""
    if all(map(is_streaming, join.children)):
        raise cannot_stream("This kind of join between two streams is not supported.")
    if is_streaming(join.left):
        side, is_sound = "left", join.kind not in (JoinKind.RIGHT, JoinKind.FULL)
    else:
        side, is_sound = "right", join.kind in (JoinKind.INNER, JoinKind.RIGHT)
    if not is_sound:
        raise cannot_stream(
            f"A {join.kind.name.lower()} join with a stream on the {side} and a table on the "
            "other side is not supported: a later batch could change its result."
        )
