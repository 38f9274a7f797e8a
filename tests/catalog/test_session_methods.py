"""Observations, tags, comparing plans, table functions and the methods of errors."""

import datetime as dt
import pickle
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import wait_for

from minispark import SQLContext
from minispark.errors import AnalysisException, JobCancelledError, PySparkValueError
from minispark.sql import Observation, Window, types
from minispark.sql import functions as F


@pytest.mark.parametrize(
    "action",
    [
        lambda frame: frame.withColumn("x", F.lit(1)).filter("id > 3").collect(),
        lambda frame: frame.cache().count(),
        lambda frame: frame.write.saveAsTable("t"),
        lambda frame: frame.sparkSession.range(1).filter(frame.exists()).collect(),
    ],
)
def test_an_observation_has_the_metrics_of_the_first_action(session, action):
    ranked = session.range(5).withColumn("r", F.rank().over(Window.orderBy("id")))
    observation = Observation()
    observed = ranked.observe(observation, F.count("*").alias("n"), F.max("r").alias("last"))
    observed.explain()
    assert not observation._done.is_set()
    action(observed)
    assert observation.get == {"n": 5, "last": 5}


def test_an_observation_is_of_the_rows_that_an_overwrite_replaces(session, tmp_path):
    path, observation = f"{tmp_path}/data", Observation()
    session.range(5).write.parquet(path)
    observed = session.read.parquet(path).observe(observation, F.count("*").alias("n"))
    observed.filter("id < 2").write.mode("overwrite").parquet(path)
    assert observation.get == {"n": 5}


def test_plans_are_the_same_if_only_names_differ(session):
    def query(name, limit, side="id"):
        joined = session.range(9).join(session.range(9).toDF("other"), F.col("id") < F.col("other"))
        return joined.filter(F.col(side) > limit).groupBy("id").agg(F.sum("other").alias(name))

    assert query("a", 1).sameSemantics(query("b", 1))
    assert query("a", 1).semanticHash() == query("b", 1).semanticHash()
    assert not query("a", 1).sameSemantics(query("a", 2))
    assert not query("a", 1).sameSemantics(query("a", 1, "other"))


def test_interrupting_reaches_only_the_queries_of_one_tag_or_session(session, tmp_path):
    def run(own, tag):
        def wait(n):
            (tmp_path / tag).touch()
            time.sleep(600)

        own.addTag(tag)
        own.range(1).select(F.udf(wait)("id")).collect()

    other = session.newSession()
    with ThreadPoolExecutor(2) as pool:
        for own, tag in ((session, "a"), (other, "b")):
            running = pool.submit(run, own, tag)
            wait_for((tmp_path / tag).exists)
            assert session.getTags() == set()
            assert (session.interruptTag("b"), other.interruptTag("a")) == ([], [])
            assert len(own.interruptTag(tag) if own is session else own.interruptAll()) == 1
            assert isinstance(running.exception(), JobCancelledError)


def test_a_table_function_can_be_joined_laterally(session):
    frame = session.createDataFrame([([1, 2],), ([],)], "a array<int>")
    joined = frame.lateralJoin(session.tvf.posexplode(F.col("a").outer())).drop("a")
    assert sorted(map(tuple, joined.collect())) == [(0, 1), (1, 2)]


def test_sql_context_covers_the_session(session):
    context = SQLContext(session.sparkContext, session)
    context.registerDataFrameAsTable(context.range(2), "v")
    assert (context.tableNames(), context.sql("TABLE v").count()) == (["v"], 2)
    assert context.tables("default").first().tableName == "v"


def test_errors_have_sparks_state_and_names(session):
    with pytest.raises(AnalysisException) as raised:
        session.table("a.b")
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.getErrorClass(), error.getSqlState()) == ("TABLE_OR_VIEW_NOT_FOUND", "42P01")
    assert error.getMessageParameters() == {"relationName": "`a`.`b`"}


def test_types_convert_to_and_from_sparks_own_values():
    kind = types._parse_datatype_string("d date, n timestamp_ntz, i interval day, a array<date>")
    values = (
        dt.date(1970, 1, 3),
        dt.datetime(1970, 1, 1, 0, 0, 1),
        dt.timedelta(seconds=1),
        [None, dt.date(1970, 1, 2)],
    )
    assert kind.toInternal(values) == (2, 1000000, 1000000, [None, 1])
    assert kind.fromInternal(kind.toInternal(values)) == values
    assert types._parse_datatype_json_string(kind.json()) == kind


def test_users_can_make_errors_as_in_pyspark():
    assert (str(AnalysisException("x")), AnalysisException(message="x").getCondition()) == (
        "x",
        None,
    )
    error = PySparkValueError(errorClass="CANNOT_BE_EMPTY", messageParameters={"item": "a"})
    assert (error.getCondition(), error.getMessageParameters()) == (
        "CANNOT_BE_EMPTY",
        {"item": "a"},
    )
