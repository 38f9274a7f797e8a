"""Making structs, and changing their fields."""

from collections.abc import Callable, Sequence

from ..errors import analysis_error
from ..expressions import Attribute, Expr
from ..types import StringType, StructField, StructType
from .access import field_at, field_position
from .building import call
from .constants import constant_value
from .nested import mismatch, packed, slots, unless_null, wrong_type
from .registry import Invocation, function

# The fields of a struct that is being made, each with its value.
Parts = list[tuple[StructField, Expr]]


def _part(name: str, value: Expr) -> tuple[StructField, Expr]:
    metadata = dict(value.metadata or {}) if isinstance(value, Attribute) else None
    return StructField(name, value.type, value.nullable, metadata), value


def _make(at: Invocation, parts: Parts) -> Expr:
    kind = StructType([field for field, _ in parts])
    sql, values = packed(slots(len(parts))), [value for _, value in parts]
    return call(at, sql, values, kind, nullable=False, exact=True, operator="struct")


@function("struct")
def _struct(at: Invocation, *values: Expr) -> Expr:
    return _make(at, [_part(value.text, value) for value in values])


@function("named_struct")
def _named_struct(at: Invocation, *args: Expr) -> Expr:
    if len(args) % 2:
        message = f"`named_struct` takes pairs of a name and a value, not {len(args)} arguments."
        raise analysis_error("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", message)
    parts = []
    for name, value in zip(args[::2], args[1::2], strict=True):
        if not (name.is_constant and isinstance(name.type, StringType)):
            problem = f"needs constant strings as names, and `{name.text}` is not one"
            raise mismatch(at, "CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING", problem)
        text = constant_value(name, "A field's name")
        if text is None:
            raise mismatch(at, "UNEXPECTED_NULL", "cannot name a field NULL")
        parts.append(_part(text, value))
    return _make(at, parts)


def _edited(
    at: Invocation, struct: Expr, path: Sequence[str], edit: Callable[[Parts, str], Parts]
) -> Expr:
    """A struct in which `edit` has changed the inner struct that holds the end of `path`."""
    kind = struct.type
    if not isinstance(kind, StructType):
        raise wrong_type(at, struct, "a struct")
    parts = [(field, field_at(struct, n)) for n, field in enumerate(kind.fields)]
    if len(path) == 1:
        parts = edit(parts, path[0])
    else:
        position = field_position(at.context, kind, path[0], at.origin)
        parts[position] = _part(path[0], _edited(at, parts[position][1], path[1:], edit))
    # The struct is named once, or a chain of edits would grow exponentially.
    kept = {field_at(struct, n): f"struct_extract({{0}}, 'f{n}')" for n in range(len(kind))}
    added = [value for _, value in parts if value not in kept]
    places = kept | {value: f"{{{n + 1}}}" for n, value in enumerate(added)}
    sql = unless_null([struct], packed([places[value] for _, value in parts]))
    returns = StructType([field for field, _ in parts])
    return call(at, sql, [struct, *added], returns, nullable=struct.nullable, exact=True)


def _path(name: Expr) -> tuple[str, ...]:
    from ..parser.names import split_name

    text = constant_value(name, "A field's name")
    return split_name(text) if text else ("",)


@function("with_field_", text="update_fields({0}, WithField({2}))")
def _with_field(at: Invocation, struct: Expr, name: Expr, value: Expr) -> Expr:
    def put(parts: Parts, last: str) -> Parts:
        key, new = at.context.key, _part(last, value)
        if all(key(field.name) != key(last) for field, _ in parts):
            return [*parts, new]
        return [new if key(part[0].name) == key(last) else part for part in parts]

    return _edited(at, struct, _path(name), put)


def _drop_fields_text(at: Invocation, args: Sequence[Expr]) -> str:
    return f"update_fields({args[0].text}{', dropfield()' * (len(args) - 1)})"


@function("drop_fields_", text=_drop_fields_text)
def _drop_fields(at: Invocation, struct: Expr, *names: Expr) -> Expr:
    def drop(parts: Parts, last: str) -> Parts:
        rest = [part for part in parts if at.context.key(part[0].name) != at.context.key(last)]
        if not rest:
            raise mismatch(at, "CANNOT_DROP_ALL_FIELDS", "cannot drop every field of a struct")
        return rest

    for name in names:
        struct = _edited(at, struct, _path(name), drop)
    return struct
