"""The reports of a query's progress. Each is a dict whose keys are attributes too."""

import json
import uuid
from collections.abc import Mapping
from typing import Any, Self

from ..row import Row


class _Progress(dict[str, Any]):
    """Made from the fields of Spark's JSON."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        super().__init__(fields)
        self._fields = fields

    @classmethod
    def fromJson(cls, j: Mapping[str, Any]) -> Self:
        """The report whose `json` has been parsed."""
        return cls(j)

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"A {type(self).__name__} has no `{name}`.")
        return self[name]

    @property
    def json(self) -> str:
        """The report on one line."""
        return json.dumps(self._fields, default=str)

    @property
    def prettyJson(self) -> str:
        """The report, indented."""
        return json.dumps(self._fields, default=str, indent=4)

    def __repr__(self) -> str:
        return self.prettyJson


class StateOperatorProgress(_Progress):
    """What a batch did to the state of one operator: `numRowsTotal`, `numRowsUpdated` and more."""


class SourceProgress(_Progress):
    """What a batch took from one source. Its offsets are JSON text."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        super().__init__(fields)
        for name in ("startOffset", "endOffset", "latestOffset"):
            self[name] = json.dumps(fields[name])
        self.setdefault("metrics", {})


class SinkProgress(_Progress):
    """What a batch gave to the sink. `numOutputRows` is -1 if that is not known."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        super().__init__(fields)
        self.setdefault("metrics", {})


class StreamingQueryProgress(_Progress):
    """One trigger of a query. As in PySpark, the ids are UUIDs as attributes and text as items."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        super().__init__(fields)
        observed = fields.get("observedMetrics", {})
        self.update(
            stateOperators=list(map(StateOperatorProgress, fields["stateOperators"])),
            sources=list(map(SourceProgress, fields["sources"])),
            sink=SinkProgress(fields["sink"]),
            observedMetrics={name: Row(**values) for name, values in observed.items()},
        )

    @property
    def id(self) -> uuid.UUID:
        """The query's id, which lasts through restarts."""
        return uuid.UUID(self["id"])

    @property
    def runId(self) -> uuid.UUID:
        """The id of this run of the query."""
        return uuid.UUID(self["runId"])
