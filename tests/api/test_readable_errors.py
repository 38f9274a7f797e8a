"""What a newcomer sees when a script fails, under minispark-submit and under plain Python."""

import re
import subprocess
import sys
import textwrap

import pytest
from support import COMMANDS

from minispark.errors import PySparkException, PythonException
from minispark.ml.classification import LogisticRegression

pytestmark = pytest.mark.shared_context


@pytest.fixture(params=[COMMANDS / "minispark-submit", sys.executable], ids=["submit", "python"])
def errors_of(request, tmp_path):
    def run(script):
        start = "from minispark import SparkContext\nsc = SparkContext('local[2]')"
        (tmp_path / "job.py").write_text(start + textwrap.dedent(script))
        done = subprocess.run(
            [request.param, "job.py"], cwd=tmp_path, capture_output=True, text=True, timeout=100
        )
        assert (done.stdout, done.returncode) == ("", 1)
        # Python's releases underline different parts of a line.
        return re.sub(r"(?m)^ *[~^]+\n", "", done.stderr.replace(f"{tmp_path}/", ""))

    return run


def test_a_failed_task_is_one_short_traceback_of_the_users_frames(errors_of):
    errors = errors_of("""
        def invert(n):
            return 1 / n
        inverses = sc.parallelize([1, 0], 2).map(lambda n: invert(n))
        inverses.map(str).collect()
    """)
    assert errors == textwrap.dedent("""\
        Traceback (most recent call last):
          File "job.py", line 6, in <module>
            inverses.map(str).collect()
        minispark.errors.PythonException: \
The task for partition 1 of stage 0 (map at job.py:6) failed 4 times.
          in map at job.py:5: inverses = sc.parallelize([1, 0], 2).map(lambda n: invert(n))
          File "job.py", line 5, in <lambda>
            inverses = sc.parallelize([1, 0], 2).map(lambda n: invert(n))
          File "job.py", line 4, in invert
            return 1 / n
        ZeroDivisionError: division by zero
    """)


def test_an_unpicklable_variable_is_named(errors_of):
    errors = errors_of("""
        log = open("log", "w")
        sc.range(1).foreach(lambda n: log.write(n))
    """)
    assert errors.splitlines()[3:] == [
        "minispark.errors.PySparkPicklingError: "
        "The function given to foreach() cannot be sent to executors.",
        "  foreach at job.py:4: sc.range(1).foreach(lambda n: log.write(n))",
        "  It captures log, a _io.TextIOWrapper, which cannot be pickled.",
        "  Create it inside mapPartitions(), so that each task makes its own.",
    ]


def test_a_missing_input_shows_no_engine_frame_even_when_it_is_wrapped(errors_of):
    errors = errors_of("""
        try:
            sc.textFile("gone.txt").count()
        except FileNotFoundError as error:
            raise RuntimeError("no data") from error
    """)
    assert "PathNotFoundError: No input matches gone.txt.\n" in errors
    assert re.findall(r'File "(.*)"', errors) == ["job.py", "job.py"]


def test_a_method_of_a_record_shows_its_file_and_the_error_behind_its_own(errors_of):
    errors = errors_of("""
        class Row:
            def price(self):
                try:
                    return {}["price"]
                except KeyError:
                    raise ValueError("bad row")
        sc.parallelize([Row()]).map(lambda row: row.price()).collect()
    """)
    assert errors.splitlines()[-4:] == [
        '  File "job.py", line 8, in price',
        '    raise ValueError("bad row")',
        "ValueError: bad row",
        "  It followed from KeyError: 'price'",
    ]


def test_the_original_exception_is_the_cause(sc):
    class BadRow(Exception):
        pass

    def fail(n):
        raise BadRow(n)

    # Compiled as a notebook's cell is: with a name, but no file.
    cell = eval(compile("lambda n: fail(n)", "<cell 3>", "eval"), {"fail": fail})
    with pytest.raises(PythonException, match='File "<cell 3>", line 1') as caught:
        sc.parallelize([7], 1).map(cell).collect()
    assert (type(caught.value.__cause__), caught.value.__cause__.args) == (BadRow, (7,))


def test_the_rdd_of_a_dataframe_is_placed_at_the_users_line(spark):
    rows = spark.range(1).selectExpr("1 / id").rdd
    with pytest.raises(Exception, match="DIVIDE_BY_ZERO") as caught:
        rows.collect()
    assert "functools" not in str(caught.value) + rows.toDebugString().decode()
    assert f"rdd at {__file__}" in str(caught.value) + rows.toDebugString().decode()


def test_common_slips_come_with_advice(sc):
    with pytest.raises(PythonException, match=r"needs records that are \(key, value\) pairs"):
        sc.range(3).reduceByKey(max).collect()
    with pytest.raises(PythonException, match="use a tuple for a list"):
        sc.parallelize([[1]]).distinct().collect()
    with pytest.raises(PySparkException, match="with an RDD, not with a list"):
        sc.range(3).join([1])


def test_a_job_that_a_fit_starts_is_named_after_the_users_line(spark):
    rows = spark.sparkContext.range(1).map(lambda n: (1 / n, [1.0]))
    with pytest.raises(PythonException, match=rf"\(fit at {re.escape(__file__)}:\d+\)"):
        LogisticRegression().fit(rows.toDF("label double, features array<double>"))
