"""FILTER on the window functions that pick a row."""

import pytest

pytestmark = pytest.mark.shared_context


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        ("first(v)", [None, None, None, None]),
        ("first(v, true)", [None, None, 7, 7]),
        ("last(v)", [None, None, 7, None]),
        ("last(v, true)", [None, None, 7, 7]),
        ("max_by(v, id)", [None, None, 7, None]),
        ("min_by(id, v)", [None, None, 3, 3]),
    ],
)
def test_only_rows_that_pass_are_picked(spark, function, expected):
    rows = spark.sql(
        f"""SELECT {function} FILTER (WHERE id > 1) OVER (ORDER BY id)
        FROM VALUES (1, 5), (2, NULL), (3, 7), (4, NULL) t(id, v) ORDER BY id"""
    ).collect()
    assert [value for (value,) in rows] == expected
