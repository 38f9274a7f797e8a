"""What the recorded cases cannot show: commands, parameters, places of errors and long texts."""

import subprocess
import sys

import pytest

from minispark.catalyst.errors import AnalysisException, ParseException
from minispark.sql import SparkSession
from minispark.sql import functions as F
from minispark.sql.types import DataType


@pytest.fixture(scope="module")
def session():
    session = SparkSession.builder.master("local[1]").getOrCreate()
    yield session
    session.stop()


def row_of(session, text, args=None):
    (row,) = session.sql(text, args).collect()
    return tuple(row)


def test_a_syntax_error_points_at_its_token(session):
    with pytest.raises(ParseException) as caught:
        session.sql("SELECT 1\nFROM range(3) WHERE id = = 2")
    assert str(caught.value).splitlines() == [
        "[PARSE_SYNTAX_ERROR] Expected an expression, but found `=`.",
        "  at line 2, position 26:",
        "  FROM range(3) WHERE id = = 2",
        "                           ^",
    ]


def test_a_query_that_is_cut_short_or_loses_a_word_never_crashes_the_parser(session):
    words = [
        "WITH",
        "w",
        "(",
        "a",
        ")",
        "AS",
        "(",
        "VALUES",
        "1",
        ")",
        "SELECT",
        "/*+",
        "x",
        "*/",
        "CAST",
        "(",
        "a",
        "AS",
        "ARRAY",
        "<",
        "INT",
        ">",
        ")",
        ",",
        "sum",
        "(",
        "a",
        ")",
        "OVER",
        "v",
        ",",
        "INTERVAL",
        "-",
        "'1'",
        "DAY",
        ",",
        "CASE",
        "a",
        "WHEN",
        ".5",
        "THEN",
        "trim",
        "(",
        "'x'",
        "FROM",
        "'y'",
        ")",
        "END",
        "FROM",
        "w",
        "TABLESAMPLE",
        "(",
        "5",
        "PERCENT",
        ")",
        "LEFT",
        "JOIN",
        "missing",
        "USING",
        "(",
        "a",
        ")",
        "WHERE",
        "a",
        "NOT",
        "IN",
        "(",
        "SELECT",
        "1",
        ")",
        "GROUP",
        "BY",
        "CUBE",
        "(",
        "a",
        ",",
        "(",
        "a",
        ",",
        "a",
        ")",
        ")",
        "WINDOW",
        "v",
        "AS",
        "(",
        "ROWS",
        "1",
        "PRECEDING",
        ")",
        "|>",
        "LIMIT",
        "?",
    ]
    for count in range(len(words)):
        for kept in (words[:count], words[:count] + words[count + 1 :]):
            with pytest.raises(AnalysisException):
                session.sql(" ".join(["EXPLAIN", *kept, "UNION TABLE missing" * (count % 2)]))


def test_parameters_are_values_and_never_text(session):
    assert row_of(session, "SELECT ?, '?', ? + 1", ["' OR 1", 2]) == ("' OR 1", "?", 3)
    named = "SELECT IDENTIFIER(:name) + :n FROM range(1)"
    assert row_of(session, named, {"name": "id", "n": 4}) == (4,)
    with pytest.raises(ParseException):
        session.sql(named, {"name": "id, id", "n": 4})


def test_a_parameter_keeps_its_place_in_a_query_with_a_named_window(session):
    text = "SELECT ?, max(?) OVER w FROM range(1) WINDOW w AS (ORDER BY id) LIMIT ?"
    assert row_of(session, text, [7, 8, 1]) == (7, 8)


def test_settings_take_free_text_and_stand_in_for_variables(session):
    session.sql("-- a comment\nSET my.key = it's /* kept */;")
    assert session.conf.get("my.key") == "it's /* kept */"
    session.sql("SET my.key=7")
    assert row_of(session, "SELECT ${my.key}, '${other}', '${foo:a}'") == (7, "", "${foo:a}")
    session.sql("RESET my.key")
    assert session.conf.get("my.key", None) is None


def test_a_column_named_end_does_not_hide_a_unit(session):
    text = "SELECT timestampdiff(DAY, date(end), DATE '2020-01-03') FROM VALUES '2020-01-01' t(end)"
    assert row_of(session, text) == (2,)


def test_long_and_deep_queries_run(session):
    alternatives = " OR ".join(f"id = {2 * n}" for n in range(1200))
    assert row_of(session, f"SELECT count(*) FROM range(9) WHERE {alternatives}") == (5,)
    unions = " UNION ALL ".join(f"SELECT {n} AS n" for n in range(1200))
    assert row_of(session, f"SELECT sum(n) FROM ({unions})") == (sum(range(1200)),)
    rows = ", ".join(f"({n})" for n in range(10_000))
    assert row_of(session, f"SELECT max(col1) FROM VALUES {rows}") == (9999,)
    assert row_of(session, f"SELECT {'(' * 300}1{')' * 300}") == (1,)


@pytest.mark.parametrize(
    "text",
    [
        "CREATE FUNCTION f AS 'a.B'",
        "LOAD DATA INPATH 'a' INTO TABLE t",
        "SELECT 'a' COLLATE UTF8_LCASE",
        "FROM range(1) |> SET id = 2",
    ],
)
def test_syntax_that_is_missing_is_refused(session, text):
    with pytest.raises(AnalysisException, match="UNSUPPORTED_FEATURE"):
        session.sql(text)


def test_a_schema_string_has_nulls_comments_and_quoted_names():
    schema = DataType.fromDDL("a INT NOT NULL COMMENT 'it\\'s', `b``.c`: map<string,array<dec>>")
    assert schema.simpleString() == "struct<a:int,b`.c:map<string,array<decimal(10,0)>>>"
    assert (schema[0].nullable, schema[0].metadata) == (False, {"comment": "it's"})
    assert DataType.fromDDL("date date, int int").names == ["date", "int"]


def test_backticks_keep_a_dot_in_a_column_name(session):
    frame = session.sql("SELECT named_struct('b.c', 5) AS a")
    assert frame.select(F.col("a.`b.c`")).first()[0] == 5
    with pytest.raises(AnalysisException, match="INVALID_ATTRIBUTE_NAME_SYNTAX"):
        frame.select(F.col("a.`b"))


def test_types_are_read_without_loading_sqlglot():
    code = """
import sys
from minispark.sql.types import DataType
DataType.fromDDL("a array<int>")
assert "sqlglot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)
