"""Makes the texts of a record fit to keep and to show: redacted, bounded and valid Unicode."""

import functools
from collections.abc import Mapping
from typing import Any

from ..actors.failures import source_line
from ..configs.settings import redact, redact_text, secrets_among
from . import records

MAX_CHARACTERS = 20_000

_SITED = (records.JobStarted, records.StageDescribed, records.SqlStarted)
# These hold no text but the ids that minispark gives.
_PLAIN = frozenset(
    {
        records.TaskStarted,
        records.StageStarted,
        records.StageEnded,
        records.BlockStored,
        records.BlockOnDisk,
        records.BlockRemoved,
    }
)


class Cleaner:
    """Every record passes through one before it reaches the model or the event log."""

    def __init__(self, settings: Mapping[str, str]) -> None:
        self._secrets = secrets_among(settings)
        # Sites and errors repeat, and equal texts then share their memory too.
        self._text = functools.lru_cache(maxsize=512)(self._clean_text)
        self._source_line = functools.lru_cache(maxsize=512)(source_line)

    def clean(self, record: records.Record) -> records.Record:
        """The record with its texts cleaned, and with the line of the script that it names."""
        if type(record) in _PLAIN or (type(record) is records.TaskEnded and not record.error):
            return record
        if isinstance(record, _SITED) and not record.source_line:
            record = record._replace(source_line=self._source_line(record.site))
        cleaned: records.Record = self._clean_fields(record)
        return cleaned

    def _clean_fields(self, fields: tuple[Any, ...]) -> Any:
        cleaned = list(fields)
        for position, value in enumerate(fields):
            if not value or type(value) is int:
                continue
            if isinstance(value, str):
                cleaned[position] = self._text(value[: MAX_CHARACTERS + 1])
            elif isinstance(value, tuple):
                cleaned[position] = self._clean_fields(value)
            elif isinstance(value, dict):
                cleaned[position] = {
                    self._text(name): self._text(redact(name, text)) for name, text in value.items()
                }
        return tuple.__new__(type(fields), cleaned)

    def _clean_text(self, text: str) -> str:
        cut = text[:MAX_CHARACTERS] + " ..." * (len(text) > MAX_CHARACTERS)
        return redact_text(cut, self._secrets).encode(errors="backslashreplace").decode()
