"""Datasets of dataclasses."""

import datetime as dt
import os
import re
import subprocess
import sys
import textwrap
from dataclasses import dataclass, field, make_dataclass
from decimal import Decimal
from typing import Optional

import pytest
from support import ROOT

from minispark.errors import PySparkException
from minispark.sql import SparkSession


@dataclass(frozen=True)
class Item:
    name: str
    price: Decimal


@dataclass(kw_only=True)
class Order:
    id: int
    day: dt.date
    items: list[Item]
    tags: dict[str, float | None]
    gift: "Item | None"
    note: Optional[str] = None  # noqa: UP045
    size: int = field(init=False)

    def __post_init__(self):
        self.size = len(self.items)


@dataclass
class Total:
    id: int
    amount: float | None


ORDERS = """
    SELECT 'unused' AS extra, DATE '2024-01-01' AS day, int(id) AS ID, NULL AS note,
        array_repeat(named_struct('price', 1.50, 'name', 'tea', 'extra', 1), int(id)) AS items,
        map('a', nullif(int(id), 1)) AS tags,
        if(id = 1, named_struct('name', 'cup', 'price', 2.00), NULL) AS gift
    FROM range(3)
"""


@pytest.fixture(scope="module")
def spark():
    with SparkSession.builder.master("local[2]").getOrCreate() as session:
        yield session


def test_rows_become_instances_by_name_and_go_back(spark):
    orders = spark.sql(ORDERS).to_dataset(Order)
    tea, day = Item("tea", Decimal("1.50")), dt.date(2024, 1, 1)
    assert orders.collect() == [
        Order(id=0, day=day, items=[], tags={"a": 0.0}, gift=None),
        Order(id=1, day=day, items=[tea], tags={"a": None}, gift=Item("cup", Decimal(2))),
        Order(id=2, day=day, items=[tea, tea], tags={"a": 2.0}, gift=None),
    ]
    assert type(orders.first().tags["a"]) is float
    some = orders.filter(lambda order: order.size > 0)
    assert (some.count(), some.first().id, len(some.take(1))) == (2, 1, 1)
    assert some.toDF().dtypes[:3] == [
        ("id", "int"),
        ("day", "date"),
        ("items", "array<struct<name:string,price:decimal(3,2)>>"),
    ]
    assert some.toDF().to_dataset(Order).collect() == some.collect()


def test_mapped_values_become_columns(spark):
    orders = spark.sql(ORDERS).to_dataset(Order)
    totals = orders.map(lambda order: Total(order.id, order.size or None)).toDF()
    assert totals.schema.toDDL() == "id BIGINT NOT NULL,amount DOUBLE"
    assert [tuple(row) for row in totals.collect()] == [(0, None), (1, 1.0), (2, 2.0)]
    names = orders.flatMap(lambda order: order.items).map(lambda item: item.name)
    assert [row.value for row in names.toDF().collect()] == ["tea"] * 3
    nothing = orders.flatMap(lambda order: [])
    assert nothing.toDF(Total).columns == ["id", "amount"]
    with pytest.raises(PySparkException, match=r"toDF\(MyClass\)"):
        nothing.toDF()
    with pytest.raises(PySparkException, match=r"`Total\.id` is annotated as int, but is '0'"):
        orders.map(lambda order: Total(str(order.id), None)).toDF().collect()


@pytest.mark.parametrize(
    ("hint", "column", "message"),
    [
        (int, "1 AS y", "no column for `C.x`. Did you mean one of these? `y`"),
        (int, "1 AS x, 2 AS X", "2 columns for `C.x`"),
        (int, "'1' AS x", "`C.x` is annotated as int, but its column is string"),
        (float, "1L AS x", "its column is bigint"),
        (dt.date, "now() AS x", "its column is timestamp"),
        (int, "NULL AS x", "its column is void"),
        (list[Item], "array(named_struct('name', 1, 'price', 1.0)) x", "`C.x[].name` is annotated"),
        (dict[str, int], "map(1, 1) AS x", "`C.x.key` is annotated as str"),
        (list, "array(1) AS x", "No column can hold `C.x`"),
        (int | str, "1 AS x", "No column can hold `C.x`"),
    ],
)
def test_a_schema_that_does_not_fit_is_refused_at_once(spark, hint, column, message):
    with pytest.raises(PySparkException, match=re.escape(message)):
        spark.sql(f"SELECT {column}").to_dataset(make_dataclass("C", [("x", hint)]))


@pytest.mark.parametrize(
    ("hint", "value", "path"),
    [
        (int, "int(NULL)", "C.x"),
        (list[int], "array(1, NULL)", "C.x[]"),
        (Item | None, "named_struct('name', string(NULL), 'price', 1.0)", "C.x.name"),
    ],
)
def test_a_null_in_a_field_that_is_not_optional_is_an_error(spark, hint, value, path):
    dataset = spark.sql(f"SELECT {value} AS x").to_dataset(make_dataclass("C", [("x", hint)]))
    with pytest.raises(PySparkException, match=re.escape(f"`{path}` is null")):
        dataset.collect()


@pytest.mark.slow
@pytest.mark.timeout(400)
def test_mypy_accepts_a_right_use_and_finds_each_wrong_one(tmp_path):
    pytest.importorskip("mypy")
    script = textwrap.dedent("""\
        from dataclasses import dataclass
        from minispark.sql import DataFrame, Dataset

        @dataclass
        class Order:
            id: int
            note: str | None

        def use(frame: DataFrame) -> None:
            orders: Dataset[Order] = frame.to_dataset(Order).filter(lambda order: order.id > 0)
            ids: list[int] = orders.map(lambda order: order.id).collect()
            words: list[str] = orders.flatMap(lambda order: (order.note or "").split()).take(2)
            total: int = orders.first().id + orders.count()
            back: DataFrame = orders.toDF()
            orders.map(lambda order: order.idd)  # wrong
            orders.filter(lambda order: order.note.isupper())  # wrong
            names: list[str] = orders.map(lambda order: order.id).collect()  # wrong
            frame.to_dataset(Order).first().id.upper()  # wrong
    """)
    (tmp_path / "job.py").write_text(script)
    (tmp_path / "minispark").symlink_to(ROOT)
    run = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "job.py"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": ""},
        capture_output=True,
        text=True,
    )
    wrong = {n for n, line in enumerate(script.splitlines(), 1) if line.endswith("# wrong")}
    assert set(map(int, re.findall(r"job\.py:(\d+): error", run.stdout))) == wrong, run.stdout
