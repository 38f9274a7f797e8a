"""Calls of users' Python functions: in expressions, in FROM, and over whole DataFrames."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from .. import plans, syntax
from ..context import Context
from ..errors import analysis_error, unsupported
from ..expressions import Attribute, Expr, Has, new_column
from ..routines import Argument, Callee, PythonAggregate, PythonCall, Routine, Shape
from ..types import StructType
from .named_arguments import split_named

if TYPE_CHECKING:
    from .terms import Resolver


def routine_of(context: Context, call: syntax.Function) -> Routine | None:
    """The Python function that a call means, if any. A registered one hides a built-in."""
    found: Routine | None = call.routine or context.routines.get(call.name)
    return found


def arguments_of(
    resolver: "Resolver",
    call: syntax.Function,
    table: Callable[[syntax.TableArgument], Expr] | None = None,
) -> list[Argument]:
    """The arguments of a call. `table` gives the value of a TABLE argument, where one may be."""
    arguments: list[Argument] = []
    positional, named = split_named(call)
    for keyword, term in (*[(None, each) for each in positional], *named.items()):
        if isinstance(term, syntax.Star):
            arguments += map(Argument, resolver.expand(term))
        elif table and isinstance(term, syntax.TableArgument):
            arguments.append(Argument(table(term), keyword, is_table=True))
        else:
            arguments.append(Argument(resolver.resolve(term), keyword))
    if any(each.value.has(Has.GENERATOR) for each in arguments):
        message = f"`{call.name}` cannot take a generator. Give that a column of its own first."
        raise analysis_error("UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS", message)
    return arguments


def python_call(
    resolver: "Resolver", routine: Routine, call: syntax.Function, *, in_lambda: bool
) -> tuple[Expr, list[Expr]]:
    """A call of a scalar function or an aggregate, and its arguments."""
    name = routine.name
    if routine.shape is Shape.TABLE:
        message = f"`{name}` is a table function, so it belongs in FROM or in a lateral join."
        raise analysis_error("NOT_A_SCALAR_FUNCTION", message)
    if call.distinct or call.filter or call.within_group or call.ignore_nulls is not None:
        message = f"`{name}` is a Python function, and takes nothing but its arguments."
        raise analysis_error("INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX", message)
    arguments = arguments_of(resolver, call)
    args = tuple([each.value for each in arguments])
    if in_lambda and any(arg.has(Has.VARIABLE) for arg in args):
        message = f"`{name}` is a Python function, so it cannot take the parameter of a lambda."
        raise analysis_error("UNSUPPORTED_FEATURE.LAMBDA_FUNCTION_WITH_PYTHON_UDF", message)
    callee = Callee(
        routine,
        tuple([each.keyword for each in arguments]),
        None if routine.deterministic else call.origin,
        routine.bind(resolver.context, arguments),
    )
    listed = [f"{a.keyword} => {a.value.text}" if a.keyword else a.value.text for a in arguments]
    text = f"{name}({', '.join(listed)})"
    if routine.shape is Shape.SCALAR:
        return PythonCall(callee, args, routine.returns, text=text, origin=call.origin), [*args]
    return PythonAggregate("python", args, routine.returns, callee=callee, text=text), [*args]


def columns_of(schema: StructType) -> tuple[Attribute, ...]:
    """New columns for the fields of a result."""
    return tuple(
        [
            new_column(each.name, each.dataType, each.nullable).changed(
                metadata=each.metadata or None
            )
            for each in schema
        ]
    )


def check_row_values(exprs: Sequence[Expr], what: str) -> None:
    """Refuse what has no value for a single row."""
    for expr in exprs:
        if expr.has(Has.AGGREGATE | Has.WINDOW | Has.GROUPING | Has.GENERATOR):
            raise unsupported(f"`{expr.text}` in {what}. Give it a column of its own first")


def over_batches(
    plan: plans.Plan, title: str, run: plans.Runner, schema: StructType, *, barrier: bool = False
) -> plans.Python:
    """What some Python makes of the batches of each partition, which have all the columns."""
    return plans.Python(title, run, plan.output, columns_of(schema), plan, barrier=barrier)
