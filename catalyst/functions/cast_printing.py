"""Templates that print values as Spark does."""

from ..context import Context
from ..linalg_types import SPARSE, VectorUDT
from ..types import (
    AnsiIntervalType,
    ArrayType,
    BinaryType,
    CalendarIntervalType,
    DataType,
    DateType,
    DecimalType,
    DoubleType,
    FloatType,
    MapType,
    StructType,
    TimestampNTZType,
    TimestampType,
    UserDefinedType,
    VariantType,
    YearMonthIntervalType,
)
from .numeric import java_digits
from .time_text import SECOND_US, field_separators, field_units
from .zones import to_wall_clock


class Printer:
    """Prints for CAST, or for `show()`, which differs in nulls and bytes."""

    def __init__(self, context: Context, *, for_show: bool = False, plain: bool = True) -> None:
        self._context = context
        self._for_show = for_show
        # Otherwise small decimals take an exponent, as they do with ANSI mode off.
        self._plain = plain

    def text(self, sql: str, kind: DataType, depth: int = 0) -> str:
        """The text of a value, or null for null. `sql` may be repeated."""
        match kind:
            case FloatType() | DoubleType():
                return _floating(sql, isinstance(kind, FloatType))
            case DecimalType():
                return _decimal(sql, kind, self._plain)
            case BinaryType() if self._for_show:
                return rf"'[' || rtrim(regexp_replace(hex({sql}), '(..)', '\1 ', 'g')) || ']'"
            case BinaryType():
                return _utf8(sql)
            case DateType() | TimestampNTZType():
                return _calendar(sql)
            case TimestampType():
                wall = to_wall_clock(self._context, sql)
                return f"invoke(lambda clock_: {_calendar('clock_')}, {wall})"
            case VariantType():  # Its first line is its JSON.
                return f"split_part({sql}, chr(10), 1)"
            case CalendarIntervalType():
                return _calendar_interval(sql)
            case AnsiIntervalType():
                return _interval(sql, kind)
            case VectorUDT():
                return _vector(sql)
            case UserDefinedType():
                return self.text(sql, kind.sqlType(), depth)
            case ArrayType() | MapType() | StructType():
                return f"CASE WHEN {sql} IS NOT NULL THEN {self._nested(sql, kind, depth)} END"
        return f"CAST({sql} AS VARCHAR)"

    def never_null(self, sql: str, kind: DataType, depth: int = 0) -> str:
        """The same, with a word for null."""
        return f"coalesce({self.text(sql, kind, depth)}, '{'NULL' if self._for_show else 'null'}')"

    def _nested(self, sql: str, kind: ArrayType | MapType | StructType, depth: int) -> str:
        item = f"item{depth}_"

        def part(value: str, part_type: DataType) -> str:
            return self.never_null(value, part_type, depth + 1)

        def joined(items: str, each: str) -> str:
            return f"array_to_string(list_transform({items}, lambda {item}: {each}), ', ')"

        if isinstance(kind, ArrayType):
            return f"concat('[', {joined(sql, part(item, kind.elementType))}, ']')"
        if isinstance(kind, MapType):
            key = part(f"struct_extract({item}, 'key')", kind.keyType)
            value = part(f"struct_extract({item}, 'value')", kind.valueType)
            inside = joined(f"map_entries({sql})", f"{key} || ' -> ' || {value}")
        else:
            fields = [
                part(f"struct_extract({sql}, 'f{n}')", f.dataType) for n, f in enumerate(kind)
            ]
            inside = ", ', ', ".join(fields) or "''"
        return f"concat('{{{{', {inside}, '}}}}')"


def _vector(sql: str) -> str:
    kind, size, indices, values = (f"struct_extract({sql}, 'f{n}')" for n in range(4))
    numbers = f"list_transform({values}, lambda value_: {_floating('value_', False)})"
    listed = f"'[' || array_to_string({numbers}, ',') || ']'"
    is_sparse = f"{kind} = {SPARSE}"
    before = f"'(' || {size} || ',[' || array_to_string({indices}, ',') || '],'"
    return (
        f"(CASE WHEN {is_sparse} THEN {before} ELSE '' END || {listed} || "
        f"CASE WHEN {is_sparse} THEN ')' ELSE '' END)"
    )


def _utf8(sql: str) -> str:
    # DuckDB marks a bad byte with `?`, so real question marks are set aside as a control character.
    aside = (
        f"unhex(regexp_replace(regexp_replace(hex({sql}), '(..)', '\\1 ', 'g'), '3F ', '1A ', 'g')"
    )
    marked = f"decode({aside}.replace(' ', '')), 'replace')"
    repaired = f"translate({marked}, '?' || chr(26), chr(65533) || '?')"
    lenient = f"decode({sql}, 'replace')"
    return f"CASE WHEN encode({lenient}) = {sql} THEN {lenient} ELSE {repaired} END"


