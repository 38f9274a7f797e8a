"""`pytest --minispark`, and the assertions of `pyspark.testing`."""

import subprocess
import sys
import textwrap
from contextlib import nullcontext
from decimal import Decimal

import pandas as pd
import pytest

from minispark.errors import PySparkAssertionError
from minispark.sql import Row, SparkSession
from minispark.sql.types import StructType
from minispark.testing import assertDataFrameEqual, assertSchemaEqual

NAN, INF = float("nan"), float("inf")
SUITE = {
    "conftest.py": """
        import pytest
        from pyspark.sql import SparkSession

        def triple(n):
            return 3 * n

        @pytest.fixture(scope="session")
        def spark():
            session = SparkSession.builder.master("local[1]").appName("theirs").getOrCreate()
            yield session
            session.stop()

        @pytest.fixture
        def tripled(spark):
            return spark.sparkContext.range(3).map(triple)
    """,
    "tests/test_job.py": """
        import unittest
        from pyspark.sql import Row, SparkSession, functions as F
        from pyspark.testing import assertSchemaEqual
        from pyspark.testing.utils import assertDataFrameEqual

        @F.udf("string")
        def shout(text):
            assert text
            return text.upper()

        def version(_):
            import pyspark.sql
            return pyspark.sql.Row.__module__

        def test_fixtures(spark, tripled):
            assert spark.sparkContext.appName == "theirs"
            assert tripled.collect() == [0, 3, 6]
            assert tripled.map(version).first().startswith("minispark")

        class Job(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                cls.spark = SparkSession.builder.getOrCreate()

            def test_udf(self):
                frame = self.spark.createDataFrame([("a",)], ["s"])
                loud = frame.select(shout("s").alias("s"))
                assertSchemaEqual(loud.schema, frame.schema)
                assertDataFrameEqual(loud, [Row(s="A")])
    """,
    # Stands for an installed PySpark, which a plugin has imported already.
    "pyspark/__init__.py": "",
    "early.py": "import pyspark",
}


@pytest.fixture(scope="module")
def spark():
    with SparkSession.builder.master("local[1]").getOrCreate() as session:
        yield session


@pytest.mark.parametrize("options", [["-p", "early"], ["--import-mode=importlib"]])
def test_a_pyspark_suite_runs_unchanged(tmp_path, options):
    for name, text in SUITE.items():
        if "early" in options or name.endswith(("conftest.py", "test_job.py")):
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(textwrap.dedent(text))
    command = [sys.executable, "-m", "pytest", "--minispark", *options]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=100)
    assert (run.returncode, "2 passed" in run.stdout) == (0, True), run.stdout + run.stderr


def test_the_plugin_loads_no_engine():
    code = "import sys, minispark.testing.plugin; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"minispark.api", "minispark.sql", "pyarrow", "cloudpickle", "pyspark"} & {*loaded}


@pytest.mark.parametrize(
    ("actual", "expected", "options", "equal"),
    [
        ([1, 2, None], [None, 2, 1], {}, True),
        ([1, 2], [2, 1], {"checkRowOrder": True}, False),
        ([1, 1], [1], {}, False),
        ([9.9999999, 9.0], [9.0, 10.0], {}, True),
        ([1.0], [1.1], {}, False),
        ([1.0], [1.1], {"rtol": 0.1}, True),
        ([0.0], [0.01], {"atol": 0.1}, True),
        ([NAN, INF], [INF, NAN], {}, True),
        ([NAN], [1.0], {}, False),
        ([1.0], [INF], {}, False),
        ([Decimal("1.0000001")], [Decimal(1)], {}, True),
        ([{"a": [1.0], "b": []}], [{"b": [], "a": [1.0000001]}], {}, True),
        ([[1, 2]], [[2, 1]], {}, False),
        ([Row(x=1)], [Row(x=1, y=2)], {}, False),
        (["1"], [1], {}, False),
    ],
)
def test_rows_are_compared_with_a_tolerance(actual, expected, options, equal):
    sides = [[Row(v=value) for value in side] for side in (actual, expected)]
    with nullcontext() if equal else pytest.raises(PySparkAssertionError, match="DIFFERENT_ROWS"):
        assertDataFrameEqual(*sides, **options)


@pytest.mark.parametrize(
    ("columns", "option"),
    [
        ("'x' AS b, 1 AS a", {"ignoreColumnOrder": True}),
        ("1 AS c, 'x' AS d", {"ignoreColumnName": True}),
        ("1.0D AS a, 'x' AS b", {"ignoreColumnType": True}),
        ("nullif(1, 2) AS a, 'x' AS b", {"ignoreNullable": True}),
    ],
)
def test_each_option_excuses_one_difference_of_the_schemas(spark, columns, option):
    actual, expected = spark.sql(f"SELECT {columns}"), spark.sql("SELECT 1 AS a, 'x' AS b")
    assertDataFrameEqual(actual, expected, **option)
    with pytest.raises(PySparkAssertionError, match="DIFFERENT_SCHEMA"):
        assertDataFrameEqual(actual, expected, **dict.fromkeys(option, False))


def test_the_message_marks_the_rows_that_differ(spark):
    def failure(**options):
        with pytest.raises(AssertionError) as caught:
            assertDataFrameEqual(spark.range(3), [Row(id=1), Row(id=5)], **options)
        return str(caught.value).splitlines(), caught.value.data

    lines, data = failure(includeDiffRows=True)
    assert lines[0].startswith("[DIFFERENT_ROWS] Results do not match")
    assert lines[3:] == ["- Row(id=0)", "  Row(id=1)", "- Row(id=2)", "+ Row(id=5)"]
    assert data == [(Row(id=0), None), (Row(id=2), None), (None, Row(id=5))]
    lines, data = failure(checkRowOrder=True, showOnlyDiff=True, maxErrors=1)
    assert (lines[3:], data) == (["- Row(id=0)", "+ Row(id=1)"], None)


def test_the_message_marks_the_fields_that_differ():
    actual, expected = (
        StructType.fromDDL(f"a int, m map<int, {each}>") for each in ("int", "date")
    )
    with pytest.raises(PySparkAssertionError) as caught:
        assertSchemaEqual(actual, expected)
    assert str(caught.value).splitlines()[3:] == [
        "  a: int",
        "- m: map<int,int>",
        "+ m: map<int,date>",
    ]


def test_pandas_frames_are_compared_and_other_things_refused(spark):
    frame = spark.createDataFrame([(1, [1]), (None, [])], "a int, b array<int>")
    assertDataFrameEqual(frame, pd.DataFrame({"a": [None, 1], "b": [[], [1]]}))
    with pytest.raises(PySparkAssertionError, match="DIFFERENT_ROWS"):
        assertDataFrameEqual(frame, pd.DataFrame({"a": [None, 2], "b": [[], [1]]}))
    with pytest.raises(PySparkAssertionError, match="`expected` must be a DataFrame"):
        assertDataFrameEqual(frame, None)
