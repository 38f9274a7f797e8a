"""Each line of a file is read once, however the file is split, named or saved."""

import bz2
import codecs
import gzip
import itertools
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minispark.api.files import lines, readers
from minispark.api.files.paths import InputFile
from minispark.api.files.splits import Split
from minispark.errors import (
    BadInputError,
    PathNotFoundError,
    PySparkNotImplementedError,
    PySparkTypeError,
    SparkException,
)

pytestmark = pytest.mark.shared_context

TEXT = "\ufeffé€\r\n\r\n👩x\ry\n\n\u2028z\x0c \r\r\nend"
LINES = ["é€", "", "👩x", "y", "", "\u2028z\x0c ", "", "end"]


def test_f32_each_line_is_read_once_at_every_split_size(sc, tmp_path):
    size = (tmp_path / "in").write_bytes(TEXT.encode())
    for partitions in range(1, size + 2):
        assert sc.textFile(tmp_path / "in", partitions).collect() == LINES, partitions


@given(
    st.lists(st.sampled_from(["\r", "\n", "\r\n", "a", "é", "👩"]), min_size=1).map("".join),
    st.booleans(),
    st.sets(st.integers(1, 40)),
    st.integers(1, 5),
)
def test_f32_no_cut_and_no_buffer_size_changes_the_lines(tmp_path, text, bom, cuts, buffer):
    size = (tmp_path / "in").write_bytes(codecs.BOM_UTF8 * bom + text.encode())
    listed = InputFile(str(tmp_path / "in"), size, (tmp_path / "in").stat().st_mtime_ns)
    edges = [0, *sorted(cut for cut in cuts if cut < size), size]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "_SCAN_BYTES", buffer)
        patch.setattr(readers, "_BATCH_BYTES", buffer)
        found = [
            line
            for start, end in itertools.pairwise(edges)
            for batch in readers.read_lines(True, Split(listed, start, end))
            for line in batch
        ]
    assert found == [line.decode() for line in text.encode().splitlines()]


def test_f32_listed_files_are_opened_by_their_literal_names(sc, tmp_path):
    names = sorted(["a[1]", "a1", "b*", "bb", "c'", "d?", "e{f,g}", "h%20 i", "j\\k", "l:m"])
    for name in names:
        (tmp_path / name).write_text(name)
    assert sc.textFile(tmp_path).collect() == names
    assert sc.textFile(tmp_path / "*").collect() == names
    for name in ("c'", "e{f,g}", "h%20 i", "j\\k", "l:m"):
        assert sc.textFile(tmp_path / name).collect() == [name]
    assert sc.textFile(f"{tmp_path}/a\\[1\\]").collect() == ["a[1]"]


def test_a_working_folder_named_like_a_pattern_is_not_one(sc, tmp_path, monkeypatch):
    (folder := tmp_path / "run[1]{a,b}").mkdir()
    (folder / "in.txt").write_text("line")
    monkeypatch.chdir(folder)
    assert sc.textFile("*.txt").collect() == ["line"]


def test_folders_patterns_lists_and_compressed_files(sc, tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"1\r\n") + gzip.compress(b"2\n"))
    (tmp_path / "b.bz2").write_bytes(bz2.compress(codecs.BOM_UTF8 + b"3"))
    for name, text in {"c": "4\n", "empty": "", "_SUCCESS": "no", ".c.crc": "no"}.items():
        (tmp_path / name).write_text(text)
    assert sc.textFile(f"file://{tmp_path}").collect() == ["1", "2", "3", "4"]
    assert sc.textFile(f"{tmp_path}/c,{tmp_path}/*.{{gz,bz2}}").collect() == ["4", "1", "2", "3"]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("latin", "café".encode("cp1252"), "is not UTF-8 near .*use_unicode=False"),
        ("wide", "café".encode("utf-16"), "is not UTF-8 near .*UTF-16"),
        ("cut.gz", gzip.compress(b"line\n" * 100)[:-9], "cannot be decompressed"),
        ("plain.bz2", b"line\n", "cannot be decompressed"),
    ],
    ids=["cp1252", "utf-16", "cut-gz", "false-bz2"],
)
def test_bytes_that_are_not_text_are_an_error_with_the_files_name(
    sc, tmp_path, name, data, message
):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(SparkException, match=f"{name} {message}"):
        sc.textFile(tmp_path / name).collect()


def test_other_encodings_can_be_read_as_bytes(sc, tmp_path):
    (tmp_path / "in").write_bytes(b"caf\xe9\r\n")
    assert sc.textFile(tmp_path / "in", use_unicode=False).collect() == [b"caf\xe9"]


def test_a_missing_input_fails_before_any_job_starts(sc, tmp_path):
    (tmp_path / "here").write_text("line")
    earlier = sc.statusTracker().getJobIdsForGroup()
    rdd = sc.textFile(f"{tmp_path}/here,{tmp_path}/gone").map(len)
    with pytest.raises(PathNotFoundError, match=re.escape(f"No input matches {tmp_path}/gone.")):
        rdd.count()
    assert sc.statusTracker().getJobIdsForGroup() == earlier


def test_a_file_that_changes_after_it_was_listed_is_an_error(sc, tmp_path):
    (tmp_path / "in").write_text("one\n")
    rdd = sc.textFile(tmp_path / "in")
    assert rdd.count() == 1
    (tmp_path / "in").write_text("one\ntwo\n")
    with pytest.raises(SparkException, match="has changed since it was listed"):
        rdd.count()


def test_paths_that_cannot_be_read_are_refused_with_the_reason(sc, tmp_path):
    (tmp_path / "inner").mkdir()
    with pytest.raises(BadInputError, match="is a folder inside an input folder"):
        sc.textFile(tmp_path).count()
    with pytest.raises(PySparkNotImplementedError, match="nowhere:// paths are not supported"):
        sc.textFile("nowhere:///data").count()
    with pytest.raises(PySparkTypeError, match=r"not a list\. Several inputs go in one str"):
        sc.textFile(["a", "b"])


@given(
    st.text("ab|", min_size=1),
    st.sampled_from(["|", "||", "a|", "a|a", "ab|"]),
    st.sets(st.integers(1, 40)),
    st.integers(1, 5),
)
def test_f32_no_cut_changes_the_records_of_any_delimiter(tmp_path, text, delimiter, cuts, buffer):
    size = (tmp_path / "in").write_text(text)
    listed = InputFile(str(tmp_path / "in"), size, (tmp_path / "in").stat().st_mtime_ns)
    edges = [0, *sorted(cut for cut in cuts if cut < size), size]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "_SCAN_BYTES", buffer)
        *full, last = [
            block.decode().split(delimiter)
            for start, end in itertools.pairwise(edges)
            for block in lines.line_blocks(listed, start, end, delimiter.encode(), buffer)
        ]
    assert all(records.pop() == "" for records in full)
    assert [*itertools.chain(*full), *last] == text.split(delimiter)


def test_each_codec_makes_the_round_trip_and_a_cut_file_is_an_error(sc, tmp_path):
    rdd = sc.range(60_000, numSlices=1).map(str)
    for codec in ("Gzip", "BZip2", "Default", "Lz4", "Snappy", "ZStandard"):
        rdd.saveAsTextFile(tmp_path / codec, f"org.apache.hadoop.io.compress.{codec}Codec")
        assert sc.textFile(tmp_path / codec).map(int).sum() == sum(range(60_000))
        (part,) = (tmp_path / codec).glob("part-00000.*")
        part.write_bytes(part.read_bytes()[:-20])
        with pytest.raises(SparkException, match="cannot be decompressed"):
            sc.textFile(part).count()
