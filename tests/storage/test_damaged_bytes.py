"""Truncated, oversized and garbled bytes get a refusal from every reader, never other data."""

import contextlib
import operator
import shutil
import struct
import tempfile
import zlib
from array import array
from pathlib import Path

import lz4.block
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from storage_support import files, noise

from minispark import StorageLevel
from minispark.actors.block_reader import open_block
from minispark.actors.task_messages import BlockData, ReadBlock
from minispark.errors import CorruptDataError
from minispark.rpc.channel import Channel
from minispark.storage import chunks
from minispark.storage.batches import read_batches
from minispark.storage.file_service import MAX_REPLY_BYTES, FileData, ReadFile, ReadSegments
from minispark.storage.shuffle_files import SegmentWriter, ShuffleFiles, damaged_files
from minispark.storage.spill import Workspace

payloads = st.lists(
    st.binary(max_size=300) | st.builds(operator.mul, st.binary(max_size=9), st.integers(0, 99)),
    min_size=1,
    max_size=4,
)
damages = st.tuples(st.sampled_from(["cut", "flip", "grow", "blank"]), st.integers(0, 1 << 30))
SEGMENTS = [[["a"] * 200, [1]], [], [[noise(0, 300)]]]


def damaged(data, damage):
    kind, number = damage
    at = number % len(data)
    if kind == "cut":
        return data[:at]
    if kind == "flip":
        return data[:at] + bytes([data[at] ^ 1 << number % 8]) + data[at + 1 :]
    if kind == "grow":
        return data + noise(number, 1 + number % 40)
    return data[:at] + bytes(len(data) - at) if any(data[at:]) else b""


def encoded(parts):
    return b"".join(c for part in parts for c, _ in chunks.encode_chunks(chunks.BATCH, part))


def decoded(data, length):
    pieces = (data[start : start + length] for start in range(0, len(data), length))
    return (bytes(payload) for _, payload in chunks.decode_chunks(pieces))


def shuffle_file(folder, task_id=0, segments=SEGMENTS):
    writer = SegmentWriter(Workspace(str(folder), None))
    for batches in segments:
        writer.add_segment(batches)
    writer.publish(str(folder), task_id)
    return Path(folder, str(task_id))


@given(payloads, st.integers(1, 400), st.integers(1, 400))
def test_f23_payloads_survive_any_chunk_limit_and_any_cutting(parts, chunk_bytes, length):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chunks, "MAX_CHUNK_BYTES", chunk_bytes)
        assert list(decoded(encoded(parts), length)) == parts


@settings(max_examples=400)
@given(payloads, damages, st.integers(1, 400))
def test_f18_a_damaged_stream_gives_only_true_payloads_and_then_a_refusal(parts, damage, length):
    data, read = damaged(encoded(parts), damage), []
    with contextlib.suppress(CorruptDataError):
        read.extend(decoded(data, length))
        # Only a cut between payloads can pass. Each reader knows the length that it must get.
        assert len(read) < len(parts)
        assert data == encoded(read)
    assert read == parts[: len(read)]


def test_an_oversized_chunk_is_refused_before_its_body_is_read():
    def pieces():
        yield struct.pack("<BIII", 0, 1 << 31, 1 << 31, 0)
        pytest.fail("the reader asked for the body")

    with pytest.raises(CorruptDataError, match="header"):
        list(chunks.decode_chunks(pieces()))


@pytest.mark.parametrize("body", [b"\xff" * 20, lz4.block.compress(b"a" * 99, store_size=False)])
def test_a_chunk_that_passes_its_checksum_but_does_not_decompress_is_refused(body):
    lengths = struct.pack("<BII", 0b100, len(body), 500)
    with pytest.raises(CorruptDataError):
        list(decoded(lengths + struct.pack("<I", zlib.crc32(lengths + body)) + body, 99))


@settings(max_examples=300)
@given(damages)
def test_f18_any_damage_to_a_shuffle_file_or_its_index_is_noticed(damage):
    with tempfile.TemporaryDirectory() as folder:
        path = shuffle_file(folder)
        assert damaged_files(folder, [0]) == ()
        path.write_bytes(damaged(path.read_bytes(), damage))
        assert damaged_files(folder, [0]) == (0,)
        with pytest.raises(CorruptDataError):
            list(read_batches(ShuffleFiles().read(folder, (0, 0, None, 1))))


