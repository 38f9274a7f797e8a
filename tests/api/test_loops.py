"""Mapped arrays, and loops whose disk stays flat and that outlive a worker."""

import os

import numpy as np
import pyarrow as pa
import pytest
from support import Tally, first_is_quick, wait_for

from minispark.api.iteration import Iterations
from minispark.errors import SparkException
from minispark.sql import functions as F
from minispark.testing import Fault

SIZE = 50_000


def mixed(state, calls=None):
    """Each block is added to its neighbour, through a shuffle and a narrow dependency."""

    def added(pair):
        if calls:
            calls.add("step")
        (key, own), (_, other) = pair
        return key, (own + 2 * other) % 1009

    return state.zip(state.map(lambda pair: (1 - pair[0], pair[1])).partitionBy(2, int)).map(added)


def first_state(context):
    return context.range(2, numSlices=2).map(lambda key: (key, np.arange(SIZE) * (key + 1)))


def expected_after(steps):
    left, right = np.arange(SIZE), np.arange(SIZE) * 2
    for _ in range(steps):
        left, right = (left + 2 * right) % 1009, (right + 2 * left) % 1009
    return [left.tolist(), right.tolist()]


def test_mapped_records_come_back_whole_and_cannot_be_changed(sc, tmp_path):
    calls = Tally(tmp_path / "calls")

    class Own:
        matrix = None

    def record(n):
        calls.add(n)
        own = Own()
        own.matrix = np.asfortranarray(np.arange(6.0).reshape(2, 3)) * n
        return own, np.arange(9)[::2], np.empty(0), pa.array(["a", None])

    kept = sc.range(3, numSlices=5).map(record).persist_mapped()
    for _ in range(2):
        plain = kept.map(lambda r: (r[0].matrix.sum(), r[1].tolist(), r[2].size, r[3].to_pylist()))
        assert plain.collect() == [(15 * n, [0, 2, 4, 6, 8], 0, ["a", None]) for n in range(3)]
    assert set(calls.counts().values()) == {1}
    with pytest.raises(SparkException, match="read-only"):
        kept.foreach(lambda r: r[0].matrix.fill(0))


def test_a_damaged_mapped_block_is_computed_again(cluster):
    kept = first_state(cluster.context).persist_mapped()
    total = kept.map(lambda pair: int(pair[1].sum())).sum()
    for place in (100, -60, -30, -1, None):
        path = next(cluster.daemons.scratch.rglob("block-*"))
        data = bytearray(path.read_bytes())
        if place:
            data[place] ^= 1
        path.write_bytes(data if place else data[:1000])
        os.utime(path, ns=(1, 1))  # The clock of a file system is coarse.
        assert kept.map(lambda pair: int(pair[1].sum())).sum() == total


def test_a_mapped_block_is_read_from_another_executor(cluster, tmp_path):
    calls = Tally(tmp_path / "calls")
    state = first_state(cluster.context).barrier().mapPartitions(lambda rows: rows)
    kept = state.map(lambda pair: calls.add(pair[0]) or pair[1]).persist_mapped()
    kept.count()
    assert kept.coalesce(1).map(np.ndarray.tolist).collect() == expected_after(0)
    assert calls.counts() == {"0": 1, "1": 1}


@pytest.mark.parametrize("has_folder", first_is_quick([True, False]))
def test_a_loop_outlives_a_worker_and_its_disk_stays_flat(cluster, tmp_path, has_folder):
    context, calls = cluster.context, Tally(tmp_path / "calls")
    if has_folder:
        context.setCheckpointDir(tmp_path / "checkpoints")

    def files():
        folders = (cluster.daemons.scratch, tmp_path / "checkpoints")
        return sum(len(names) for folder in folders for _, _, names in os.walk(folder))

    with Iterations(context, 4) as loop:
        state = loop.keep(first_state(context))
        for step in range(30):
            state = loop.keep(mixed(state, calls))
            if step == 5:
                early = files()
            elif step == 20:
                cluster.inject(Fault.KILL_WORKER)
    assert state.values().map(np.ndarray.tolist).collect() == expected_after(30)
    assert calls.counts()["step"] <= 2 * (30 + (4 if has_folder else 22))
    wait_for(lambda: files() <= 2 * early)


def test_a_loop_on_one_machine_cuts_its_lineage_unasked(sc):
    with Iterations(sc, 3) as loop:
        state = first_state(sc)
        for _ in range(9):
            state = loop.keep(mixed(state))
    assert len(state.toDebugString().splitlines()) == 1
    assert state.values().map(np.ndarray.tolist).collect() == expected_after(9)


def test_a_dataframe_goes_through_an_rdd_of_arrow_batches(spark):
    frame = spark.range(5).select("id", F.struct(F.current_timestamp().alias("at")).alias("s"))
    batches = (frame := frame.localCheckpoint()).to_arrow_rdd()
    assert batches.first().schema == frame.toArrow().schema
    assert spark.from_arrow_rdd(batches, frame.schema).collect() == frame.collect()
    with pytest.raises(SparkException, match="has 1 columns, and the data 2"):
        spark.from_arrow_rdd(batches, "id long").collect()
