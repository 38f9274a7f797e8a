"""What the model behind the UI knows of real RDD jobs."""

import operator
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from support import wait_for

from minispark import StorageLevel, TaskContext
from minispark.errors import SparkException
from minispark.ui import findings
from minispark.ui.model import LogUnavailableError
from minispark.ui.task_table import TaskStatus


def model(sc):
    """The model now. Only the monitor's own thread could change it, and only after many records."""
    with sc.statusTracker()._reading() as app:
        return app


def calls(stage):
    return [rdd.site.partition(" ")[0] for rdd in stage.rdds]


def test_a_job_has_its_line_its_labels_its_graph_and_its_traffic(sc, tmp_path):
    (tmp_path / "words").write_text("a b\nb c\nc a\n" * 100)
    words = sc.textFile(str(tmp_path / "words"), 2).flatMap(str.split)
    counts = words.map(lambda word: (word, 1)).reduceByKey(operator.add, 3)
    sc.setJobGroup("nightly", "count words")
    sc.addJobTag("red")
    assert len(counts.collect()) == 3
    counts.count()
    app = model(sc)
    first, second = app.jobs.values()
    assert (first.description, first.group, first.tags) == ("count words", "nightly", ("red",))
    assert first.name.startswith(f"collect at {__file__}:")
    assert first.source_line == "assert len(counts.collect()) == 3"
    writing, reading = app.stages_of(first)
    assert calls(writing) == ["textFile", "flatMap", "map", "reduceByKey"]
    assert writing.rdds[1].id == words.id()
    assert (reading.parents, reading.rdds[0].reads_stages) == ((writing.id,), (writing.id,))
    assert (writing.metrics.input_rows, writing.metrics.input_bytes) == (300, 1200)
    assert writing.metrics.shuffle_write_rows == reading.metrics.shuffle_read_rows == 6
    assert writing.metrics.shuffle_write_bytes == reading.metrics.shuffle_read_bytes > 0
    assert (first.skipped, second.skipped) == (set(), {writing.id})
    assert (app.progress_of(first), app.progress_of(second)) == ((5, 5), (3, 3))
    assert sc.statusTracker().getJobInfo(second.id).stageIds[0] == writing.id
    assert findings.of_application(app) == []

    for shuffled in (sc.range(50).repartition(3), sc.range(50).sortBy(operator.neg, True, 3)):
        shuffled.collect()
        app = model(sc)
        writing, reading = app.stages_of(app.jobs[max(app.jobs)])
        assert writing.metrics.shuffle_write_rows == reading.metrics.shuffle_read_rows == 50


def test_failed_attempts_keep_their_errors_and_a_failed_job_skips_its_later_stages(sc):
    sc.range(2, numSlices=2).map(lambda n: 1 / (n + TaskContext.get().attemptNumber())).count()
    with pytest.raises(SparkException):
        sc.range(1, numSlices=1).map(lambda n: (1 / n, n)).groupByKey().count()
    app = model(sc)
    retried, doomed, never = app.stages.values()
    (failed,) = retried.tasks.at(retried.tasks.select(status=TaskStatus.FAILED))
    assert (failed.partition, failed.attempt) == (0, 0)
    assert failed.error.startswith("ZeroDivisionError")
    assert __file__ in failed.error
    assert [s.status for s in (retried, doomed, never)] == ["COMPLETE", "FAILED", "SKIPPED"]
    assert (retried.succeeded, retried.failed, doomed.failed, retried.recomputed) == (2, 1, 4, 0)
    assert app.jobs[1].status == "FAILED"
    assert "ZeroDivisionError" in app.jobs[1].error == doomed.attempts[-1].error


@pytest.mark.spark_conf({"spark.executor.memory": "256m", "spark.memory.fraction": "0.02"})
def test_cached_rdds_show_their_sizes_as_they_move_from_memory_to_disk(sc):
    def megabytes():
        return sc.range(3, numSlices=3).map(lambda _: os.urandom(1 << 20))

    first = megabytes().setName("first").persist(StorageLevel.MEMORY_AND_DISK)
    first.count()
    first.count()
    app = model(sc)
    (cached,) = app.cached.values()
    assert (cached.name, cached.rdd_id, len(cached.blocks)) == ("first", first.id(), 3)
    assert (cached.memory_bytes >> 20, cached.disk_bytes) == (3, 0)
    assert [(r.cache_id, r.computed) for r in app.stages[1].rdds][1] == (cached.id, False)
    assert app.stages[1].metrics[:2] == (3, cached.memory_bytes)
    kept = [megabytes().cache(), megabytes().persist(StorageLevel.DISK_ONLY)]
    assert [rdd.count() for rdd in kept] == [3, 3]
    sizes = [(rdd.memory_bytes >> 20, rdd.disk_bytes >> 20) for rdd in model(sc).cached.values()]
    assert (sum(sizes[0]), 0 in sizes[0], sizes[1:]) == (3, False, [(3, 0), (0, 3)])
    first.unpersist()
    assert cached.id not in model(sc).cached


