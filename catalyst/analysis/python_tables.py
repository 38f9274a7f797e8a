"""Python that gives tables: table functions, and functions of whole groups."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from .. import plans, syntax
from ..errors import IllegalArgumentException, analysis_error
from ..expressions import Alias, Expr, Literal, SortKey, alias, new_column
from ..functions.coercion import coerce, common_type
from ..functions.registry import apply
from ..plans import Plan
from ..routines import Routine, Shape, TableCall
from ..types import BOOLEAN, DataType, StructType
from .grouping import group_key
from .python import arguments_of, check_row_values, columns_of
from .reach import exposing_hidden
from .select_list import SelectList
from .terms import Resolver

if TYPE_CHECKING:
    from .analyzer import Analyzer

# Takes the types of the keys.
GroupRunner = Callable[[Sequence[DataType]], plans.Runner]


def _keys(analyzer: "Analyzer", plan: Plan, terms: Sequence[syntax.Term]) -> tuple[Expr, ...]:
    resolver = Resolver(analyzer, plan)
    values = [resolver.resolve(term) for term in terms]
    check_row_values(values, "the keys of a Python function")
    keys = map(group_key, values)
    return tuple([key.child if isinstance(key, Alias) else key for key in keys])


def over_groups(
    analyzer: "Analyzer",
    plan: Plan,
    terms: Sequence[syntax.Term],
    title: str,
    runner: GroupRunner,
    schema: StructType,
) -> plans.Python:
    """What some Python makes of each group. Its batches have the keys, then all the columns."""
    keys = _keys(analyzer, plan, terms)
    run, args = runner([key.type for key in keys]), (*keys, *plan.output)
    made = columns_of(schema)
    return plans.Python(title, run, args, made, exposing_hidden(plan), grouped=True, keys=keys)


def over_cogroups(
    analyzer: "Analyzer",
    sides: Sequence[tuple[Plan, Sequence[syntax.Term]]],
    title: str,
    runner: GroupRunner,
    schema: StructType,
) -> Plan:
    """The groups of two plans, as those of their union.

    A batch has the keys, whether the row is a right one, the left columns and the right ones.
    """
    context = analyzer.context
    keys = [_keys(analyzer, plan, terms) for plan, terms in sides]
    if len(keys[0]) != len(keys[1]):
        message = f"A cogroup has {len(keys[0])} keys on one side and {len(keys[1])} on the other."
        raise IllegalArgumentException("INVALID_PARAMETER_VALUE", message)
    types = []
    for ours, theirs in zip(*keys, strict=True):
        if (kind := common_type(context, [ours.type, theirs.type])) is None:
            message = f"The keys `{ours.text}` and `{theirs.text}` have no type in common."
            raise analysis_error("DATATYPE_MISMATCH.DATA_DIFF_TYPES", message)
        types.append(kind)
    inputs = []
    for number, (plan, _) in enumerate(sides):
        values = [coerce(context, key, kind) for key, kind in zip(keys[number], types, strict=True)]
        values.append(Literal(bool(number), BOOLEAN, text="is_right"))
        for owner, (other, _) in enumerate(sides):
            values += [c if owner == number else Literal(None, c.type) for c in other.output]
        inputs.append(plans.Project(tuple(map(alias, values)), exposing_hidden(plan)))
    columns = tuple([new_column(column.name, column.type) for column in inputs[0].output])
    return plans.Python(
        title,
        runner(types),
        columns,
        columns_of(schema),
        plans.Union(columns, tuple(inputs)),
        grouped=True,
        keys=columns[: len(types)],
        order=(SortKey(columns[len(types)]),),
    )


def table_call(
    analyzer: "Analyzer", routine: Routine, call: syntax.Function, source: Plan
) -> plans.Python:
    """A table function, called for each row of its TABLE argument, or else of `source`."""
    if routine.shape is not Shape.TABLE:
        message = f"`{routine.name}` is not a table function."
        raise analysis_error("NOT_A_TABLE_FUNCTION", message, call.origin)
    tables: list[tuple[syntax.TableArgument, Plan]] = []

    def row_of(table: syntax.TableArgument) -> Expr:
        tables.append((table, analyzer.query(table.query)))
        return apply(analyzer.context, "struct", *tables[-1][1].output)

    arguments = arguments_of(Resolver(analyzer, source), call, row_of)
    check_row_values([each.value for each in arguments], f"the arguments of `{routine.name}`")
    if len(tables) > 1:
        message = f"`{routine.name}` can take one TABLE argument, not {len(tables)}."
        raise analysis_error("TABLE_VALUED_FUNCTION_TOO_MANY_TABLE_ARGUMENTS", message, call.origin)
    wanted = routine.table(analyzer.context, arguments)
    wanted = _with_clauses(wanted, tables[0][0] if tables else None, routine.name)
    source = tables[0][1] if tables else source
    if wanted.select:
        listed = SelectList(analyzer, source)
        for term in wanted.select:
            listed.add(term)
        fields = [item.value.changed(text=item.name) for item in listed.items]
        row = apply(analyzer.context, "struct", *fields)
        arguments = [each._replace(value=row) if each.is_table else each for each in arguments]
    grouped = bool(wanted.partition or wanted.single_partition)
    return plans.Python(
        f"EvalPythonUDTF {routine.name}",
        wanted.runner(arguments, grouped),
        tuple([each.value for each in arguments]),
        columns_of(wanted.schema),
        exposing_hidden(source),
        yields=plans.Yields.ANY if tables else plans.Yields.SOME_FOR_EACH,
        grouped=grouped,
        keys=_keys(analyzer, source, wanted.partition),
        order=tuple(map(Resolver(analyzer, source).sort_key, wanted.order)),
    )


def _with_clauses(wanted: TableCall, table: syntax.TableArgument | None, name: str) -> TableCall:
    """The partitioning that either the function or the call has asked for."""
    own = wanted.partition or wanted.single_partition
    if table is None or not (table.partition or table.single_partition):
        if table is None and (own or wanted.select):
            message = f"`{name}` says how it wants its table, and is given none."
        elif (wanted.order or (table and table.order)) and not own:
            message = f"The table of `{name}` can be ordered only if it is partitioned."
        else:
            return wanted
        raise analysis_error("TABLE_VALUED_FUNCTION_REQUIRED_METADATA_INVALID", message)
    if own:
        message = f"`{name}` partitions its table itself, so the call cannot."
        condition = "TABLE_VALUED_FUNCTION_REQUIRED_METADATA_INCOMPATIBLE_WITH_CALL"
        raise analysis_error(condition, message)
    return wanted._replace(
        partition=table.partition, order=table.order, single_partition=table.single_partition
    )
