"""Saved output appears whole, once, or not at all."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import DiesWhenReported, KeepsLast, Tally, wait_for

from minispark import TaskContext
from minispark.errors import PathExistsError, PythonException, SparkException

pytestmark = pytest.mark.shared_context

may_overwrite = pytest.mark.spark_conf({"spark.hadoop.validateOutputSpecs": "false"})


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.mark.spark_conf(
    {
        "spark.speculation": "true",
        "spark.speculation.quantile": "0.5",
        "spark.speculation.multiplier": "1",
    }
)
def test_f33_only_one_of_two_twins_is_published(cluster, tmp_path):
    attempts = Tally(tmp_path / "attempts")

    def lines(index, _):
        attempt = TaskContext.get().taskAttemptId()
        yield from [f"{index} {attempt}"] * 50_000
        if index == 1:  # Both twins have written before either ends.
            attempts.add(attempt)
            wait_for(lambda: len(attempts.counts()) == 2)

    rdd = cluster.context.range(2, numSlices=2).mapPartitionsWithIndex(lines)
    rdd.saveAsTextFile(tmp_path / "out")
    saved = contents(tmp_path / "out")
    assert sorted(saved) == ["_SUCCESS", "part-00000", "part-00001"]
    assert saved["part-00001"] in [f"1 {attempt}\n" * 50_000 for attempt in attempts.counts()]
    assert sorted(os.listdir(tmp_path)) == ["attempts", "out"]


def test_f34_a_task_that_dies_after_writing_is_not_published(sc, tmp_path):
    fuse = sc.accumulator(None, KeepsLast())

    def lines(rows):
        attempt = TaskContext.get().attemptNumber()
        if attempt == 0:
            fuse.add(DiesWhenReported())
        return [f"{row} from attempt {attempt}" for row in rows]

    sc.range(2, numSlices=2).mapPartitions(lines).saveAsTextFile(tmp_path / "out")
    assert contents(tmp_path / "out") == {
        "part-00000": "0 from attempt 1\n",
        "part-00001": "1 from attempt 1\n",
        "_SUCCESS": "",
    }
    assert os.listdir(tmp_path) == ["out"]


def test_f35_what_a_killed_driver_wrote_is_hidden_and_never_published(submit, tmp_path):
    script = """
        import os, signal, sys, time
        from pyspark import SparkContext
        driver, word = os.getpid(), sys.argv[1]
        def line(n):
            if n == 2:
                os.kill(driver, signal.SIGKILL)
                time.sleep(100)
            return word
        sc = SparkContext("local[1]")
        count = 3 if word == "killed" else 1
        sc.range(count, numSlices=count).map(line).saveAsTextFile("data/out")
        print(sc.textFile("data/*").collect())
    """
    assert submit(script, arguments=["killed"]).returncode == -signal.SIGKILL
    assert not (tmp_path / "data/out").exists()
    assert "killed\n" in [path.read_text() for path in tmp_path.glob("data/.*/*")]
    assert submit(script, arguments=["again"]).stdout == "['again']\n"
    assert contents(tmp_path / "data/out") == {"part-00000": "again\n", "_SUCCESS": ""}


def test_f35_of_two_jobs_that_save_to_one_path_one_wins_whole(sc, tmp_path):
    started = Tally(tmp_path / "started")

    def together(word):
        started.add(word)
        wait_for(lambda: len(started.counts()) == 2)
        return word

    with ThreadPoolExecutor() as pool:
        jobs = {
            word: pool.submit(
                sc.parallelize([word], 1).map(together).saveAsTextFile, tmp_path / "out"
            )
            for word in "ab"
        }
    (winner,) = (word for word, job in jobs.items() if job.exception() is None)
    assert isinstance(jobs["ab".replace(winner, "")].exception(), PathExistsError)
    assert contents(tmp_path / "out") == {"part-00000": f"{winner}\n", "_SUCCESS": ""}
    assert sorted(os.listdir(tmp_path)) == ["out", "started"]


@may_overwrite
def test_f36_a_commit_that_has_no_room_changes_nothing(sc, tmp_path):
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "part-00001").mkdir()
    with pytest.raises(SparkException, match="the folder part-00001 is in the way"):
        sc.range(2, numSlices=2).saveAsTextFile(tmp_path)
    assert sorted(os.listdir(tmp_path)) == ["_SUCCESS", "part-00001"]


def test_f36_an_existing_path_is_refused_before_any_task_runs(sc, tmp_path):
    (tmp_path / "old").write_text("data")
    with pytest.raises(PathExistsError, match="already exists"):
        sc.range(1).map(lambda n: 1 / n).saveAsTextFile(tmp_path)
    assert contents(tmp_path) == {"old": "data"}


@may_overwrite
def test_f36_a_failed_overwrite_leaves_the_old_data_whole(sc, tmp_path):
    sc.parallelize(["old", "older"], 2).saveAsTextFile(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(PythonException):
        sc.parallelize([1, 0], 2).map(lambda n: 1 / n).saveAsTextFile(tmp_path)
    assert contents(tmp_path) == before


@may_overwrite
def test_f36_a_job_can_overwrite_what_it_reads(sc, tmp_path):
    sc.parallelize("abc", 3).saveAsTextFile(tmp_path)
    sc.textFile(tmp_path, 1).map(str.upper).saveAsTextFile(tmp_path)
    assert sc.textFile(tmp_path).collect() == ["A", "B", "C"]
