"""Structured Streaming's API. The work is done in `minispark.streaming`."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ...errors import StreamingQueryException
    from .listener import StreamingQueryListener
    from .query import StreamingQuery, StreamingQueryManager
    from .readwriter import DataStreamReader, DataStreamWriter

# Names are imported when first used, so that a task that needs `state` loads no analyzer.
_MODULE_OF = {
    "DataStreamReader": ".reader",
    "DataStreamWriter": ".writer",
    "StreamingQuery": ".query",
    "StreamingQueryException": "...errors",
    "StreamingQueryListener": ".listener",
    "StreamingQueryManager": ".query",
}

__all__ = [
    "DataStreamReader",
    "DataStreamWriter",
    "StreamingQuery",
    "StreamingQueryException",
    "StreamingQueryListener",
    "StreamingQueryManager",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"minispark has no `{name}` in sql.streaming.")
        return getattr(importlib.import_module(_MODULE_OF[name], __name__), name)
