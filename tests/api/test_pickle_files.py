"""Files that a release has written stay readable, and damaged ones are refused."""

import datetime
import os
import shutil
import sys
from pathlib import Path

import pytest

from minispark.errors import SparkException

pytestmark = pytest.mark.shared_context

STORED = Path(__file__).parent / "stored/version_1"
OURS = STORED / "python{}.{}".format(*sys.version_info)
PLAIN = [1, "é", None, b"\x00", ("key", [2.5]), {"day": datetime.date(2024, 2, 29)}]


def test_format_version_1_opens_with_the_class_of_the_script_that_wrote_it(sc):
    rdd = sc.pickleFile(OURS)
    *plain, reading = rdd.collect()
    assert plain == PLAIN
    assert repr(reading) == "Reading(sensor='roof', celsius=20.0)"
    readings = rdd.filter(lambda record: hasattr(record, "celsius"))
    assert readings.map(lambda record: record.fahrenheit()).collect() == [68.0]


def test_plain_records_open_on_any_python_and_foreign_bytecode_is_refused(sc):
    assert sc.pickleFile(STORED / "*/part-00000").collect() == PLAIN * 3
    for folder in set(STORED.iterdir()) - {OURS}:
        version = folder.name.removeprefix("python")
        with pytest.raises(SparkException, match=f"only Python {version} can load"):
            sc.pickleFile(folder).collect()


def test_a_file_cut_at_any_length_is_refused(sc, tmp_path):
    part = Path(shutil.copy(OURS / "part-00000", tmp_path))
    for length in reversed(range(part.stat().st_size)):
        os.truncate(part, length)
        with pytest.raises(SparkException, match=r"part-00000 (is damaged|was not written by)"):
            sc.pickleFile(part).collect()


@pytest.mark.parametrize(
    ("start", "message"),
    [(b"minispark records 2\n", "needs a newer minispark"), (b"SEQ\x06", "Hadoop SequenceFile")],
)
def test_other_formats_are_named(sc, tmp_path, start, message):
    (tmp_path / "part-00000").write_bytes(start)
    with pytest.raises(SparkException, match=message):
        sc.pickleFile(tmp_path).collect()
