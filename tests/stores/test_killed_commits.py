"""A commit that is killed at any step leaves the old data or the new, whole."""

import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from killed_commits import NEW, OLD, write

from minispark.errors import AnalysisException, BadInputError, PathNotFoundError
from minispark.files import finish_commit
from minispark.storage import journal
from minispark.storage.journal import UnfinishedCommitError

HERE = Path(__file__).parent
AFTER = {
    "error": ["new 2", "new 3"],
    "overwrite": ["new 2", "new 3"],
    "append": ["new 2", "new 3", "old 1", "old 2"],
    "dynamic": ["new 2", "new 3", "old 1"],
}


def killed_tables(place, mode, exchange="yes"):
    command = [sys.executable, HERE / "killed_commits.py", place, mode, exchange]
    tries = int(subprocess.check_output(command, timeout=110))
    return [f"{place}/{step}/t" for step in range(tries)]


def lines(session, table):
    try:
        return sorted(session.sparkContext.textFile(f"{table}/*").collect())
    except PathNotFoundError:
        return None


def story(outcomes):
    return [outcome for outcome, _ in itertools.groupby(outcomes)]


def before(mode):
    return None if mode == "error" else ["old 1", "old 2"]


@pytest.mark.parametrize("mode", AFTER)
def test_f36_a_local_commit_killed_at_any_step_reads_as_old_or_new(session, tmp_path, mode):
    outcomes = [lines(session, table) for table in killed_tables(tmp_path, mode, exchange="no")]
    assert story(outcomes) == [before(mode), AFTER[mode]]


def test_f36_a_local_overwrite_is_whole_at_any_step_for_any_reader(tmp_path):
    outcomes = [
        sorted(path.read_text() for path in Path(table).rglob("*") if path.is_file())
        for table in killed_tables(tmp_path, "overwrite")
    ]
    assert story(outcomes) == [["", "old 1", "old 2"], ["", "new 2", "new 3"]]


@pytest.mark.parametrize(
    ("store", "mode"),
    [
        ("fsspec", "overwrite"),
        *[pytest.param("fsspec", mode, marks=pytest.mark.slow) for mode in ("error", "dynamic")],
        pytest.param("s3", "overwrite", marks=pytest.mark.slow),
    ],
    indirect=["store"],
)
def test_f36_a_commit_to_a_store_killed_at_any_step_is_whole_or_refused(session, store, mode):
    outcomes = []
    for table in killed_tables(store, mode):
        try:
            outcomes.append(lines(session, table))
        except UnfinishedCommitError:
            outcomes.append("refused")
            assert finish_commit(table)
            assert lines(session, table) == AFTER[mode]
    assert story(outcomes) == [before(mode), "refused", AFTER[mode]]


