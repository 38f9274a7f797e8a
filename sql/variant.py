"""A variant in the user's hands."""

import base64
import datetime as dt
import json
from decimal import Decimal
from typing import Any

from ..catalyst import types


class VariantVal:
    """What `collect` gives for a variant. Make one with `VariantVal.parseJson`."""

    def __init__(self, held: str) -> None:
        self._held = held

    def __str__(self) -> str:
        return self.toJson()

    def __repr__(self) -> str:
        return f"VariantVal({self.toJson()})"

    @classmethod
    def parseJson(cls, json_str: str) -> "VariantVal":
        """The variant of some JSON."""
        from ..catalyst.functions.json_text import STANDARD, parse
        from ..catalyst.functions.variant_values import variant_of_json

        return cls(variant_of_json(parse(json_str, STANDARD)[0]))

    def toPython(self) -> Any:
        """The value as dicts, lists and scalars."""
        from ..catalyst.functions.variant_values import decode

        return _as_python(decode(self._held))

    def toJson(self, zone_id: str = "UTC") -> str:
        """The value as JSON, with its timestamps in a zone."""
        from ..catalyst.functions.zones import required_zone

        return _as_json(self.toPython(), required_zone(zone_id))


def _as_python(value: Any) -> Any:
    match value:
        case dict():
            return {key: _as_python(part) for key, part in value.items()}
        case list():
            return list(map(_as_python, value))
        case (types.DecimalType(), text, scale):
            return Decimal(f"{Decimal(text):.{scale}f}")
        case (types.FractionalType(), text, _):
            return float(text)
        case (types.DateType(), text, _):
            return dt.date.fromisoformat(text)
        case (types.TimestampType(), text, _):
            return dt.datetime.fromisoformat(text).astimezone(dt.UTC)
        case (types.TimestampNTZType(), text, _):
            return dt.datetime.fromisoformat(text)
        case (types.BinaryType(), text, _):
            return base64.b64decode(text)
    return value


def _as_json(value: Any, zone: dt.tzinfo) -> str:
    match value:
        case dict():
            members = [f"{json.dumps(key)}:{_as_json(part, zone)}" for key, part in value.items()]
            return f"{{{','.join(members)}}}"
        case list():
            return f"[{','.join(_as_json(each, zone) for each in value)}]"
        case Decimal() | float():
            return str(value)
        case dt.datetime() if value.tzinfo:
            return f'"{value.astimezone(zone)}"'
        case dt.date():
            return f'"{value}"'
        case bytes():
            return f'"{base64.b64encode(value).decode()}"'
    return json.dumps(value)
