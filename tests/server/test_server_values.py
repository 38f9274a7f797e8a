"""Values reach a driver, and come from one, unchanged."""

import datetime as dt
import math
import uuid
from decimal import Decimal

import psycopg
import pytest

UTC = dt.UTC
RESULTS = {
    "true": True,
    "-128Y": -128,
    "32767S": 32767,
    "-2147483648": -(2**31),
    "9223372036854775807L": 2**63 - 1,
    "0.5F": 0.5,
    "0.1D + 0.2D": 0.1 + 0.2,
    "double('-inf')": -math.inf,
    "4.9E-324": 5e-324,
    "1234567890123456789012345678.0123456789BD": Decimal("1234567890123456789012345678.0123456789"),
    "-0.00000001BD": Decimal("-0.00000001"),
    "10000.00BD": Decimal("10000.00"),
    "0.0BD": Decimal("0.0"),
    "'é\\t😀'": "é\t😀",
    "''": "",
    "X'00FF'": b"\0\xff",
    "NULL": None,
    "CAST(NULL AS BIGINT)": None,
    "CAST(NULL AS BOOLEAN)": None,
    "DATE '0001-01-01'": dt.date.min,
    "TIME '23:59:59.000001'": dt.time(23, 59, 59, 1),
    "TIMESTAMP '1883-01-01 00:00:00.000001Z'": dt.datetime(1883, 1, 1, 0, 0, 0, 1, UTC),
    "TIMESTAMP '2024-11-03 06:30:00Z'": dt.datetime(2024, 11, 3, 6, 30, tzinfo=UTC),
    "TIMESTAMP '9000-07-01 00:00:00Z'": dt.datetime(9000, 7, 1, tzinfo=UTC),
    "TIMESTAMP_NTZ '2024-03-10 02:30:00'": dt.datetime(2024, 3, 10, 2, 30),
    "INTERVAL '-1 02:03:04.5' DAY TO SECOND": -dt.timedelta(1, 7384.5),
    "make_interval(0, 0, 0, -1, 2)": dt.timedelta(days=-1, hours=2),
    "array(1, NULL)": [1, None],
    "array('', 'NULL', NULL, 'a\"b\\\\,{}', ' x')": ["", "NULL", None, 'a"b\\,{}', " x"],
    "array(X'00', X'')": [b"\0", b""],
    "array_remove(array(DATE '2024-01-01'), DATE '2024-01-01')": [],
    "array(array(1), array(2, 3))": [[1], [2, 3]],
    "map('a', NULL, 'b', 1)": {"a": None, "b": 1},
    "named_struct('n', NULL, 't', TIMESTAMP_NTZ '2024-01-01 00:00:00.000001')": {
        "n": None,
        "t": "2024-01-01T00:00:00.000001",
    },
    "parse_json('{\"a\": [1, null]}')": {"a": [1, None]},
}
ARGUMENTS = [
    None,
    False,
    -(2**63),
    2**70,
    1e-300,
    Decimal("-12345678901234567890.123456789012345678"),
    Decimal("0.00010"),
    "'); DROP TABLE t; -- \\ ${env:HOME} $2 ?",
    b"\0'\\",
    dt.date(1, 1, 1),
    dt.time(1, 2, 3, 4),
    dt.datetime(2024, 3, 10, 2, 30, 0, 1),
    dt.datetime(1969, 12, 31, 23, 59, 59, 999999, UTC),
    dt.timedelta(days=-3, microseconds=1),
    [1, None, 3],
    [dt.date(2024, 1, 1)],
]


def in_utc(value):
    """Python takes a time in the repeated hour of a zone for unequal to all others."""
    return value.astimezone(UTC) if getattr(value, "tzinfo", None) else value


@pytest.mark.parametrize("zone", ["UTC", "America/New_York"])
@pytest.mark.parametrize("binary", [False, True])
def test_each_type_arrives_exactly(db, binary, zone):
    db.execute(f"SET TIME ZONE '{zone}'")
    row = db.execute(f"SELECT {', '.join(RESULTS)}, double('nan')", binary=binary).fetchone()
    assert dict(zip(RESULTS, map(repr, map(in_utc, row)), strict=False)) == {
        text: repr(value) for text, value in RESULTS.items()
    }
    assert math.isnan(row[-1])


