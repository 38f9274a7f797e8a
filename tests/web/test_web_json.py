"""Spark's REST API and the metrics, of a real application. The names are those that Spark gave."""

from operator import add

import pytest
from prometheus_client.parser import text_string_to_metric_families
from web_support import Client

from minispark import SparkContext, TaskContext
from minispark.sql import SparkSession

NAME = 'a "quoted"\nname'


@pytest.fixture(scope="module")
def context():
    def pair(n):
        if n == 0 and TaskContext.get().attemptNumber() == 0:
            raise ValueError("only once")
        return n % 2, n

    with SparkContext("local[2,2]", NAME) as sc:
        sc.setJobGroup("sums", "Add up")
        pairs = sc.parallelize(range(40), 4).map(pair).setName("pairs").cache()
        sums = pairs.reduceByKey(add, 2)
        assert sums.collect() == sums.collect()
        SparkSession(sc).sql("SELECT id % 3, count(*) FROM range(0, 30, 1, 2) GROUP BY 1").collect()
        yield sc


@pytest.fixture(scope="module")
def ui(context):
    return Client(context.uiWebUrl)


@pytest.fixture(scope="module")
def api(context, ui):
    return lambda path: ui.json(f"/api/v1/applications/{context.applicationId}{path}")


def some(fields, *names):
    return [fields[name] for name in names]


def test_the_application_is_listed_as_running(context, ui, api):
    (listed,) = ui.json("/api/v1/applications?status=running&minDate=2020-01-01")
    assert some(listed, "id", "name") == [context.applicationId, NAME]
    attempt = api("")["attempts"][0]
    assert some(attempt, "completed", "endTime") == [False, "1969-12-31T23:59:59.999GMT"]
    assert ui.json("/api/v1/applications?status=completed") == []
    assert ui.json("/api/v1/applications?maxDate=2020-01-01T00:00:00.000GMT") == []
    assert ui.get("/api/v1/applications/another/jobs").status == 404
    assert dict(api("/environment")["sparkProperties"])["spark.app.name"] == NAME


def test_jobs_count_their_failed_and_skipped_tasks(api):
    *_, second, first = api("/jobs")
    assert first == api("/jobs/0/")
    assert some(first, "status", "jobGroup", "description") == ["SUCCEEDED", "sums", "Add up"]
    counts = ("numTasks", "numCompletedTasks", "numFailedTasks", "numSkippedTasks")
    assert (some(first, *counts), some(second, *counts)) == ([6, 6, 1, 0], [6, 2, 0, 4])
    assert api("/jobs?status=failed&status=running") == []


def test_a_stage_has_its_tasks_in_pages_and_their_quantiles(api):
    assert "tasks" not in api("/stages?status=complete")[-1]
    (stage,) = api("/stages/0")
    assert some(stage, "status", "numCompleteTasks", "numFailedTasks") == ["COMPLETE", 4, 1]
    assert len(stage["tasks"]) == 5
    (failed,) = api("/stages/0/0/taskList?status=failed")
    assert failed["index"] == 0
    assert "ValueError: only once" in failed["errorMessage"]
    assert [task["taskId"] for task in api("/stages/0/0/taskList?offset=1&length=2")] == [1, 2]
    durations = [task["duration"] for task in api("/stages/0/0/taskList?sortBy=-runtime")]
    assert durations == sorted(durations, reverse=True)
    written = api("/stages/0/0/taskSummary?quantiles=0,1")["shuffleWriteMetrics"]["writeRecords"]
    assert (written, stage["shuffleWriteRecords"]) == ([2, 2], 8)


def test_storage_executors_and_metrics_agree(ui, api):
    (rdd,), (executor,) = api("/storage/rdd"), api("/executors")
    assert some(api(f"/storage/rdd/{rdd['id']}"), "name", "numCachedPartitions") == ["pairs", 4]
    assert some(executor, "rddBlocks", "memoryUsed", "failedTasks") == [4, rdd["memoryUsed"], 1]
    families = text_string_to_metric_families(ui.text("/metrics/executors/prometheus/"))
    samples = {sample.name: sample for family in families for sample in family.samples}
    assert samples["metrics_executor_memoryUsed_bytes"].value == rdd["memoryUsed"] > 0
    assert samples["metrics_executor_failedTasks_total"].value == 1
    assert samples["metrics_executor_rddBlocks"].labels["application_name"] == NAME


def test_a_query_has_its_plan_and_row_counts_as_json_and_as_a_picture(ui, api):
    (query,) = api("/sql")
    assert query["status"] == "COMPLETED"
    assert query["successJobIds"][-1] == api("/jobs")[0]["jobId"]
    assert len(query["edges"]) == len(query["nodes"]) - 1
    assert query["nodes"][0]["metrics"] == [{"name": "number of output rows", "value": "3"}]
    boxes = ui.page(f"/sql/{query['id']}").xpath("//svg/a")
    assert len(boxes) == len(query["nodes"])
    assert "3 rows" in boxes[0].text_content()


def test_every_link_leads_to_a_page_and_a_job_shows_its_line(ui):
    pages = ui.crawl()
    assert {"/jobs/1", "/stages/0", "/storage", "/sql", "/environment"} <= set(pages)
    assert "/streaming" not in pages
    assert "assert sums.collect() == sums.collect()" in pages["/"].text_content()
    assert "Skipped" in pages["/jobs/1"].get_element_by_id("node-0").text_content()
