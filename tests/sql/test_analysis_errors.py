"""An AnalysisException says which mistake was made, where, and what may have been meant."""

import pickle

import pytest

from minispark.errors import AnalysisException
from minispark.sql import SparkSession
from minispark.sql import functions as F


@pytest.fixture(scope="module")
def session():
    session = SparkSession.builder.master("local[1]").getOrCreate()
    session.sql(
        "CREATE TEMP VIEW staff AS SELECT * FROM VALUES "
        "(1, 'Oslo', 10, named_struct('street', 'a', 'zip', 1)) AS t(id, city, salary, home)"
    )
    yield session
    session.stop()


def error_of(action):
    with pytest.raises(AnalysisException) as caught:
        action()
    return caught.value


def marked(error):
    """The part of the SQL that the message has carets under."""
    line, carets = str(error).splitlines()[-2:]
    return line[carets.index("^") : len(carets)] if "^" in carets else None


@pytest.mark.parametrize(
    ("sql", "condition", "place"),
    [
        ("SELECT salry FROM staff", "UNRESOLVED_COLUMN.WITH_SUGGESTION", "salry"),
        ("SELECT id FROM staf", "TABLE_OR_VIEW_NOT_FOUND", "staf"),
        ("SELECT uper(city) FROM staff", "UNRESOLVED_ROUTINE", "uper(city)"),
        ("SELECT home.zipp FROM staff", "FIELD_NOT_FOUND", "home.zipp"),
        ("SELECT id FROM staff a, staff b", "AMBIGUOUS_REFERENCE", "id"),
        ("SELECT x.* FROM staff", "CANNOT_RESOLVE_STAR_EXPAND", "x.*"),
        ("SELECT id FROM staff WHERE city", "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN", "city"),
        ("SELECT id FROM staff WHERE max(id) > 1", "INVALID_WHERE_CONDITION", ">"),
        ("SELECT city, salary FROM staff GROUP BY city", "MISSING_AGGREGATION", "salary"),
        ("SELECT salary AS pay, max(id) FROM staff", "MISSING_GROUP_BY", "salary"),
        ("SELECT city FROM staff GROUP BY max(id)", "GROUP_BY_AGGREGATE", "max(id)"),
        ("SELECT sum(max(id)) FROM staff", "NESTED_AGGREGATE_FUNCTION", "sum(max(id))"),
        ("SELECT rank() FROM staff", "WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE", "rank()"),
        ("SELECT id FROM staff UNION SELECT 1, 2", "NUM_COLUMNS_MISMATCH", "UNION"),
    ],
)
def test_a_mistake_in_sql_has_its_condition_and_is_pointed_at(session, sql, condition, place):
    error = error_of(lambda: session.sql(sql))
    assert error.getCondition() == condition
    assert str(error).startswith(f"[{condition}] ")
    assert place in marked(error)


def test_the_place_in_sql_of_several_lines_has_its_line_and_position(session):
    error = error_of(lambda: session.sql("SELECT id\nFROM staff\nWHERE cty = 'Oslo'"))
    assert "line 3, position 7" in str(error)
    assert marked(error) == "cty"


@pytest.mark.parametrize(
    ("sql", "meant"),
    [
        ("SELECT salry FROM staff", "salary"),
        ("SELECT s.cty FROM staff s", "s.city"),
        ("SELECT salary AS wages FROM staff ORDER BY wage", "wages"),
        ("SELECT sum(salary) AS total FROM staff HAVING totl > 1", "total"),
        ("SELECT home.stret FROM staff", "street"),
        ("SELECT uper(city) FROM staff", "upper"),
        ("SELECT 1 FROM staff a JOIN staff b USING (cty)", "city"),
        ("SELECT 1 FROM staf", "staff"),
    ],
)
def test_the_nearest_name_is_suggested_first(session, sql, meant):
    assert f"Did you mean one of these? `{meant}`" in str(error_of(lambda: session.sql(sql)))


def test_a_mistake_in_a_dataframe_points_at_the_line_of_the_script(session):
    staff = session.table("staff")
    for action, code in [
        (lambda: staff.select("salry"), 'staff.select("salry")'),
        (lambda: staff["salry"], 'staff["salry"]'),
        (lambda: staff.where(F.col("salry") > 1), 'F.col("salry")'),
        (lambda: staff.groupBy("city").agg(F.col("salary")), 'F.col("salary")'),
    ]:
        place = str(error_of(action)).splitlines()[-1]
        assert f"{__file__}:{action.__code__.co_firstlineno}:" in place
        assert code in place


def test_an_error_keeps_its_condition_and_place_through_pickle(session):
    error = error_of(lambda: session.sql("SELECT salry FROM staff"))
    copy = pickle.loads(pickle.dumps(error))
    assert (copy.getCondition(), str(copy)) == (error.getCondition(), str(error))
