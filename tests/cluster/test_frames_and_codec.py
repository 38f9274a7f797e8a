"""Properties of the wire format."""

import contextlib
import dataclasses
import pickle
import struct
import zlib

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st
from wire_support import MESSAGE_TYPES, any_message, framed

from minispark.errors import ProtocolError
from minispark.rpc.codec import decode, encode
from minispark.rpc.frames import MAX_FRAME_BYTES, FrameDecoder, frame
from minispark.rpc.places import Parcel

tags = st.sampled_from([cls.__name__.encode() for cls in MESSAGE_TYPES])
shapes = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | st.text(max_size=3) | st.binary(max_size=3),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(tags, inner, max_size=2),
)


def read_all(*pieces):
    decoder = FrameDecoder()
    messages = [msg for piece in pieces for msg in decoder.feed(piece)]
    decoder.finish()
    return messages


@given(st.lists(any_message, max_size=2), st.integers(1, 200))
def test_messages_come_back_however_the_stream_is_cut(messages, step):
    data = b"".join(map(frame, messages))
    assert read_all(*(data[at : at + step] for at in range(0, len(data), step))) == messages


@given(any_message, st.data())
def test_a_truncated_frame_is_refused(msg, choices):
    data = frame(msg)
    with pytest.raises(ProtocolError, match="middle of a frame"):
        read_all(data[: choices.draw(st.integers(1, len(data) - 1))])


@given(any_message, st.data())
def test_f58_a_garbled_byte_is_refused_without_waiting_for_more(msg, choices):
    data = bytearray(frame(msg))
    data[choices.draw(st.integers(0, len(data) - 1))] ^= choices.draw(st.integers(1, 255))
    with pytest.raises(ProtocolError):
        list(FrameDecoder().feed(data))


@given(st.integers(MAX_FRAME_BYTES + 1, 2**32 - 1))
def test_f58_an_enormous_length_is_refused_from_the_header_alone(length):
    header = struct.pack("<III", length, length ^ 0xFFFFFFFF, zlib.crc32(b""))
    with pytest.raises(ProtocolError, match="over the limit of 128 MiB"):
        list(FrameDecoder().feed(header))


def test_a_message_over_the_limit_is_not_sent():
    with pytest.raises(ProtocolError, match="over the limit of 128 MiB"):
        frame(Parcel(bytes(MAX_FRAME_BYTES)))


@given(st.binary() | shapes.map(msgpack.packb))
def test_any_payload_is_a_declared_message_or_a_protocol_error(payload):
    with contextlib.suppress(ProtocolError):
        assert type(decode(payload)) in MESSAGE_TYPES


@given(any_message.filter(dataclasses.fields), st.data())
def test_a_field_of_the_wrong_type_is_refused(msg, choices):
    field = choices.draw(st.sampled_from(dataclasses.fields(msg))).name
    with pytest.raises(ProtocolError, match="wrong type"):
        decode(encode(dataclasses.replace(msg, **{field: msgpack.Timestamp(0)})))


@pytest.mark.parametrize(
    "payload",
    [
        pickle.dumps(Parcel(b"")),
        msgpack.packb({b"Popen": [["true"]]}),
        msgpack.packb({b"Address": ["host"]}),
        msgpack.packb({b"Heartbeat": []}) + b"\0",
        b"\x91" * 100_000,
        b"\xdd\xff\xff\xff\xff",
    ],
    ids=["pickle", "undeclared", "missing field", "trailing", "deep", "huge array"],
)
def test_f57_only_declared_messages_are_decoded(payload):
    with pytest.raises(ProtocolError, match="not a valid message"):
        read_all(framed(payload))


def test_text_with_lone_surrogates_travels():
    assert read_all(frame(Parcel(None, "caf\udce9"))) == [Parcel(None, "caf\udce9")]
