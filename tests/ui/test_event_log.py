"""The event log: what is in it, and what happens when it is cut, damaged or cannot be written."""

import dataclasses
import gzip
import os
import shutil
import stat
from pathlib import Path

import pytest
from support import wait_for

from minispark import SparkConf, SparkContext
from minispark.errors import IllegalArgumentException, SparkException
from minispark.ui import findings
from minispark.ui.event_log import EventLogError, Replay, list_logs

SAMPLE = Path(__file__).parent / "event_logs" / "app-version-1.jsonl"


def logging_context(folder, **settings):
    conf = SparkConf().set("spark.eventLog.enabled", "true").set("spark.eventLog.dir", str(folder))
    return SparkContext("local[2]", "logged", conf=conf.setAll(settings.items()))


def snapshot(source):
    with source.reading() as app:
        stages = [{**vars(stage), "tasks": list(stage.tasks)} for stage in app.stages.values()]
        return dataclasses.replace(app, stages=stages)


@pytest.mark.parametrize("compress", ["true", "false"])
def test_f62_a_log_is_private_and_redacted_and_replays_to_the_same_model(tmp_path, compress):
    folder = tmp_path / "new" / "events"
    settings = {"spark.eventLog.compress": compress, "db.password": "hunter2-secret"}
    with logging_context(f"file://{folder}", **settings) as sc:
        (summary,) = list_logs(str(folder))
        assert (summary.id, summary.name, summary.ended) == (sc.applicationId, "logged", None)
        replay = Replay(summary.path)
        sc.setJobDescription("half a pair: \ud800")
        pairs = sc.range(100).keyBy(bool).groupByKey().cache()
        pairs.count()
        wait_for(lambda: [job for job in snapshot(replay).jobs.values() if job.ended])
        with pytest.raises(SparkException):
            pairs.map(lambda _: int("hunter2" + "-secret")).count()
    live = snapshot(sc._session.monitor)
    assert snapshot(replay) == snapshot(Replay(summary.path)) == live
    assert list_logs(str(folder))[0].ended == live.ended
    data = Path(summary.path).read_bytes()
    assert b"hunter2-secret" not in (gzip.decompress(data) if compress == "true" else data)
    assert "ValueError" in live.jobs[1].error
    assert [stat.S_IMODE(os.stat(p).st_mode) for p in (folder, summary.path)] == [0o700, 0o600]


def test_the_log_of_a_killed_driver_opens(submit, tmp_path):
    script = """
        import os, time, pyspark
        from minispark.ui.event_log import Replay, list_logs
        pyspark.SparkContext("local[1]").range(3).count()
        while True:
            with Replay(list_logs("events")[0].path).reading() as app:
                if app.jobs and app.jobs[0].ended:
                    os.kill(os.getpid(), 9)
            time.sleep(0.02)
    """
    submit(script, "--conf", "spark.eventLog.enabled=true", "--conf", "spark.eventLog.dir=events")
    (summary,) = list_logs(str(tmp_path / "events"))
    app = snapshot(Replay(summary.path))
    assert (summary.ended, app.ended, app.jobs[0].status) == (None, None, "SUCCEEDED")


def test_a_log_of_version_1_opens():
    with Replay(str(SAMPLE)).reading() as app:
        assert (app.name, app.ended is None) == ("sample", False)
        assert {"skew", "lost", "failures", "recomputed"} <= {
            finding.kind for finding in findings.of_application(app)
        }
        (query,) = app.sql.values()
        assert query.text.startswith("SELECT id % 3")
        assert query.rows[0] == 3
        assert app.cached[0].memory_bytes > 0


@pytest.mark.parametrize("suffix", [".jsonl", ".jsonl.gz"])
def test_a_log_that_is_cut_anywhere_is_followed_as_the_rest_arrives(tmp_path, suffix):
    data, path = SAMPLE.read_bytes(), tmp_path / f"app{suffix}"
    if suffix.endswith(".gz"):
        data = b"".join(map(gzip.compress, data.splitlines(keepends=True)))
    path.write_bytes(data[:2000])
    replay = Replay(str(path))
    for start in range(2000, len(data), 97):
        assert snapshot(replay).ended is None
        with path.open("ab") as file:
            file.write(data[start : start + 97])
    assert snapshot(replay) == snapshot(Replay(str(SAMPLE)))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"version":1', b'"version":2', "has version 2 .* reads version 1"),
        (b"minispark event log", b"something else", "is not an event log"),
        (b'["JobEnded",[', b'["JobEnded",["', r"damaged at line \d+"),
        (b'["JobEnded",[', b'["JobEnded",[1,', r"damaged at line \d+"),
        (b'"JobEnded"', b'"JobEaten"', "no record called 'JobEaten'"),
        (b'"StageStarted",[', b'"StageStarted",[0,99,0,0,0]]\n["\xff",[', "damaged"),
    ],
)
def test_a_newer_or_damaged_log_is_refused_with_the_reason(tmp_path, old, new, message):
    (tmp_path / "app.jsonl").write_bytes(SAMPLE.read_bytes().replace(old, new, 1))
    with pytest.raises(EventLogError, match=message):
        Replay(str(tmp_path / "app.jsonl"))


def test_one_bad_file_does_not_hide_the_others(tmp_path):
    shutil.copy(SAMPLE, tmp_path)
    (tmp_path / "bad.jsonl.gz").write_text("not gzip")
    (tmp_path / "notes.txt").touch()
    good, bad = list_logs(str(tmp_path))
    assert (good.name, good.error, bad.id) == ("sample", "", "bad")
    assert "cannot be decompressed" in bad.error


def test_a_folder_that_cannot_hold_a_log_is_refused_and_leaves_no_context(tmp_path):
    (tmp_path / "file").touch()
    for folder in (tmp_path / "file", "s3a://bucket/events"):
        with pytest.raises(IllegalArgumentException, match=r"spark\.eventLog\.dir"):
            logging_context(folder)
        assert SparkContext._active_spark_context is None


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_ends_the_log_and_not_the_job(tmp_path, capsys):
    with logging_context(tmp_path) as sc, open("/dev/full", "wb") as full:
        os.dup2(full.fileno(), sc._session.monitor._log._descriptor, inheritable=False)
        assert sc.range(5).sum() == 10
        wait_for(lambda: sc._session.monitor._log._descriptor is None)
        assert sc.range(4).sum() == 6
    assert capsys.readouterr().err.count("No space left on device") == 1
    assert snapshot(Replay(list_logs(str(tmp_path))[0].path)).ended is None
