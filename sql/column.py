"""The Column: an expression that no DataFrame has analyzed yet."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from ..catalyst import syntax
from ..catalyst.errors import IllegalArgumentException, script_origin
from ..catalyst.expressions import SubqueryKind
from ..catalyst.parser.type_strings import parse_type
from ..catalyst.types import DataType, without_lengths
from .literals import literal
from .refusals import type_error, value_error, wrong_type
from .terms import describe, name_term

if TYPE_CHECKING:
    from .window import WindowSpec


def value_term(value: Any) -> syntax.Term:
    """A column, or a constant: here a string is text."""
    if isinstance(value, Column):
        return value._term
    if isinstance(value, list):
        return syntax.Function("array", tuple(map(value_term, value)), script_origin())
    return literal(value)


def column_term(column: ColumnOrName) -> syntax.Term:
    """A column: here a string is its name."""
    if isinstance(column, Column):
        return column._term
    if isinstance(column, str):
        return name_term(column)
    raise wrong_type("col", "a Column or a column's name (`lit` makes a constant)", column)


def flattened(arguments: Sequence[Any]) -> Sequence[Any]:
    """The arguments of a method that takes either several, or one list of them."""
    if len(arguments) == 1 and isinstance(arguments[0], list | tuple | set):
        return list(arguments[0])
    return arguments


def column_terms(columns: Sequence[Any]) -> tuple[syntax.Term, ...]:
    """Several columns or names, or one list of them."""
    return tuple(map(column_term, flattened(columns)))


def required_column(parameter: str, value: object) -> syntax.Term:
    """An argument that nothing but a Column can be."""
    if not isinstance(value, Column):
        raise wrong_type(parameter, "a Column", value)
    return value._term


def apply(name: str, *values: Any) -> Column:
    """A call of columns and constants."""
    return Column(syntax.Function(name, tuple(map(value_term, values)), script_origin()))


def _operator(name: str, doc: str = "") -> Callable[[Column, Any], Column]:
    def operator(self: Column, other: Any) -> Column:
        return Column(syntax.Function(name, (self._term, value_term(other)), script_origin()))

    operator.__doc__ = doc
    return operator


def _reflected(name: str) -> Callable[[Column, Any], Column]:
    return lambda self, other: apply(name, other, self)


class Column:
    """Made by `col`, `df.name`, the functions and these operators. Constants can be operands."""

    _driver_only = True
    # Makes numpy's scalars leave `np.float64(1) + column` to this class.
    __array_ufunc__ = None

    def __init__(self, term: syntax.Term) -> None:
        self._term = term

    __add__, __radd__ = _operator("+"), _reflected("+")
    __sub__, __rsub__ = _operator("-"), _reflected("-")
    __mul__, __rmul__ = _operator("*"), _reflected("*")
    __truediv__, __rtruediv__ = _operator("/"), _reflected("/")
    __mod__, __rmod__ = _operator("%"), _reflected("%")
    __pow__, __rpow__ = _operator("power"), _reflected("power")
    __and__ = __rand__ = _operator("and")
    __or__ = __ror__ = _operator("or")
    __lt__, __le__ = _operator("<"), _operator("<=")
    __gt__, __ge__ = _operator(">"), _operator(">=")
    eqNullSafe = _operator("<=>", "Equality under which NULL equals NULL.")
    bitwiseAND = _operator("&", "The bits that both have.")
    bitwiseOR = _operator("|", "The bits that either has.")
    bitwiseXOR = _operator("^", "The bits that only one has.")
    contains = _operator("contains", "Whether the text has another in it.")
    startswith = _operator("startswith", "Whether the text starts with another.")
    endswith = _operator("endswith", "Whether the text ends with another.")
    like = _operator("like", "Whether the text fits a pattern of `%` and `_`.")
    ilike = _operator("ilike", "`like`, ignoring case.")
    rlike = _operator("rlike", "Whether a regular expression matches somewhere in the text.")

    def __eq__(self, other: Any) -> Column:  # type: ignore[override]
        return apply("=", self, other)

    def __ne__(self, other: Any) -> Column:  # type: ignore[override]
        return apply("not", self == other)

    def __neg__(self) -> Column:
        return apply("negative", self)

    def __invert__(self) -> Column:
        return apply("not", self)

    def __bool__(self) -> NoReturn:
        message = "A Column is not true or false: use `&`, `|` and `~` for `and`, `or` and `not`."
        raise value_error("CANNOT_CONVERT_COLUMN_INTO_BOOL", message)

    def __contains__(self, item: object) -> NoReturn:
        message = "`in` does not work on a Column: use `contains` or `array_contains`."
        raise value_error("CANNOT_APPLY_IN_FOR_COLUMN", message)

    def __iter__(self) -> NoReturn:
        raise type_error("NOT_ITERABLE", "A Column is not iterable.")

    def __getitem__(self, key: Any) -> Column:
        if not isinstance(key, slice):
            return self.getItem(key)
        if key.step is not None:
            raise value_error("SLICE_WITH_STEP", "A slice of a Column cannot have a step.")
        return self.substr(key.start, key.stop)

    def __getattr__(self, name: str) -> Column:
        if name.startswith("__"):
            raise AttributeError(name)
        return self.getItem(name)

    def __repr__(self) -> str:
        return f"Column<'{describe(self._term)}'>"

    def getItem(self, key: Any) -> Column:
        """An element of an array, counted from 0, or the value for a key of a map."""
        return Column(syntax.Extract(self._term, value_term(key), script_origin()))

    def getField(self, name: Any) -> Column:
        """A field of a struct."""
        return self.getItem(name)

    def withField(self, fieldName: str, col: Column) -> Column:
        """The struct with a field added or replaced. Dots lead into inner structs."""
        required_column("col", col)
        return apply("with_field_", self, fieldName, col)

    def dropFields(self, *fieldNames: str) -> Column:
        """The struct without some fields. Dots lead into inner structs."""
        return apply("drop_fields_", self, *fieldNames)

    def substr(self, startPos: int | Column, length: int | Column) -> Column:
        """Some characters, from a position that is counted from 1."""
        if type(startPos) is not type(length):
            message = "`startPos` and `length` must both be ints or both be Columns."
            raise type_error("NOT_SAME_TYPE", message)
        return apply("substr", self, startPos, length)

    def isin(self, *cols: Any) -> Column:
        """Whether the value is one of some, or is in the one column of a DataFrame."""
        from .dataframe import DataFrame

        if len(cols) == 1 and isinstance(cols[0], DataFrame):
            term = self._term
            values: tuple[syntax.Term, ...] = (term,)
            if isinstance(term, syntax.Function) and term.name == "struct":
                values = term.args
            query = cols[0]._query
            return Column(syntax.SubqueryTerm(SubqueryKind.IN, query, values, script_origin()))
        return apply("in", self, *flattened(cols))

    def between(self, lowerBound: Any, upperBound: Any) -> Column:
        """Whether the value is within two bounds, which are included."""
        return apply("and", self >= lowerBound, self <= upperBound)

    def isNull(self) -> Column:
        """Whether the value is NULL."""
        return apply("isnull", self)

    def isNotNull(self) -> Column:
        """Whether there is a value."""
        return apply("isnotnull", self)

    def isNaN(self) -> Column:
        """Whether the value is NaN."""
        return apply("isnan", self)

    def alias(self, *alias: str, metadata: dict[str, Any] | None = None) -> Column:
        """The column under another name. A generator takes one for each of its columns."""
        if not alias or not all(isinstance(name, str) for name in alias):
            raise wrong_type("alias", "one or more strings", alias[0] if alias else None)
        if metadata and len(alias) > 1:
            message = "Metadata can be given for only one column."
            raise value_error("ONLY_ALLOWED_FOR_SINGLE_COLUMN", message)
        if isinstance(term := self._term, syntax.Aliased):
            kept = term.metadata if metadata is None else metadata
            return Column(syntax.Aliased(term.child, alias, kept))
        return Column(syntax.Aliased(term, alias, metadata))

    name = alias

    def cast(self, dataType: DataType | str) -> Column:
        """The value as another type."""
        return Column(syntax.Cast(self._term, _data_type(dataType), False, script_origin()))

    astype = cast

    def try_cast(self, dataType: DataType | str) -> Column:
        """The value as another type, or NULL if it has no such form."""
        return Column(syntax.Cast(self._term, _data_type(dataType), True, script_origin()))

    def _ordering(self, ascending: bool, nulls_first: bool | None = None) -> Column:
        term = self._term.child if isinstance(self._term, syntax.Ordering) else self._term
        return Column(syntax.Ordering(term, ascending, nulls_first))

    def asc(self) -> Column:
        """For a sort: smallest first, after the nulls."""
        return self._ordering(True)

    def asc_nulls_first(self) -> Column:
        """For a sort: smallest first, after the nulls."""
        return self._ordering(True, True)

    def asc_nulls_last(self) -> Column:
        """For a sort: smallest first, before the nulls."""
        return self._ordering(True, False)

    def desc(self) -> Column:
        """For a sort: largest first, before the nulls."""
        return self._ordering(False)

    def desc_nulls_first(self) -> Column:
        """For a sort: largest first, after the nulls."""
        return self._ordering(False, True)

    def desc_nulls_last(self) -> Column:
        """For a sort: largest first, before the nulls."""
        return self._ordering(False, False)

    def when(self, condition: Column, value: Any) -> Column:
        """One more branch of a `when`."""
        return self._continued("when", (required_column("condition", condition), value_term(value)))

    def otherwise(self, value: Any) -> Column:
        """The value of a `when` for the rows that fit none of its branches."""
        return self._continued("otherwise", (value_term(value),))

    def _continued(self, method: str, more: Iterable[syntax.Term]) -> Column:
        term = self._term
        if not isinstance(term, syntax.Function) or term.name != "case" or len(term.args) % 2:
            message = f"`{method}` can only follow a `when` that has no `otherwise` yet."
            raise IllegalArgumentException("INVALID_CASE_WHEN", message)
        return Column(term._replace(args=(*term.args, *more)))

    def over(self, window: WindowSpec) -> Column:
        """The function, computed for each row from the rows of its window."""
        from .window import WindowSpec

        if not isinstance(window, WindowSpec):
            raise wrong_type("window", "a WindowSpec", window)
        return Column(syntax.Over(self._term, window._spec, script_origin()))

    def outer(self) -> Column:
        """In a subquery, this column of the query around it."""
        match self._term:
            case syntax.Name() as name:
                return Column(name._replace(outer=True))
            case syntax.BoundColumn(attribute, _, origin):
                return Column(syntax.Name((*attribute.qualifier, attribute.name), origin, True))
        return self

    def transform(self, f: Callable[[Column], Column]) -> Column:
        """`f(self)`, for use in a chain of calls."""
        return f(self)


ColumnOrName = Column | str


def _data_type(given: DataType | str) -> DataType:
    if not isinstance(given, DataType | str):
        raise wrong_type("dataType", "a DataType or a string", given)
    return parse_type(given) if isinstance(given, str) else without_lengths(given)