@pytest.mark.spark_conf({"spark.python.worker.memory": "1m"})
def test_skew_and_spill_are_said_in_plain_words(sc):
    rows = sc.range(100_000, numSlices=2).map(lambda n: (n if n % 25 < 2 else 0, os.urandom(250)))
    rows.partitionBy(8).count()
    rows.groupByKey(1).count()
    found = {finding.kind: finding for finding in findings.of_application(model(sc))}
    assert found["skew"].text.startswith(
        "One task has 93% of this stage's rows: 93,000 in partition 0"
    )
    assert found["skew"].stage_id == 1
    assert found["spill"].text.startswith("This stage spilled ")


def test_an_rdd_that_is_computed_again_and_again_is_named(sc, monkeypatch):
    monkeypatch.setattr(findings, "_MIN_REPEATED_S", 0.1)
    slow = sc.range(2, numSlices=2).map(lambda n: time.sleep(0.03) or n)
    for rdd in (slow, slow.map(abs).cache()):
        for _ in range(3):
            rdd.count()
    (finding,) = findings.of_application(model(sc))
    assert finding.text.startswith(f"The RDD from map at {__file__}:")
    assert finding.text.endswith("was computed 4 times: cache it.")


@pytest.mark.cluster(workers=2, cores=1)
def test_a_lost_executor_shows_with_its_failed_attempt_its_log_and_what_was_recomputed(cluster):
    sc = cluster.context

    def die_once(n):
        if n == 0 and TaskContext.get().attemptNumber() == 0:
            print("last words, password=hunter2", flush=True)
            psutil.Process(os.getppid()).parent().send_signal(signal.SIGKILL)
            time.sleep(100)
        return n

    cached = sc.range(4, numSlices=4).map(abs).cache()
    cached.count()
    assert cached.map(die_once).sum() == cached.sum() == 6
    app = model(sc)
    (lost,) = [executor for executor in app.executors.values() if executor.lost]
    assert lost.cores == 1
    assert lost.memory_bytes > lost.storage_bytes > 0
    stage = app.stages[1]
    (failed,) = stage.tasks.at(stage.tasks.select(status=TaskStatus.FAILED))
    assert failed.error.startswith(f"Executor {lost.id} was lost")
    assert 0 in [task.partition for task in stage.tasks if task.recomputes]
    assert app.cached[0].recomputed == sum(each.recomputed for each in app.stages.values())
    assert {f.kind for f in findings.of_job(app, app.jobs[1])} >= {"lost", "failures", "recomputed"}
    monitor = sc._session.monitor
    assert "last words, password=*********(redacted)" in monitor.executor_log(lost.id)
    with pytest.raises(LogUnavailableError, match="no such executor"):
        monitor.executor_log("../0")


def test_a_stage_that_runs_again_for_lost_shuffle_files_marks_its_tasks(sc):
    grouped = sc.range(4, numSlices=2).keyBy(bool).groupByKey(2)
    grouped.count()
    grouped.cleanShuffleDependencies()
    grouped.count()
    app = model(sc)
    stage = app.stages[0]
    assert [attempt.status for attempt in stage.attempts] == ["COMPLETE", "COMPLETE"]
    assert [(task.stage_attempt, task.recomputes) for task in stage.tasks][1:3] == [(0, 0), (1, 1)]
    assert (stage.job_ids, stage.recomputed, app.jobs[1].skipped) == ([0, 1], 2, set())


@pytest.mark.spark_conf(
    {"spark.ui.retainedJobs": "3", "spark.ui.retainedStages": "4", "spark.ui.retainedTasks": "8"}
)
def test_history_is_bounded_and_totals_still_count_everything(sc):
    chain = sc.range(40, numSlices=40)
    for _ in range(200):
        chain = chain.map(abs).filter(bool)
    for _ in range(6):
        chain.count()
    app = model(sc)
    assert (list(app.jobs), list(app.stages)) == ([3, 4, 5], [2, 3, 4, 5])
    stage = app.stages[5]
    assert 8 <= len(stage.tasks) <= 10
    assert stage.succeeded == len(stage.tasks) + stage.tasks.dropped == 40
    assert len(stage.rdds) == 60
    assert {p for rdd in stage.rdds for p in rdd.parents} == {rdd.id for rdd in stage.rdds[:-1]}
    assert sc.statusTracker().getJobInfo(0) is None


def test_a_small_job_loads_neither_the_model_nor_the_web_server():
    script = """
import sys, minispark
with minispark.SparkContext("local[1]") as sc:
    sc.range(3).count()
    print(sc.uiWebUrl.startswith("http://127.0.0.1:"), "token=" in sc.uiWebUrl)
print({"minispark.ui.model", "minispark.ui.web.server", "msgspec"} & sys.modules.keys())
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("True True\nset()\n", "")


def test_a_running_stage_is_seen_and_stopping_ends_it(sc):
    session = sc._session
    session.start(
        session.job(sc.range(3, numSlices=3).map(lambda _: time.sleep(100))._dataset, None)
    )
    wait_for(lambda: (info := sc.statusTracker().getStageInfo(0)) and info.numActiveTasks == 2)
    assert sc.statusTracker().getActiveStageIds() == sc.statusTracker().getActiveJobsIds() == [0]
    sc.stop()
    with session.monitor.reading() as app:
        assert (app.jobs[0].status, app.stages[0].status) == ("FAILED", "FAILED")
        assert [task.status for task in app.stages[0].tasks] == [TaskStatus.KILLED] * 2