@pytest.mark.parametrize("binary", [False, True])
def test_columns_with_nulls_keep_their_rows_when_they_are_cut_into_fetches(db, binary):
    cells = "id", "id % 2 = 0", "string(id)", "array(id, id)", "date_from_unix_date(int(id))"
    query = f"SELECT {', '.join(f'if(id % 3 = 0, NULL, {each})' for each in cells)} FROM range(50)"
    with db.cursor("cut", binary=binary, withhold=True) as cursor:
        cursor.itersize = 7
        rows = list(cursor.execute(query))
    first = dt.date(1970, 1, 1)
    assert rows == [
        (n, n % 2 == 0, str(n), [n, n], first + dt.timedelta(n)) if n % 3 else (None,) * 5
        for n in range(50)
    ]


def test_values_outside_pythons_range_have_postgresqls_text(db):
    query = (
        "SELECT DATE '-0043-03-15', TIMESTAMP '+12000-01-01 00:00:00', INTERVAL '-1-2' YEAR TO "
        "MONTH"
    )
    result = db.execute(query).pgresult
    texts = [result.get_value(0, n) for n in range(3)]
    assert texts == [b"0044-03-15 BC", b"12000-01-01 00:00:00+00", b"-1 years -2 mons"]
    assert db.execute("SELECT year(CAST(%s AS DATE))", ["0044-03-15 BC"]).fetchone() == (-43,)


def test_a_string_that_drivers_would_cut_short_is_refused(db):
    with pytest.raises(psycopg.errors.CharacterNotInRepertoire, match="BINARY"):
        db.execute("SELECT 'a' || chr(0) || 'b'")


@pytest.mark.parametrize("marker", ["%t", "%b"])
def test_parameters_are_values_and_never_text_of_the_query(db, marker):
    query = f"SELECT {', '.join([marker] * (len(ARGUMENTS) + 1))}"
    key = uuid.UUID(int=7)
    assert list(db.execute(query, [*ARGUMENTS, key]).fetchone()) == [*ARGUMENTS, str(key)]


def test_values_that_a_driver_quotes_itself_stay_values(db):
    texts = ["it's", "\\", "\\'; SELECT 1 --", '"', "${env:HOME}", "$1", "\\u0041\\n\\%"]
    cursor = psycopg.ClientCursor(db).execute(f"SELECT {', '.join(['%s'] * len(texts))}", texts)
    assert list(cursor.fetchone()) == texts


def test_the_casts_that_drivers_add_to_values_change_none(db):
    moment = dt.datetime(2024, 1, 1, tzinfo=UTC)
    quoted = [moment, b"\0\\"]
    assert list(psycopg.ClientCursor(db).execute("SELECT %s, %s", quoted).fetchone()) == quoted
    bound = ["a", 0.1, Decimal("1.25"), moment]
    query = "SELECT %s::VARCHAR, %s::FLOAT, %s::NUMERIC, %s::TIMESTAMP WITH TIME ZONE"
    assert list(db.execute(query, bound).fetchone()) == bound


def test_a_parameter_without_a_type_takes_the_one_that_its_place_needs(db):
    db.execute("CREATE TABLE untyped (n INT, day DATE, price DECIMAL(38, 20), tags ARRAY<STRING>)")
    price = "123456789012345678.00000000000000000001"
    given = ["7", "2024-02-29", price, ["a,b", '"', None]]
    assert db.execute("INSERT INTO untyped VALUES (%s, %s, %s, %s)", given).rowcount == 1
    query = "SELECT n + %s, day, tags FROM untyped WHERE price = %s LIMIT %s"
    found = db.execute(query, ["1", price, "5"]).fetchall()
    assert found == [(8, dt.date(2024, 2, 29), given[3])]
    assert db.execute(query, ["1", price[:-1] + "2", "5"]).fetchall() == []


@pytest.mark.parametrize("marker", ["%t", "%b"])
@pytest.mark.parametrize("value", [Decimal("NaN"), Decimal("1e50"), [[1]], dt.time(1, tzinfo=UTC)])
def test_a_parameter_that_spark_cannot_hold_is_refused(db, marker, value):
    with pytest.raises((psycopg.DataError, psycopg.NotSupportedError)):
        db.execute(f"SELECT {marker}", [value])