def _scientific(text: str, fraction: str) -> str:
    """A positive number as one digit, then `fraction` (made from `digits_`), then a power."""
    mantissa = "split_part(number_, 'e', 1)"
    power = "coalesce(TRY_CAST(split_part(number_, 'e', 2) AS INTEGER), 0)"
    zeros = f"length(replace({mantissa}, '.', '')) - length(digits_)"
    exponent = f"length(split_part({mantissa}, '.', 1)) - 1 - ({zeros}) + {power}"
    result = f"left(digits_, 1) || {fraction} || 'E' || ({exponent})"
    digits = f"ltrim(replace({mantissa}, '.', ''), '0')"
    return f"invoke(lambda number_: invoke(lambda digits_: {result}, {digits}), {text})"


def _floating(sql: str, single: bool) -> str:
    size = f"abs({sql})"
    least, least_text = ("1e-45::FLOAT", "1.4e-45") if single else ("5e-324", "4.9e-324")
    digits = f"CASE WHEN {size} = {least} THEN '{least_text}' ELSE {java_digits(size, single)} END"
    scientific = _scientific(digits, "'.' || coalesce(nullif(rtrim(digits_[2:], '0'), ''), '0')")
    sign = f"CASE WHEN {sql} < 0 THEN '-' ELSE '' END"
    return (
        f"CASE WHEN {size} >= 1e-3 AND {size} < 1e7 OR {sql} = 0 THEN CAST({sql} AS VARCHAR) "
        f"WHEN isnan({sql}) THEN 'NaN' WHEN isinf({sql}) THEN {sign} || 'Infinity' "
        f"WHEN {sql} IS NOT NULL THEN {sign} || {scientific} END"
    )


def _decimal(sql: str, kind: DecimalType, plain: bool) -> str:
    text = f"CAST({sql} AS VARCHAR)"
    if kind.precision == kind.scale:  # DuckDB leaves out the zero before the point.
        text = f"replace({text}, '.', '0.')"
    if plain or kind.scale <= 6:
        return text
    fraction = "CASE WHEN length(digits_) > 1 THEN '.' || digits_[2:] ELSE '' END"
    small = _scientific(f"CAST(abs({sql}) AS VARCHAR)", fraction)
    return (
        f"CASE WHEN {sql} = 0 THEN '0E-{kind.scale}' WHEN ltrim({text}, '-') LIKE '0.000000%' "
        f"THEN CASE WHEN {sql} < 0 THEN '-' ELSE '' END || {small} ELSE {text} END"
    )


def _calendar(sql: str) -> str:
    text, year = f"CAST({sql} AS VARCHAR)", f"year({sql})"
    sign = f"CASE WHEN {year} < 0 THEN '-' WHEN {year} > 0 THEN '+' ELSE '' END"
    rest = f"replace({text}[strpos({text}, '-'):], ' (BC)', '')"
    unusual = f"{sign} || printf('%04d', abs({year})) || {rest}"
    return f"CASE WHEN {year} BETWEEN 1 AND 9999 THEN {text} ELSE {unusual} END"


def _calendar_interval(sql: str) -> str:
    months, days, micros = (f"struct_extract({sql}, 'f{n}')" for n in range(3))
    minute = 60 * SECOND_US
    counts = {
        "years": f"{months} // 12",
        "months": f"{months} % 12",
        "days": days,
        "hours": f"{micros} // {60 * minute}",
        "minutes": f"{micros} // {minute} % 60",
    }
    parts = [f"nullif({count}, 0) || ' {unit}'" for unit, count in counts.items()]
    seconds = f"CAST(CAST(nullif({micros} % {minute}, 0) AS DECIMAL(8,0)) * 0.000001 AS VARCHAR)"
    parts.append(f"rtrim(rtrim({seconds}, '0'), '.') || ' seconds'")
    text = f"coalesce(nullif(concat_ws(' ', {', '.join(parts)}), ''), '0 seconds')"
    return f"CASE WHEN {sql} IS NOT NULL THEN {text} END"


def _interval(sql: str, kind: AnsiIntervalType) -> str:
    units, separators = field_units(kind), field_separators(kind)
    size = f"abs(CAST({sql} AS HUGEINT))"
    parts = [f"'INTERVAL ''' || CASE WHEN {sql} < 0 THEN '-' ELSE '' END"]
    for field in range(kind.startField, kind.endField + 1):
        padded = field > 0 and not isinstance(kind, YearMonthIntervalType)
        is_first = field == kind.startField
        rest = size if is_first else f"{size} % {units[field - 1]}"
        form = ("" if is_first else separators[field]) + ("%02d" if padded else "%d")
        parts.append(f"printf('{form}', CAST({rest} // {units[field]} AS BIGINT))")
    if units[kind.endField] == SECOND_US:
        fraction = f"printf('.%06d', CAST({size} % {SECOND_US} AS BIGINT))"
        parts.append(f"rtrim(rtrim({fraction}, '0'), '.')")
    parts.append(f"''' {kind.simpleString().removeprefix('interval ').upper()}'")
    return " || ".join(parts)
