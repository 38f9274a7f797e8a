"""Casts and arithmetic against Python's own exact numbers and time zones, on random values."""

import datetime as dt
import decimal
import random
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from minispark.sql import SparkSession

WIDE = decimal.Context(prec=200)
ANSI = "spark.sql.ansi.enabled"
ZONE = "spark.sql.session.timeZone"


@pytest.fixture(scope="module")
def session():
    session = SparkSession.builder.master("local[1]").getOrCreate()
    session.conf.set(ANSI, "false")  # An overflow is then a null beside the other rows.
    yield session
    session.stop()


def evaluate(session, expressions, rows):
    """The schema and the rows of some expressions over the string columns `v` and `w`."""
    values = ", ".join(f"({n}, '{row[0]}', '{row[-1]}')" for n, row in enumerate(rows))
    frame = session.sql(f"SELECT {expressions} FROM VALUES {values} AS t(n, v, w) ORDER BY n")
    return frame.schema, frame.collect()


def fitted(value, precision, scale):
    rounded = value.quantize(Decimal(1).scaleb(-scale), decimal.ROUND_HALF_UP, WIDE)
    return rounded if rounded.copy_abs() < 10 ** (precision - scale) else None


def random_decimal(chance, precision, scale):
    digits = chance.choice([precision, chance.randint(1, precision)])
    number = chance.choice([10**digits - 1, chance.randrange(10**digits), 5 * 10 ** (digits - 1)])
    number -= number % 10 ** chance.choice([0, chance.randrange(digits)])
    return Decimal(chance.choice([1, -1]) * (number or 1)).scaleb(-scale, WIDE)


@pytest.mark.parametrize("seed", range(40))
def test_decimal_arithmetic_is_exact_until_it_is_rounded_half_up(session, seed):
    chance = random.Random(seed)
    precisions = [chance.choice([1, 4, 9, 10, 17, 18, 19, 28, 37, 38, 38]) for _ in "vw"]
    types = [(p, chance.choice([0, p, chance.randint(0, p), p // 2])) for p in precisions]
    rows = [[random_decimal(chance, *kind) for kind in types] for _ in range(40)]
    v, w = (f"CAST({name} AS DECIMAL{kind})" for name, kind in zip("vw", types, strict=True))
    operations = {
        "+": WIDE.add,
        "-": WIDE.subtract,
        "*": WIDE.multiply,
        "/": WIDE.divide,
        "%": WIDE.remainder,
    }
    written = [[format(value, "f") for value in row] for row in rows]
    schema, results = evaluate(session, ", ".join(f"{v} {op} {w}" for op in operations), written)
    for row, result in zip(rows, results, strict=True):
        assert list(result) == [
            fitted(compute(*row), field.dataType.precision, field.dataType.scale)
            for compute, field in zip(operations.values(), schema, strict=True)
        ], (types, row)


@pytest.mark.parametrize(("precision", "scale"), [(3, 0), (4, 4), (9, 2), (18, 6), (38, 20)])
def test_text_and_doubles_become_decimals_by_their_printed_digits(session, precision, scale):
    chance = random.Random(precision)
    numbers = [random_decimal(chance, 15, chance.randint(0, 24)) for _ in range(300)]
    kind = f"DECIMAL({precision},{scale})"
    casts = f"CAST(v AS {kind}), CAST(w AS {kind}), CAST(double(v) AS {kind})"
    _, results = evaluate(session, casts, [(f"{n:f}", f"{n:e}") for n in numbers])
    for number, result in zip(numbers, results, strict=True):
        assert list(result) == [fitted(number, precision, scale)] * 3, number


@pytest.mark.parametrize("places", [-3, 0, 2, 7, 15])
def test_doubles_are_rounded_by_their_printed_digits(session, places):
    chance = random.Random(places)
    numbers = [random_decimal(chance, 15, chance.randint(0, 18)) for _ in range(200)]
    numbers += [Decimal(chance.randrange(10**9) * 10 + 5).scaleb(-places - 1) for _ in range(100)]
    calls = f"round(double(v), {places}), bround(double(v), {places})"
    _, results = evaluate(session, calls, [(number,) for number in numbers])
    unit, modes = Decimal(1).scaleb(-places), (decimal.ROUND_HALF_UP, decimal.ROUND_HALF_EVEN)
    for number, result in zip(numbers, results, strict=True):
        assert list(result) == [float(number.quantize(unit, mode, WIDE)) for mode in modes], number


def test_a_printed_double_reads_back_as_itself(session):
    chance = random.Random(0)
    numbers = [chance.uniform(-1, 1) * 10.0 ** chance.randint(-25, 25) for _ in range(500)]
    _, results = evaluate(session, "string(double(v))", [(number,) for number in numbers])
    for number, (text,) in zip(numbers, results, strict=True):
        assert float(text) == number
        assert ("E" not in text) == (1e-3 <= abs(number) < 1e7)


@pytest.mark.parametrize(
    ("zone", "day"),
    [
        ("Europe/Berlin", "2021-03-27"),
        ("Europe/Berlin", "2021-10-30"),
        ("Australia/Lord_Howe", "2022-04-02"),
        ("America/Sao_Paulo", "2018-02-17"),
        ("Pacific/Apia", "2011-12-29"),
    ],
)
def test_a_skipped_time_moves_on_and_a_repeated_one_is_the_first(session, zone, day):
    walls = [dt.datetime.fromisoformat(day) + dt.timedelta(minutes=15 * n) for n in range(288)]
    session.conf.set(ZONE, zone)
    # The second form is not the usual one, so it takes the other way through the cast.
    rows = [(wall, f" {wall}") for wall in walls]
    _, results = evaluate(session, "bigint(timestamp(v)), bigint(timestamp(w))", rows)
    for wall, result in zip(walls, results, strict=True):
        assert list(result) == [wall.replace(tzinfo=ZoneInfo(zone)).timestamp()] * 2, wall


def test_random_numbers_do_not_depend_on_where_batches_end(session):
    query = "SELECT rand(3), randn(3) FROM range(0, 20000, 1, 1)"
    rows = session.sql(query).collect()
    assert len({row[0] for row in rows}) == len({row[1] for row in rows}) == 20000
    assert session.sql(query.replace("20000", "5000")).collect() == rows[:5000]
