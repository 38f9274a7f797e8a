"""Pickled batches of records.

A class that the job's script defines cannot be imported elsewhere, so its definition travels
ahead of each batch that uses it. It is kept apart from the batch, for two reasons: the driver's
own class must not be overwritten by a copy, and a fingerprint must cover only the data.
"""

import copyreg
import io
import pickle
import types
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

import cloudpickle
from cloudpickle import cloudpickle as internals

from . import chunks
from .sizes import batched

TakeBuffer = Callable[[pickle.PickleBuffer], None]

_PROTOCOL = 5
# After a payload that would not shrink, this many times its bytes are written as they are.
_UNTRIED_PER_FAILURE = 15
_slot_follows_definitions = False


def follow_class_definitions() -> None:
    """From now on, let data update known classes: a slot's may be from an earlier job."""
    global _slot_follows_definitions
    _slot_follows_definitions = True


def known_class(class_id: str) -> type:
    """Stored pickles name this function, so it must stay importable from here."""
    found: type = internals._DYNAMIC_CLASS_TRACKER_BY_ID[class_id]
    return found


class _DataPickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(
        self, file: io.BytesIO, dispatch_table: dict[type, Any], take_buffer: TakeBuffer | None
    ) -> None:
        # cloudpickle's own table is a ChainMap, which costs a microsecond for each object.
        self.dispatch_table = dispatch_table
        super().__init__(file, _PROTOCOL, take_buffer)
        self.classes: dict[str, type] = {}

    def reducer_override(self, obj: object) -> Any:
        if not isinstance(obj, type | types.FunctionType):
            return NotImplemented
        if (
            isinstance(obj, type)
            and obj.__module__ != "builtins"
            and not internals._should_pickle_by_reference(obj)
        ):
            class_id = internals._get_or_create_tracker_id(obj)
            self.classes[class_id] = obj
            return known_class, (class_id,)
        return super().reducer_override(obj)


class BatchWriter:
    """Encodes batches, each readable without the others.

    With `take_buffer`, the bytes of arrays go there, and not into the pickles.
    """

    def __init__(
        self, write: Callable[[bytes], object], take_buffer: TakeBuffer | None = None
    ) -> None:
        self._write = write
        self._take_buffer = take_buffer
        self._dispatch_table = {**copyreg.dispatch_table, **cloudpickle.Pickler._dispatch_table}
        self._definitions: dict[str, bytes] = {}
        self._untried_bytes = 0
        self.size = 0
        self.pickled_size = 0
        self.fingerprint = 0

    def add(self, batch: object) -> None:
        """Write one batch."""
        buffer = io.BytesIO()
        pickler = _DataPickler(buffer, self._dispatch_table, self._take_buffer)
        pickler.dump(batch)
        if pickler.classes:
            for class_id in pickler.classes.keys() - self._definitions.keys():
                self._definitions[class_id] = cloudpickle.dumps(
                    pickler.classes[class_id], _PROTOCOL
                )
            used = {class_id: self._definitions[class_id] for class_id in pickler.classes}
            self.add_payload(chunks.CLASSES, pickle.dumps(used, _PROTOCOL))
        self.pickled_size += buffer.tell()
        self.add_payload(chunks.BATCH, buffer.getvalue())

    def add_records(self, records: Iterable[Any]) -> None:
        """Write records, in batches of bounded size."""
        for batch, _ in batched(records):
            self.add(batch)

    def add_payload(self, kind: int, payload: bytes) -> None:
        """Write bytes as they are."""
        start, compress = self.size, self._untried_bytes <= 0
        for chunk, checksum in chunks.encode_chunks(kind, payload, compress):
            self._write(chunk)
            self.size += len(chunk)
            if kind == chunks.BATCH:
                self.fingerprint = zlib.crc32(checksum.to_bytes(4), self.fingerprint)
        if kind != chunks.BATCH:  # Only the data may decide what the fingerprint covers.
            return
        if not compress:
            self._untried_bytes -= len(payload)
        elif self.size - start >= len(payload):
            self._untried_bytes = _UNTRIED_PER_FAILURE * len(payload)


def load_batches(
    payloads: Iterable[tuple[int, bytes | memoryview]], buffers: Iterator[memoryview] | None = None
) -> Iterator[Any]:
    """Unpickle the batches among checked payloads."""
    classes: dict[str, type] = {}  # Keeps them alive: cloudpickle's registry is weak.
    for kind, payload in payloads:
        if kind == chunks.BATCH:
            yield pickle.loads(payload, buffers=buffers)
        elif kind == chunks.CLASSES:
            for class_id, definition in pickle.loads(payload).items():
                if class_id not in classes:
                    known = internals._DYNAMIC_CLASS_TRACKER_BY_ID.get(class_id)
                    keep = known is not None and not _slot_follows_definitions
                    classes[class_id] = known if keep else pickle.loads(definition)


def read_batches(pieces: Iterable[bytes]) -> Iterator[Any]:
    """The batches in a stream of bytes."""
    return load_batches(chunks.decode_chunks(pieces))


def read_records(pieces: Iterable[bytes]) -> Iterator[Any]:
    """The records in a stream of bytes."""
    return chain.from_iterable(read_batches(pieces))


def dump_value(value: object) -> bytes:
    """One object as a batch of its own."""
    parts: list[bytes] = []
    BatchWriter(parts.append).add(value)
    return b"".join(parts)


def wrap_pickle(pickled: bytes) -> bytes:
    """What `dump_value` gives, for a value that is pickled already."""
    return b"".join(chunk for chunk, _ in chunks.encode_chunks(chunks.BATCH, pickled))


def load_value(data: bytes) -> Any:
    """The inverse of `dump_value`."""
    (value,) = read_batches([data])
    return value


def load_value_from(path: str, length: int) -> Any:
    """The same, from a file of a known length."""
    with open(path, "rb", buffering=0) as file:
        (value,) = read_batches(chunks.read_range(file.fileno(), 0, length))
    return value
