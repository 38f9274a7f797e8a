"""From the syntax of an expression to its typed form."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from .. import syntax
from ..errors import AnalysisException, Origin, analysis_error, unsupported
from ..expressions import (
    Expr,
    Has,
    Lambda,
    Literal,
    SortKey,
    Variable,
)
from ..functions import registry
from ..functions.access import extract
from ..functions.casts import cast
from ..functions.coercion import orderable
from ..functions.constants import constant_value, folded
from ..plans import Plan
from ..predicates import compare
from ..types import BOOLEAN, INT, STRING, DataType
from . import self_joins
from .aggregate_calls import check_aggregates, check_filter, filtered, own_aggregates
from .char_padding import COMPARISONS, padded_alike
from .collations import collated_call, collated_key, is_collated
from .named_arguments import in_order
from .naming import given_name, literal_text
from .python import python_call, routine_of
from .scope import Scope, with_fields
from .subqueries import misplaced, resolve_subquery
from .windows import resolve_window

if TYPE_CHECKING:
    from .analyzer import Analyzer

Lookup = Callable[[syntax.Name], Expr | None]

# SQL lets these be written without parentheses.
_BARE_FUNCTIONS = {
    "current_date",
    "current_time",
    "current_timestamp",
    "current_user",
    "user",
    "session_user",
    "grouping__id",
}


class OuterColumnNeeded(AnalysisException):
    """`Column.outer()` was used, so the DataFrame can only be analyzed as a subquery."""


class Resolver:
    """Names mean lambda parameters, what `first` finds, columns, and what `last` finds, in turn."""

    def __init__(
        self,
        analyzer: "Analyzer",
        plan: Plan,
        first: Lookup | None = None,
        last: Lookup | None = None,
    ) -> None:
        self.analyzer = analyzer
        self.context = analyzer.context
        self.plan = plan
        self.scope = Scope(self.context, plan)
        self._first = first
        self._last = last
        self._lambdas: list[dict[str, Variable]] = []
        # How many names `first` and `last` have answered.
        self.borrowed = 0
        # Whether `last` finds the aliases of the select list that is being resolved.
        self.lateral_aliases = False
        # The aliases to suggest for a wrong name.
        self.aliases: Iterable[str] = ()
        # Where each column was first named, by its id.
        self.places: dict[int, Origin | None] = {}
        # Whether what `first` finds hides a column even inside an aggregate, as in ORDER BY.
        self.aliases_shadow_in_aggregates = False
        # The `Has` bits of the aggregates and windows that were spelled out, not named by an alias.
        self.written = 0
        self.find_dropped: Callable[[syntax.BoundColumn], list[Expr]] = lambda _: []

    def resolve(self, term: syntax.Term) -> Expr:
        """The typed expression. An error that has no place yet gets that of the term."""
        try:
            return self._resolve(term)
        except AnalysisException as error:
            if not error.place and (origin := getattr(term, "origin", None)):
                error.place = str(origin)
            raise

    def condition(
        self, term: syntax.Term, error: str = "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN"
    ) -> Expr:
        """An expression that must be boolean."""
        try:
            expr = self.resolve(term)
        except AnalysisException as problem:
            if problem.condition != "UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS":
                raise
            message = "A condition cannot have a generator."
            raise AnalysisException(
                "UNSUPPORTED_GENERATOR.OUTSIDE_SELECT", message, problem.place
            ) from None
        if expr.type != BOOLEAN:
            message = f"The condition `{expr.text}` is a {expr.type.simpleString()}, not a boolean."
            raise analysis_error(error, message, getattr(term, "origin", None))
        return expr

    def sort_key(self, term: syntax.Term, value: Expr | None = None) -> SortKey:
        """A term of an ORDER BY, for `value` if that has been resolved already."""
        ordering = term if isinstance(term, syntax.Ordering) else syntax.Ordering(term)
        if value is None and is_collated(ordering.child):
            value = collated_key(self, ordering.child)
        value = value or self.resolve(ordering.child)
        nulls_first = ordering.ascending if ordering.nulls_first is None else ordering.nulls_first
        key = SortKey(orderable(value), ordering.ascending, nulls_first)
        return key.changed(text=f"{value.text} {key.direction}")

    def find(self, name: syntax.Name) -> Expr | None:
        """What a name means here, or in a query around this one."""
        if name.outer:
            if self.analyzer.outer is None:
                raise OuterColumnNeeded(
                    "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION",
                    f"`{'.'.join(name.parts)}` is an outer column, so this DataFrame is only "
                    "valid as a subquery.",
                )
            return self.analyzer.outer.find(name._replace(outer=False))
        for parameters in reversed(self._lambdas):
            if variable := parameters.get(self.context.key(name.parts[0])):
                return with_fields(self.context, variable, name, 1)
        found = (
            self._borrow(self._first, name) or self._column(name) or self._borrow(self._last, name)
        )
        if found is None and self.analyzer.outer:
            return self.analyzer.outer.find(name)
        return found

    def find_for_subquery(self, name: syntax.Name) -> Expr | None:
        """What a name means to a subquery, which sees only one query out and no lateral alias."""
        found = self._borrow(self._first, name) or self._column(name)
        return found or (None if self.lateral_aliases else self._borrow(self._last, name))

    def expand(self, star: syntax.Star) -> list[Expr]:
        """What a star stands for. In a subquery, its table may be one of the query around it."""
        try:
            return self.scope.expand(star)
        except AnalysisException as error:
            outer = self.analyzer.outer
            if outer is None or error.condition != "CANNOT_RESOLVE_STAR_EXPAND":
                raise
        columns = outer.resolver.scope.expand(star)
        return [outer.capture(each, each.text).changed(text=each.text) for each in columns]

    def _column(self, name: syntax.Name) -> Expr | None:
        found = self.scope.find(name)
        for column in found.references if found else ():
            self.places.setdefault(column, name.origin)
        return found

    def _borrow(self, lookup: Lookup | None, name: syntax.Name) -> Expr | None:
        found = lookup(name) if lookup else None
        self.borrowed += found is not None
        return found

    def _resolve(self, term: syntax.Term) -> Expr:
        match term:
            case Expr():
                return term
            case syntax.Name():
                return self._name(term)
            case syntax.Function():
                return self._function(term)
            case syntax.BoundColumn():
                return self._bound(term)[0]
            case syntax.Cast(child, to, lenient, origin):
                return cast(self.context, self.resolve(child), to, lenient=lenient, origin=origin)
            case syntax.TypedLiteral():
                return self._typed_literal(term)
            case syntax.Extract(child, key, origin):
                return extract(self.context, self.resolve(child), self.resolve(key), origin)
            case syntax.Aliased(child, names):
                inner = self.resolve(child)
                return inner.changed(text=f"{inner.text} AS {names[0]}")
            case syntax.Over():
                self.written |= Has.WINDOW
                return resolve_window(self, term)
            case syntax.SubqueryTerm():
                return resolve_subquery(self, term)
            case syntax.Star():
                raise analysis_error("INVALID_USAGE_OF_STAR_OR_REGEX", "`*` cannot be used here.")
            case syntax.Keyword():
                raise unsupported("a named argument here")
            case syntax.TableArgument():
                raise unsupported("a TABLE argument of anything but a Python table function")
            case syntax.LambdaTerm():
                raise analysis_error(
                    "INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION",
                    "A lambda cannot be used here.",
                )
        raise analysis_error("INTERNAL_ERROR", "asc() and desc() can only be used to sort.")

    def _name(self, name: syntax.Name) -> Expr:
        if (found := self.find(name)) is not None:
            return found
        word = name.parts[0].lower()
        if len(name.parts) == 1 and word in _BARE_FUNCTIONS:
            return registry.apply(self.context, word.replace("__", "_"), origin=name.origin)
        raise self.scope.unresolved(name, self.aliases)

    def _bound(self, column: syntax.BoundColumn, most: int = 1) -> Sequence[Expr]:
        found: Sequence[Expr] = self_joins.candidates(self.plan, column) or self.find_dropped(
            column
        )
        if len(found) > most:
            raise self_joins.ambiguous(column)
        if not found:
            raise self_joins.missing(self.plan, column)
        self.places.setdefault(column.attribute.id, column.origin)
        return found

    def _typed_literal(self, literal: syntax.TypedLiteral) -> Expr:
        text = Literal(literal.text, STRING, text=literal.text)
        parsed = folded(cast(self.context, text, literal.type, lenient=True))
        kind = literal.type.typeName().upper()
        try:
            value = constant_value(parsed, "A literal")
        except OverflowError:  # Python has no date in that year, so it stays a cast.
            return parsed.changed(text=f"{kind} '{literal_text(self.context, parsed)}'")
        if value is None:
            raise analysis_error(
                "INVALID_TYPED_LITERAL", f"'{literal.text}' is not a valid {kind}."
            )
        if not isinstance(parsed, Literal):
            parsed = Literal(value, literal.type)
        return parsed.changed(text=f"{kind} '{literal_text(self.context, parsed)}'")

    def _function(self, call: syntax.Function) -> Expr:
        if special := self._across_self_join(call) or collated_call(self, call):
            return special
        borrowed, outer = self.borrowed, self.analyzer.outer
        captured = len(outer.captured) if outer else 0
        result, args = self.invoke(call)
        own = own_aggregates(result, args)
        if not own:
            return result
        self.written |= Has.AGGREGATE
        if self.borrowed > borrowed:
            result, args = self._over_source(call, args)
            own = own_aggregates(result, args)
        check_aggregates(result, own, args)
        if outer is None or not result.has(Has.OUTER):
            return result
        if result.references:
            message = f"`{result.text}` has columns of both a subquery and the query around it."
            raise misplaced("AGGREGATE_FUNCTION_MIXED_OUTER_LOCAL_REFERENCES", message)
        if self.lateral_aliases:
            message = f"A subquery cannot select `{result.text}`, which has only outer columns."
            raise misplaced("CORRELATED_REFERENCE", message)
        return outer.aggregate(call, captured)

    def _over_source(self, call: syntax.Function, args: list[Expr]) -> tuple[Expr, list[Expr]]:
        """An aggregate that has read the select list, though it can only read the source."""
        if self.lateral_aliases:
            message = "An aggregate cannot use an alias from the same select list."
            raise analysis_error(
                "UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_AGGREGATE_FUNC", message
            )
        first, last = self._first, self._last
        self._first, self._last = None, first or last
        borrowed = self.borrowed
        try:
            result = self.invoke(call)
        finally:
            self._first, self._last = first, last
        is_column_too = self.borrowed == borrowed
        is_hidden = self.aliases_shadow_in_aggregates and any(a.has(Has.AGGREGATE) for a in args)
        if first and (is_hidden or not is_column_too):
            problem = "APPEAR_IN_OPERATION" if is_column_too else "MISSING_FROM_INPUT"
            message = f"`{call.name}` cannot take an alias from the select list."
            raise analysis_error(f"MISSING_ATTRIBUTES.RESOLVED_ATTRIBUTE_{problem}", message)
        return result

    def invoke(self, call: syntax.Function) -> tuple[Expr, list[Expr]]:
        """A call with its FILTER applied, and its arguments."""
        if routine := routine_of(self.context, call):
            return python_call(self, routine, call, in_lambda=bool(self._lambdas))
        args, names = self._arguments(call)
        within_group = tuple([self.sort_key(ordering) for ordering in call.within_group])
        at = registry.Invocation(
            call.name, self.context, call.origin, call.distinct, call.ignore_nulls, within_group
        )
        if call.name == "struct":
            named = [
                arg.changed(text=name or f"col{n}")
                for n, (arg, name) in enumerate(zip(args, names, strict=True), 1)
            ]
            return registry.invoke(at, named).changed(
                text=f"struct({', '.join(arg.text for arg in args)})"
            ), args
        result = registry.invoke(at, padded_alike(args) if call.name in COMPARISONS else args)
        if call.filter is not None:
            condition = self.condition(call.filter, "INVALID_AGGREGATE_FILTER.NOT_BOOLEAN")
            if not own_aggregates(result, args):
                message = f"`{call.name}` is not an aggregate, so it cannot have a FILTER."
                raise analysis_error("INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX", message)
            check_filter(condition)
            text = f"{result.text} FILTER (WHERE {condition.text})"
            result = filtered(result, condition, own_aggregates(result, args)).changed(text=text)
        return result, args

    def _arguments(self, call: syntax.Function) -> tuple[list[Expr], list[str | None]]:
        args: list[Expr] = []
        names: list[str | None] = []
        for term in in_order(call):
            if not isinstance(term, syntax.Star):
                args.append(
                    self._open(term) if isinstance(term, syntax.LambdaTerm) else self.resolve(term)
                )
                names.append(given_name(term))
            elif not call.name.isidentifier():
                message = f"`*` cannot be an operand of `{call.name}`."
                raise analysis_error("INVALID_USAGE_OF_STAR_OR_REGEX", message)
            elif self._counts_rows(call, term):
                if term.qualifier:
                    condition = "INVALID_USAGE_OF_STAR_WITH_TABLE_IDENTIFIER_IN_COUNT"
                    raise analysis_error(condition, "Use count(*), or name the columns to count.")
                args.append(Literal(1, INT, text="1"))
            else:
                columns = self.expand(term)
                args += columns
                names += [column.text for column in columns]
        return args, names

    def _counts_rows(self, call: syntax.Function, star: syntax.Star) -> bool:
        if call.name != "count" or call.distinct or len(call.args) > 1:
            return False
        return not star.qualifier or self.scope.find(syntax.Name(star.qualifier)) is None

    def _across_self_join(self, call: syntax.Function) -> Expr | None:
        """`df.a == df.a` in a self-join compares the two sides."""
        if call.name in ("=", "<=>") and all(
            isinstance(arg, syntax.BoundColumn) for arg in call.args
        ):
            left, right = call.args
            assert isinstance(left, syntax.BoundColumn)
            assert isinstance(right, syntax.BoundColumn)
            if left.attribute == right.attribute and len(sides := self._bound(left, most=2)) == 2:
                return compare(call.name, *sides)
        return None

    def _open(self, term: syntax.LambdaTerm) -> registry.OpenLambda:
        def bind(offered: Sequence[tuple[DataType, bool]]) -> Lambda:
            keys = [self.context.key(name) for name in term.parameters]
            if len(keys) > len(offered):
                message = (
                    f"The lambda has {len(keys)} parameters, but gets {len(offered)} arguments."
                )
                raise analysis_error("INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH", message)
            if len(set(keys)) < len(keys):
                raise analysis_error(
                    "INVALID_LAMBDA_FUNCTION_CALL.DUPLICATE_ARG_NAMES",
                    "Two parameters have one name.",
                )
            depth = len(self._lambdas)
            variables = [
                Variable(depth, n, *offered[n], text="namedlambdavariable()")
                for n in range(len(keys))
            ]
            self._lambdas.append(dict(zip(keys, variables, strict=True)))
            try:
                body = self.resolve(term.body)
            finally:
                self._lambdas.pop()
            if body.has(Has.SUBQUERY):
                raise analysis_error(
                    "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.HIGHER_ORDER_FUNCTION",
                    "A lambda cannot hold a subquery.",
                )
            text = f"lambdafunction({', '.join(each.text for each in (body, *variables))})"
            vars(opened)["text"] = text  # The function's own name is made from it afterwards.
            return Lambda(tuple(variables), body, text=text)

        opened = registry.OpenLambda(len(term.parameters), bind)
        return opened
