"""Hashes, digests and checksums, and the estimate of distinct values that is made from hashes."""

import hashlib
import hmac
import math
import zlib
from typing import Any

from ..errors import IllegalArgumentException, unsupported
from ..expressions import Expr, Literal
from ..types import (
    BINARY,
    DOUBLE,
    INT,
    LONG,
    STRING,
    ArrayType,
    DataType,
    MapType,
    StringType,
    VariantType,
    as_stored,
    contains,
)
from .aggregates import DISTINCT, gathered
from .building import call, kernel_call
from .coercion import expect
from .constants import constant_value
from .hash_algorithms import hashed, xxh64
from .hash_columns import hash_columns
from .nested import is_nested, mismatch
from .python_values import python_call, python_values
from .registry import Invocation, function
from .text_calls import by_row, with_defaults

# For each number of index bits from 4 on, the count up to which HyperLogLog++ counts linearly.
_LINEAR_LIMITS = (
    10, 20, 40, 80, 220, 400, 900, 1800, 3100, 6500, 11500, 20000, 50000, 120000, 350000
)  # fmt: skip
_FEWEST_INDEX_BITS, _MOST_INDEX_BITS = 4, 30
_SHA_256 = Literal("SHA-256", STRING)
_DEFAULT_DEVIATION = Literal(0.05, DOUBLE)


@function("hash", "xxhash64")
def _hash(at: Invocation, first: Expr, *rest: Expr) -> Expr:
    args = (first, *rest)
    types = tuple(as_stored(arg.type) for arg in args)
    if any(contains(kind, MapType) for kind in types):
        raise mismatch(at, "HASH_MAP_TYPE", "cannot take a map: equal maps could differ in order")
    if any(contains(kind, VariantType) for kind in types):
        raise mismatch(at, "HASH_VARIANT_TYPE", "cannot take a variant")
    kind = INT if at.name == "hash" else LONG
    return kernel_call(at, hash_columns, args, kind, constants=(kind.bits, types), nullable=False)


def _digested(at: Invocation, data: Expr) -> Expr:
    """DuckDB's digests take text as its bytes."""
    return data if isinstance(data.type, StringType) else expect(at, data, BINARY)


@function("md5", "sha", "sha1")
def _digest(at: Invocation, data: Expr) -> Expr:
    return call(at, "md5({0})" if at.name == "md5" else "sha1({0})", [_digested(at, data)], STRING)


def _sha2_of(data: bytes | None, bits: int | None) -> str | None:
    if data is None or bits not in (0, 224, 256, 384, 512):
        return None
    return hashlib.new(f"sha{bits or 256}", data).hexdigest()


@function("sha2")
def _sha2(at: Invocation, data: Expr, bits: Expr) -> Expr:
    bits = expect(at, bits, INT)
    if isinstance(bits, Literal) and bits.value in (0, 256):
        return call(at, "sha256({0})", [_digested(at, data)], STRING, nullable=True)
    return python_call(at, _sha2_of, [expect(at, data, BINARY), bits], STRING)


def _hmac_of(key: bytes, message: bytes, algorithm: str) -> bytes:
    name = algorithm.lower().replace("sha-", "sha")
    if name not in ("md5", "sha1", "sha224", "sha256", "sha384", "sha512"):
        problem = (
            f"`hmac` takes MD5, SHA-1, SHA-224, SHA-256, SHA-384 or SHA-512, not '{algorithm}'."
        )
        raise IllegalArgumentException("INVALID_PARAMETER_VALUE.HMAC_ALGORITHM", problem)
    if not key:
        raise IllegalArgumentException(
            "INVALID_PARAMETER_VALUE.HMAC_CRYPTO_ERROR", "The key is empty."
        )
    return hmac.digest(key, message, name)


@function("hmac", text=with_defaults(None, None, _SHA_256.value))
def _hmac(at: Invocation, key: Expr, message: Expr, algorithm: Expr = _SHA_256) -> Expr:
    args = [expect(at, key, BINARY), expect(at, message, BINARY), expect(at, algorithm, STRING)]
    return by_row(at, _hmac_of, args, BINARY, nullable=True)


def _crc32_of(data: bytes | None) -> int | None:
    return None if data is None else zlib.crc32(data)


@function("crc32")
def _crc32(at: Invocation, data: Expr) -> Expr:
    return python_call(at, _crc32_of, [expect(at, data, BINARY)], LONG, nullable=data.nullable)


def _buckets(kind: DataType, bits: int, lists: Any) -> Any:
    """The bucket of each value. Over a window the lists repeat, so each value is hashed once."""
    import pyarrow

    lists = pyarrow.concat_arrays(lists.chunks) if hasattr(lists, "chunks") else lists
    values, indices = lists.values, None
    if not is_nested(kind):
        encoded = values.dictionary_encode()
        values, indices = encoded.dictionary, encoded.indices
    numbers = [hashed(xxh64, kind, value) >> (64 - bits) for value in python_values(values, kind)]
    buckets = pyarrow.array(numbers, pyarrow.int64())
    buckets = buckets if indices is None else buckets.take(indices)
    return pyarrow.ListArray.from_arrays(lists.offsets, buckets)


@function("approx_count_distinct", text="approx_count_distinct({0})", options=DISTINCT)
def _approx_count_distinct(
    at: Invocation, value: Expr, deviation: Expr = _DEFAULT_DEVIATION
) -> Expr:
    """Spark's estimate while that comes from counting empty buckets; beyond, the exact count."""
    if contains(value.type, MapType):
        raise unsupported("`approx_count_distinct` of maps", at.origin)
    allowed = constant_value(expect(at, deviation, DOUBLE), "The relative standard deviation")
    bits = math.ceil(2 * math.log2(1.106 / allowed)) if allowed and allowed > 0 else 0
    if not _FEWEST_INDEX_BITS <= bits <= _MOST_INDEX_BITS:
        raise mismatch(at, "VALUE_OUT_OF_RANGE", "needs a deviation from 0.00004 to 0.39")
    limit = _LINEAR_LIMITS[min(bits - _FEWEST_INDEX_BITS, len(_LINEAR_LIMITS) - 1)]
    values = gathered(value, distinct=True)
    few = call(at, f"list_slice({{0}}, 1, {2 * limit})", [values], values.type)
    buckets = kernel_call(
        at, _buckets, [few], ArrayType(LONG), constants=(as_stored(value.type), bits)
    )
    estimate = f"{2**bits} * ln({2**bits} / nullif({2**bits} - list_unique({{0}}), 0))"
    choice = f"CASE WHEN linear_ <= {limit} THEN round(linear_) ELSE len({{1}}) END"
    sql = f"invoke(lambda linear_: {choice}, {estimate})"
    return call(at, sql, [buckets, values], LONG, nullable=False)