def interrupt(table, mode, monkeypatch):
    """Leaves a commit that has published one of its two files."""
    real, calls = journal._add, itertools.count()

    def add(*arguments):
        if next(calls) > 1:  # The journal itself is the first.
            raise KeyboardInterrupt
        real(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(journal, "_add", add)
        write(table, mode, NEW)


@pytest.mark.parametrize("part", ["", "/k=1", "/k=3", "/k=1/part-old", "/k=*", "/../*/k=2"])
def test_every_way_into_an_interrupted_commit_is_refused(session, store, part, monkeypatch):
    write(f"{store}/t", "error", OLD)
    interrupt(f"{store}/t", "overwrite", monkeypatch)
    repair = rf"finish_commit\('{store}/t'\)"
    with pytest.raises(UnfinishedCommitError, match=repair):
        session.read.text(f"{store}/t{part}")
    with pytest.raises(UnfinishedCommitError, match=repair):
        session.sparkContext.textFile(f"{store}/t{part}").count()


@pytest.mark.parametrize("store", ["s3", "disk"], indirect=True)
def test_f35_the_next_write_finishes_an_interrupted_commit(session, store, monkeypatch):
    write(f"{store}/t", "error", OLD)
    interrupt(f"{store}/t", "dynamic", monkeypatch)
    write(f"{store}/t", "append", {"k=4/part": "later"})
    assert lines(session, f"{store}/t") == ["later", *AFTER["dynamic"]]
    assert not finish_commit(f"{store}/t")


def test_f35_a_driver_killed_before_its_commit_leaves_no_table(session, submit, bucket):
    script = """
        import os, signal, sys
        from pyspark.sql import SparkSession
        from minispark.storage.commit import StagedOutput
        StagedOutput.commit = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
        SparkSession.builder.master("local[1]").getOrCreate().range(9).write.parquet(sys.argv[1])
    """
    assert submit(script, arguments=[f"{bucket}/t"]).returncode == -signal.SIGKILL
    with pytest.raises(AnalysisException, match="PATH_NOT_FOUND"):
        session.read.schema("id long").parquet(f"{bucket}/t")
    session.range(2).write.parquet(f"{bucket}/t")
    assert session.read.parquet(f"{bucket}/t").count() == 2


@pytest.mark.slow
def test_f36_a_real_driver_killed_at_any_step_of_an_overwrite(session, submit, tmp_path):
    script = """
        import sys
        from killed_commits import die_at
        from pyspark.sql import SparkSession
        from minispark.storage.commit import StagedOutput
        commit = StagedOutput.commit
        StagedOutput.commit = lambda *given: (die_at(int(sys.argv[1])), commit(*given))
        spark = SparkSession.builder.master("local[1]").getOrCreate()
        spark.range(2, 4).write.parquet("t", "overwrite")
    """
    shutil.copy(HERE / "killed_commits.py", tmp_path)
    session.range(2).write.parquet(tmp_path / "t")
    for step in itertools.count():
        assert submit(script, arguments=[str(step)]).returncode == -signal.SIGKILL
        if (found := sorted(session.read.parquet(tmp_path / "t").collect())) != [(0,), (1,)]:
            break
    assert found == [(2,), (3,)]
    assert step > 3


def test_a_listing_never_sees_a_part_of_a_live_commit(session, tmp_path):
    table, done = str(tmp_path / "t"), threading.Event()

    def append(number):
        write(table, "append", {f"k={key}/part-{number}": "x" for key in range(5)})

    def keep_listing():
        counts = set()
        while not done.is_set():
            counts.add(session.sparkContext.pickleFile(f"{table}/*").getNumPartitions())
        return counts

    append("first")
    with ThreadPoolExecutor() as pool:
        counts = pool.submit(keep_listing)
        try:
            for number in range(15):
                append(number)
        finally:
            done.set()
    assert {count % 5 for count in counts.result()} == {0}


@pytest.fixture
def stored(tmp_path):
    """An overwrite that was killed just after it recorded its journal, in format version 1."""
    shutil.copytree(HERE / "stored" / "interrupted", tmp_path / "t")
    return tmp_path / "t", tmp_path / "t" / ".minispark-jobs" / "0123456789abcdef.json"


def test_a_stored_journal_is_finished_by_the_next_reader(session, stored):
    assert session.read.text(str(stored[0])).collect() == [("new", 2)]
    assert sorted(os.listdir(stored[0])) == ["_SUCCESS", "k=2"]


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_a_reader_that_may_not_finish_a_commit_refuses_the_folder(session, stored):
    stored[0].chmod(0o555)
    with pytest.raises(UnfinishedCommitError, match="cannot be finished here"):
        lines(session, stored[0])
    stored[0].chmod(0o755)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"version": 2}, BadInputError, "needs a newer minispark"),
        ({"remove": ["../precious"]}, BadInputError, "outside its folder"),
        ({"remove": [".link/precious"]}, UnfinishedCommitError, "follows a link"),
    ],
)
def test_a_journal_that_cannot_be_trusted_changes_nothing(session, stored, change, error, message):
    table, file = stored
    (table.parent / "precious").touch()
    (table / ".link").symlink_to(table.parent)
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(error, match=message):
        lines(session, table)
    assert (table.parent / "precious").exists()
    assert (table / "k=1" / "part-old").exists()
