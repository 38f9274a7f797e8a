"""What the model knows of queries, and how a DataFrame shows itself in a notebook."""

import time

import pytest
from support import wait_for

from minispark.sql import Observation, SparkSession
from minispark.sql import functions as F
from minispark.sql.methods import notebook


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    builder = SparkSession.builder.master("local[2]")
    folder = tmp_path_factory.mktemp("warehouse")
    with builder.config("spark.sql.warehouse.dir", str(folder)).getOrCreate() as spark:
        yield spark


@pytest.fixture
def spark(session):
    return session.newSession()


def last_query(spark):
    with spark.sparkContext._session.monitor.reading() as app:
        query = app.sql[max(app.sql)]
        return query, [stage for job in query.job_ids for stage in app.stages_of(app.jobs[job])]


def rows_of(query, word):
    return [query.rows.get(n.id) for n in query.plan if word in f"{n.name} {n.detail}"]


@pytest.mark.parametrize("kind", ["parquet", "csv"])
@pytest.mark.parametrize("adaptive", [True, False])
def test_a_query_has_its_text_its_jobs_and_the_rows_of_scans_exchanges_and_result(
    spark, tmp_path, kind, adaptive
):
    path = str(tmp_path / "sales")
    spark.range(1000, numPartitions=2).selectExpr("id % 10 AS shop").write.save(path, kind)
    assert last_query(spark)[0].rows[0] == 1000
    spark.read.load(path, kind, "shop long").createOrReplaceTempView("sales")
    spark.conf.set("spark.sql.shuffle.partitions", 3)
    spark.conf.set("spark.sql.adaptive.enabled", adaptive)
    text = "SELECT shop, count(*) FROM (SELECT /*+ REPARTITION(4) */ * FROM sales) GROUP BY shop"
    assert len(spark.sql(text).collect()) == 10
    query, stages = last_query(spark)
    assert (query.text, query.status) == (text, "SUCCEEDED")
    assert query.source_line == "assert len(spark.sql(text).collect()) == 10"
    assert query.rows[0] == 10
    assert rows_of(query, kind) == rows_of(query, "RoundRobin") == [1000]
    assert rows_of(query, "hashpartitioning") == [stages[-1].metrics.shuffle_read_rows]
    assert stages[0].metrics.input_rows == stages[0].metrics.shuffle_write_rows == 1000
    assert stages[0].metrics.input_bytes > 0
    assert {child for node in query.plan for child in node.children} == set(
        range(1, len(query.plan))
    )


def test_a_broadcast_counts_once_and_each_table_gets_its_own_rows(spark, tmp_path):
    for name, count in (("big", 500), ("small", 7)):
        spark.range(count, numPartitions=2).write.parquet(str(tmp_path / name))
    big, small = (spark.read.parquet(str(tmp_path / name)) for name in ("big", "small"))
    big.repartition(3).join(F.broadcast(small.repartition(2)), "id", "left").collect()
    query, _ = last_query(spark)
    assert (query.text, query.rows[0], rows_of(query, "BroadcastExchange")) == ("", 500, [7])
    big.union(small).collect()
    assert sorted(rows_of(last_query(spark)[0], "parquet")) == [7, 500]


def test_show_and_commands_keep_the_statement_and_an_error_is_kept(spark):
    spark.sql("SELECT * FROM range(5) WHERE id > 1").show()
    assert last_query(spark)[0].text == "SELECT * FROM range(5) WHERE id > 1"
    spark.sql("CREATE TABLE t TBLPROPERTIES (password 'hunter2') AS SELECT 1 AS a")
    assert last_query(spark)[0].text.endswith("(password *********(redacted)) AS SELECT 1 AS a")
    with pytest.raises(Exception, match="DIVIDE_BY_ZERO"):
        spark.sql("SELECT 1 / id FROM range(2)").collect()
    query, _ = last_query(spark)
    assert query.status == "FAILED"
    assert "DIVIDE_BY_ZERO" in query.error


def test_the_rows_of_an_rdd_of_a_query_count_once_however_often_it_is_used(spark):
    rdd = spark.range(30, numPartitions=3).rdd
    assert rdd.count() == rdd.count() == 30
    query, _ = last_query(spark)
    assert (query.status, query.rows[0]) == ("SUCCEEDED", 30)


def test_f59_a_notebook_gets_an_escaped_table_of_the_first_rows(spark):
    frame = spark.range(3).select(F.lit("<b>&").alias("<i>"), F.lit(None).alias("n"))
    spark.conf.set("spark.sql.repl.eagerEval.maxNumRows", 1)
    spark.conf.set("spark.sql.repl.eagerEval.enabled", True)
    assert repr(frame).endswith("+\nonly showing top 1 row")
    assert frame._repr_html_() == (
        "<table border='1'>\n<tr><th>&lt;i&gt;</th><th>n</th></tr>\n"
        "<tr><td>&lt;b&gt;&amp;</td><td>NULL</td></tr>\n</table>\nonly showing top 1 row\n"
    )
    assert repr(frame) == "DataFrame[<i>: string, n: void]"
    spark.conf.set("spark.sql.repl.eagerEval.enabled", False)
    assert frame._repr_html_() is None


def test_by_default_a_notebook_gets_the_rows_only_if_they_come_soon(spark, monkeypatch):
    monkeypatch.setattr(notebook, "PATIENCE_S", 100)
    assert spark.range(2)._repr_html_().count("<td>") == 2
    assert "<td>bigint</td>" in spark.range(2).observe(Observation(), F.count("id"))._repr_html_()
    monkeypatch.setattr(notebook, "PATIENCE_S", 0.2)
    slow = spark.range(1).select(F.udf(lambda _: time.sleep(100))("id").alias("never"))
    assert "<td>string</td></tr>\n</table>\nThe rows were not computed" in slow._repr_html_()
    wait_for(lambda: not spark.sparkContext.statusTracker().getActiveJobsIds())
    assert spark.sparkContext.getJobTags() == set()


@pytest.mark.slow
def test_what_duckdb_spills_is_counted(submit):
    script = """
        from pyspark.sql import SparkSession
        spark = SparkSession.builder.master("local[1]").getOrCreate()
        rows = spark.range(3_000_000, numPartitions=1).selectExpr("repeat(hash(id), 8) AS text")
        rows.sortWithinPartitions("text").write.format("noop").mode("overwrite").save()
        with spark.sparkContext._session.monitor.reading() as app:
            print(max(stage.metrics.spilled_bytes for stage in app.stages.values()) > 10**7)
    """
    run = submit(
        script, "--conf", "spark.executor.memory=400m", "--conf", "spark.executor.memoryOverhead=1g"
    )
    assert (run.stdout, run.stderr) == ("True\n", "")
