"""Making maps and taking them apart. DuckDB itself refuses a null or a repeated key."""

from collections.abc import Sequence

from ...configs.sql_table import MAP_KEY_POLICY
from ..errors import analysis_error
from ..expressions import Expr, Lambda, Literal, Variable
from ..types import (
    BOOLEAN,
    INT,
    NULL,
    STRING,
    ArrayType,
    DataType,
    MapType,
    NullType,
    StructField,
    StructType,
    VariantType,
    contains,
)
from .access import with_key
from .arrays import distinct_of, make_array, with_one_zero
from .building import call, fail
from .coercion import coerce, common_type, unify
from .nested import (
    UNUSED_DEPTH,
    array_type,
    as_map,
    different_types,
    exactly,
    map_type,
    mismatch,
    packed,
    slots,
    wrong_type,
)
from .registry import Invocation, apply, function


def checked_map(at: Invocation, key: DataType, value: DataType, with_nulls: bool) -> MapType:
    """The type of a new map."""
    if contains(key, (MapType, VariantType)):
        raise mismatch(at, "INVALID_MAP_KEY_TYPE", "cannot have a map or a variant in a key")
    return MapType(key, value, with_nulls)


def map_of(at: Invocation, entries: str) -> str:
    """The template of a map, from that of a list of pairs in which a key may be repeated."""
    if at.context.settings[MAP_KEY_POLICY] == "EXCEPTION":
        return f"map_from_entries({entries})"
    keys, values = (
        f"list_transform(pairs_, lambda p_: struct_extract_at(p_, {n}))" for n in (1, 2)
    )
    last = "values_[-list_position(list_reverse(keys_), k_)]"
    kept = f"list_transform({distinct_of('keys_')}, lambda k_: {packed(['k_', last])})"
    kept = f"invoke(lambda keys_, values_: {kept}, {keys}, {values})"
    return f"map_from_entries(invoke(lambda pairs_: {kept}, {entries}))"


def _of_arrays(at: Invocation) -> str:
    if at.context.settings[MAP_KEY_POLICY] == "EXCEPTION":
        return "map({0}, {1})"
    return map_of(at, "CASE WHEN len({0}) = len({1}) THEN list_zip({0}, {1}) END")


def _of_one_type(at: Invocation, exprs: Sequence[Expr], failure: str) -> Expr:
    types = [expr.type for expr in exprs]
    common = common_type(at.context, types) if types else NULL
    if common is None:
        raise different_types(at, failure, types)
    return make_array(at, [coerce(at.context, expr, common) for expr in exprs])


@function("map")
def _map(at: Invocation, *args: Expr) -> Expr:
    if len(args) % 2:
        message = f"`map` takes pairs of a key and a value, not {len(args)} arguments."
        raise analysis_error("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", message)
    keys = _of_one_type(at, args[::2], "CREATE_MAP_KEY_DIFF_TYPES")
    values = _of_one_type(at, args[1::2], "CREATE_MAP_VALUE_DIFF_TYPES")
    return call(
        at,
        _of_arrays(at),
        [with_one_zero(at, keys), values],
        _paired(at, keys, values),
        operator="map",
    )


def _paired(at: Invocation, keys: Expr, values: Expr) -> MapType:
    key, kind = array_type(at, keys).elementType, array_type(at, values)
    return checked_map(at, key, kind.elementType, kind.containsNull)


@function("map_from_arrays")
def _map_from_arrays(at: Invocation, keys: Expr, values: Expr) -> Expr:
    failure = fail("_LEGACY_ERROR_TEMP_2128", "A map needs as many values as keys.")
    sql = f"CASE WHEN len({{0}}) <> len({{1}}) THEN {failure} ELSE {_of_arrays(at)} END"
    return call(at, sql, [with_one_zero(at, keys), values], _paired(at, keys, values))


