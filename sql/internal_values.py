"""Python values as the numbers and tuples that Spark holds them as, for the methods of types."""

import datetime as dt
from collections.abc import Callable
from typing import Any

from ..catalyst import types as t
from .row import Row

_EPOCH = dt.datetime(1970, 1, 1)
_MICROSECOND = dt.timedelta(microseconds=1)
_CONVERTED = (
    t.StructType,
    t.DateType,
    t.TimestampType,
    t.TimestampNTZType,
    t.DayTimeIntervalType,
    t.TimeType,
    t.UserDefinedType,
)


def needConversion(self: t.DataType) -> bool:
    """Whether `toInternal` changes values."""
    return t.contains(self.dataType if isinstance(self, t.StructField) else self, _CONVERTED)


def toInternal(self: t.DataType, obj: Any) -> Any:
    """Dates as days, times as nanoseconds, other moments as microseconds, and rows as tuples."""
    match self:
        case _ if obj is None:
            return None
        case t.DateType():
            return obj.toordinal() - _EPOCH.toordinal()
        case t.TimestampType():
            return (obj.astimezone(dt.UTC).replace(tzinfo=None) - _EPOCH) // _MICROSECOND
        case t.TimestampNTZType():
            return (obj.replace(tzinfo=None) - _EPOCH) // _MICROSECOND
        case t.TimeType():
            return (dt.datetime.combine(_EPOCH, obj) - _EPOCH) // _MICROSECOND * 1000
        case t.DayTimeIntervalType():
            return obj // _MICROSECOND
        case t.UserDefinedType():
            return toInternal(self.sqlType(), self.serialize(obj))
        case t.StructType():
            values = [obj.get(name) for name in self.names] if isinstance(obj, dict) else obj
            return tuple(map(toInternal, self, values))
    return _inside(toInternal, self, obj)


def fromInternal(self: t.DataType, obj: Any) -> Any:
    """The inverse of `toInternal`."""
    match self:
        case _ if obj is None:
            return None
        case t.DateType():
            return _EPOCH.date() + dt.timedelta(obj)
        case t.TimestampType():
            return dt.datetime.fromtimestamp(obj // 10**6).replace(microsecond=obj % 10**6)
        case t.TimestampNTZType():
            return _EPOCH + obj * _MICROSECOND
        case t.TimeType():
            return (_EPOCH + obj // 1000 * _MICROSECOND).time()
        case t.DayTimeIntervalType():
            return obj * _MICROSECOND
        case t.UserDefinedType():
            return self.deserialize(fromInternal(self.sqlType(), obj))
        case t.StructType():
            return Row(*self.names)(*map(fromInternal, self, obj))
    return _inside(fromInternal, self, obj)


def _inside(convert: Callable[[t.DataType, Any], Any], kind: t.DataType, obj: Any) -> Any:
    match kind:
        case t.StructField():
            return convert(kind.dataType, obj)
        case t.ArrayType():
            return [convert(kind.elementType, each) for each in obj]
        case t.MapType():
            return {convert(kind.keyType, k): convert(kind.valueType, v) for k, v in obj.items()}
    return obj