@pytest.mark.parametrize(("offsets", "count"), [([0, 9, 4, 10], 4), ([5, 10], 2), ([0], 1 << 31)])
def test_an_impossible_index_is_refused_whatever_its_checksum(tmp_path, offsets, count):
    index = array("Q", offsets).tobytes()
    (tmp_path / "0").write_bytes(bytes(10) + index + struct.pack("<II", count, zlib.crc32(index)))
    with pytest.raises(CorruptDataError, match="index"):
        list(ShuffleFiles().read(str(tmp_path), (0, 0, None, 1)))


def test_the_index_cache_does_not_grow_with_shuffles_that_have_gone(tmp_path):
    reader, sizes = ShuffleFiles(), []
    for shuffle in range(600):
        shuffle_file(folder := tmp_path / str(shuffle))
        assert list(reader.read(str(folder), (0, 0, None, 1)))
        shutil.rmtree(folder)
        sizes.append(reader.cached_bytes)
    assert max(sizes[300:]) <= max(sizes[:300])


def test_the_index_cache_is_bounded_and_still_helps_a_scan_that_outgrows_it(tmp_path):
    reader = ShuffleFiles(cache_bytes=12_000)
    paths = [shuffle_file(tmp_path, n, [[[n]], []]) for n in range(50)]
    for n in [*range(50)] * 3:
        assert list(read_batches(reader.read(str(tmp_path), (n, 0, 1, 1)))) == [[n]]
        assert 0 < reader.cached_bytes <= 12_000
    for path in paths:
        path.unlink()
    remembered = 0
    for n in range(25):  # The least recently used. An empty segment needs only the index.
        with contextlib.suppress(FileNotFoundError):
            remembered += list(reader.read(str(tmp_path), (n, 1, 2, 1))) == []
    assert remembered >= 10


@pytest.mark.cluster(workers=1)
def test_the_worker_refuses_damaged_files_and_odd_requests_and_keeps_serving(cluster, sc):
    rdd = sc.range(500, numSlices=1).map(lambda n: (n, n)).partitionBy(2)
    assert rdd.count() == 500
    (host,) = sc._session.driver.ask(lambda d: [link.host for link in d.links.hosts.values()])
    (path,) = files(cluster.daemons.scratch, "shuffle-0/*")
    good, fresh = path.read_bytes(), iter(range(1000, 10_000))
    numbers = st.integers(-(1 << 63), (1 << 63) - 1) | st.integers(-3, 3)
    channel = Channel.connect(host.address, cluster.daemons.credential, 60)

    @settings(max_examples=100)
    @given(damages, numbers, numbers, numbers)
    def ask(damage, a, b, c):
        task_id = next(fresh)
        path.with_name(str(task_id)).write_bytes(damaged(good, damage))
        request = ReadSegments(host.id, 0, ((task_id, 0, None, 1),), 0, 1 << 20)
        reply = channel.call(request, FileData)
        if not reply.problem:
            with pytest.raises(CorruptDataError):
                chunks.verified(reply.pieces)
        for odd in (
            ReadSegments(host.id, 0, ((int(path.name), a, b, c),), b, c),
            ReadFile(host.id, "shuffle-0", a, b),
        ):
            assert sum(map(len, channel.call(odd, FileData).pieces)) <= MAX_REPLY_BYTES

    with contextlib.closing(channel):
        ask()
    assert rdd.count() == 500
    assert not cluster.recomputed(0)


@pytest.mark.cluster(workers=1)
def test_a_damaged_block_is_refused_or_read_right_and_the_executor_keeps_serving(cluster, sc):
    rdd = sc.range(2000, numSlices=1).persist(StorageLevel.DISK_ONLY)
    assert rdd.count() == 2000
    (peer,) = sc._session.driver.ask(lambda d: [e.peer for e in d.links.executors.values()])
    (path,) = files(cluster.daemons.scratch, "block-*")
    good, block = path.read_bytes(), tuple(map(int, path.name.split("-")[1:]))
    channel = Channel.connect(peer.address, cluster.daemons.credential, 60)

    @settings(max_examples=100)
    @given(damages, st.integers(-5, 1 << 40))
    def ask(damage, handle):
        path.write_bytes(damaged(good, damage))
        if damage[0] == "grow":
            assert chunks.verified(open_block(channel, block)) == good
        else:
            with pytest.raises(CorruptDataError):
                chunks.verified(open_block(channel, block))
        assert channel.call(ReadBlock(handle), BlockData).data == b""

    with contextlib.closing(channel):
        ask()
    assert rdd.sum() == sum(range(2000))
