"""PySpark's serializers, for scripts that name one. The engine itself always pickles."""

import marshal
import pickle
import zlib
from typing import Any

import cloudpickle


class Serializer:
    """Turns a value into bytes and back."""

    def dumps(self, obj: Any) -> bytes:
        """The bytes of a value."""
        raise NotImplementedError

    def loads(self, obj: bytes) -> Any:
        """The value of some bytes."""
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(type(self).__name__)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, vars(self).values()))})"


class PickleSerializer(Serializer):
    """The standard library's pickle."""

    def dumps(self, obj: Any) -> bytes:
        return pickle.dumps(obj, pickle.HIGHEST_PROTOCOL)

    def loads(self, obj: bytes, encoding: str = "bytes") -> Any:
        return pickle.loads(obj, encoding=encoding)


class CloudPickleSerializer(PickleSerializer):
    """Pickles lambdas and the script's own classes too."""

    def dumps(self, obj: Any) -> bytes:
        return cloudpickle.dumps(obj)  # type: ignore[no-any-return]


CPickleSerializer = CloudPickleSerializer


class MarshalSerializer(Serializer):
    """For built-in types only."""

    def dumps(self, obj: Any) -> bytes:
        return marshal.dumps(obj)

    def loads(self, obj: bytes) -> Any:
        return marshal.loads(obj)


class CompressedSerializer(Serializer):
    """Another serializer's bytes, through zlib."""

    def __init__(self, serializer: Serializer) -> None:
        self.serializer = serializer

    def dumps(self, obj: Any) -> bytes:
        return zlib.compress(self.serializer.dumps(obj), 1)

    def loads(self, obj: bytes) -> Any:
        return self.serializer.loads(zlib.decompress(obj))


class BatchedSerializer(Serializer):
    """Describes batches of a fixed size. The engine sizes its batches by their bytes."""

    def __init__(self, serializer: Serializer, batchSize: int = -1) -> None:
        self.serializer = serializer
        self.batchSize = batchSize


class AutoBatchedSerializer(BatchedSerializer):
    """Describes batches of about `bestSize` bytes."""

    def __init__(self, serializer: Serializer, bestSize: int = 1 << 16) -> None:
        super().__init__(serializer, 0)
        self.bestSize = bestSize
