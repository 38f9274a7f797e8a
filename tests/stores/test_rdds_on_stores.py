"""RDDs are read from stores, and saved to them, as with local folders."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import DiesWhenReported, KeepsLast, Tally, wait_for

from minispark import SparkFiles, TaskContext
from minispark.errors import PathExistsError, PathNotFoundError, SparkException
from minispark.storage import s3 as s3_store
from minispark.storage.filesystems import filesystem


@pytest.fixture
def sc(session):
    return session.sparkContext


def put(path, data):
    filesystem(path).make_folders(os.path.dirname(path))
    with filesystem(path).create(path) as file:
        file.write(data)


def test_what_is_saved_is_read_back(sc, store):
    words = [f"é {n}" * 9 for n in range(9000)]
    rdd = sc.parallelize(words, 2)
    rdd.saveAsTextFile(f"{store}/text/")
    rdd.saveAsTextFile(f"{store}/gz", "org.apache.hadoop.io.compress.GzipCodec")
    rdd.saveAsPickleFile(f"{store}/pickles")
    assert sc.textFile(f"{store}/text", 5).collect() == words
    assert sc.textFile(f"{store}/gz,{store}/text").collect() == words * 2
    assert sc.pickleFile(f"{store}/pickles").collect() == words
    names = sc.wholeTextFiles(f"{store}/gz").keys().collect()
    assert names == [f"{store}/gz/part-0000{n}.gz" for n in (0, 1)]
    with pytest.raises(PathExistsError):
        rdd.saveAsTextFile(f"{store}/text")


def test_a_commit_leaves_only_its_files_in_the_bucket(sc, s3, bucket):
    sc.range(2, numSlices=2).saveAsTextFile(f"{bucket}/out")
    assert s3.keys(bucket) == ["out/", "out/_SUCCESS", "out/part-00000", "out/part-00001"]


def test_a_file_too_large_for_one_copy_is_published_too(sc, bucket, monkeypatch):
    monkeypatch.setattr(s3_store, "MAX_COPY_BYTES", 10)
    sc.range(100, numSlices=1).saveAsTextFile(f"{bucket}/out")
    assert sc.textFile(f"{bucket}/out").map(int).sum() == 4950


def test_f32_patterns_and_awkward_names(sc, store):
    names = sorted(["a[1]", "a1", "b*", "c' +%20", "d?", "é&=#"])
    for name in [*names, "_hidden", ".crc"]:
        put(f"{store}/in/{name}", name.encode())
    put(f"{store}/in2/other", b"other")
    assert sc.textFile(f"{store}/in", 1).collect() == names
    assert sc.textFile(f"{store}/in*/{{a?,oth*}}", 1).collect() == ["a1", "other"]
    assert sc.binaryFiles(f"{store}/in/a\\[1\\]").collect() == [(f"{store}/in/a[1]", b"a[1]")]
    assert sc.binaryRecords(f"{store}/in/a1", 1).collect() == [b"a", b"1"]
    for missing in ("i", "in/z*", "in/a1/below"):
        with pytest.raises(PathNotFoundError):
            sc.textFile(f"{store}/{missing}").count()


def test_markers_are_folders_and_all_of_s3s_schemes_are_one_store(sc, s3, bucket):
    for key, data in {"in/": b"", "in/a": b"line", "empty/": b"", "in_$folder$": b"no"}.items():
        s3.put(f"{bucket}/{key}", data)
    assert sc.textFile(f"{bucket}/empty").collect() == []
    for scheme in ("s3", "s3n", "S3A"):
        assert sc.textFile(f"{scheme}{bucket[3:]}/*", 1).collect() == ["line"]


@pytest.mark.slow
def test_a_listing_goes_past_one_page(sc, s3, bucket):
    for number in range(1010):
        s3.put(f"{bucket}/many/{number:04d}", b"x")
    assert sc.pickleFile(f"{bucket}/many").getNumPartitions() == 1010
    assert sc.textFile(f"{bucket}/many/100[89]").collect() == ["x", "x"]


def test_a_file_rewritten_at_once_with_the_same_size_is_an_error(sc, store):
    put(f"{store}/in", b"one\n")
    rdd = sc.textFile(f"{store}/in", 1)
    rdd.getNumPartitions()
    put(f"{store}/in", b"two\n")
    with pytest.raises(SparkException, match="in has changed since it was listed"):
        rdd.collect()
    filesystem(store).delete(f"{store}/in")
    with pytest.raises(SparkException, match="in no longer exists"):
        rdd.collect()


@pytest.mark.parametrize("store", ["s3", "fsspec", "disk"], indirect=True)
def test_a_file_that_changes_in_the_middle_of_a_task_is_an_error(sc, store):
    path = f"{store}/in"
    put(path, b"old\n" * 200_000)

    def meddle(rows):
        yield next(rows)
        with filesystem(path).create(path) as file:
            file.write(b"new\n" * 200_000)
        yield from rows

    with pytest.raises(SparkException, match="has changed since it was listed"):
        sc.textFile(path, 1).mapPartitions(meddle).filter(lambda line: line == "new").take(1)


def test_f30_a_checkpoint_on_a_store_cuts_the_lineage_and_a_gap_is_an_error(sc, store):
    sc.setCheckpointDir(store)
    rdd = sc.range(6, numSlices=2).map(str)
    rdd.checkpoint()
    assert rdd.count() == 6
    assert rdd.getCheckpointFile().startswith(f"{sc.getCheckpointDir()}/rdd-")
    assert rdd.collect() == list("012345")
    filesystem(store).delete(f"{rdd.getCheckpointFile()}/part-00001")
    with pytest.raises(SparkException, match="part-00001 is missing, and the lineage"):
        rdd.collect()


def test_f34_only_the_attempt_that_was_heard_of_is_published(sc, s3, bucket):
    fuse = sc.accumulator(None, KeepsLast())

    def line(_):
        if not (attempt := TaskContext.get().attemptNumber()):
            fuse.add(DiesWhenReported())
        return f"attempt {attempt}"

    s3.requests()
    sc.range(1, numSlices=1).map(line).saveAsTextFile(f"{bucket}/out")
    written = {each["path"] for each in s3.requests() if each["method"] == "PUT"}
    assert sum(os.path.basename(path)[1:].isdigit() for path in written) == 2
    assert sc.textFile(f"{bucket}/out").collect() == ["attempt 1"]
    assert s3.keys(bucket) == ["out/", "out/_SUCCESS", "out/part-00000"]


def test_f35_of_two_jobs_that_save_to_one_path_one_wins_whole(sc, store, tmp_path):
    started = Tally(tmp_path / "started")

    def together(word):
        started.add(word)
        wait_for(lambda: len(started.counts()) == 2)
        return word

    with ThreadPoolExecutor() as pool:
        jobs = {
            word: pool.submit(
                sc.parallelize([word], 1).map(together).saveAsTextFile, f"{store}/out"
            )
            for word in "ab"
        }
    (winner,) = (word for word, job in jobs.items() if job.exception() is None)
    assert isinstance(jobs["ab".replace(winner, "")].exception(), PathExistsError)
    assert sc.textFile(f"{store}/out").collect() == [winner]


def test_files_and_folders_on_a_store_can_be_added(sc, store):
    name = store[:2]
    put(f"{store}/{name}.txt", b"file")
    put(f"{store}/{name}/inner/deep.txt", b"deep")
    sc.addFile(f"{store}/{name}.txt")
    sc.addFile(f"{store}/{name}", recursive=True)
    wanted = sc.parallelize([f"{name}.txt", f"{name}/inner/deep.txt"], 1)
    assert wanted.map(lambda each: Path(SparkFiles.get(each)).read_text()).collect() == [
        "file",
        "deep",
    ]
    assert f"{store}/{name}.txt" in sc.listFiles