@function("map_from_entries")
def _map_from_entries(at: Invocation, entries: Expr) -> Expr:
    kind = array_type(at, entries)
    if not isinstance(kind.elementType, StructType) or len(kind.elementType) != 2:
        raise wrong_type(at, entries, "an array of structs with two fields")
    key, value = kind.elementType.fields
    returns = checked_map(at, key.dataType, value.dataType, value.nullable)
    sql = map_of(at, "CASE WHEN list_count({0}) = len({0}) THEN {0} END")
    return call(at, sql, [entries], returns, nullable=entries.nullable or kind.containsNull)


@function("map_keys")
def _map_keys(at: Invocation, mapping: Expr) -> Expr:
    mapping, kind = as_map(at, mapping)
    return call(at, "map_keys({0})", [mapping], ArrayType(kind.keyType))


@function("map_values")
def _map_values(at: Invocation, mapping: Expr) -> Expr:
    mapping, kind = as_map(at, mapping)
    return call(at, "map_values({0})", [mapping], ArrayType(kind.valueType))


@function("map_entries")
def _map_entries(at: Invocation, mapping: Expr) -> Expr:
    mapping, kind = as_map(at, mapping)
    key = StructField("key", kind.keyType, False)
    value = StructField("value", kind.valueType, kind.valueContainsNull)
    entry = packed(["struct_extract(e_, 'key')", "struct_extract(e_, 'value')"])
    sql = f"list_transform(map_entries({{0}}), lambda e_: {entry})"
    return call(at, sql, [mapping], ArrayType(StructType([key, value]), False))


@function("map_contains_key")
def _map_contains_key(at: Invocation, mapping: Expr, key: Expr) -> Expr:
    if isinstance(mapping.type, NullType) or isinstance(key.type, NullType):
        raise mismatch(at, "NULL_TYPE", "cannot take a NULL that has no type")
    map_type(at, mapping)
    return call(
        at,
        "map_contains({0}, {1})",
        with_key(at, mapping, key, widens_decimals=True),
        BOOLEAN,
        nullable=True,
    )


@function("map_concat")
def _map_concat(at: Invocation, *maps: Expr) -> Expr:
    if not maps:
        return call(at, "map([], [])", [], MapType(STRING, STRING))
    if not all(isinstance(each.type, MapType) for each in maps):
        raise different_types(at, "MAP_CONCAT_DIFF_TYPES", [each.type for each in maps])
    args = unify(at, maps)
    entries = " || ".join(f"map_entries({place})" for place in slots(len(args)))
    return call(at, map_of(at, entries), args, map_type(at, args[0]))


_COMMA, _COLON = Literal(",", STRING, text=","), Literal(":", STRING, text=":")


def _str_to_map_text(at: Invocation, args: Sequence[Expr]) -> str:
    given = [*args, *(_COMMA, _COLON)[len(args) - 1 :]]
    return f"str_to_map({', '.join(arg.text for arg in given)})"


@function("str_to_map", text=_str_to_map_text)
def _str_to_map(at: Invocation, text: Expr, between: Expr = _COMMA, within: Expr = _COLON) -> Expr:
    args = [exactly(at, each, STRING) for each in (text, between, within)]
    pairs = apply(at.context, "split", args[0], args[1], origin=at.origin)
    pair = Variable(UNUSED_DEPTH, 0, STRING, False)
    halves = apply(at.context, "split", pair, args[2], Literal(2, INT), origin=at.origin)
    entry = packed(["list_extract(e_, 1)", "list_extract(e_, 2)"])
    entries = f"list_transform(list_transform({{0}}, {{1}}), lambda e_: {entry})"
    sql = f"CASE WHEN {{2}} IS NOT NULL THEN {map_of(at, entries)} END"
    nullable = any(arg.nullable for arg in args)
    parts = [pairs, Lambda((pair,), halves), args[2]]
    return call(at, sql, parts, MapType(STRING, STRING), nullable=nullable)
