"""A checkpoint cuts the lineage only when it is whole, and a gap in it is an error."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import Tally, wait_for

from minispark.errors import SparkException
from minispark.testing import Fault


@pytest.fixture
def checkpointed(sc, tmp_path):
    sc.setCheckpointDir(tmp_path)
    rdd = sc.range(9, numSlices=3).map(str)
    rdd.checkpoint()
    assert rdd.count() == 9
    return rdd, Path(rdd.getCheckpointFile().removeprefix("file:"))


def test_f30_a_checkpoint_has_a_manifest_and_cuts_the_lineage(checkpointed):
    rdd, folder = checkpointed
    manifest = json.loads((folder / "_MANIFEST").read_text())
    assert (manifest["version"], len(manifest["fingerprints"])) == (1, 3)
    assert len(rdd.toDebugString().splitlines()) == 1
    assert rdd.collect() == list("012345678")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (Path.unlink, "is missing, and the lineage behind it was cut"),
        (lambda part: os.truncate(part, part.stat().st_size - 1), "is damaged"),
        (lambda part: part.write_bytes(part.with_name("part-00000").read_bytes()), "is damaged"),
    ],
    ids=["missing", "cut-short", "swapped"],
)
def test_f30_a_bad_last_part_is_an_error(checkpointed, damage, message):
    rdd, folder = checkpointed
    damage(folder / "part-00002")
    with pytest.raises(SparkException, match=f"part-00002 {message}"):
        rdd.collect()


def test_f30_an_interrupted_checkpoint_keeps_the_lineage(sc, tmp_path):
    calls, mended = Tally(tmp_path / "calls"), tmp_path / "mended"

    def fails_while_saved(n):
        calls.add(n)
        if n == 1 and calls.counts()["1"] > 1 and not mended.exists():
            raise OSError("interrupted")
        return n

    sc.setCheckpointDir(tmp_path / "checkpoints")
    rdd = sc.range(2, numSlices=2).map(fails_while_saved)
    rdd.checkpoint()
    with pytest.raises(SparkException, match="interrupted"):
        rdd.count()
    assert not rdd.isCheckpointed()
    assert list((tmp_path / "checkpoints").glob("*/*")) == []
    mended.touch()
    assert rdd.collect() == [0, 1]
    assert rdd.isCheckpointed()


def test_f31_all_readers_see_one_version_of_a_local_checkpoint(cluster):
    rdd = cluster.context.range(1, numSlices=1).map(lambda _: os.urandom(8))
    rdd.localCheckpoint()
    # A barrier makes both executors want the partition at the same time.
    twice = rdd.union(rdd).barrier().mapPartitions(list)
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: twice.collect(), range(2))
    assert first + second == rdd.collect() * 4


def test_f31_losing_a_local_checkpoint_says_that_the_lineage_was_cut(cluster):
    rdd = cluster.context.range(2, numSlices=2).barrier().mapPartitions(list)
    rdd.localCheckpoint()
    assert rdd.count() == 2
    cluster.inject(Fault.KILL_WORKER)
    driver = cluster.context._session.driver
    wait_for(lambda: driver.ask(lambda actor: actor.total_cores) == 1)
    with pytest.raises(SparkException, match="lineage was cut"):
        rdd.collect()
    assert cluster.context.range(3).sum() == 3
